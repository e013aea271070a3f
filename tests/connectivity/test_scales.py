"""The scale of matrices, their codes, and the checks across a study's files."""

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

SERIES = [create_series(seed) for seed in range(5)]
EXPECTED_Z = np.array([compute_expected_z(series) for series in SERIES])


def create_matrices(scale, diagonal, z=EXPECTED_Z):
    values = np.where(np.eye(z.shape[1], dtype=bool), diagonal, np.tanh(z) if scale == "r" else z)
    names = [*"ABCDEF"][: z.shape[1]]
    return [pd.DataFrame(matrix, names, names) for matrix in values]


@pytest.mark.parametrize(
    ("scale", "diagonal"),
    [
        ("r", 1),
        ("r", 119 / 120),
        ("z", np.inf),
        ("z", np.arctanh(0.999)),
        ("z", np.arctanh(1 - 1e-7)),
        ("z", [np.inf, 18.715, 18.368, np.nan, np.inf, 18.715]),
    ],
)
def test_scale_is_inferred_from_the_diagonal(tmp_path, scale, diagonal):
    write_tables(tmp_path, create_matrices(scale, diagonal))
    scans, z = read_study(tmp_path)
    np.testing.assert_allclose(z, EXPECTED_Z)
    assert {scan.metadata["values"] for scan in scans} == {scale}


@pytest.mark.parametrize("scale", ["r", "z"])
@pytest.mark.parametrize("diagonal", [0, np.nan, -1])
def test_uninformative_diagonal_requires_values(tmp_path, scale, diagonal):
    write_tables(tmp_path, create_matrices(scale, diagonal))
    with pytest.raises(InputError, match=r"p1.csv.* and 2 more: .*`values: r` or `values: z`") as e:
        read_study(tmp_path)
    assert len(e.value.problems) == 1
    np.testing.assert_allclose(read_study(tmp_path, values=scale)[1], EXPECTED_Z)


@pytest.mark.parametrize(("scale", "diagonal", "values"), [("r", 1, "z"), ("z", np.inf, "r")])
def test_values_that_the_diagonal_contradicts_stop_the_run(tmp_path, scale, diagonal, values):
    write_tables(tmp_path, create_matrices(values, diagonal))
    read = partial(read_study, tmp_path, values=values)
    keys = get_suggested_keys(read, f"set `values: {scale}`", "allow")
    np.testing.assert_allclose(read(**keys)[1], EXPECTED_Z)


def test_values_beyond_one_show_z_only_for_the_files_that_have_them(tmp_path):
    z = EXPECTED_Z.copy()
    z[0, 0, 1] = z[0, 1, 0] = 1.3
    for diagonal in (0, 1):
        write_tables(tmp_path, create_matrices("z", diagonal, z))
        keys = get_suggested_keys(partial(read_study, tmp_path), "p1.csv", "values")
        np.testing.assert_allclose(read_study(tmp_path, **keys)[1], z)
    write_tables(tmp_path, create_matrices("z", 0, EXPECTED_Z + 1))
    np.testing.assert_allclose(read_study(tmp_path)[1], EXPECTED_Z + 1)


def test_files_on_different_scales_are_converted_separately(tmp_path):
    write_tables(tmp_path, create_matrices("r", 1)[:4] + create_matrices("z", np.inf)[4:])
    np.testing.assert_allclose(read_study(tmp_path)[1], EXPECTED_Z)
    write_tables(tmp_path, create_matrices("r", 1)[:4] + create_matrices("z", 0)[4:])
    with pytest.raises(InputError, match=r"^\S+p5.csv: the diagonal is neither"):
        read_study(tmp_path)


@pytest.mark.parametrize("sd", [0.3, 1, 3, 50])
@pytest.mark.parametrize("keys", [{}, {"values": "r"}, {"values": "z"}])
def test_covariances_are_recognized_and_converted(tmp_path, sd, keys):
    write_tables(tmp_path, [(sd * series).cov() for series in SERIES])
    with pytest.raises(InputError, match="`values: covariance`"):
        read_study(tmp_path, **keys)
    np.testing.assert_allclose(read_study(tmp_path, values="covariance")[1], EXPECTED_Z)


def test_network_means_on_the_diagonal_can_be_allowed(tmp_path):
    write_tables(tmp_path, create_matrices("z", np.linspace(0.7, 0.9, 6)))
    _, z = read_study(tmp_path, values="z", allow=["matrix_scale"])
    np.testing.assert_allclose(z, EXPECTED_Z)
    write_tables(tmp_path, create_matrices("z", 0))
    with pytest.raises(InputError, match="these are not covariances"):
        read_study(tmp_path, values="covariance")


