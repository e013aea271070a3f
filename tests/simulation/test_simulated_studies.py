"""The simulated MST studies resemble the printed ones, and are reproducible."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from recogflow.papers.banavar2024.simulation import calibrate
from recogflow.papers.banavar2024.simulation.population import Population
from recogflow.papers.banavar2024.simulation.study import simulate_study

RESOURCES = Path(__file__).resolve().parents[2] / "resources"
DESIGNS, POPULATIONS = (
    yaml.safe_load((RESOURCES / "simulation" / f"{name}.yaml").read_bytes())
    for name in ("designs", "populations")
)
CORRECT_RESPONSES = {"repeat": "old", "lure": "similar", "foil": "new"}


def simulate_experiment(like, seed=1, name=None, retest_of=None, population=None, **overrides):
    design = DESIGNS[like] | overrides
    population = population or Population(**POPULATIONS[like])
    return simulate_study(population, design, seed, name or like, design.get("deadline"), retest_of)


def score_study(trials, participants):
    kept = trials[trials["rt"].between(0.2, 10)]
    ids = kept["participant"]
    shares = pd.crosstab([kept["stimulus"], ids], kept["response"], normalize="index")
    return participants.set_index("participant").assign(
        accuracy=(kept["stimulus"].map(CORRECT_RESPONSES) == kept["response"]).groupby(ids).mean(),
        ldi=shares.loc["lure", "similar"] - shares.loc["foil", "similar"],
        rt=kept["rt"].groupby(ids).median(),
        **{f"accuracy_{s}": shares.loc[s, r] for s, r in CORRECT_RESPONSES.items()},
        **kept.pivot_table("rt", "participant", "response", "median").add_prefix("rt_"),
        **pd.crosstab(ids, kept["response"], normalize="index").add_prefix("share_"),
    )


@cache
def score_default_study(like):
    return score_study(*simulate_experiment(like, retest_of="e7a" if like == "e7b" else None))


@pytest.mark.parametrize("like", DESIGNS)
def test_medians_and_iqrs_are_within_sampling_error_of_printed_values(like):
    table = score_default_study(like)
    printed = calibrate.read_printed_targets(like)
    assert len(printed) >= 19
    errors = []
    for (group, measure, statistic), value in printed.items():
        values = table.loc[(table["group"] == group) | (group == "all"), measure].dropna()
        q1, median, q3 = values.quantile([0.25, 0.5, 0.75])
        errors.append((median if statistic == "median" else q3 - q1) - value)
        # Standard errors of a normal sample's median and IQR, in units of its IQR.
        standard_error = {"median": 0.93, "iqr": 1.17}[statistic] / np.sqrt(len(values))
        tolerance = 3 * standard_error * printed[group, measure, "iqr"] + 0.005
        assert abs(errors[-1]) <= tolerance, (group, measure, statistic)
    assert np.sqrt(np.mean(np.square(errors))) < 0.04


def test_experiments_have_the_sizes_of_table_1():
    assert [len(score_default_study(like)) for like in DESIGNS] == [53, 46, 81, 53, 177, 62, 47, 47]
    assert len(simulate_experiment("e6", people=1)[0]) == 108
    assert len(simulate_experiment("e1", people=1)[0]) == 192


@pytest.mark.parametrize(
    ("like", "sizes", "ages"), [("e5", [79, 98], [62, 23]), ("e6", [28, 34], [69.5, 21])]
)
def test_older_group_has_longer_rt_and_lower_ldi(like, sizes, ages):
    groups = score_default_study(like).groupby("group")
    medians = groups.median()
    assert groups.size().tolist() == sizes
    assert medians["age"].tolist() == pytest.approx(ages, abs=1)
    assert medians.loc["older", "rt"] > medians.loc["younger", "rt"] + 0.1
    assert medians.loc["older", "ldi"] < medians.loc["younger", "ldi"] - 0.04


def test_trials_past_the_deadline_are_missed():
    trials, _ = simulate_experiment("e6")
    assert trials["rt"].max() < 2
    assert trials["rt"].isna().equals(trials["response"].isna())
    assert 0.02 < trials["rt"].isna().mean() < 0.07


def test_retest_correlation_is_higher_for_rt_than_for_ldi():
    first = score_study(*simulate_experiment("e7a", people=200))
    second = score_study(*simulate_experiment("e7b", people=200, retest_of="e7a"))
    independent = score_study(*simulate_experiment("e7b", people=200))
    assert first["rt"].corr(second["rt"]) > 0.45
    assert first["ldi"].corr(second["ldi"]) < 0.35
    assert abs(first["rt"].corr(independent["rt"])) < 0.25


@pytest.mark.parametrize("options", [{"like": "e5"}, {"like": "e7b", "retest_of": "e7a"}])
def test_participant_data_are_independent_of_sample_size(options):
    for small, large in zip(
        simulate_experiment(people=5, **options),
        simulate_experiment(people=40, **options),
        strict=True,
    ):
        pd.testing.assert_frame_equal(small, large.head(len(small)))


def test_data_depend_on_the_seed_and_the_study_name():
    rts = [
        simulate_experiment("e1", people=1, **options)[0]["rt"]
        for options in ({}, {"seed": 2}, {"name": "x"})
    ]
    assert not rts[0].equals(rts[1]) and not rts[0].equals(rts[2])


def test_custom_trial_counts_hold_and_similar_rate_increases_with_lure_bin():
    counts = {"repeat": 20, "lure": 44, "foil": 64}
    trials, _ = simulate_experiment("e3", people=50, trials=counts)
    assert (trials["stimulus"].value_counts() / 50).to_dict() == counts
    assert trials["lure_bin"].notna().equals(trials["stimulus"] == "lure")
    assert (trials["response"] == "similar").groupby(trials["lure_bin"]).mean().diff().min() > 0


def test_calibration_reaches_targets_far_from_the_prior(monkeypatch):
    for name, value in {"PARTICIPANT_COUNT": 64, "ENSEMBLE_SIZE": 50, "STEP_COUNT": 8}.items():
        monkeypatch.setattr(calibrate, name, value)
    targets = {("all", "ldi", "median"): 0.6, ("all", "rt", "median"): 1.6}
    population = calibrate.fit_population(DESIGNS["e1"], targets, np.random.default_rng(0))
    table = score_study(*simulate_experiment("e1", people=128, population=population))
    assert table[["ldi", "rt"]].median().tolist() == pytest.approx([0.6, 1.6], rel=0.1)
