"""Fits are global optima, and their estimates, statuses and intervals are correct."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import ndtri, xlogy
from scipy.stats import chi2

from ranking import oracle
from ranking.data_sets import enumerate_data_sets
from recogflow.models.ranking import fitting, intervals
from recogflow.models.ranking.definitions import MODELS
from recogflow.models.ranking.design import RankingTask
from recogflow.models.ranking.distributions import integrate_ranks
from recogflow.models.ranking.likelihood import pool_ranks

NAN, INF = np.nan, np.inf


def minimize_on_grid(model, task, counts):
    """Compute the lowest G² over 25,000 parameter values, limits included."""
    unit = np.sin(np.linspace(0, np.pi / 2, 160)) ** 2
    mu = np.append(7 * np.linspace(0, 1, 159) ** 1.7, 30)[:, None]
    if model == "UVSDT":
        ranks = integrate_ranks(task.alternatives, 0.6 * mu, unit)
    elif MODELS[model].parameter_count == 1:
        line = np.linspace(0, 1 if model == "1HTM" else 10, 5000)
        ranks = MODELS[model].compute_ranks(task.alternatives, line)
    else:
        first = unit[:, None] if model == "2HTM" else mu
        ranks = MODELS[model].compute_ranks(task.alternatives, first, unit)
    ranks = np.maximum(ranks.reshape(-1, task.alternatives), 1e-200).T
    later, error_rate = ranks[task.choices :].sum(0), ranks[1:].sum(0)
    logs = np.log([*ranks[: task.choices], later, ranks[0], error_rate])
    saturated = sum(
        xlogy(part, part / np.maximum(part.sum(1, keepdims=True), 1)).sum(1)
        for part in (counts[:, :-2], counts[:, -2:])
    )
    best = [(part @ logs).max(1) for part in np.array_split(counts, len(counts) // 16 + 1)]
    return 2 * (saturated - np.concatenate(best))


@pytest.mark.parametrize(
    ("alternatives", "choices", "trials", "single_trials"),
    [(4, 2, 12, 6), (4, 3, 14, 0), (3, 2, 24, 0), (8, 7, 6, 0), (5, 3, 7, 3), (4, 1, 8, 4)],
)
def test_fit_matches_grid_search_for_every_data_set(alternatives, choices, trials, single_trials):
    task = RankingTask(alternatives, choices)
    counts = enumerate_data_sets(task, trials, single_trials)
    for model, fit in fitting.fit_models(counts, task).items():
        delta_g2 = minimize_on_grid(model, task, counts) - fit.g2
        assert delta_g2.min() > -1e-5, (model, counts[delta_g2.argmin()])
        assert delta_g2.max() < 0.02, (model, counts[delta_g2.argmax()])


@pytest.mark.parametrize("trials", [100, 3000])
def test_msdt_fit_finds_global_mode_near_chance(trials):
    counts = np.zeros((1500, 10), int)
    counts[:, :8] = np.random.default_rng(0).multinomial(trials, np.full(8, 1 / 8), 1500)
    counts[:2, :8] = [20, 14, 8, 11, 15, 15, 11, 6], [369, 388, 389, 338, 382, 406, 343, 385]
    actual = fitting.fit_models(counts, RankingTask(8, 7))["MSDT"].g2
    assert (minimize_on_grid("MSDT", RankingTask(8, 7), counts) - actual).min() > -1e-5


@pytest.mark.parametrize(
    ("task", "counts"),
    [
        (RankingTask(4, 2), [33, 12, 15, 14, 16]),
        (RankingTask(4, 2), [9, 30, 21, 3, 27]),
        (RankingTask(4, 2), [50, 10, 0, 27, 3]),
        (RankingTask(4, 2), [40, 2, 18, 0, 0]),
        (RankingTask(4, 3), [5000, 1900, 1500, 1200, 0, 0]),
        (RankingTask(6, 4), [41, 9, 0, 7, 13, 10, 5]),
    ],
)
def test_fit_matches_multistart_scipy(task, counts):
    counts = np.array(counts)
    for model, fit in fitting.fit_models(counts[None], task).items():
        starts = np.array([[0.2, 0.2], [0.9, 0.7], [0.5, 0.95]])[:, : MODELS[model].parameter_count]
        lowest = min(
            oracle.fit_model(model, task.alternatives, counts, start).fun for start in starts
        )
        assert fit.g2[0] < lowest + 1e-5
        estimates = np.nan_to_num(fit.estimates[0])
        assert oracle.compute_g2(estimates, model, task.alternatives, counts) == pytest.approx(
            fit.g2[0], abs=1e-4
        )


def test_two_choice_fits_respect_nesting():
    g2 = {
        m: fit.g2
        for m, fit in fitting.fit_models(
            enumerate_data_sets(RankingTask(), 30, 15), RankingTask()
        ).items()
    }
    assert g2["DPSDT"] == pytest.approx(g2["MSDT"], abs=1e-5)
    for full, restricted in [
        ("UVSDT", "2HTM"),
        ("2HTM", "DPSDT"),
        ("DPSDT", "EVSDT"),
        ("DPSDT", "1HTM"),
    ]:
        assert (g2[full] <= g2[restricted] + 1e-5).all()


def test_third_choice_separates_dpsdt_from_msdt():
    ranks = MODELS["MSDT"].compute_ranks(4, 1.5, 0.5)
    fits = fitting.fit_models(np.append(np.round(1e5 * ranks), [0, 0])[None], RankingTask(4, 3))
    assert fits["MSDT"].estimates[0] == pytest.approx([1.5, 0.5], abs=1e-3)
    assert fits["DPSDT"].g2[0] > 10 > 0.001 > fits["MSDT"].g2[0]


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        # Perfect.
        ([60, 0, 0, 30, 0], [[INF], [INF, NAN], [NAN, NAN], [10, 1], [1], [NAN, NAN]]),
        # Exactly at chance.
        ([15, 15, 30, 0, 0], [[0], [0, 1], [0, 0], [NAN, NAN], [0], [0, 0]]),
        # Never a correct second choice.
        ([42, 0, 18, 0, 0], [None, [INF, INF], [0, 0.6], [10, 0.6], [0.6], [0.6, 0]]),
        # Second choices exactly at chance.
        ([42, 6, 12, 0, 0], [None, None, [0, 0.6], [10, 0.6], [0.6], [0.6, 0]]),
        # Always incorrect twice: with mu at zero, that has probability 1/2 whatever sigma is.
        ([0, 0, 60, 0, 0], [[0], [0, NAN], [0, 0], [NAN, NAN], [0], [0, 0]]),
        # The binomial ranks of a target with no variance, index exceeds a distractor 3 times in 4.
        ([27, 27, 10, 0, 0], [None, [ndtri(0.75), 0], None, None, None, None]),
        # Errors on single choices only.
        ([60, 0, 0, 21, 9], [None, [NAN, NAN], [NAN, NAN], [NAN, NAN], [13 / 15], [NAN, NAN]]),
    ],
)
def test_estimates_at_bounds_are_exact_and_unidentified_ones_are_nan(counts, expected):
    fits = fitting.fit_models(np.array([counts]), RankingTask())
    for model, values in zip(MODELS, expected, strict=True):
        if values is not None:
            actual = fits[model].estimates
            assert actual[0] == pytest.approx(values, abs=1e-5, nan_ok=True), model
            statuses = fitting.classify_estimates(MODELS[model], np.array([values], float))
            assert (fitting.classify_estimates(MODELS[model], actual) == statuses).all(), model


@pytest.mark.parametrize("counts", [[4938, 1899, 2763, 2555, 2245], [390, 145, 185, 188, 172]])
@pytest.mark.parametrize("model", MODELS)
def test_interval_limits_attain_critical_value(model, counts):
    counts = np.array(counts)
    fit = fitting.fit_models(counts[None], RankingTask())[model]
    for index in range(MODELS[model].parameter_count):
        lower, upper = intervals.compute_interval(
            MODELS[model], index, RankingTask(), counts[None], fit
        )
        assert 0 < lower[0] < fit.estimates[0, index] < upper[0]
        for limit in (lower[0], upper[0]):

            def compute_g2(free, limit=limit, index=index):
                return oracle.compute_g2(np.insert([free], index, limit), model, 4, counts)

            if MODELS[model].parameter_count == 1:
                profile = oracle.compute_g2([limit], model, 4, counts)
            else:
                profile = minimize_scalar(compute_g2, bounds=oracle.BOUNDS[model][1 - index]).fun
            assert profile - fit.g2[0] == pytest.approx(chi2.ppf(0.95, 1), abs=0.005)


def test_intervals_reach_bounds_at_perfect_accuracy():
    counts = np.array([[60, 0, 0, 0, 0]])
    fits = fitting.fit_models(counts, RankingTask())
    min_accuracy = np.exp(-chi2.ppf(0.95, 1) / 2 / 60)
    for model, index, expected in [
        ("1HTM", 0, [(min_accuracy - 1 / 4) * 4 / 3, 1]),
        ("UVSDT", 0, [ndtri(min_accuracy ** (1 / 3)), INF]),
        ("UVSDT", 1, [0, INF]),
        ("DPSDT", 1, [0, 1]),
    ]:
        actual = intervals.compute_interval(
            MODELS[model], index, RankingTask(), counts, fits[model]
        )
        assert np.ravel(actual) == pytest.approx(expected, abs=1e-4)


def test_four_rank_uvsdt_fit_is_no_worse_than_mptinr(real_data):
    stem = real_data / "ranking" / "kellen_klauer_singmann_2012"
    ranks = pd.read_csv(f"{stem}.csv").pivot(index="participant", columns="rank", values="count")
    counts = np.pad(np.vstack([ranks, ranks.sum()]), [(0, 0), (0, 2)])
    reference = pd.read_csv(f"{stem}.mptinr_uvsdt.csv")
    fit = fitting.fit_models(counts, RankingTask(4, 3))["UVSDT"]
    assert (fit.g2[:-1] <= reference["G2"] + 1e-5).all()
    assert fit.g2[:-1].sum() == pytest.approx(43.787, abs=0.001)
    assert fit.g2[-1] == pytest.approx(13.049, abs=0.001)
    assert fit.estimates[-1] == pytest.approx([1.2606, 1.5241], abs=1e-4)


@pytest.mark.parametrize("trials", [100, 3000, 100_000])
@pytest.mark.parametrize("task", [RankingTask(4, 2), RankingTask(4, 3), RankingTask(8, 7)])
def test_fit_at_extreme_parameters_is_no_worse_than_truth_or_neighbors(task, trials):
    rng, size = np.random.default_rng(trials), 500
    for model in ("UVSDT", "DPSDT", "MSDT", "2HTM"):
        unit = rng.beta(0.3, 0.3, (2, size))
        sigma = 10 ** rng.uniform(-2, 4, size)
        truth = {
            "UVSDT": [4 * unit[0] * np.hypot(1, sigma), sigma],
            "2HTM": unit,
        }.get(model, [6 * unit[0], unit[1]])
        ranks = MODELS[model].compute_ranks(task.alternatives, *truth)
        counts = rng.multinomial(trials, pool_ranks(ranks, task.choices))
        # An outlying trial, in a cell whose probability may be nearly zero.
        counts[np.arange(size), rng.integers(task.choices + 1, size=size)] += rng.random(size) < 0.5
        fit = fitting.fit_models(np.pad(counts, [(0, 0), (0, 2)]), task)[model]
        upper = [[min(parameter.upper, 1e9)] for parameter in MODELS[model].free_parameters]
        actual = np.minimum(np.nan_to_num(fit.estimates.T), upper)
        neighbors = [
            actual * np.exp(rng.normal(0, sd, actual.shape)) for sd in np.geomspace(1e-4, 1, 12)
        ]
        for candidate in [truth, *np.minimum(neighbors, upper)]:
            ranks = MODELS[model].compute_ranks(task.alternatives, *candidate)
            expected = counts.sum(1, keepdims=True) * pool_ranks(ranks, task.choices)
            g2 = 2 * xlogy(counts, counts / np.maximum(expected, 1e-200)).sum(1)
            worst_index = (fit.g2 - g2).argmax()
            assert fit.g2[worst_index] < g2[worst_index] + 1e-4, (
                model,
                counts[worst_index],
                fit.estimates[worst_index],
            )
