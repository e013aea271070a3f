# Tests, linters and benchmarks: everything the rules use, and the tools. See also dev.pip.txt.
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
  - cmdstan=2.39.0
  - cmdstanpy=1.3.0
  - arviz-stats=1.3.2
  - xarray=2026.9.0
  - h5netcdf=1.8.1
  - nilearn=0.14.1
  - arviz=1.3.0
  - jsonschema=4.26.0
  - mpmath=1.4.1
  - pytest=9.1.1
  - pytest-xdist=3.8.0
  - formulaic=1.2.2
  - patsy
  - pip
