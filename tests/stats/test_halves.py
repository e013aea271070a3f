"""Correlations across halves of the trials, on simulated data."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import recogflow
from recogflow.config.sampling import SamplerConfig
from recogflow.inference.compilation import compile_program
from recogflow.models.lba import STAN_FILE
from recogflow.models.lba.columns import name_halves
from recogflow.models.lba.fitting import Fitter
from recogflow.models.lba.halves import add_half_estimates, add_halves, assign_halves
from recogflow.models.lba.registry import create_model
from recogflow.models.lba.simulation import create_trials
from recogflow.plotting.statistics import create_plot
from recogflow.plotting.views import View
from recogflow.stats import correlations, crossed
from recogflow.stats.crossed import run_crossed_test
from recogflow.tasks import OLD_SIMILAR_NEW as TASK

MODEL = create_model("paper", TASK)


def simulate_halves(rng, n, noise_r=0.95, trait_sd=0.0, trait_r=0.0, noise_sd=1.0):
    """Return a tied score and a parameter, each of shape (n, 2), that share noise within a half."""
    noise = rng.multivariate_normal([0, 0], [[1, noise_r], [noise_r, 1]], (n, 2))
    traits = rng.multivariate_normal([0, 0], [[1, trait_r], [trait_r, 1]], (n, 1))
    score, parameter = np.moveaxis(noise * np.resize(noise_sd, (n, 1, 1)) + trait_sd * traits, 2, 0)
    return np.round(2 * score), parameter


def create_sample(n, **keys):
    """`drift_old` is the parameter of `simulate_halves`, and `start_old` is independent noise."""
    rng = np.random.default_rng(n)
    values = dict(zip(["ldi", "drift_old"], simulate_halves(rng, n, **keys), strict=True))
    ids = {"study": "s", "participant": [f"{i:03}" for i in range(n)], "session": ""}
    sample = pd.DataFrame(ids | {"group": np.resize(["x", "y"], n), "age": rng.normal(size=n)})
    for name, halves in (values | {"start_old": rng.normal(size=(n, 2))}).items():
        sample[[name, *name_halves(name)]] = np.column_stack([halves.mean(axis=1), halves])
    return sample


def create_estimates(sample):
    names = dict(zip(name_halves("drift_old"), name_halves("mean"), strict=True))
    estimates = sample.rename(columns=names | {"drift_old": "mean", "ldi": "ldi_both_halves"})
    return estimates.assign(parameter="drift_old", converged=True)


def simulate_trials(rng, participant_count, count=20):
    """Simulate identical participants, with misses."""
    trials = create_trials(TASK, count, (0.2, 2.5, True))
    trials = pd.concat([trials.assign(participant=f"p{i}") for i in range(participant_count)])
    response = rng.choice([*TASK.responses, ""], len(trials), p=[0.32, 0.32, 0.32, 0.04])
    rt = np.where(response == "", np.nan, 0.4 + rng.lognormal(-0.6, 0.3, len(trials)))
    return trials.assign(response=response, rt=rt).reset_index(drop=True)


def test_crossed_tau_is_the_mean_of_both_directions(monkeypatch):
    monkeypatch.setattr(crossed, "_CHUNK_PAIR_COUNT", 100)
    x, y = simulate_halves(np.random.default_rng(1), 30, trait_sd=1, trait_r=0.7)
    y[0, 1] = np.nan
    expected = np.mean([stats.kendalltau(x[1:, i], y[1:, 1 - i]).statistic for i in (0, 1)])
    row = run_crossed_test(x, y)
    assert (row["n"], row["tau"]) == (29, pytest.approx(expected))


def test_equal_halves_give_kendalls_test_with_ties():
    x, y = np.array([1, 1, 2, 3, 3, 3, 4, 5, 6, 7]), np.array([2, 1, 1, 4, 3, 6, 5, 5, 9, 8])
    expected = stats.kendalltau(x, y, method="asymptotic")
    row = run_crossed_test(np.c_[x, x], np.c_[y, y])
    assert [row["tau"], row["p"]] == pytest.approx(list(expected))


def test_variance_equals_that_over_all_permutations_of_one_half():
    # The halves of x are uncorrelated, so individual differences add nothing to the variance.
    x = np.array([[0, 0], [0, 1], [0, 2], [1, 0], [1, 1], [1, 2]])
    y = np.array([[1, 2], [2, 1], [4, 6], [3, 3], [6, 4], [5, 5]])
    taus = [
        stats.kendalltau(x[:, 0], y[order, 1])[0] + stats.kendalltau(y[:, 0], x[order, 1])[0]
        for order in permutations(range(6))
    ]
    expected = 2 * stats.norm.sf(taus[0] / np.std(taus))
    assert run_crossed_test(x, y)["p"] == pytest.approx(expected)


@pytest.mark.parametrize("n", [10, 20, 60])
@pytest.mark.parametrize(
    "keys",
    [{}, {"noise_r": 0}, {"trait_sd": 1}, {"noise_sd": [1, 2]}],
    ids=["shared noise", "independent noise", "unrelated traits", "unequal noise"],
)
def test_null_rejection_rate_is_near_five_percent(n, keys):
    rng = np.random.default_rng(n)
    p = np.array([run_crossed_test(*simulate_halves(rng, n, **keys))["p"] for _ in range(600)])
    assert 0.015 < (p < 0.05).mean() < stats.binom.ppf(0.995, len(p), 0.05) / len(p)


def test_shared_noise_is_significant_only_as_published():
    sample = create_sample(80)
    default, published = (
        correlations.correlate_with_score(sample, "ldi", ["drift_old"], flag).iloc[0]
        for flag in (False, True)
    )
    tau, p = stats.kendalltau(sample["ldi"], sample["drift_old"])
    assert published[["tau", "p", "as_published"]].tolist() == [pytest.approx(tau), p, True]
    assert default["tau_same_trials"] == pytest.approx(tau)
    assert default["p"] > 0.05 > p
    default, published = (
        correlations.compare_accumulator_taus(sample, MODEL, 1, flag)[0].iloc[0]
        for flag in (False, True)
    )
    assert default["lower"] < 0 < min(default["upper"], published["lower"])


def test_group_difference_in_shared_noise_is_significant_only_as_published():
    groups = {"x": create_sample(60), "y": create_sample(61, noise_r=0)}
    sample = pd.concat(table.assign(group=name, study=name) for name, table in groups.items())
    default, published = (
        correlations.compare_group_taus(sample, "ldi", ["drift_old"], 1, flag).set_index("against")
        for flag in (False, True)
    )
    assert default.at["ldi", "p"] > 0.05 > published.at["ldi", "p"]
    assert default.at["age", "difference"] == published.at["age", "difference"]
    # Welch's degrees of freedom lie between those of the smaller group and those of both.
    z = stats.norm.isf(published.at["age", "p"] / 2)
    assert 2 * stats.t.sf(z, 119) < default.at["age", "p"] < 2 * stats.t.sf(z, 59)


def test_bootstrap_resamples_both_directions_together():
    sample = create_sample(30)
    for name in ("ldi", "drift_old", "start_old"):
        sample[name_halves(name)] = sample[[name, name]].to_numpy()
    default, published = (
        correlations.compare_accumulator_taus(sample, MODEL, 1, flag)[0] for flag in (False, True)
    )
    np.testing.assert_allclose(default[["lower", "upper"]], published[["lower", "upper"]])


def test_planted_correlation_is_found_and_a_failed_half_is_counted():
    sample = create_sample(60, trait_sd=1.5, trait_r=0.7)
    sample.loc[0, "drift_old_half_2"] = np.nan
    row = recogflow.correlate_with_ldi(sample, create_estimates(sample)).iloc[0]
    assert row["p"] < 0.001
    assert row[["n", "n_same_trials", "method"]].tolist() == [59, 60, "crossed halves"]
    assert row["note"].startswith("1 left out")


def test_same_trial_estimates_or_other_scores_get_no_test():
    sample = create_sample(20)
    estimates = create_estimates(sample)
    same_trials = estimates[["participant", "parameter", "mean", "converged"]]
    for scores, table, note in (
        (sample, same_trials, "no half-sample estimates"),
        (sample.assign(ldi=sample["ldi"] + 0.1), estimates, "differs from that of the fitted"),
    ):
        row = recogflow.correlate_with_ldi(scores, table).iloc[0]
        assert row["tau"] == pytest.approx(stats.kendalltau(sample["ldi"], sample["drift_old"])[0])
        assert row[["p", "p_holm"]].isna().all()
        assert note in row["note"]
    assert (
        recogflow.correlate_with_ldi(sample, same_trials.assign(as_published=True))["p"][0] < 0.01
    )
    sample = sample.drop(columns=name_halves("ldi"))
    assert correlations.compare_accumulator_taus(sample, MODEL, 1)[0]["lower"].isna().all()


def test_figure_plots_the_pairs_that_were_tested():
    sample = create_sample(12)
    table = correlations.correlate_with_score(sample, "ldi", ["drift_old"])
    view = View("s", "real", {"sample": sample, "ldi_correlations": table}, TASK, MODEL)
    plot = create_plot("ldi_correlations", [view])
    taus = [stats.kendalltau(p["ldi"], p["value"])[0] for _, p in plot.numbers.groupby("half")]
    assert np.mean(taus) == pytest.approx(table["tau"][0])
    assert "attenuates" in plot.caption


def test_split_is_balanced_and_depends_on_no_response_or_other_participant():
    trials = simulate_trials(np.random.default_rng(1), 3)
    halves = assign_halves(trials)
    counts = pd.crosstab(
        [trials[c].astype(str).fillna("") for c in ("participant", "stimulus", "lure_bin")], halves
    )
    assert counts[1].equals(counts[2])
    last = trials[trials["participant"] == "p2"]
    assert assign_halves(last.assign(response="old", rt=1.0)).equals(halves[last.index])
    assert halves[:60].tolist() != halves[60:120].tolist()


def test_halves_of_a_table_sorted_by_response_are_uncorrelated():
    trials = simulate_trials(np.random.default_rng(1), 300).sort_values("response")
    scores = add_halves(trials, trials, TASK).drop_duplicates("participant")
    assert abs(scores["ldi_half_1"].corr(scores["ldi_half_2"])) < 3 / np.sqrt(300)


def test_half_scores_count_the_trials_that_the_model_omits():
    trials = simulate_trials(np.random.default_rng(1), 1)
    scores = add_halves(trials[::3], trials, TASK).iloc[0]
    for half, rows in trials[trials["response"] != ""].groupby(assign_halves(trials)):
        rates = rows["response"].eq("similar").groupby(rows["stimulus"]).mean()
        assert scores[f"ldi_half_{half}"] == pytest.approx(rates["lure"] - rates["foil"])


def test_half_fit_ignores_the_other_half_and_reports_its_failure():
    fitter = Fitter(compile_program(STAN_FILE), MODEL, SamplerConfig(), seed=1)
    trials = simulate_trials(np.random.default_rng(1), 1)
    trials = add_halves(trials, trials, TASK)
    fits = pd.DataFrame({"participant": ["p0"], "session": "", "converged": True})
    tables = fits.merge(pd.DataFrame({"parameter": list(MODEL.measures)}), "cross"), fits
    complete, _ = add_half_estimates(fitter, trials, *tables)
    trials.loc[trials["half"] == 2, ["response", "rt"]] = ["", np.nan]
    estimates, fits = add_half_estimates(fitter, trials, *tables)
    assert estimates["mean_half_1"].tolist() == complete["mean_half_1"].tolist()
    assert complete["mean_half_2"].notna().all()
    assert estimates["mean_half_2"].isna().all()
    assert fits["half_problem"].tolist() == ["half 2: no answered trials"]


def test_library_tests_every_measure_across_halves():
    trials = simulate_trials(np.random.default_rng(1), 4).drop(columns="session")
    estimates = recogflow.fit_lba(trials, deadline=2.5)
    table = recogflow.correlate_with_ldi(recogflow.score_trials(trials, deadline=2.5), estimates)
    assert table["method"].eq("crossed halves").all()
    assert table["p_holm"].notna().sum() == estimates["parameter"].nunique()
    implied = estimates[estimates["parameter"] == "implied_ldi"]
    np.testing.assert_allclose(implied[name_halves("mean")], implied[name_halves("ldi")], atol=0.2)


@pytest.mark.parametrize(("miss_count", "expected"), [(0, ["ndt"]), (1, ["ndt", "lapse"])])
def test_lapse_is_tested_only_if_anyone_missed(miss_count, expected):
    scores = pd.DataFrame({"participant": list("abcde"), "ldi": [0.1, 0.2, 0.3, 0.4, 0.5]})
    ndts = scores.assign(parameter="ndt", mean=[0.6, 0.5, 0.4, 0.2, 0.3], converged=True)
    ndts["n_missed"] = [miss_count, 0, 0, 0, 0]
    estimates = pd.concat([ndts, ndts.assign(parameter="lapse")])
    assert recogflow.correlate_with_ldi(scores, estimates)["parameter"].tolist() == expected
