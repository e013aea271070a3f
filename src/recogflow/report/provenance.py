"""What a run was made from: versions, config and input files."""

import platform
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

import pandas as pd
import yaml

import recogflow
from recogflow.config.analysis import AnalysisConfig

_INSTALLED_PACKAGES = ("snakemake", "numpy", "scipy", "pandas", "statsmodels", "matplotlib")


@dataclass
class Provenance:
    """``inputs`` has each raw file's path, size in bytes and SHA-256."""

    timestamp: str
    versions: dict[str, str]
    config: str
    inputs: list[tuple[str, int, str]]


def collect_provenance(
    config: AnalysisConfig,
    inputs: pd.DataFrame,
    environments: Iterable[str],
    source_digest: str,
) -> Provenance:
    """Record a run's origin.

    ``inputs`` has `INPUT_COLUMNS`, and the files ``environments`` pin other rules' packages.
    """
    specs = (yaml.safe_load(Path(path).read_bytes())["dependencies"] for path in environments)
    pinned = dict(spec.split("=") for dependencies in specs for spec in dependencies)
    packages = ["cmdstan", "cmdstanpy", "arviz-stats"] if any(s.models for s in config.mst) else []
    if any(s.connectivity and s.connectivity.kind in ("timeseries", "bold") for s in config.mst):
        packages.append("nilearn")
    versions = {
        "recogflow": f"{recogflow.__version__} (source digest {source_digest})",
        "Python": f"{platform.python_version()} on {platform.system()} {platform.machine()}",
        **{name: metadata.version(name) for name in _INSTALLED_PACKAGES},
        **{name: f"{pinned[name]} (as pinned)" for name in packages},
    }
    keys = config.dump_keys()
    return Provenance(
        f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        versions,
        yaml.safe_dump(keys, sort_keys=False, allow_unicode=True, default_flow_style=None),
        list(inputs.itertuples(index=False, name=None)),
    )
