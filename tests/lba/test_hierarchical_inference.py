"""Correlations, prior sensitivity and model comparison, in Gaussian models with known answers."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from recogflow.inference.hierarchy.correlations import draw_correlations
from recogflow.inference.hierarchy.effects import compute_prior_sensitivity
from recogflow.inference.hierarchy.integration import create_points
from recogflow.inference.hierarchy.loo import compare_hierarchical_models
from recogflow.inference.limits import HIGH_PRIOR_SENSITIVITY


def simulate_correlation_draws(rng, correlation, group_effect, participant_count=100):
    """Simulate 8 effects with reliabilities near 0.5. The first two have correlated errors.

    The measure depends on the first effect alone. Returns its corrected and naive correlations.
    """
    error_covariance = np.eye(8)
    error_covariance[0, 1] = error_covariance[1, 0] = 0.8
    group = np.resize([-1.0, 1.0], participant_count)
    deviations = rng.normal(size=(participant_count, 8))
    estimates = deviations + rng.multivariate_normal(np.zeros(8), error_covariance, len(group))
    gain = np.linalg.inv(np.eye(8) + error_covariance)
    noise = rng.normal(size=(200, len(group), 8)) @ np.linalg.cholesky(np.eye(8) - gain).T
    draws, shift = estimates @ gain + noise, group_effect * group[:, None] * np.eye(8)[0]
    measure = correlation * (deviations + shift)[:, 0] / np.hypot(1, group_effect)
    measure += np.sqrt(1 - correlation**2) * rng.normal(size=len(group))
    regressors = np.column_stack([np.ones(len(group)), group])
    naive = np.corrcoef(measure, (draws + shift)[0, :, :2].T)[0, 1:]
    return draw_correlations((draws + shift)[..., :2], draws, regressors, measure, rng), naive


@pytest.mark.parametrize(("correlation", "group_effect"), [(0, 0), (0.5, 0), (0.5, 1)])
def test_correlation_intervals_cover_the_population_value(correlation, group_effect):
    rng, expected = np.random.default_rng(1), np.array([correlation, 0])
    results = (simulate_correlation_draws(rng, correlation, group_effect) for _ in range(200))
    draws, naive = map(np.array, zip(*results, strict=True))
    lower, upper = np.quantile(draws, [0.025, 0.975], axis=1)
    coverage = ((lower < expected) & (expected < upper)).mean(axis=0)
    assert ((coverage > 0.91) & (coverage < 0.99)).all()
    assert draws.mean(axis=(0, 1)) == pytest.approx(expected, abs=0.06)
    assert naive.mean(axis=0)[0] <= 0.85 * correlation + 0.02


def test_prior_sensitivity_marks_only_weak_or_conflicting_data():
    # A standard normal prior, and the estimate and precision of three normal likelihoods.
    estimate, precision = np.array([[0.5, 0, 4], [100, 0.05, 4]])
    noise = np.random.default_rng(2).normal(size=(1000, 3))
    draws = estimate * precision / (1 + precision) + noise / np.sqrt(1 + precision)
    sensitivity = compute_prior_sensitivity(draws, -(draws**2).sum(axis=1) / 2)
    assert list(sensitivity > HIGH_PRIOR_SENSITIVITY) == [False, True, True]


@pytest.mark.parametrize(("pair_count", "dimension"), [(24, 17), (31, 31), (48, 90)])
def test_points_have_standard_moments(pair_count, dimension):
    points = create_points(pair_count, dimension, 17)
    covariance, rank = points.T @ points / len(points), min(pair_count, dimension)
    assert points.mean(axis=0) == pytest.approx(0)
    assert covariance.diagonal() == pytest.approx(1)
    assert covariance[:rank, :rank] == pytest.approx(np.eye(rank))
    assert covariance[:17, 17:] == pytest.approx(0)


def test_comparison_uses_shared_trials_and_clustered_standard_error():
    rng = np.random.default_rng(3)
    participant = rng.integers(12, size=400)
    difference = 1 + rng.normal(size=12)[participant] + rng.normal(size=400)
    first = pd.DataFrame({"participant": participant.astype(str), "trial_index": range(400)})
    first = first.assign(elpd=rng.normal(size=400), pareto_k=np.arange(400) == 70)
    second = first.assign(elpd=first["elpd"] + difference)[50:].sample(frac=1, random_state=0)
    tables = {"first": first, "unconverged": first[:0], "second": second}
    (row,) = compare_hierarchical_models(tables).to_dict("records")
    model = sm.OLS(difference[50:], np.ones(350))
    expected = model.fit(cov_type="cluster", cov_kwds={"groups": participant[50:]})
    assert row == {
        **{"model": "second", "baseline": "first", "preferred": "second"},
        "elpd_difference": pytest.approx(350 * expected.params[0]),
        "se": pytest.approx(350 * expected.bse[0]),
        **{"n_trials": 350, "n_participants": 12, "n_high_k": 1},
    }
