"""The generic methods of a model spec, against the specialized strategies and scipy."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import softmax, xlogy
from scipy.stats import chi2

from ranking import geometric
from ranking.data_sets import enumerate_data_sets
from recogflow.models.ranking import importance, nml
from recogflow.models.ranking.definitions import MODELS
from recogflow.models.ranking.design import Design, RankingTask
from recogflow.models.ranking.fitting import classify_estimates, fit_models
from recogflow.models.ranking.intervals import compute_interval
from recogflow.models.ranking.spec import RankingModelSpec, RankingParameter

INF = np.inf


def create_model(name, parameters, compute_ranks):
    """Create a model that declares only what is required."""
    attributes = {
        "free_parameters": tuple(parameters),
        "compute_ranks": staticmethod(compute_ranks),
    }
    return type("GenericModel", (RankingModelSpec,), {"name": name, **attributes})()


def compute_quadratic_ranks(alternatives, slope, curvature):
    rank = np.arange(alternatives)
    return softmax(np.multiply.outer(slope, -rank) + np.multiply.outer(curvature, rank**2), axis=-1)


def fit_model(model, counts, task):
    return fit_models(np.array(counts), task, [model])[model.name]


def draw_counts(task, trial_count, row_count):
    rng = np.random.default_rng(trial_count)
    proportions = rng.dirichlet([2] + [0.7] * task.choices, row_count)
    return np.pad(rng.multinomial(trial_count, proportions), [(0, 0), (0, 2)])


GENERIC_MODELS = {
    name: create_model(name, (replace(p, scale=None) for p in m.free_parameters), m.compute_ranks)
    for name, m in MODELS.items()
}
SLOPE = RankingParameter("slope", "a", recovery_range=(0.5, 2))
CURVATURE = RankingParameter("curvature", "b", recovery_range=(-0.3, 0.3))
QUADRATIC = create_model("Quadratic", [SLOPE, CURVATURE], compute_quadratic_ranks)
BOUNDED_QUADRATIC = create_model(
    "Bounded", [SLOPE, replace(CURVATURE, lower=-1, upper=1)], compute_quadratic_ranks
)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(
    ("task", "counts"),
    [
        (RankingTask(4, 2), enumerate_data_sets(RankingTask(4, 2), 8, 4)),
        (RankingTask(4, 3), enumerate_data_sets(RankingTask(4, 3), 9, 0)),
        (RankingTask(4, 1), enumerate_data_sets(RankingTask(4, 1), 8, 4)),
        (RankingTask(8, 7), draw_counts(RankingTask(8, 7), 300, 100)),
        (RankingTask(4, 3), draw_counts(RankingTask(4, 3), 100_000, 100)),
    ],
)
def test_generic_fit_matches_specialized_fit(name, task, counts):
    actual = fit_model(GENERIC_MODELS[name], counts, task)
    expected = fit_model(MODELS[name], counts, task)
    assert actual.g2 == pytest.approx(expected.g2, abs=1e-4)
    # MSDT's likelihood is constant beside mu = 10, which the generic method calls unidentified.
    rows = (expected.estimates[:, 0] != 10) | (name != "MSDT")
    assert actual.estimates[rows] == pytest.approx(
        expected.estimates[rows], rel=1e-2, abs=1e-3, nan_ok=True
    )
    statuses = [classify_estimates(MODELS[name], fit.estimates[rows]) for fit in (actual, expected)]
    np.testing.assert_array_equal(*statuses)


@pytest.mark.parametrize("name", MODELS)
def test_generic_intervals_match_specialized_intervals(name):
    counts = [[390, 145, 185, 188, 172], [60, 0, 0, 30, 0], [42, 0, 18, 0, 0], [15, 15, 30, 0, 0]]
    counts, task = np.array([*counts, [9, 30, 21, 3, 27], [60, 0, 0, 21, 9]]), RankingTask()
    for index in range(MODELS[name].parameter_count):
        actual, expected = (
            compute_interval(model, index, task, counts, fit_model(model, counts, task))
            for model in (GENERIC_MODELS[name], MODELS[name])
        )
        assert actual == pytest.approx(expected, rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("design", [Design(RankingTask(), 14, 7), Design(RankingTask(5, 3), 14)])
def test_generic_exact_penalties_match_specialized_ones(design):
    actual = nml.sum_likelihoods(design, GENERIC_MODELS.values())
    assert actual == pytest.approx(nml.sum_likelihoods(design), abs=1e-5)


@pytest.mark.parametrize("model", [*GENERIC_MODELS.values(), geometric.MODEL, BOUNDED_QUADRATIC])
def test_generic_sampled_penalty_matches_exact_sum(model):
    design = Design(RankingTask(4, 3), 30)
    exact = nml.sum_likelihoods(design, [MODELS.get(model.name, model)])[model.name]
    value, error, _ = importance.estimate_log_normalizer(model, design, np.random.default_rng(0))
    assert error <= 0.002
    assert value == pytest.approx(exact, abs=4 * error)


@pytest.mark.parametrize("model", [geometric.MODEL, QUADRATIC])
def test_unbounded_fit_and_intervals_match_scipy(model):
    task, start = RankingTask(5, 4), np.zeros(model.parameter_count)
    counts = draw_counts(task, 200, 12) + np.array([1, 1, 1, 1, 1, 0, 0])

    def compute_g2(values, row):
        ranks = model.compute_ranks(5, *map(np.asarray, values))
        return 2 * xlogy(row[:5], row[:5] / (row.sum() * ranks)).sum()

    fit = fit_model(model, counts, task)
    limits = compute_interval(model, 0, task, counts, fit).T
    for row, g2, estimates, interval in zip(counts, *fit, limits, strict=True):
        # Both models are exponential families, so a local search finds the global optimum.
        expected = minimize(compute_g2, start, (row,))
        assert g2 == pytest.approx(expected.fun, abs=1e-5)
        assert estimates == pytest.approx(expected.x, abs=1e-3)
        for limit in interval:
            bounds = [(limit, limit), (-3, 3)][: len(start)]
            profile = minimize(compute_g2, [limit, *start[1:]], (row,), "Powell", bounds=bounds).fun
            assert profile - g2 == pytest.approx(chi2.ppf(0.95, 1), abs=0.005)


def test_unbounded_fit_follows_ridges_towards_infinity():
    task = RankingTask(4, 3)
    counts = enumerate_data_sets(task, 8, 0)

    def compute_g2(values, row):
        expected = np.maximum(8 * compute_quadratic_ranks(4, *values), 1e-300)
        return 2 * xlogy(row[:4], row[:4] / expected).sum()

    expected = [minimize(compute_g2, [0, 0], (row,)).fun for row in counts]
    assert fit_model(QUADRATIC, counts, task).g2 == pytest.approx(expected, abs=1e-4)


def test_sampling_rejects_model_with_discontinuous_corners():
    design, rng = Design(RankingTask(4, 3), 10_000), np.random.default_rng(0)
    with pytest.raises(ValueError, match="Quadratic's predictions change too abruptly"):
        importance.estimate_log_normalizer(QUADRATIC, design, rng)


def test_unbounded_estimates_reach_both_infinities():
    task, counts = RankingTask(4, 3), np.array([[20, 0, 0, 0, 0, 0], [0, 0, 0, 20, 0, 0]])
    fit = fit_model(geometric.MODEL, counts, task)
    assert fit.estimates.tolist() == [[INF], [-INF]]
    lower, upper = compute_interval(geometric.MODEL, 0, task, counts, fit)
    assert (upper[0], lower[1]) == (INF, -INF)
    assert lower[0] == pytest.approx(-upper[1], abs=1e-3)


@pytest.mark.parametrize(("lower", "upper"), [(0, 1), (-3, 7), (2, INF), (-INF, 2), (-INF, INF)])
def test_unit_coordinate_is_invertible_and_exact_at_bounds(lower, upper):
    parameter, unit = replace(SLOPE, lower=lower, upper=upper), np.linspace(0, 1, 11)
    values = parameter.convert_from_unit(unit)
    assert (values[0], values[-1]) == (lower, upper)
    assert parameter.convert_to_unit(values) == pytest.approx(unit, abs=1e-6)


def test_invalid_probabilities_raise_error_with_model_and_values():
    parameter = replace(SLOPE, lower=0, upper=1)
    model = create_model("Unnormalized", [parameter], lambda k, a: np.stack([a] * k, -1))
    with pytest.raises(ValueError, match=r"Unnormalized at \[0.0\] gives invalid ranks"):
        fit_model(model, [[5, 3, 2, 0, 0]], RankingTask())


def test_three_parameters_raise_error():
    with pytest.raises(ValueError, match="Large has 3 parameters"):
        create_model("Large", [SLOPE] * 3, compute_quadratic_ranks)
