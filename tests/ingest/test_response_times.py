import numpy as np
import pytest

from ingest.frames import apply_proposals, assert_scores, load_frame, simulate_frame
from recogflow.config.ingest import FlagConfig
from recogflow.errors import InputError
from recogflow.models.lba.observations import select_observations
from recogflow.scoring.quality import assess_quality
from recogflow.scoring.scores import compute_scores
from recogflow.stats.descriptives import bin_choices_by_rt

CLEAN = simulate_frame(1)
IN_MS = CLEAN.assign(rt=(1000 * CLEAN["rt"]).round())


def replace_rts(frame, rows, values):
    frame = frame.copy()
    frame.loc[rows, "rt"] = values
    return frame


@pytest.mark.parametrize(
    ("rt", "reason"), [(12.5, "too slow"), (np.nan, "no response time"), (0, "no response time")]
)
def test_unusable_rts_count_in_choice_scores_only(rt, reason):
    rows = CLEAN.index[CLEAN["response"] == "similar"]
    frame, timed = replace_rts(CLEAN, rows, rt), CLEAN.drop(rows)
    study = load_frame(frame)
    assert_scores(study, CLEAN)
    assert set(study.trials.loc[rows, "rt_excluded"]) == {reason}
    medians = compute_scores(study.trials, study.task)["rt"]
    assert medians.tolist() == pytest.approx(timed.groupby("participant")["rt"].median().tolist())
    assert select_observations(study.trials)["rt"].tolist() == timed["rt"].tolist()
    assert bin_choices_by_rt(study.trials, study.task)["n"].sum() == len(timed)


@pytest.mark.parametrize("keys", [{"max_rt": 10}, {"as_published": True}])
def test_max_rt_and_as_published_exclude_slow_answers(keys):
    assert_scores(load_frame(replace_rts(CLEAN, [3, 70], 11), **keys), CLEAN.drop([3, 70]))


def test_zero_among_fast_guesses_is_a_fast_guess():
    assert_scores(load_frame(replace_rts(CLEAN, [0, 1, 2], [0, 0.05, 0.11])), CLEAN.drop([0, 1, 2]))


def test_participant_without_rts_is_scored_but_not_fitted():
    study = load_frame(replace_rts(CLEAN, range(60), np.nan), deadline=5)
    assert_scores(study, CLEAN)
    assert set(select_observations(study.trials)["participant"]) == {"p1", "p2", "p3"}
    assert np.isnan(assess_quality(study.trials, study.task, FlagConfig())["share_fast"][0])
    with pytest.raises(InputError, match=r"models: \[\]"):
        select_observations(study.trials[:60])


@pytest.mark.parametrize("unit", ["s", "ms"])
@pytest.mark.parametrize(
    "rows", [[5, 40], range(0, 240, 50), range(60), CLEAN.index[CLEAN.index % 9 > 0]]
)
def test_mixed_units_stop_until_declared(unit, rows):
    frame, other = (CLEAN, IN_MS) if unit == "s" else (IN_MS, CLEAN)
    frame = replace_rts(frame, list(rows), other["rt"])
    with pytest.raises(InputError, match="`rt_unit: mixed`"):
        load_frame(frame, rt_unit=unit)
    assert load_frame(frame, rt_unit="mixed").trials["rt"].tolist() == CLEAN["rt"].tolist()


def test_pauses_and_anticipations_are_not_mixed_units():
    pauses = replace_rts(CLEAN, [3, 20, 41, 70, 130, 200], [95.2, 240, 312.4, 420, 1310.52, 180])
    assert_scores(load_frame(pauses), CLEAN)
    rows = [1, 2, 3, 4]
    assert_scores(
        load_frame(replace_rts(IN_MS, rows, [1, 1, 2, 14]), rt_unit="ms"), CLEAN.drop(rows)
    )
    long_pauses = replace_rts(CLEAN, [3, 20, 41], [900.5, 1200.1, 1000.7])
    assert_scores(apply_proposals(long_pauses, "not in s", ["allow"]), CLEAN)


@pytest.mark.parametrize(
    ("unit", "code"),
    [
        ("s", -999),
        ("s", -1),
        ("s", 99),
        ("s", 999),
        ("s", 9.999),
        ("ms", 999),
        ("ms", 9999),
        ("ms", 99999),
    ],
)
def test_rt_codes_stop_until_declared_missing(unit, code):
    rows = list(range(0, 240, 17))
    frame = replace_rts(CLEAN if unit == "s" else IN_MS, rows, code)
    study = apply_proposals(frame, rf"row 2, 19.*\({code}\)", ["missing_rts"], rt_unit=unit)
    assert_scores(study, CLEAN)
    assert study.trials["rt"][rows].isna().all()


def test_real_rts_that_resemble_codes_pass():
    assert_scores(load_frame(replace_rts(IN_MS, [0, 1, 2], [999, 999, 888]), rt_unit="ms"), CLEAN)
    polled = IN_MS.assign(rt=(IN_MS["rt"] / 33.3).round() * 333 // 10)
    assert polled["rt"].eq(999).sum() > 5
    assert_scores(load_frame(polled, rt_unit="ms"), CLEAN)
    frame = replace_rts(IN_MS, [0], 9999)
    assert apply_proposals(frame, "9999", ["allow"], rt_unit="ms").trials["rt"][0] == 9.999


def test_negative_rts_stop_until_explained():
    rows = CLEAN.index[(CLEAN["stimulus"] == "lure") & (CLEAN["response"] == "old")]
    frame = replace_rts(CLEAN, rows, -CLEAN["rt"])
    assert_scores(
        apply_proposals(frame, f"{len(rows)} answered trials have a negative", ["negative_rts"]),
        CLEAN,
    )
    assert load_frame(frame, negative_rts="absolute").trials["rt"].tolist() == CLEAN["rt"].tolist()
    assert_scores(load_frame(frame, negative_rts="exclude"), CLEAN.drop(rows))


@pytest.mark.parametrize("code", [-999, 9999])
def test_rt_codes_on_unscored_trials_are_ignored(code):
    frame = replace_rts(CLEAN, [0, 1, 2, 3, 239], code)
    frame.loc[[0, 1], "response"], frame.loc[[2, 3], "stimulus"] = ["", "x"], ["first", "filler"]
    keys = {"stimuli": {"ignore": ["filler"]}, "responses": {"ignore": ["x"]}}
    assert_scores(load_frame(frame, exclude_ids=["p3"], **keys), CLEAN[4:180])
