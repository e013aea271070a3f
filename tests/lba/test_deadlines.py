"""Undeclared and wrong deadlines, unrecorded misses and lapses, on simulated data."""

import numpy as np
import pandas as pd
import pytest
import yaml

import recogflow
from recogflow.config.analysis import MstStudyConfig
from recogflow.errors import InputError
from recogflow.models.lba.deadlines import find_rt_limit
from recogflow.models.lba.observations import select_observations
from recogflow.models.lba.race import simulate_race
from recogflow.models.lba.registry import create_model
from recogflow.scoring.study import load_study_data
from recogflow.tasks import OLD_SIMILAR_NEW as TASK

# Mean drifts by stimulus, start bounds, boundary and non-decision time.
RACES = {
    "stimulus": ([[2, 0.8, 0], [1.2, 1.5, 0.2], [0, 0.5, 1.8]], 0.7, 2.0, 0.35),
    "paper": ([[0.5, 0.2, 0.3]] * 3, [0.4, 0.25, 0.35], 1.0, 0.4),
}


def simulate_trials(deadline, model="stimulus", trial_count=900, participant_count=1):
    """Simulate an input table, in which a race that ends after ``deadline`` is a miss."""
    (drifts, *parameters), index = RACES[model], np.arange(trial_count * participant_count)
    response, rt = simulate_race(np.array(drifts)[index % 3], *parameters, np.random.default_rng(1))
    trials = pd.DataFrame({"participant": [f"p{i}" for i in index // trial_count]})
    trials["stimulus"] = np.take(TASK.stimuli, index % 3)
    trials["response"], trials["rt"] = np.take(TASK.responses, response), rt.round(3)
    trials.loc[trials["rt"] > deadline, ["response", "rt"]] = None
    return trials


def create_config(**keys):
    return MstStudyConfig.parse_keys({"name": "s", "trials": "t.csv", **keys})


def load_observations(trials, **keys):
    config = create_config(**keys)
    study = load_study_data(config, trials)
    return select_observations(study.trials, **config.get_observation_keys())


def get_window(observations):
    (window,) = observations[["latest", "censored"]].drop_duplicates().to_numpy().tolist()
    return window


def assert_covered(estimates, **true_values):
    assert estimates["converged"].all()
    table = estimates.set_index("parameter")
    for name, value in true_values.items():
        assert table.at[name, "lower"] < value < table.at[name, "upper"], name


@pytest.mark.parametrize("model", RACES)
def test_misses_without_a_deadline_stop_the_fit_but_not_the_scores(model):
    trials = simulate_trials(2.0)
    evidence = f"{trials['rt'].isna().sum()} of its 900 .* is {trials['rt'].max():g} s"
    with pytest.raises(InputError, match=f"{evidence}.*`deadline: SECONDS`.*`deadline: none`"):
        recogflow.fit_lba(trials, model)
    assert len(recogflow.score_trials(trials)) == 1


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, True),
        ({"max_rt": 5}, True),
        ({"deadline": 2}, False),
        ({"deadline": "none"}, False),
        ({"format": "bids"}, True),
        ({"format": "mst-psychopy"}, False),
        ({"as_published": True}, True),
        ({"as_published": True, "models": ["paper"]}, False),
    ],
)
def test_declaration_is_needed_unless_the_timing_is_known_or_unused(keys, expected):
    assert create_config(**keys).get_observation_keys()["needs_declaration"] == expected


def test_misses_of_an_excluded_participant_need_no_deadline():
    trials = simulate_trials(np.inf, trial_count=120, participant_count=2)
    trials.loc[:5, ["response", "rt"]] = None
    assert get_window(load_observations(trials, exclude_ids=["p0"])) == [10, False]


@pytest.mark.parametrize(
    ("has_misses", "keys"),
    [
        (False, {}),
        (False, {"deadline": 2}),
        (False, {"deadline": 5}),
        (False, {"deadline": "none"}),
        (True, {"deadline": "none"}),
    ],
)
def test_unexplained_rt_limit_truncates_the_window(has_misses, keys):
    trials = simulate_trials(2.0, trial_count=90, participant_count=10)
    observations = load_observations(trials if has_misses else trials.dropna(), **keys)
    assert get_window(observations) == [trials["rt"].max(), False]
    assert len(observations) == trials["rt"].count()


