# Snakemake's own environment. Its PyPI packages are in runner.pip.txt.
channels:
  - conda-forge
dependencies:
  - python=3.14.8
  - conda=26.7.2
  - pip
