"""The logic of the rule files: paths, input functions, parameters and targets.

This package runs in Snakemake's process, so it imports no scientific library.
"""