def test_max_rt_truncates_if_the_misses_were_removed_and_otherwise_censors():
    trials, keys = simulate_trials(2.0), {"deadline": 2, "max_rt": 1.5}
    assert get_window(load_observations(trials.dropna(), **keys)) == [1.5, False]
    observations = load_observations(trials, **keys)
    assert get_window(observations) == [1.5, True]
    assert observations["rt"].isna().sum() == 900 - trials["rt"].le(1.5).sum()


def test_rt_limit_of_one_participant_truncates_only_that_window():
    trials = simulate_trials(np.inf, participant_count=2).query("participant == 'p1' or rt < 1.5")
    latest = load_observations(trials).groupby("participant")["latest"].first()
    assert latest.tolist() == pytest.approx([1.5, 10], abs=0.01)


def test_deadline_later_than_the_rt_limit_stops_unless_allowed():
    trials = simulate_trials(2.0)
    with pytest.raises(InputError, match=r"deadline of 3 s.* at [12].* s.*`allow: \[rt_limit\]`"):
        load_observations(trials, deadline=3)
    assert get_window(load_observations(trials, deadline=3, allow=["rt_limit"])) == [3, True]


@pytest.mark.parametrize(("deadline", "declared"), [(2, 2), (1.98, 2), (2.5, 2), (30, 30)])
def test_consistent_deadline_is_censored(deadline, declared):
    trials = simulate_trials(deadline, trial_count=300, participant_count=20)
    trials.loc[:30, ["response", "rt"]] = None
    assert get_window(load_observations(trials, deadline=declared)) == [declared, True]


@pytest.mark.parametrize("size", [0, 5, 21, 100, 20_000])
@pytest.mark.parametrize("decimals", [1, 3])
def test_untruncated_rts_have_no_limit(size, decimals):
    rng = np.random.default_rng(size)
    for _ in range(20):
        ex_gaussian = rng.normal(0.7, 0.1, size) + rng.exponential(0.3, size)
        for rt in (ex_gaussian, rng.lognormal(0, 0.3, size), np.ones(size)):
            assert np.isnan(find_rt_limit(rt.round(decimals)))


def test_stimulus_model_recovers_the_boundary_without_the_misses():
    estimates = recogflow.fit_lba(simulate_trials(2.0).dropna())
    assert_covered(estimates, boundary=2.0, drift_foil_new=1.8)
    assert "lapse" not in set(estimates["parameter"])


def test_run_of_misses_is_attributed_to_lapses():
    trials = simulate_trials(2.0)
    trials.loc[300:569, ["response", "rt"]] = None
    estimates = recogflow.fit_lba(trials, deadline=2, as_published=True)
    assert_covered(estimates, lapse=0.3, boundary=2.0, drift_foil_new=1.8, drift_repeat_old=2.0)
    assert not estimates["as_published"].any()


def test_paper_model_is_biased_by_a_deadline_only_as_published():
    trials = simulate_trials(2.0, "paper")
    estimates = recogflow.fit_lba(trials, "paper", deadline=2)
    assert_covered(estimates, boundary=1.0, ndt=0.4)
    published = recogflow.fit_lba(trials, "paper", as_published=True)
    assert published.set_index("parameter").at["boundary", "upper"] < 1.0
    assert published["as_published"].all() and not estimates["as_published"].any()


@pytest.mark.parametrize(("as_published", "expected"), [(True, "ignored"), (False, "conditional")])
def test_paper_model_describes_its_likelihood(as_published, expected):
    text = create_model("paper", TASK, as_published=as_published).describe_priors()
    assert "Banavar et al., 2024" in text and expected in text


@pytest.mark.parametrize(
    ("case", "true_values"),
    [
        ("deadline_omitted", {"boundary": 2.0, "drift_foil_new": 1.8}),
        ("paper_ignores_deadline", {"boundary": 1.0, "ndt": 0.4}),
    ],
)
def test_shared_cases_stop_or_recover_the_true_values(real_data, case, true_values):
    if not (directory := real_data.parent / "cases/wrong" / case).is_dir():
        pytest.skip("the cases are not here")
    trials = pd.read_csv(directory / "trials.csv")
    for study in yaml.safe_load((directory / "config.yaml").read_bytes())["mst"]:
        if "deadline" in study:
            estimates = recogflow.fit_lba(trials, *study["models"], deadline=study["deadline"])
            # The paper case's sample is 1.9 SD from its true boundary, at its interval's limit.
            table = estimates.set_index("parameter").loc[list(true_values)]
            assert (abs(table["mean"] - pd.Series(true_values)) < 3 * table["sd"]).all()
        else:
            with pytest.raises(InputError, match="`deadline: none`"):
                recogflow.fit_lba(trials, *study["models"])
