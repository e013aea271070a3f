"""NML penalties: the exact sums, and the estimates against them."""

import itertools

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import binom, multinomial

from recogflow.models.ranking import fitting, importance, nml
from recogflow.models.ranking.definitions import MODELS
from recogflow.models.ranking.design import Design, RankingTask

# From a separate exhaustive summation. The paper prints the same, but for UVSDT and 2HTM.
LOG_NORMALIZERS = {
    Design(RankingTask(), 60, 30): [2.2095, 3.5005, 2.6795, 2.6795, 2.1710, 2.9310],
    Design(RankingTask(), 240, 120): [2.8554, 4.7205, 3.6880, 3.6880, 2.8148, 4.0316],
}


def compute_1htm_log_normalizer(trials, chance=1 / 4):
    """With uniform errors, 1HTM is a binomial whose rate is at least chance."""
    correct = np.arange(trials + 1)
    return logsumexp(binom.logpmf(correct, trials, np.maximum(correct / trials, chance)))


@pytest.mark.parametrize("design", LOG_NORMALIZERS)
def test_penalties_of_paper_designs_are_exact(design):
    table = nml.build_penalty_table(design.name, seed=1)
    assert list(table["log_normalizer"]) == pytest.approx(LOG_NORMALIZERS[design], abs=6e-5)
    assert set(table["nml_method"]) == {"exact"}


@pytest.mark.parametrize(
    "design",
    [
        Design(RankingTask(4, 2), 40, 20),
        Design(RankingTask(3, 2), 64),
        Design(RankingTask(8, 2), 32),
        Design(RankingTask(5, 3), 22, 2),
        Design(RankingTask(4, 1), 30, 10),
        Design(RankingTask(4, 2), 0, 20),
    ],
)
def test_pruned_sum_equals_full_sum(design):
    task, trials, singles = design
    counts = np.array(
        [
            [*ranks, trials - sum(ranks), correct, singles - correct]
            for ranks in itertools.product(range(trials + 1), repeat=task.choices)
            if sum(ranks) <= trials
            for correct in range(singles + 1)
        ]
    )
    saturated = binom.logpmf(counts[:, -2], singles, counts[:, -2] / max(singles, 1))
    if trials:
        saturated += multinomial.logpmf(counts[:, :-2], trials, counts[:, :-2] / trials)
    expected = {
        m: logsumexp(saturated - fit.g2 / 2) for m, fit in fitting.fit_models(counts, task).items()
    }
    assert len(counts) == nml.count_data_sets(design)
    assert nml.sum_likelihoods(design) == pytest.approx(expected, abs=1e-6)
    assert expected["1HTM"] == pytest.approx(
        compute_1htm_log_normalizer(trials + singles, 1 / task.alternatives)
    )


@pytest.mark.parametrize("model", ["EVSDT", "UVSDT", "DPSDT", "1HTM", "2HTM"])
def test_sampled_penalty_matches_exact_sum(model):
    design = Design(RankingTask(), 240, 120)
    value, error, _ = importance.estimate_log_normalizer(
        MODELS[model], design, np.random.default_rng(0)
    )
    assert value == pytest.approx(LOG_NORMALIZERS[design][list(MODELS).index(model)], abs=0.001)
    assert error <= 0.0002


@pytest.mark.parametrize("design", [Design(RankingTask(4, 3), 40), Design(RankingTask(8, 7), 8)])
def test_standard_errors_are_calibrated_with_more_ranks(design):
    rng, scores = np.random.default_rng(0), []
    for model, exact in nml.sum_likelihoods(design).items():
        value, error, _ = importance.estimate_log_normalizer(MODELS[model], design, rng)
        scores.append((value - exact) / error)
    # The central 99.8% range for six standard normal scores.
    assert 0.38 < np.sum(np.square(scores)) < 22.5


@pytest.mark.parametrize(
    ("trials", "method"), [((9600, 4800), "sampled"), ((2_400_000, 1_200_000), "extrapolated")]
)
def test_pooled_1htm_penalty_matches_closed_form(trials, method):
    value, _, actual_method = importance.estimate_log_normalizer(
        MODELS["1HTM"], Design(RankingTask(), *trials), np.random.default_rng(0)
    )
    assert value == pytest.approx(compute_1htm_log_normalizer(sum(trials)), abs=0.001)
    assert actual_method == method


@pytest.mark.parametrize("model", ["UVSDT", "2HTM"])
def test_extrapolated_penalty_matches_sampled_one(model, monkeypatch):
    design, rng = Design(RankingTask(), 60_000, 30_000), np.random.default_rng(0)
    extrapolated = importance.estimate_log_normalizer(MODELS[model], design, rng)
    monkeypatch.setattr(importance, "MAX_SAMPLED_TRIALS", 90_000)
    assert extrapolated[0] == pytest.approx(
        importance.estimate_log_normalizer(MODELS[model], design, rng)[0], abs=0.001
    )
