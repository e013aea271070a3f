import numpy as np
import pandas as pd
import pytest

from ingest import writers
from ingest.run_frames import count_trials, load_files, load_frames, simulate_frame
from recogflow.errors import InputError

A, B, C = (simulate_frame(id, seed) for seed, id in enumerate("abc"))
COPIES = {
    "identical": A,
    "shuffled": A.sample(frac=1, random_state=1),
    "sorted by rt": A.sort_values("rt"),
    "truncated": A[10:40],
    "truncated and shuffled": A.sample(35, random_state=1),
    "rounded": A.round(2),
    "pasted into other trials": pd.concat([C[:20], A[5:30], C[45:]]),
    "one response edited": A.assign(response=A["response"].mask(A.index == 30, "similar")),
}


@pytest.mark.parametrize("name", COPIES)
def test_copy_under_another_id_raises_error(name):
    with pytest.raises(InputError, match=r"\(id 'x'\).*copy.*\(id 'a'\).*duplicate_files"):
        load_frames(A, B, COPIES[name].assign(participant="x"))


def test_config_settles_copy():
    frames = (A, B, A.assign(participant="x"))
    assert count_trials(load_frames(*frames, exclude_ids=["x"])) == {"a": 60, "b": 60}
    assert len(count_trials(load_frames(*frames, allow=["duplicate_files"]))) == 3


@pytest.mark.parametrize("keys", [{"repeated_runs": "join"}, {"repeated_runs": "sessions"}])
def test_copy_of_own_run_is_not_joined(keys):
    with pytest.raises(InputError, match="duplicate_files"):
        load_frames(A, A, **keys)
    assert count_trials(load_frames(A, A, repeated_runs="first")) == {"a": 60}


@pytest.mark.parametrize(("format", "name", "write"), writers.LOG_WRITERS)
def test_copied_log_raises_error(tmp_path, format, name, write):
    for id in "12":
        writers.write_text(tmp_path / name.format(id), write(id, writers.simulate_trials(1)))
    with pytest.raises(InputError, match=r"2\.txt.*copy.*1\.txt"):
        load_files(tmp_path, format=format)


def test_copy_without_rts_raises_error():
    untimed = simulate_frame("a", 1, 90).assign(rt=np.nan)
    with pytest.raises(InputError, match="duplicate_files"):
        load_frames(untimed, untimed.assign(participant="x"))


PERFECT = A.assign(
    response=A["stimulus"].map(dict(zip(writers.STIMULI, writers.RESPONSES, strict=True)))
)
DISTINCT_PAIRS = {
    "same order, perfect": (PERFECT, PERFECT.assign(rt=B["rt"])),
    "same order, perfect, no rt": (PERFECT.assign(rt=np.nan),) * 2,
    "constant rt": (A.assign(rt=0.9),) * 2,
    "constant rt, sorted": (A.assign(rt=0.9).sort_values(["stimulus", "response"]),) * 2,
    "rt by response": (A.assign(rt=A["response"].str.len() / 5),) * 2,
    "rt in a series": (PERFECT.assign(rt=0.5 + A.index * 7 % 50 / 100),) * 2,
    "same rts, other responses": (A, A.assign(response=B["response"])),
}


@pytest.mark.parametrize("name", DISTINCT_PAIRS)
def test_similar_participants_are_no_copies(name):
    first, second = DISTINCT_PAIRS[name]
    assert count_trials(load_frames(first, second.assign(participant="x"))) == {"a": 60, "x": 60}


def test_foils_shared_by_conditions_are_no_copies():
    foils, others = A.query("stimulus == 'foil'"), B.query("stimulus != 'foil'")
    frames = [A.sort_values("stimulus"), foils, others.assign(participant="a")]
    frames = [
        f.assign(session=s) for f, s in zip(frames, ["deep", "shallow", "shallow"], strict=True)
    ]
    assert count_trials(load_frames(*frames)) == {"a": 120}


@pytest.mark.parametrize("resolution", [0.001, 1 / 60, 0.1])
@pytest.mark.parametrize("order", ["participant", "rt"])
def test_chance_ties_are_no_duplicates(resolution, order):
    counts = {f"p{i}": 21 if i % 4 else 400 for i in range(24)}
    frames = (simulate_frame(id, i, n, resolution) for i, (id, n) in enumerate(counts.items()))
    frames = (
        frame.sort_values([order, "stimulus"][: 1 + (order == "rt")], kind="stable")
        for frame in frames
    )
    assert count_trials(load_frames(*frames)) == counts


DOUBLINGS = {
    "each row": A.loc[A.index.repeat(2)],
    "each row thrice": A.loc[A.index.repeat(3)],
    "each row, shuffled": pd.concat([A, A]).sample(frac=1, random_state=1),
    "some rows": A.loc[A.index.repeat(1 + (A.index % 5 == 0))],
    "one numbered row": A.assign(index=A.index).loc[A.index.repeat(1 + (A.index == 7))],
    "a block appended": pd.concat([A, A[30:50]]),
}


@pytest.mark.parametrize("name", DOUBLINGS)
def test_doubled_rows_raise_error(name):
    with pytest.raises(InputError, match=r"'a'.*allow: \[duplicate_rows\]"):
        load_frames(DOUBLINGS[name], B)
    counts = count_trials(load_frames(DOUBLINGS[name], B, allow=["duplicate_rows"]))
    assert counts == {"a": len(DOUBLINGS[name]), "b": 60}
