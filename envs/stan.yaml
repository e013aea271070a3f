# Compiling and sampling the LBA.
channels:
  - conda-forge
dependencies:
  - python=3.14.8
  - numpy=2.5.5
  - scipy=1.18.1
  - pandas=3.0.6
  - pydantic=2.13.5
  - cmdstan=2.39.0
  - cmdstanpy=1.3.0
  - arviz-stats=1.3.2
  - xarray=2026.9.0
  - h5netcdf=1.8.1
  - h5py=3.16.0
