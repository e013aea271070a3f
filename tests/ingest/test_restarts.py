import numpy as np
import pandas as pd
import pytest

from ingest.run_frames import count_trials, load_frames, simulate_frame
from recogflow.errors import InputError

INDEX = np.arange(120)
HALF, BLOCK = INDEX // 60, INDEX // 20
TRIALS = simulate_frame("a", 1, 120)
TIMES = pd.Timestamp("2024-05-01 23:57") + pd.to_timedelta(4 * INDEX, "s")
LATER_TIMES = TIMES + pd.to_timedelta(2 * HALF, "h")
# Within each half, every type has the items 0, 1, ...
BALANCED = pd.concat([simulate_frame("a", seed) for seed in (1, 2)], ignore_index=True)
ITEMS = BALANCED["stimulus"] + BALANCED.groupby([HALF, "stimulus"]).cumcount().astype(str) + ".jpg"

TWO_RUNS = {
    "Builder counter": {"trials.thisN": INDEX % 60},
    "jsPsych counter with gaps": {"trial_index": 5 + 3 * (INDEX % 60)},
    "counter of any name": {"nr": 1 + INDEX % 60},
    "counter beside a row number": {"trials.thisN": INDEX % 60, "Unnamed: 0": INDEX},
    "counter beside a visit": {"trials.thisN": INDEX % 60, "visit_name": HALF},
    "clock": {"onset": 2.5 * (INDEX % 60) + 10 + HALF},
    "blocks that recur": {"trials.thisN": INDEX % 20, "blocks.thisN": BLOCK % 3},
    "declared blocks that recur": {"trial": INDEX % 20, "block": BLOCK % 3},
    "block numbers alone": {"block": BLOCK % 3},
    "timestamp": {"when": LATER_TIMES.astype(str)},
    "Unix time": {"stamp": (LATER_TIMES - pd.Timestamp(0)) // pd.Timedelta("1ms")},
    "Builder date": {"date": np.take(["2024-05-01_10h30.15.123", "2024-05-01_10h41.02.900"], HALF)},
    "old Builder date": {"date": np.take(["2019_May_01_1030", "2019_May_01_1041"], HALF)},
    "date": {"SessionDate": np.take(["05-01-2024", "05-08-2024"], HALF)},
    "item list": {"image": ITEMS},
}
ONE_RUN = {
    "inner loop": {"trials.thisN": INDEX % 20, "blocks.thisN": BLOCK},
    "inner loop as the trial": {"Trial": INDEX % 20, "BlockNum": BLOCK},
    "repetitions": {"trials.thisTrialN": INDEX % 20, "trials.thisN": INDEX},
    "continuing clock": {"trials.thisN": INDEX % 20, "thisRow.t": 3.1 * INDEX + 40 * BLOCK},
    "declared run": {"trial": INDEX % 20, "run": BLOCK, "onset": 2.5 * (INDEX % 20)},
    "counter named for blocks": {"trial_in_block": INDEX % 20},
    "blocked condition": {"n": INDEX % 60, "encoding": np.take(["deep", "shallow"], HALF)},
    "alternating blocks": {"block": BLOCK % 2, "trial": INDEX},
    "timestamps over midnight": {"when": TIMES.astype(str)},
    "timestamps in minutes": {"when": TIMES.strftime("%m/%d/%Y %H:%M")},
    "date and time over midnight": {"day": TIMES.strftime("%Y-%m-%d"), "at": TIMES.strftime("%X")},
    "pause in a numbered test": {"when": LATER_TIMES.astype(str), "trial_index": INDEX},
    "short cycle": {"position": INDEX % 5},
    "items that recur among new ones": {"image": [f"{i // 2 + i % 2 * 9}.jpg" for i in INDEX]},
    "same items in a declared run": {"image": ITEMS, "run": HALF},
}


@pytest.mark.parametrize("name", TWO_RUNS)
def test_back_to_back_runs_obey_repeated_runs(name):
    frame = BALANCED.assign(**TWO_RUNS[name])
    with pytest.raises(InputError, match=r"row 62 \(60 trials\): 2 runs.*since.*repeated_runs"):
        load_frames(frame)
    kept = load_frames(frame, repeated_runs="last").trials.query("excluded == ''")
    assert kept["rt"].tolist() == frame["rt"][60:].tolist()


@pytest.mark.parametrize("name", ONE_RUN)
def test_blocks_of_one_test_are_one_run(name):
    trials = load_frames(BALANCED.assign(**ONE_RUN[name])).trials
    assert set(trials["excluded"]) == {""}
    assert sorted(trials["rt"]) == sorted(BALANCED["rt"])
    assert name == "alternating blocks" or trials["rt"].tolist() == BALANCED["rt"].tolist()


@pytest.mark.parametrize("columns", [["stimulus"], ["stimulus", "response"], ["rt"], ["image"]])
def test_sorted_table_is_one_run(columns):
    frame = TRIALS.assign(n=INDEX, onset=2.5 * INDEX, when=TIMES, image=INDEX * 37 % 120)
    assert count_trials(load_frames(frame.sort_values(columns, kind="stable"))) == {"a": 120}


@pytest.mark.parametrize("column", ["encoding", "test_phase"])
def test_trial_numbers_may_restart_for_each_level_of_declared_factor(column):
    frame = BALANCED.assign(trial=INDEX % 60, **{column: np.take(["deep", "shallow"], HALF)})
    study = load_frames(frame, factors={"depth": {"column": column, "levels": ["deep", "shallow"]}})
    assert study.trials["rt"].tolist() == frame["rt"].tolist()
    with pytest.raises(InputError, match="repeated_runs"):
        load_frames(frame)


def test_attempts_with_different_blocks_are_not_mixed():
    index = np.r_[:30, :90]
    frame = TRIALS.assign(block=index // 30, trial=index % 30)
    assert count_trials(load_frames(frame, repeated_runs="first")) == {"a": 30}
    sessions = load_frames(frame, repeated_runs="sessions").sessions
    assert sessions[["session", "n_trials"]].to_numpy().tolist() == [["1", 30], ["2", 90]]


def test_repeated_runs_of_many_participants_give_one_error():
    frames = (simulate_frame(f"p{i}", i, 120, n=INDEX % 60) for i in range(5))
    with pytest.raises(InputError, match="'p1', 'p2', 'p3', 'p4' have several too") as caught:
        load_frames(*frames)
    assert str(caught.value).count("repeated_runs") == 1
