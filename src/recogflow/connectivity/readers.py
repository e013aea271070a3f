"""Read a study's scans with the reader for its kind of input."""

import hashlib
from collections.abc import Mapping
from typing import Any

import pandas as pd

from recogflow.config.scans import ScanConfig
from recogflow.connectivity import consistency, matrices, simulation, timeseries, volumes
from recogflow.connectivity.bids import FileIndex
from recogflow.connectivity.problems import format_allow, format_paths, raise_errors, read_items
from recogflow.connectivity.region_names import check_repeated_regions
from recogflow.connectivity.stack import Scan
from recogflow.io.tables import read_table


def read_scans(
    config: ScanConfig, sources: list[dict[str, Any]], inputs: Mapping[str, list[str]]
) -> list[Scan]:
    """Read or compute every scan's matrix, and raise the errors of all files together.

    Parameters
    ----------
    sources
        The result of `find_scans`. It is empty for CONN's file and for simulated matrices.
    inputs
        The result of `ConnectivityStage.get_stack_inputs`.
    """
    if config.files is None:
        sources = simulation.list_scans(inputs["files"][0])
        return matrices.read_matrix_scans(sources, ScanConfig.parse_keys({"values": "r"}))
    match config.kind:
        case "conn":
            scans = matrices.read_conn_scans(
                inputs["files"][0], inputs["files"][1], config.encoding
            )
        case "matrices":
            scans = matrices.read_matrix_scans(sources, config)
        case "timeseries":
            scans = _read_timeseries_scans(sources, config)
        case "bold":
            scans = _read_bold_scans(sources, inputs, config)
    consistency.check_scans(scans, config.allow)
    return scans


def _read_timeseries_scans(sources: list[dict[str, Any]], config: ScanConfig) -> list[Scan]:
    index, censorings, digests, headers = FileIndex(), {}, {}, {}

    def read_scan(source: dict[str, Any]) -> Scan:
        files = {path: timeseries.read_timeseries(path, config, index) for path in source["files"]}
        for path, file in files.items():
            censorings[path], headers[path] = file.censoring, file.header
            if (values := file.runs[0].sort_index(axis=1).dropna(axis=1).to_numpy()).size:
                digests[path] = hashlib.sha256(values.tobytes()).digest()
        ignored = dict.fromkeys(name for file in files.values() for name in file.ignored_columns)
        metadata = {
            "volumes_scrubbed": sum(file.scrubbed_count for file in files.values()),
            "volumes_interpolated": sum(censorings[path].interpolated_count for path in files),
            "ignored_columns": "; ".join(ignored),
        }
        series = timeseries.concatenate_runs([run for file in files.values() for run in file.runs])
        return _create_scan(source, series, metadata, config)

    scans = read_items(sources, read_scan)
    check_repeated_regions(headers, config.allow)
    volumes.check_censoring(censorings, config)
    # With one file a scan, `check_scans` finds the copies, including those that were rounded.
    if len(censorings) > len(scans) and "duplicate_files" not in config.allow:
        raise_errors(
            f"{format_paths(paths)}: these runs have the same values, so one is a copy. Replace "
            f"or remove it. {format_allow('duplicate_files')}"
            for paths in consistency.group_duplicates((digests[path], path) for path in digests)
        )
    return scans


def _read_bold_scans(
    sources: list[dict[str, Any]], inputs: Mapping[str, list[str]], config: ScanConfig
) -> list[Scan]:
    def read_scan(index: int) -> Scan:
        series = read_table(inputs["files"][index], {}).astype(float)
        motion = read_table(inputs["motion"][index], {}).iloc[0].to_dict()
        return _create_scan(sources[index], series, motion, config)

    return read_items(range(len(sources)), read_scan)


def _create_scan(
    source: dict[str, Any], series: pd.DataFrame, metadata: dict[Any, Any], config: ScanConfig
) -> Scan:
    z, counts = timeseries.compute_connectivity(series, config.estimator, config.min_volumes)
    return Scan(**source, regions=list(series), z=z, metadata=counts | metadata)
