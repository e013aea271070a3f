"""Ties, constant columns and tiny samples give the correct value, or a note and no value."""

import numpy as np
import pytest
from scipy import stats

from recogflow.stats import bootstrap, ranks, retest

NAN = np.nan


def test_rank_sum_keeps_a_tie_despite_floating_point_error():
    assert 0.3 - 0.1 != 0.4 - 0.2
    assert ranks.run_rank_sum_test([0.3 - 0.1], [0.4 - 0.2, 0.9])["w_x"] == 0.5


def test_kendall_p_of_four_concordant_cases_is_2_of_24_permutations():
    result = ranks.run_kendall_test([1, 2, 3, 4, NAN, 6], [2, 4, 8, 9, 1, NAN])
    assert (result["n"], result["tau"], result["p"]) == pytest.approx((4, 1, 2 / 24))


def test_rank_sum_counts_pairs_in_both_directions():
    result = ranks.run_rank_sum_test([3, 5, NAN], [1, 2, 4])
    assert (result["w_x"], result["w_y"], result["rank_biserial"]) == pytest.approx((5, 1, 4 / 6))


@pytest.mark.parametrize(
    ("test", "x", "y", "expected_note"),
    [
        (ranks.run_kendall_test, [], [], "fewer than 3"),
        (ranks.run_kendall_test, [1, 2, NAN], [2, 1, 3], "fewer than 3"),
        (ranks.run_kendall_test, [1, 2, 3], [0.2, 0.3 - 0.1, 0.2], "same value"),
        (ranks.run_rank_sum_test, [NAN], [1, 2], "nobody"),
        (ranks.run_rank_sum_test, [1, 1], [1], "same value"),
        (ranks.run_signed_rank_test, [1, NAN], [NAN, 2], "nobody"),
        (ranks.run_signed_rank_test, [0.2, 1], [0.3 - 0.1, 1], "zero"),
        (retest.compute_icc, [1, 2], [2, 5], "fewer than 3"),
        (retest.compute_icc, [1, 1, 1], [2, 5, 3], "same value"),
    ],
)
def test_undefined_test_returns_a_note(test, x, y, expected_note):
    result = test(x, y)
    assert expected_note in result["note"]
    assert not {"p", "tau", "icc_agreement"} & set(result)


def test_icc_mean_shift_lowers_agreement_but_not_consistency():
    result = retest.compute_icc([1, 2, 3], [3, 4, 5])
    # The variance component of the participants is 1, and that of the visits is 2.
    assert (result["icc_consistency"], result["icc_agreement"]) == pytest.approx((1, 1 / 3))
    assert "no interval" in result["note"]


def test_icc_interval_contains_the_estimate_or_has_a_note():
    rng = np.random.default_rng(3)
    for _ in range(300):
        result = retest.compute_icc(*rng.integers(5, size=(2, rng.integers(3, 7))))
        for name in ("icc_consistency", "icc_agreement"):
            if f"{name}_lower" in result:
                assert result[f"{name}_lower"] < result[name] < result[f"{name}_upper"] <= 1
            else:
                assert result["note"]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("n", "level_count"), [(3, 2), (8, 3), (33, 5), (64, 1000), (130, 20)])
def test_weighted_taus_equal_scipy_on_expanded_resamples(n, level_count):
    rng = np.random.default_rng(n)
    x, *ys = rng.integers(level_count, size=(3, n)).astype(float)
    weights = rng.multinomial(n, np.full(n, 1 / n), 25)
    expected = [[stats.kendalltau(x.repeat(w), y.repeat(w))[0] for w in weights] for y in ys]
    actual = bootstrap.compute_weighted_taus(x, np.array(ys), weights.T)
    np.testing.assert_allclose(actual, expected, atol=1e-12)


def test_chunked_bootstrap_has_the_null_sd_of_tau():
    n = 900
    rng = np.random.default_rng(1)
    taus = bootstrap.bootstrap_taus(rng.random(n), rng.random((1, n)), rng)
    assert taus.shape == (1, 10_000)
    assert taus.std() == pytest.approx(np.sqrt(2 * (2 * n + 5) / (9 * n * (n - 1))), rel=0.08)
