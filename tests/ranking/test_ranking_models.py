"""The models' predictions, against the paper's equations and theorems."""

import mpmath as mp
import numpy as np
import pytest
from scipy.optimize import brentq

from ranking import oracle
from recogflow.models.ranking import curves, fitting
from recogflow.models.ranking.definitions import MODELS
from recogflow.models.ranking.design import RankingTask


def draw_parameters(model, size, seed=0):
    rng = np.random.default_rng(seed)
    samplers = {"mu": lambda: rng.uniform(0, 4, size), "sigma": lambda: rng.lognormal(0, 0.8, size)}
    return [samplers.get(name, lambda: rng.random(size))() for name in MODELS[model].parameters]


def draw_rates(model):
    return MODELS[model].compute_ranks(4, *draw_parameters(model, 300)).T[:2]


def compute_evsdt_second(first):
    mu = brentq(lambda mu: oracle.integrate_normal_rank(1, 4, mu, 1) - first, 0, 10)
    return oracle.integrate_normal_rank(2, 4, mu, 1)


def compute_theorem_2_bound(first):
    a = np.sqrt(3 - 30 * first + 81 * first**2)
    root = np.cbrt(10 - 54 * first + 6 * a)
    return (2 - 18 * first + (-4 + 18 * first + 2 * a) * root + (-1 + 9 * first + a) * root**2) / 6


def is_in_region(model, first, second):
    """Evaluate Theorems 1-4 as printed."""
    if model == "UVSDT":
        return first > 1 / 8 and 1 / 2 - first <= second < 3 * (first ** (2 / 3) - first)
    upper = compute_theorem_2_bound if model == "2HTM" else compute_evsdt_second
    return first >= 1 / 4 and (1 - first) / 3 <= second <= upper(first)


@pytest.mark.parametrize("alternatives", [3, 4, 8])
@pytest.mark.parametrize("model", MODELS)
def test_rank_probabilities_match_equations(model, alternatives):
    for values in zip(*draw_parameters(model, 4, alternatives), strict=True):
        ranks = range(1, alternatives + 1)
        expected = [oracle.compute_probability(model, rank, alternatives, values) for rank in ranks]
        actual = MODELS[model].compute_ranks(alternatives, *values)
        assert actual == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(("mu", "sigma"), [(0.5, 0.001), (1, 0.99), (1, 1.01), (300, 500), (7, 1)])
def test_quadrature_is_accurate_at_extreme_parameters(mu, sigma):
    breakpoints = sorted([-6, 0, 6, *(mu + sigma * z for z in (-12, -4, 0, 4, 12))])
    exact = mp.quad(
        lambda x: 7 * mp.ncdf(x) ** 6 * mp.ncdf(-x) * mp.npdf(x, mu, sigma), breakpoints
    )
    assert MODELS["UVSDT"].compute_ranks(8, mu, sigma)[1] == pytest.approx(float(exact), rel=1e-8)


def test_2htm_ranks_match_simulation():
    rng = np.random.default_rng(1)
    strength = rng.random((200_000, 6))
    strength[:, 0] += rng.random(200_000) < 0.3
    strength[:, 1:] -= rng.random((200_000, 5)) < 0.4
    proportions = np.bincount((strength > strength[:, :1]).sum(1)) / 200_000
    assert MODELS["2HTM"].compute_ranks(6, 0.3, 0.4) == pytest.approx(proportions, abs=0.004)


def test_theorem_2_closed_form_matches_2htm():
    rejection = np.linspace(0, 1, 101)
    g = (1 + rejection + rejection**2 + rejection**3) / 4
    assert compute_theorem_2_bound(g) == pytest.approx(g - rejection**3, abs=1e-12)
    assert MODELS["2HTM"].compute_ranks(4, 0, rejection)[:, 1] == pytest.approx(g - rejection**3)


@pytest.mark.parametrize("model", ["UVSDT", "2HTM", "DPSDT", "MSDT"])
def test_predictions_lie_in_theorem_region(model):
    assert all(is_in_region(model, *point) for point in draw_rates(model).T[:100])


@pytest.mark.parametrize("model", ["UVSDT", "2HTM", "DPSDT", "MSDT"])
def test_fit_is_exact_only_in_theorem_region(model):
    counts = np.zeros((250, 5), int)
    counts[:, :3] = np.random.default_rng(2).multinomial(
        100_001, np.random.default_rng(3).dirichlet([3, 1.5, 2], 250)
    )
    expected = [is_in_region(model, *(row[:2] / 100_001)) for row in counts]
    assert 20 < sum(expected) < 230
    assert list(fitting.fit_models(counts, RankingTask())[model].g2 < 1e-4) == expected
    assert (
        list(curves.is_enclosed(MODELS[model].edges, RankingTask(), *(counts[:, :2].T / 100_001)))
        == expected
    )


@pytest.mark.parametrize(
    ("inner", "outer"),
    [("EVSDT", "2HTM"), ("MSDT", "2HTM"), ("DPSDT", "2HTM"), ("2HTM", "UVSDT"), ("DPSDT", "MSDT")],
)
def test_two_choice_regions_are_nested(inner, outer):
    assert all(is_in_region(outer, *point) for point in draw_rates(inner).T[:100])


@pytest.mark.parametrize("alternatives", range(3, 9))
def test_evsdt_accuracies_increase_with_mu(alternatives):
    ranks = MODELS["EVSDT"].compute_ranks(alternatives, np.linspace(0, 7, 200))
    assert (np.diff(ranks[:, 0]) > 0).all()
    assert (np.diff(ranks[:, 1] / ranks[:, 1:].sum(1)) > 0).all()


def test_2htm_accuracies_increase_with_dn():
    ranks = MODELS["2HTM"].compute_ranks(4, 0, np.linspace(0, 0.999, 200))
    assert (np.diff(ranks[:, 0]) > 0).all()
    assert (np.diff(ranks[:, 1] / ranks[:, 1:].sum(1)) > 0).all()
    assert ranks[:, 1].max() == pytest.approx(1 / 2.9, abs=0.001)


def test_uvsdt_accuracy_at_zero_mu_increases_with_sigma():
    ranks = MODELS["UVSDT"].compute_ranks(4, 0, np.geomspace(1e-3, 1e5, 200))
    assert (np.diff(ranks[:, 0]) > 0).all()
    assert ranks[[0, -1], 0] == pytest.approx([1 / 8, 1 / 2], abs=1e-5)
    assert ranks[:, :2].sum(1) == pytest.approx(1 / 2)


@pytest.mark.parametrize("first", [0.5, 0.7, 0.9])
def test_uvsdt_second_choices_decrease_with_sigma_at_equal_accuracy(first):
    def compute_second(sigma):
        mu = brentq(lambda mu: MODELS["UVSDT"].compute_ranks(4, mu, sigma)[0] - first, 0, 99)
        return MODELS["UVSDT"].compute_ranks(4, mu, sigma)[1]

    assert (np.diff([compute_second(sigma) for sigma in np.geomspace(0.05, 20, 15)]) < 0).all()


def test_msdt_at_mu_bound_equals_1htm():
    bounded = MODELS["MSDT"].compute_ranks(4, MODELS["MSDT"].parameters["mu"].upper, 0.4)
    assert bounded == pytest.approx([0.55, 0.15, 0.15, 0.15], abs=1e-11)
