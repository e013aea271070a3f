from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from recogflow.connectivity import fdr, kendall, pearson, permutation
from recogflow.connectivity.dependent_correlations import compare_correlations

REFERENCE_DIRECTORY = Path(__file__).parent / "reference"


def test_comparisons_match_cocor():
    cocor = pd.read_csv(REFERENCE_DIRECTORY / "cocor.tsv", sep="\t")
    arguments = ["r_x", "r_y", "r_xy", "n"]
    actual = compare_correlations(*cocor[arguments].to_numpy().T)
    for name in cocor.columns.drop(arguments):
        np.testing.assert_allclose(actual[name], cocor[name], rtol=0, atol=1e-8, err_msg=name)


@pytest.mark.parametrize("name", ["null", "sparse", "dense", "few", "tied"])
def test_q_values_match_r(name):
    reference = pd.read_csv(REFERENCE_DIRECTORY / "fdr.tsv", sep="\t", keep_default_na=False)
    reference = reference[reference["set"] == name]
    # A NaN does not count as a test.
    p = np.append(reference["p"], np.nan)
    np.testing.assert_allclose(
        fdr.compute_strimmer_q(p), [*reference["fdrtool"], np.nan], atol=1e-4
    )
    np.testing.assert_allclose(
        fdr.compute_benjamini_hochberg_q(p), [*reference["bh"], np.nan], atol=1e-8
    )


@pytest.mark.parametrize(
    "p", [[0.01], [1.0], [0.0], [0, 0, 1, 1], [1e-320, 2e-320, 0.5], [0.3] * 5]
)
def test_strimmer_q_is_monotonic_for_degenerate_p_values(p):
    q = fdr.compute_strimmer_q(np.array(p, float))
    assert np.all((q >= 0) & (q <= 1)) and np.all(np.diff(q) >= -1e-12)


def test_partial_correlations_match_ols_on_each_edges_complete_cases():
    rng = np.random.default_rng(1)
    site = np.eye(3)[[0] * 18 + [1] * 18 + [2] * 4]
    covariates = np.column_stack([rng.normal(5e4, 1e3, 40), rng.normal(0, 1e-4, 40), site])
    values = rng.normal(size=(12, 40)) + covariates[:, 0] / 1e3
    values[4:][rng.random((8, 40)) < 0.2] = np.nan
    values[-1, 36:] = np.nan  # No participant of the third site has this edge.
    measures = rng.normal(size=(40, 2)) + covariates[:, :1] / 1e3

    edges = pearson.EdgeResiduals(values, covariates)
    r, r_xy = edges.correlate_edges(measures), edges.correlate_measures(*np.hsplit(measures, 2))
    for i, edge in enumerate(values):
        is_present = ~np.isnan(edge)
        design = (
            covariates[is_present][:, covariates[is_present].any(axis=0)]
            * [1e-3, 1e4, 1, 1, 1][: 4 + is_present[36:].any()]
        )
        fit = sm.OLS(edge[is_present], np.column_stack([measures[is_present, 0], design])).fit()
        assert (edges.n[i], edges.df[i]) == (is_present.sum(), fit.df_resid)
        assert r[i, 0] == pytest.approx(
            fit.tvalues[0] / np.hypot(fit.tvalues[0], fit.df_resid**0.5)
        )
        assert pearson.compute_correlation_p(r[i, 0], edges.df[i]) == pytest.approx(fit.pvalues[0])
        residuals = [sm.OLS(measure, design).fit().resid for measure in measures[is_present].T]
        assert r_xy[i, 0] == pytest.approx(stats.pearsonr(*residuals).statistic)


def test_correlation_is_nan_without_residual_variance():
    rng = np.random.default_rng(2)
    age = rng.normal(50, 10, 21)
    values = np.array([np.full(21, 0.1), np.zeros(21), np.full(21, np.nan), age, age**2])
    measures = np.column_stack([np.full(21, 0.7), 3 * age + 1, rng.normal(size=21)])
    r = pearson.EdgeResiduals(values, age[:, None]).correlate_edges(measures)
    assert np.argwhere(~np.isnan(r)).tolist() == [[4, 2]]
    tau, p = kendall.compute_kendall_tau(values, measures)
    assert np.isnan([tau[:3], p[:3]]).all() and np.isnan(tau[:, 0]).all() and tau[3, 1] == 1


