# Connectivity from time series and scans.
channels:
  - conda-forge
dependencies:
  - python=3.14.8
  - numpy=2.5.5
  - scipy=1.18.1
  - pandas=3.0.6
  - pydantic=2.13.5
  - chardet=7.4.3
  - openpyxl=3.1.5
  - nilearn=0.14.1
