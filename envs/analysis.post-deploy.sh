#!/usr/bin/env bash
# conda-forge has no Python 3.14 build of this release. Its dependencies are in analysis.yaml.
python -m pip install --quiet --no-deps --root-user-action ignore statsmodels==0.15.0
