"""Generate simulated time series and matrices, and read them as the workflow does."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml

from recogflow.config.scans import ScanConfig
from recogflow.connectivity import readers, sources, stack
from recogflow.errors import InputError

REGIONS = [*"ABCDEF"]


def create_series(seed, volume_count=120, regions=REGIONS):
    rng = np.random.default_rng(seed)
    shared = 0.7 * rng.normal(size=(volume_count, 1))
    return pd.DataFrame(rng.normal(size=(volume_count, len(regions))) + shared, columns=regions)


def compute_expected_z(series):
    return np.arctanh(series.corr().mask(np.eye(series.shape[1], dtype=bool)).to_numpy())


def write_tables(directory, tables, **options):
    for number, table in enumerate(tables, 1):
        table.to_csv(directory / f"p{number}.csv", **options)


def read_study(directory, files="{participant}.csv", **keys):
    """Return the scans, and their Fisher's z with the regions in alphabetical order."""
    config = ScanConfig.parse_keys({"files": f"{directory}/{files}"} | keys)
    scans = readers.read_scans(config, sources.find_scans(config.files, config.kind), {})
    regions, z = stack.stack_scans(scans)
    order = np.argsort(regions)
    return scans, z[:, order][:, :, order]


def get_suggested_keys(read, pattern, key):
    """Assert that ``read`` stops, and return the last line for ``key`` that its message gives."""
    with pytest.raises(InputError, match=pattern) as error:
        read()
    return yaml.safe_load(re.findall(rf"`({key}: [^`]+)`", str(error.value))[-1])