def test_partial_and_indefinite_correlations_are_read_as_r(tmp_path):
    r = np.random.default_rng(0).uniform(-0.45, 0.45, (5, 6, 6))
    z = np.arctanh(r + r.transpose(0, 2, 1) + np.diag([np.nan] * 6))
    write_tables(tmp_path, matrices := create_matrices("r", 1, z))
    assert np.linalg.eigvalsh(matrices).min() < -0.1
    np.testing.assert_allclose(read_study(tmp_path)[1], z)


@pytest.mark.parametrize(("scale", "diagonal", "code"), [("r", 1, 999), ("z", np.inf, -9)])
def test_missing_value_code_in_a_matrix_stops_until_declared(tmp_path, scale, diagonal, code):
    matrices, expected = create_matrices(scale, diagonal), EXPECTED_Z.copy()
    matrices[1].loc["C"] = matrices[1]["C"] = code
    expected[1, 2] = expected[1, :, 2] = np.nan
    write_tables(tmp_path, matrices)
    read = partial(read_study, tmp_path, values=scale)
    keys = get_suggested_keys(read, f"p2.csv: {code} is too large", "missing_values")
    np.testing.assert_allclose(read(**keys)[1], expected)


def test_z_statistics_can_be_allowed(tmp_path):
    write_tables(tmp_path, create_matrices("z", 0, 20 * EXPECTED_Z))
    read = partial(read_study, tmp_path, values="z")
    keys = get_suggested_keys(read, "too large", "allow")
    np.testing.assert_allclose(read(**keys)[1], 20 * EXPECTED_Z)


def test_totals_and_nuisance_signals_are_not_regions_of_a_matrix(tmp_path):
    matrices = [s.assign(global_signal=s.mean(axis=1), eye=s["A"] ** 2).corr() for s in SERIES]
    write_tables(tmp_path, [pd.concat([m, m.sum().to_frame("Total").T]) for m in matrices])
    np.testing.assert_allclose(read_study(tmp_path, ignore=["eye"])[1], EXPECTED_Z)


def test_thresholded_matrices_stop_but_rounded_ones_do_not(tmp_path):
    write_tables(tmp_path, [m.where(m > 0.33, 0) for m in create_matrices("r", 1)])
    keys = get_suggested_keys(partial(read_study, tmp_path), "exactly 0", "allow")
    assert (read_study(tmp_path, **keys)[1] == 0).any()
    for decimals in (1, 2):
        noise = np.random.default_rng(0).normal(size=(5, 200, 30))
        write_tables(tmp_path, [pd.DataFrame(x).corr().round(decimals) for x in noise])
        assert (read_study(tmp_path)[1] == 0).sum() > 100


@pytest.mark.parametrize(
    "copy", [lambda m: m, lambda m: m.round(3), lambda m: m.iloc[::-1, ::-1], np.arctanh]
)
@pytest.mark.filterwarnings("ignore:divide by zero")
def test_copied_matrix_stops_the_run(tmp_path, copy):
    matrices = create_matrices("r", 1)
    write_tables(tmp_path, [*matrices, copy(matrices[1])])
    keys = get_suggested_keys(partial(read_study, tmp_path), "'p2', 'p6' have the same", "allow")
    assert len(read_study(tmp_path, **keys)[0]) == 6


def test_few_rounded_edges_may_coincide(tmp_path):
    z = np.random.default_rng(0).normal(0.3, 0.1, (40, 1, 1)) * np.ones((2, 2))
    write_tables(tmp_path, [matrix.round(2) for matrix in create_matrices("r", 1, z)])
    assert len(np.unique(read_study(tmp_path)[1][:, 0, 1])) < 30


@pytest.mark.parametrize("name", ["p001", "sub-p1"])
def test_two_spellings_of_an_id_stop_the_run(tmp_path, name):
    write_tables(tmp_path, create_matrices("r", 1))
    (tmp_path / "p4.csv").rename(tmp_path / "p10.csv")
    (tmp_path / "p5.csv").rename(tmp_path / f"{name}.csv")
    keys = get_suggested_keys(partial(read_study, tmp_path), f"'{name}'.*leading zeros", "allow")
    assert len(read_study(tmp_path, **keys)[0]) == 5


def test_renumbered_regions_stop_the_run(tmp_path):
    series = [s.set_axis(range(1, 7), axis=1) for s in SERIES]
    series[2] = series[2].drop(columns=3)
    write_tables(tmp_path, [s.corr() for s in series])
    assert np.isnan(read_study(tmp_path)[1][2, 2]).all()
    series[2] = series[2].set_axis(range(1, 6), axis=1)
    write_tables(tmp_path, [s.corr() for s in series])
    keys = get_suggested_keys(partial(read_study, tmp_path), "p3.csv: .* numbered", "allow")
    assert len(read_study(tmp_path, **keys)[0]) == 5
