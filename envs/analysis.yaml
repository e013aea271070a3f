# Reading, ranking fits, statistics, figures and the report. See also analysis.post-deploy.sh.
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
  - matplotlib-base=3.11.2
  - jinja2=3.1.6
  - pooch=1.9.0
  - pyyaml=6.0.3
  - h5py=3.16.0
  - formulaic=1.2.2
  - patsy
  - pip