@pytest.mark.parametrize("n", [4, 9, 37, 62, 300])
def test_kendall_matches_scipy_with_ties_and_missing_values(n):
    rng = np.random.default_rng(n)
    values, measures = rng.normal(size=(24, n)), rng.normal(size=(n, 3))
    values[8:16] = values[8:16].round(1)
    values[12:20][rng.random((8, n)) < 0.2] = np.nan
    measures[:, 1], measures[:, 2] = measures[:, 1].round(1), measures[:, 2] > 0
    tau, p = kendall.compute_kendall_tau(values, measures)
    for i, j in np.ndindex(tau.shape):
        is_present = ~np.isnan(values[i])
        x, y = values[i, is_present], measures[is_present, j]
        is_exact = len(set(x)) == len(set(y)) == len(x) < 50
        expected = [np.nan, np.nan]
        if len(x) >= 4:
            expected = stats.kendalltau(x, y, method="exact" if is_exact else "asymptotic")
        np.testing.assert_allclose([tau[i, j], p[i, j]], list(expected), atol=1e-12)


def test_kendall_distinguishes_values_that_differ_in_the_last_bit():
    rng = np.random.default_rng(1)
    steps, measures = rng.permutation(200), rng.normal(size=(200, 1))
    subnormal = np.finfo(float).smallest_subnormal
    values = np.array([1 + steps * 2.0**-52, -1 + steps * 2.0**-53, (steps - 100) * subnormal])
    expected = stats.kendalltau(steps, measures[:, 0]).statistic
    assert kendall.compute_kendall_tau(values, measures)[0] == pytest.approx(
        np.full((3, 1), expected)
    )


@pytest.mark.parametrize("n", [36, 42, 49, 256, 257, 1600, 1681, 5000])
def test_kendall_counts_do_not_overflow(n):
    ascending = np.arange(n, dtype=float)
    tau, _ = kendall.compute_kendall_tau(np.array([ascending, -ascending]), ascending[:, None])
    assert tau[:, 0] == pytest.approx([1, -1], abs=1e-12)


def test_restricted_permutations_are_uniform():
    all_orders = np.array(list(permutations(range(5))))
    orders = permutation.restrict_permutations(
        all_orders, np.array([True, False, True, True, False])
    )
    distinct, counts = np.unique(orders, axis=0, return_counts=True)
    assert distinct.tolist() == list(map(list, permutations(range(3)))) and set(counts) == {20}


def test_null_maxima_match_freedman_lane_regressions():
    rng = np.random.default_rng(3)
    values, age = rng.normal(size=(6, 15)), rng.normal(size=(15, 1))
    measure = rng.normal(size=(15, 1)) + 2 * age
    orders = rng.permuted(np.tile(np.arange(15), (10, 1)), axis=1)
    reduced = sm.OLS(measure, sm.add_constant(age)).fit()
    t = [
        max(
            abs(sm.OLS(permuted, np.column_stack([edge, age, np.ones(15)])).fit().tvalues[0])
            for edge in values
        )
        for permuted in reduced.fittedvalues + reduced.resid[orders]
    ]
    actual = permutation.compute_null_maxima(
        pearson.EdgeResiduals(values, age), pearson.compute_residuals(measure, age), orders
    )
    np.testing.assert_allclose(actual[:, 0], 11.5 * np.log1p(np.square(t) / 12))


def test_kendall_treats_rounding_error_in_a_measure_as_a_tie():
    edge = np.arange(5.0)
    tau, _ = kendall.compute_kendall_tau(edge[None], np.array([[0.1, 0.3 - 0.1, 0.2, 0.4, 0.5]]).T)
    assert tau.item() == pytest.approx(stats.kendalltau(edge, [1, 2, 2, 4, 5]).statistic)
