"""The rows and columns of time series that are not measurements of regions."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest

from connectivity.scan_fixture import (
    compute_expected_z,
    create_series,
    get_suggested_keys,
    read_study,
    write_tables,
)
from recogflow.errors import InputError

SERIES = create_series(0)
IS_OUTLIER = np.random.default_rng(1).random(120) < 0.3
STEM = "sub-01_task-rest_run-01"
XCPD_FILES = "sub-01/func/sub-{participant}_task-rest_run-{run}_*_timeseries.tsv"
read_series = partial(read_study, kind="timeseries")


def write_xcpd(root, series, stem=STEM, entities="space-MNI_seg-Tian_stat-mean", outliers=None):
    (directory := root / "sub-01/func").mkdir(parents=True, exist_ok=True)
    series.to_csv(directory / f"{stem}_{entities}_timeseries.tsv", sep="\t", index=False)
    if outliers is not None:
        table = pd.DataFrame(outliers).astype(int)
        table.to_csv(directory / f"{stem}_outliers.tsv", sep="\t", index=False)


def interpolate_outliers(series):
    return series[~IS_OUTLIER].reindex(series.index).interpolate(limit_direction="both")


@pytest.mark.parametrize("entities", ["space-MNI_atlas-Gordon", "space-fsLR_seg-HCP_stat-mean"])
@pytest.mark.parametrize("is_interpolated", [True, False])
@pytest.mark.parametrize(
    "outliers",
    [
        {"framewise_displacement": IS_OUTLIER, "exact_50": ~IS_OUTLIER},
        {"framewise_displacement": IS_OUTLIER & (SERIES.index < 60), "denoising": IS_OUTLIER},
    ],
)
def test_xcpd_outliers_are_dropped_once(tmp_path, entities, is_interpolated, outliers):
    series = interpolate_outliers(SERIES) if is_interpolated else SERIES[~IS_OUTLIER]
    write_xcpd(tmp_path, series, entities=entities, outliers=outliers)
    # XCP-D also writes a file for the concatenated runs.
    (tmp_path / "sub-01/func/sub-01_task-rest_outliers.tsv").write_text("a\n1\n")
    (scan,), z = read_series(tmp_path, XCPD_FILES, min_volumes=(~IS_OUTLIER).sum().item())
    np.testing.assert_allclose(z[0], compute_expected_z(SERIES[~IS_OUTLIER]))
    counts = [scan.metadata[f"volumes{key}"] for key in ("", "_scrubbed", "_interpolated")]
    assert counts == [(~IS_OUTLIER).sum(), IS_OUTLIER.sum(), IS_OUTLIER.sum() * is_interpolated]
    (scan,), _ = read_series(tmp_path, XCPD_FILES, min_volumes=110)
    assert "fewer than 110" in scan.metadata["problem"]


def test_outliers_file_of_another_length_stops_the_run(tmp_path):
    write_xcpd(tmp_path, SERIES[:110], outliers={"framewise_displacement": IS_OUTLIER})
    read = partial(read_series, tmp_path, XCPD_FILES)
    keys = get_suggested_keys(read, "110 volumes, but .*_outliers.tsv lists 120", "allow")
    np.testing.assert_allclose(read(**keys)[1][0], compute_expected_z(SERIES[:110]))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("dataset_description.json", json.dumps({"GeneratedBy": [{"Name": "XCP-D"}]})),
        ("sub-01/log/20250101/xcp_d.toml", '[workflow]\nmode = "hbcd"\n'),
        (f"sub-01/func/{STEM}_desc-abcc_qc.hdf5", ""),
        (f"sub-01/func/{STEM}_timeseries.json", json.dumps({"Sources": [f"{STEM}_outliers.tsv"]})),
    ],
)
def test_xcpd_run_without_outliers_file_stops_unless_it_is_censored(tmp_path, name, text):
    write_xcpd(tmp_path, SERIES)
    read = partial(read_series, tmp_path, XCPD_FILES)
    assert read()[0][0].metadata["volumes"] == 120
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text(text)
    assert read(**get_suggested_keys(read, "may have interpolated", "allow"))[0]
    (log_directory := tmp_path / "sub-01/log/20260101").mkdir(parents=True)
    (log_directory / "xcp_d.toml").write_text("[workflow]\noutput_interpolated = false\n")
    assert read()[0][0].metadata["volumes"] == 120


def test_missing_outliers_file_stops_where_other_runs_are_interpolated(tmp_path):
    write_xcpd(tmp_path, SERIES, outliers={"framewise_displacement": IS_OUTLIER})
    write_xcpd(tmp_path, create_series(1), "sub-01_task-rest_run-02")
    with pytest.raises(InputError, match=r"^\S+run-02\S+: there is no outliers file"):
        read_series(tmp_path, XCPD_FILES)


def test_copied_run_stops_the_run(tmp_path):
    for run, series in enumerate([SERIES, create_series(1), SERIES.iloc[:, ::-1]]):
        write_xcpd(tmp_path, series, f"sub-01_task-rest_run-{run}")
    read = partial(read_series, tmp_path, XCPD_FILES)
    keys = get_suggested_keys(read, r"run-0\S+, \S+run-2\S+ these runs have the same", "allow")
    assert read(**keys)[0][0].metadata["volumes"] == 360


def test_copied_series_stops_the_run(tmp_path):
    write_tables(tmp_path, [SERIES, create_series(1), create_series(2), SERIES.round(4)])
    with pytest.raises(InputError, match="'p1', 'p4' have the same"):
        read_series(tmp_path)


@pytest.mark.parametrize("name", ["GlobSig", "global_signal", "CSF", "trans_x_power2", "Mean"])
def test_named_nuisance_column_is_ignored(tmp_path, name):
    write_tables(tmp_path, [SERIES.assign(**{name: create_series(1)["A"]})])
    (scan,), z = read_series(tmp_path)
    np.testing.assert_allclose(z[0], compute_expected_z(SERIES))
    assert scan.metadata["ignored_columns"] == name
    assert name in read_series(tmp_path, allow=["region_columns"])[0][0].regions


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("frame", np.arange(120) % 60),
        ("remaining", np.arange(120)[::-1] * 0.72),
        ("block", np.arange(120) // 40),
        ("flag", IS_OUTLIER.astype(int)),
        ("brain", SERIES.mean(axis=1).round(3)),
        ("all", SERIES.sum(axis=1)),
        ("WM", create_series(1)["A"]),
    ],
)
def test_other_column_stops_until_ignored(tmp_path, name, values):
    write_tables(tmp_path, [SERIES.assign(**{name: values})])
    keys = get_suggested_keys(partial(read_series, tmp_path), f"'{name}' is not a region", "ignore")
    np.testing.assert_allclose(read_series(tmp_path, **keys)[1][0], compute_expected_z(SERIES))
    assert name in read_series(tmp_path, allow=["region_columns"])[0][0].regions


def test_run_column_separates_runs_with_different_offsets(tmp_path):
    run = np.arange(120) // 60
    write_tables(tmp_path, [SERIES.add(50 * run, axis=0).assign(Run=run)])
    expected = np.arctanh(sum(part.corr().iat[0, 1] for _, part in SERIES.groupby(run)) / 2)
    assert read_series(tmp_path)[1][0, 0, 1] == pytest.approx(expected)


@pytest.mark.parametrize("code", [0, -999, 9999])
def test_rows_filled_with_a_code_are_scrubbed(tmp_path, code):
    series = SERIES + 500
    series[IS_OUTLIER] = code
    write_tables(tmp_path, [series.assign(empty=code)])
    (scan,), z = read_series(tmp_path)
    np.testing.assert_allclose(z[0, :6, :6], compute_expected_z(SERIES[~IS_OUTLIER]))
    assert scan.metadata["volumes_scrubbed"] == IS_OUTLIER.sum() and np.isnan(z[0, 6]).all()


@pytest.mark.parametrize(("offset", "code"), [(0, -999), (0, 99), (1000, 0)])
def test_code_in_a_region_stops_until_declared(tmp_path, offset, code):
    series = SERIES + offset
    series.loc[IS_OUTLIER, "B"] = code
    write_tables(tmp_path, [series])
    read = partial(read_series, tmp_path)
    keys = get_suggested_keys(read, f"column 'B': {code} is far", "missing_values")
    np.testing.assert_allclose(read(**keys)[1][0], compute_expected_z(SERIES[~IS_OUTLIER]))
    np.testing.assert_allclose(read(allow=["extreme_values"])[1][0], compute_expected_z(series))


@pytest.mark.parametrize(
    ("table", "has_index"),
    [
        (pd.concat([SERIES, SERIES.agg(["mean", "std"])]), True),
        (pd.concat([SERIES, SERIES.agg(["sum"])]), False),
        (pd.concat([SERIES + 500, SERIES.agg(["std"])]), False),
        (create_series(0, 40, [f"ROI_{i}" for i in range(35)]).T, True),
    ],
)
def test_rows_that_are_not_volumes_stop_the_run(tmp_path, table, has_index):
    write_tables(tmp_path, [table], index=has_index)
    keys = get_suggested_keys(partial(read_series, tmp_path), "totals or regions", "allow")
    assert read_series(tmp_path, **keys)[0][0].metadata["volumes"] == len(table)


def test_non_steady_state_volumes_stop_until_dropped(tmp_path):
    series = SERIES + 1000
    series[:3] += np.array([[80], [30], [12]])
    write_tables(tmp_path, [series])
    keys = get_suggested_keys(partial(read_series, tmp_path), "steady state", "dummy_volumes")
    np.testing.assert_allclose(read_series(tmp_path, **keys)[1][0], compute_expected_z(SERIES[3:]))
    _, z = read_series(tmp_path, allow=["steady_state"])
    np.testing.assert_allclose(z[0], compute_expected_z(series))


@pytest.mark.parametrize(
    "series",
    [
        (10 * SERIES + 999).round(),
        SERIES[["A", "B"]].round(),
        SERIES - SERIES.mean(),
        SERIES.sub(SERIES.mean(axis=1), axis=0),
        SERIES.add(np.linspace(0, 40, 120), axis=0),
        SERIES.rolling(8).mean().dropna(),
        SERIES * [1, 1, 1, 1, 1, 1e4],
        SERIES.set_axis([f"vol{i}" for i in range(120)]),
    ],
)
def test_clean_series_are_read_unchanged(tmp_path, series):
    write_tables(tmp_path, [series])
    np.testing.assert_allclose(read_series(tmp_path)[1][0], compute_expected_z(series))
