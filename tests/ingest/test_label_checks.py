import numpy as np
import pandas as pd
import pytest

from ingest.frames import (
    PROBABILITIES,
    RESPONSES,
    apply_proposals,
    assert_scores,
    join_phases,
    load_frame,
    simulate_frame,
)
from recogflow.config.ingest import FlagConfig
from recogflow.scoring.quality import assess_quality

CLEAN, PRACTICE = simulate_frame(3), simulate_frame(4, count=3)
POSITIONS = CLEAN.index.to_numpy() % 60
# Repeats and lures at their first showing, answered as foils or in an indoor/outdoor task.
FIRST = simulate_frame(5, probabilities=dict.fromkeys(["repeat", "lure"], PROBABILITIES["foil"]))
STUDY = simulate_frame(6, probabilities=dict.fromkeys(["repeat", "lure"], (0.5, 0, 0.5)))
KEYS = {"responses": {"old": ["v"], "similar": ["b"], "new": ["n"]}}


@pytest.mark.parametrize(
    ("column", "practice", "test"),
    [
        ("Running", "PracList", "TestList"),
        ("phase", "Training", "main"),
        ("Phase", "Übung", "Test"),
        ("is_practice", 1, 0),
        ("block", 0, 1 + POSITIONS // 20),
        ("part", "P", "T"),
        ("feedback", True, False),
        ("number", PRACTICE.index % 9 - 9, POSITIONS),
        ("list", np.where(PRACTICE.index % 9 < 4, "P1", "P2"), "T"),
        ("loop.thisN", "", POSITIONS),
        ("image", [f"practice/{i}.jpg" for i in PRACTICE.index], [f"{i}.jpg" for i in CLEAN.index]),
    ],
)
def test_practice_stops_until_ignored(column, practice, test):
    frame = join_phases(PRACTICE.assign(**{column: practice}), CLEAN.assign(**{column: test}))
    assert_scores(
        apply_proposals(frame, f"column '{column}': 36 trials .* practice", ["stimuli"]), CLEAN
    )


def test_named_practice_is_found_in_one_participants_shuffled_rows():
    frame = pd.concat([PRACTICE[:9].assign(kind="warm-up"), CLEAN.assign(kind="")])
    frame = join_phases(frame.sample(frac=1, random_state=1))
    assert_scores(apply_proposals(frame, "9 trials with 'warm-up'", ["stimuli"]), CLEAN)
    assert_scores(apply_proposals(frame, "warm-up", ["allow"]), frame)


@pytest.mark.parametrize(
    ("study", "label"),
    [(STUDY, "Encoding"), (STUDY, 1), (STUDY.assign(response="", rt=np.nan), "A")],
)
def test_study_phase_stops_until_ignored(study, label):
    frame = join_phases(study.assign(part=label), CLEAN.assign(part=2))
    assert_scores(apply_proposals(frame, "160 trials .* a study phase", ["stimuli"]), CLEAN)
    assert len(load_frame(frame, allow=["study_phase", "first_showings"]).trials) == 400


def simulate_continuous_task():
    """Interleave FIRST and CLEAN, so that each item's first showing precedes its test trial."""
    rng, frames = np.random.default_rng(7), []
    times = rng.random((2, 4, 3, 20))
    for is_test, frame in enumerate([FIRST, CLEAN]):
        numbers = frame.groupby(["participant", "stimulus"]).cumcount()
        types = frame["stimulus"].map({"repeat": 0, "lure": 1, "foil": 2})
        suffixes = np.where(is_test & (types == 1), "b.jpg", "a.jpg")
        frames.append(
            frame.assign(
                time=np.sort(times, axis=0)[
                    is_test, frame["participant"].str[1].astype(int), types, numbers
                ],
                image=(100 * types + numbers).astype(str) + suffixes,
                is_second=is_test & (types < 2),
            )
        )
    return join_phases(pd.concat(frames).sort_values("time"))


CONTINUOUS = simulate_continuous_task()


@pytest.mark.parametrize(
    ("column", "first", "second", "order"),
    [("showing", 1, 2, "time"), ("n", 0, 1, "rt"), ("lag", -1, np.arange(400) % 50, "time")],
)
def test_marked_first_showings_stop_until_labelled(column, first, second, order):
    marks = pd.Series(second, CONTINUOUS.index, object).where(CONTINUOUS["is_second"], first)
    frame = join_phases(CONTINUOUS.assign(**{column: marks}).sort_values(order))
    frame = frame[[*CLEAN, column]]
    assert_scores(
        apply_proposals(frame, "160 trials .* first showings", ["stimuli", "precedence"]), CLEAN
    )


def test_study_phase_with_only_repeated_items_stops_until_declared():
    phases = [
        f.assign(item=f["stimulus"] + f.groupby(["participant", "stimulus"]).cumcount().astype(str))
        for f in (STUDY, CLEAN)
    ]
    assert_scores(
        apply_proposals(join_phases(*phases), "before the first foil", ["first_showings"]), CLEAN
    )


def test_repeated_items_stop_until_declared():
    frame = CONTINUOUS[[*CLEAN, "image"]]
    assert_scores(apply_proposals(frame, "160 trials .* first showings", ["first_showings"]), CLEAN)
    assert_scores(apply_proposals(frame, "first showings", ["allow"]), frame)


def add_ordinary_columns(frame):
    """Add columns that resemble the marks of practice, first showings or key orders."""
    rng, by_participant = np.random.default_rng(8), frame.groupby("participant")
    positions, is_foil = by_participant.cumcount(), frame["stimulus"] == "foil"
    is_correct = frame["response"] == frame["stimulus"].map(
        dict(zip(PROBABILITIES, RESPONSES, strict=True))
    )
    return frame.assign(
        correct=is_correct,
        hit=is_correct & (frame["stimulus"] == "repeat"),
        error_count=(~is_correct).groupby(frame["participant"]).cumsum(),
        confidence=np.where(
            is_correct, rng.integers(1, 5, len(frame)), rng.integers(1, 3, len(frame))
        ),
        object=np.where(positions == 7, "train", positions.astype(str) + " cup"),
        arm=np.where(by_participant.ngroup() % 2, "training", "control"),
        half=np.where(positions < 30, "pre-training", "post-training"),
        list=np.digitize(positions, [18, 39]) * 1,
        minute=(positions + 7 * by_participant.ngroup()) // 24,
        study_task=np.where(is_foil, "", rng.choice(["deep", "shallow"], len(frame))),
        review=np.where(positions % 3, "restudy", "retrieval practice"),
        practiced=~is_foil & (positions % 2 == 0),
        practice_accuracy=by_participant.ngroup() / 10,
    )


@pytest.mark.parametrize("order", ["participant", "stimulus", "correct", "study_task", "response"])
def test_ordinary_columns_pass_in_any_order_of_rows(order):
    assert_scores(
        load_frame(join_phases(add_ordinary_columns(CLEAN).sort_values(order, kind="stable"))),
        CLEAN,
    )


def test_condition_without_memory_passes():
    frame = pd.concat([FIRST.assign(attention="divided"), CLEAN.assign(attention="full")])
    frame["attention"] = frame["attention"].where(frame["stimulus"] != "foil", "")
    frame = join_phases(frame.sample(frac=1, random_state=2))
    assert_scores(load_frame(frame), frame)


def encode_keys(frame, is_swapped, order="nbv"):
    standard, swapped = (
        frame["response"].map(dict(zip(RESPONSES, keys, strict=True))) for keys in ("vbn", order)
    )
    return frame.assign(response=swapped.where(is_swapped, standard))


@pytest.mark.parametrize(
    ("order", "location"),
    [
        ("nbv", "trials"),
        ("vnb", "participants"),
        ("bnv", "participants"),
        ("nbv", "nowhere"),
        ("bvn", "nowhere"),
    ],
)
def test_counterbalanced_keys_stop_until_mapped(order, location):
    clean = simulate_frame(9, 6, 30)
    table = pd.DataFrame({"participant": clean["participant"].unique(), "cb": list("ABABAB")})
    frame = encode_keys(clean, clean.merge(table)["cb"] == "B", order)
    frame = frame.merge(table) if location == "trials" else frame
    message = "no column explains" if location == "nowhere" else "where 'cb' is 'B'"
    participants = table if location == "participants" else None
    assert_scores(apply_proposals(frame, message, ["responses"], participants, **KEYS), clean)


def test_keys_that_change_between_blocks_stop_until_mapped():
    frame = encode_keys(CLEAN, POSITIONS >= 30).assign(hand=np.where(POSITIONS >= 30, "L", "R"))
    assert_scores(apply_proposals(frame, "where 'hand' is 'L'", ["responses"], **KEYS), CLEAN)


def test_keys_that_are_wrong_for_everyone_stop_until_corrected_or_allowed():
    frame = encode_keys(CLEAN, POSITIONS >= 0, "vnb")
    assert_scores(apply_proposals(frame, "4 of 4", ["responses"], **KEYS), CLEAN)
    study = apply_proposals(frame, "4 of 4", ["allow"], **KEYS)
    assert_scores(study, CLEAN.replace({"similar": "new", "new": "similar"}))


def test_reversed_participants_can_be_excluded():
    frame = encode_keys(CLEAN, CLEAN.index >= 120)
    assert_scores(apply_proposals(frame, "2 of 4", ["flags"], **KEYS), CLEAN[:120])


@pytest.mark.parametrize(("ids", "order"), [(["p3"], "nbv"), (["p3", "p8"], "vnb")])
def test_isolated_key_confusion_is_only_flagged(ids, order):
    clean = simulate_frame(10, 12)
    study = load_frame(encode_keys(clean, clean["participant"].isin(ids), order), **KEYS)
    quality = assess_quality(study.trials, study.task, FlagConfig())
    assert quality["participant"][quality["flag_swapped_keys"]].tolist() == ids


def test_response_bias_is_not_a_key_order():
    biased = {"repeat": [0.4, 0.55, 0.05], "lure": [0.1, 0.8, 0.1], "foil": [0.02, 0.58, 0.4]}
    frame = simulate_frame(11, 8, 40, biased)
    assert_scores(load_frame(frame), frame)
