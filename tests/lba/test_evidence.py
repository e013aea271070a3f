"""Predictive checks, reliability, calibration, recovery and model comparison, without Stan."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from recogflow.models.lba.calibration import summarise_ranks
from recogflow.models.lba.comparison import compare_models
from recogflow.models.lba.posterior_predictive import PredictiveCheck
from recogflow.models.lba.prior_predictive import (
    compare_prior_scores,
    compute_contraction,
    simulate_from_prior,
)
from recogflow.models.lba.recovery import summarise_recovery
from recogflow.models.lba.registry import create_model
from recogflow.models.lba.reliability import split_halves, summarise_reliability
from recogflow.models.lba.simulation import (
    SELF_PACED_WINDOW,
    create_trials,
    simulate_observations,
    simulate_study,
)
from recogflow.tasks import OLD_NEW
from recogflow.tasks import OLD_SIMILAR_NEW as TASK

MODEL = create_model("stimulus", TASK)
TRUE_VALUES = np.array([3, 1.5, 0, 2.3, 2.3, 0.3, 0, 1.2, 3, 0.1, -0.1, 0, 1.2, 0.7, 1, 3, 0.37])
TRUE_VALUES = np.r_[TRUE_VALUES, 0.05]  # lapse


def test_predictive_intervals_cover_data_simulated_from_the_model():
    rng, trials = np.random.default_rng(1), create_trials(TASK, 2000, (0.2, 2.0, True))
    observations = simulate_observations(MODEL, TRUE_VALUES, trials, rng)
    check = PredictiveCheck(MODEL)
    check.add_session(observations, TRUE_VALUES[None], rng)
    table = check.build_table()
    assert len(table) == 3 * (3 * 4 + 1)
    assert table["observed"].between(table["lower"], table["upper"]).mean() > 0.85
    frequent_cells = table[table["cell_share"] > 0.1]
    assert abs(frequent_cells["observed"] - frequent_cells["predicted"]).max() < 0.04


def test_simulated_lapses_are_misses_of_every_stimulus():
    # With these drifts, every race ends before the deadline.
    parameters = np.r_[np.full(9, 7), TRUE_VALUES[9:-1], 0.25]
    trials = create_trials(TASK, 4000, (0.2, 5.0, True))
    observations = simulate_observations(MODEL, parameters, trials, np.random.default_rng(1))
    miss_rates = observations["rt"].isna().groupby(observations["stimulus"]).mean()
    assert miss_rates.tolist() == pytest.approx([0.25] * 3, abs=0.02)


def test_paper_model_predicts_zero_ldi():
    model, rng = create_model("paper", TASK), np.random.default_rng(1)
    trials = create_trials(TASK, 9, (0.2, 2, True))
    observations = simulate_observations(MODEL, TRUE_VALUES, trials, rng)
    draws = model.draw_from_prior(10, rng)
    assert PredictiveCheck(model).add_session(observations, draws, rng) == 0


def test_contraction_is_the_share_of_prior_variance_removed(monkeypatch):
    monkeypatch.setattr("recogflow.models.lba.prior_predictive.PRIOR_DRAW_COUNT", 20_000)
    monkeypatch.setattr("recogflow.models.lba.prior_predictive.TRIALS_PER_TERM", 5)
    # A contrast of four independent Normal(1, 2) drifts has SD 4.
    estimates = pd.DataFrame({"parameter": ["drift_foil_old", "recognition"], "sd": [2.0, 2.0]})
    contraction = compute_contraction(estimates, MODEL, np.random.default_rng(1))
    assert contraction.tolist() == pytest.approx([0, 0.75], abs=0.03)


def test_halves_are_disjoint_balanced_and_without_misses():
    rng, trials = np.random.default_rng(1), create_trials(TASK, 40, (0.2, 1.3, True))
    observations, _ = simulate_study(MODEL, np.tile(TRUE_VALUES, (2, 1)), trials, rng)
    answer_counts = observations.groupby(["participant", "stimulus"])["rt"].count()
    assert answer_counts.max() < 40
    first, second = split_halves(observations, 1.0, seed=1)
    assert first.index.intersection(second.index).empty
    for half in (first, second):
        assert half["rt"].notna().all() and not half["censored"].any()
        assert half.groupby(["participant", "stimulus"]).size().equals(answer_counts // 2)
    assert len(split_halves(observations, 0.5, seed=1)[0]) == pytest.approx(len(first) / 2, abs=3)


def test_reliability_is_the_share_of_true_variance():
    rng, n = np.random.default_rng(1), 4000
    true = rng.normal(size=n)
    halves = pd.concat(
        pd.DataFrame({"participant": range(n), "value": true + noise * rng.normal(size=n)}).assign(
            session="", fraction=1.0, split=1, half=half, n_trials=9, measure=name, converged=True
        )
        for half in (1, 2)
        for name, noise in {"ldi": 1.0, "less_noisy": 0.5}.items()
    )
    table = summarise_reliability(halves, TASK)
    assert table["r"].tolist() == pytest.approx([1 / 2, 4 / 5], abs=0.03)
    assert table["spearman_brown"].tolist() == pytest.approx([2 / 3, 8 / 9], abs=0.03)
    assert table["over_ldi"].tolist() == pytest.approx([0, 0.3], abs=0.03)


def test_calibration_rejects_only_overconfident_ranks():
    z = np.random.default_rng(1).normal(size=200)
    ranks = pd.DataFrame({"uniform": stats.norm.cdf(z), "overconfident": stats.norm.cdf(2 * z)})
    ranks = ranks.melt(var_name="parameter", value_name="rank").assign(converged=True)
    table = summarise_ranks(ranks)
    assert (table["p_holm"] < 0.05).tolist() == [False, True]
    assert (table["distance"] > table["limit"]).tolist() == [False, True]


def test_recovery_excludes_unconverged_fits():
    table = pd.DataFrame({"true": [1.0, 2, 3, 4], "mean": [1.5, 2.5, 3.5, -9]})
    table = table.assign(lower=[0, 0, 3.1, 0], upper=9, converged=[True, True, True, False])
    row = summarise_recovery(table.assign(design="108", set=1, parameter="ndt")).iloc[0]
    assert row[["r", "bias", "rmse", "coverage"]].tolist() == pytest.approx([1, 0.5, 0.5, 2 / 3])


def test_model_comparison_pairs_trials():
    def create_loo_table(elpd, pareto_k):
        columns = {"answer": [1, 2, 3], "elpd": elpd, "pareto_k": pareto_k}
        return pd.DataFrame({"participant": "a", "session": "", **columns})

    paper, stimulus = create_loo_table([-2, -2, -2], [0, 0, 0.9]), create_loo_table([-1, 0, 1], 0)
    row = compare_models({"paper": paper, "stimulus": stimulus}).iloc[0]
    assert row[["elpd_difference", "se"]].tolist() == pytest.approx([6, np.sqrt(3)])
    assert row[["preferred", "n_high_k", "elpd_difference_low_k"]].tolist() == ["stimulus", 1, 3]


def test_prior_check_of_old_new_task_includes_primary_score():
    trials = create_trials(OLD_NEW, 10, SELF_PACED_WINDOW)
    prior = simulate_from_prior(
        create_model("stimulus", OLD_NEW), trials, 20, np.random.default_rng(1)
    )
    assert compare_prior_scores(prior, prior, OLD_NEW)["score"][0] == "dprime_repeat_lure"
