from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from connectivity import error_rates
from connectivity.error_rates import PAIRS, REVERSED_PARAMETERS, simulate_null_sample
from recogflow.connectivity import analysis


def simulate_planted_sample(seed=0):
    """Edge 0 correlates with LDI, and edge 1 with drift_old - start_old."""
    sample = simulate_null_sample(np.random.default_rng(seed), correlated=True)
    sample.values[0] += 2 * sample.measures["ldi"]
    sample.values[1] += 2 * (sample.measures["drift_old"] - sample.measures["start_old"])
    return sample


def select_first_edges(sample, count=6):
    return replace(sample, edges=sample.edges[:count], values=sample.values[:count])


@pytest.fixture(scope="module")
def differences():
    return analysis.compute_differences(
        [simulate_planted_sample()], PAIRS, REVERSED_PARAMETERS, seed=1
    )


@pytest.mark.parametrize(
    "scenario", [{}, {"correlated": True, "skewed": True}, {"tail_df": 5, "skewed": True}], ids=str
)
def test_significant_holds_its_level_and_significant_paper_does_not(scenario, monkeypatch):
    monkeypatch.setattr(analysis, "TABLE_PERMUTATION_COUNT", 39)
    rng, run_count = np.random.default_rng(62), 80
    samples = (simulate_null_sample(rng, **scenario) for _ in range(run_count))
    detections = pd.DataFrame(
        error_rates.detect_differences(s, i) for i, s in enumerate(samples)
    ).sum()
    limit = stats.binom.ppf(0.99, run_count, 0.05)
    assert max(detections["`significant`, signed"], detections["`significant`, aligned"]) <= limit
    assert detections["Paper's, one comparison"] > limit


def test_family_wise_p_holds_its_level_with_a_confounding_covariate():
    rng, run_count = np.random.default_rng(63), 200
    detections = 0
    for seed in range(run_count):
        sample = select_first_edges(
            simulate_null_sample(rng, skewed=True, has_covariate=True, tail_df=5), 30
        )
        sample.values[:10, :15] = np.nan
        sample.measures.iloc[20:23, 1:] = np.nan
        detections += error_rates.detect_correlations(sample, seed)["`p_fwe`"]
    assert (
        stats.binom.ppf(0.005, run_count, 0.05)
        <= detections
        <= stats.binom.ppf(0.995, run_count, 0.05)
    )


def test_planted_edges_are_significant(differences):
    table = analysis.compute_correlations([simulate_planted_sample()], 500, seed=1)
    detections = table[table["p_fwe"] < 0.05]
    assert set(detections["region_b"]) == {1, 2} and set(detections["region_a"]) == {0}
    assert (table["p_fwe"] >= table["p_fwe_measure"]).all()
    for _, rows in differences[differences["significant"]].groupby("orientation"):
        significant_rows = set(
            map(tuple, rows[["region_a", "region_b", "measure_x", "measure_y"]].to_numpy())
        )
        assert {(0, 1, "drift_new", "ldi"), (0, 2, "drift_old", "start_old")} <= significant_rows
    assert differences.groupby("orientation")["significant"].any().all()


def test_difference_q_covers_all_edges_and_comparisons_of_an_orientation(differences):
    for _, rows in differences.groupby("orientation"):
        assert len(rows) == 9 * 990
        p = 2 * stats.t.sf(rows["t_williams"].abs(), 59)
        np.testing.assert_allclose(rows["q"], stats.false_discovery_control(p))


def test_aligned_differences_equal_signed_differences_of_negated_measures(differences):
    sample = simulate_planted_sample()
    sample.measures[REVERSED_PARAMETERS] *= -1
    expected = analysis.compute_differences([sample], PAIRS, [], seed=1)
    pd.testing.assert_frame_equal(
        *(
            table[table["orientation"] == name]
            .select_dtypes(["number", bool])
            .reset_index(drop=True)
            for table, name in [(differences, "aligned"), (expected, "signed")]
        )
    )


def test_comparison_uses_the_same_participants_for_all_three_correlations():
    sample = select_first_edges(simulate_null_sample(np.random.default_rng(4)))
    sample.measures.loc[:4, "drift_old"] = np.nan
    sample.values[0, 5:8] = np.nan
    row = analysis.compute_differences([sample], [("drift_old", "ldi")], [], seed=1).iloc[0]
    r = np.corrcoef([sample.values[0, 8:], *sample.measures[["drift_old", "ldi"]][8:].T.values])
    assert (row["n"], row["df"]) == (54, 51)
    assert [row["r_x"], row["r_y"], row["r_xy"]] == pytest.approx([r[0, 1], r[0, 2], r[1, 2]])
    n = analysis.compute_correlations([sample], 0, seed=1).groupby("measure")["n"].first()
    assert (n["ldi"], n["drift_old"]) == (59, 54)


def test_covariate_reduces_df_and_does_not_affect_kendall_tau():
    sample = select_first_edges(simulate_null_sample(np.random.default_rng(5), has_covariate=True))
    sample.covariates[0] = np.nan
    row = analysis.compute_correlations([sample], 0, seed=1).iloc[0]
    assert (row["n"], row["df"], row["n_tau"]) == (61, 58, 62)
    assert row["tau"] == pytest.approx(
        stats.kendalltau(sample.values[0], sample.measures["ldi"])[0]
    )
    assert set(analysis.compute_differences([sample], PAIRS, [], seed=1)["df"]) == {57}


@pytest.mark.parametrize("converged_count", [0, 1, 3])
def test_too_few_converged_fits_give_nan_with_a_note(converged_count):
    sample = select_first_edges(simulate_planted_sample())
    sample.measures.iloc[converged_count:, 1:] = np.nan
    table = analysis.compute_correlations([sample], 100, seed=1)
    is_parameter = table["measure"] != "ldi"
    statistics = table[["r", "p", "q", "p_fwe", "tau", "p_tau"]]
    assert statistics[is_parameter].isna().all(axis=None) and statistics[~is_parameter].notna().all(
        axis=None
    )
    differences = analysis.compute_differences([sample], PAIRS, REVERSED_PARAMETERS, seed=1)
    assert set(differences["note"]) == set(table["note"][is_parameter]) == {"too few people"}
    assert not differences[["significant", "significant_paper"]].any(axis=None)


def test_sessions_are_corrected_as_one_family():
    first = select_first_edges(simulate_planted_sample())
    one_session = analysis.compute_correlations([first], 200, seed=1)
    two_sessions = analysis.compute_correlations(
        [first, replace(select_first_edges(simulate_planted_sample(1)), session="b")], 200, seed=1
    )
    np.testing.assert_allclose(
        two_sessions["p_fwe"][: len(one_session)], np.minimum(1, 2 * one_session["p_fwe"])
    )
    np.testing.assert_allclose(two_sessions["q"], stats.false_discovery_control(two_sessions["p"]))


def test_results_do_not_depend_on_block_size(monkeypatch):
    sample = select_first_edges(simulate_planted_sample(), 40)
    sample.values[np.random.default_rng(6).random(sample.values.shape) < 0.05] = np.nan

    def compute_tables():
        return analysis.compute_correlations([sample], 50, 1), analysis.compute_differences(
            [sample], PAIRS, [], 1
        )

    expected_tables = compute_tables()
    monkeypatch.setattr(analysis.pearson.iterate_blocks, "__defaults__", (62 * 21,))
    monkeypatch.setattr(analysis.kendall, "_BLOCK_SIZE", 62 * 7)
    for expected, actual in zip(expected_tables, compute_tables(), strict=True):
        pd.testing.assert_frame_equal(actual, expected)
