import random
import re

import pytest

from ingest import writers
from ingest.writers import Trial, extract_trials, load_tables, simulate_trials, write_text
from recogflow.errors import InputError
from recogflow.io.mst.detection import detect_log

A, B, C = simulate_trials(1), simulate_trials(2), simulate_trials(3)
# Each format's file name, writer, and arguments for a two-choice and an aborted run.
LOGS = {
    "mst-standalone": (
        "MSTlog_007.txt",
        writers.format_standalone_log,
        {"choices": "O/N"},
        {"aborted": True},
    ),
    "mst-psychopy": (
        "MST_007.txt",
        writers.format_psychopy_log,
        {"two_choice": True},
        {"aborted": True},
    ),
    "mst-jspsych": (
        "jatos.txt",
        writers.format_jatos_export,
        {"two_choice": True},
        {"summary": False},
    ),
}
parametrize_formats = pytest.mark.parametrize("format", LOGS)


def load_log(directory, format, text, encoding="utf-8", **keys):
    write_text(directory / LOGS[format][0], text, encoding)
    return load_tables(directory, format=format, **keys)[0]


@parametrize_formats
@pytest.mark.parametrize(("end", "encoding"), [("\n", "utf-8"), (" \r\n", "utf-16")])
def test_log_reader_round_trips_trials(tmp_path, format, end, encoding):
    trials = load_log(tmp_path, format, LOGS[format][1]("007", A).replace("\n", end), encoding)
    assert extract_trials(trials) == A
    assert set(trials["participant"]) == {"007"}
    assert trials["trial"].tolist() == list(range(1, len(A) + 1))
    assert trials["excluded"].tolist() == ["" if t.response else "missed" for t in A]


@pytest.mark.parametrize(
    ("format", "options", "deadline"),
    [
        ("mst-standalone", {}, 2.0),
        ("mst-standalone", {"self_paced": 1}, 0),
        ("mst-psychopy", {}, 2.5),
        ("mst-psychopy", {"self_paced": True}, 0),
        ("mst-jspsych", {"selfpaced": 0, "task": "mstt"}, 2.5),
        ("mst-jspsych", {"selfpaced": "1"}, 0),
    ],
)
def test_log_deadline_equals_response_window(tmp_path, format, options, deadline):
    jittered = [*A, Trial("foil", "new", 2504, 0)]
    trials = load_log(tmp_path, format, LOGS[format][1]("007", jittered, **options))
    assert set(trials["deadline"].fillna(0)) == {deadline}
    assert trials["excluded"].iloc[-1] == ""


def test_log_reader_skips_study_phases(tmp_path):
    text = writers.format_standalone_log("007", [], "Study phase") + writers.format_standalone_log(
        "007", A
    )
    assert extract_trials(load_log(tmp_path, "mst-standalone", text)) == A
    text = writers.format_psychopy_log("007", [], "study") + writers.format_psychopy_log("007", A)
    assert extract_trials(load_log(tmp_path, "mst-psychopy", text)) == A
    text = writers.format_jatos_export(
        "007", B, "msts", summary=False
    ) + writers.format_jatos_export("007", A, "mstt")
    assert extract_trials(load_log(tmp_path / "online", "mst-jspsych", text)) == A


def test_psychopy_reader_ignores_header_order(tmp_path):
    text = writers.format_psychopy_log("007", A).replace("Resp,RT,Corr", "Resp,Corr,RT")
    assert extract_trials(load_log(tmp_path, "mst-psychopy", text)) == A


def test_continuous_log_scores_first_showings_as_foils(tmp_path):
    shown = simulate_trials(3, 60, (*writers.STIMULI, "first"))
    text = writers.format_psychopy_log("007", shown, "continuous")
    trials = load_log(tmp_path, "mst-psychopy", text)
    expected = [t._replace(stimulus="foil") if t.stimulus == "first" else t for t in shown]
    assert extract_trials(trials) == expected
    assert set(trials["excluded"]) == {"", "missed"}


def test_standalone_reader_joins_split_test(tmp_path):
    text = writers.format_standalone_log("007", A, "Test phase 1")
    text += writers.format_standalone_log("007", B, "Test phase 2", first=len(A) + 1)
    assert extract_trials(load_log(tmp_path, "mst-standalone", text)) == A + B


@parametrize_formats
def test_task_must_match_log(tmp_path, format):
    _, write, two_choice, _ = LOGS[format]
    expected = [t._replace(response="new") if t.response == "similar" else t for t in B]
    text = write("007", expected, **two_choice)
    with pytest.raises(InputError, match=r"two-choice.*`task: old_new`"):
        load_log(tmp_path, format, text)
    trials = load_log(tmp_path, format, text, task="old_new")
    assert extract_trials(trials) == expected
    assert trials["item"].str.contains(r"^Set[^\\]+/00\da")[:5].all()
    assert detect_log(str(tmp_path / LOGS[format][0])) == (format, {"old_new"})
    with pytest.raises(InputError, match="`task: old_similar_new`"):
        load_log(tmp_path, format, write("007", A), task="old_new")
    text += write("007", A)
    with pytest.raises(InputError, match="`other_task_runs: drop`"):
        load_log(tmp_path, format, text)
    for task, kept in {"old_new": expected, "old_similar_new": A}.items():
        trials = load_log(tmp_path, format, text, task=task, other_task_runs="drop")
        assert extract_trials(trials[trials["excluded"] != "other task's run"]) == kept


@parametrize_formats
def test_aborted_run_requires_policy(tmp_path, format):
    _, write, _, aborted = LOGS[format]
    text = write("007", B[:30], **aborted) + write("007", A)
    with pytest.raises(InputError, match=r"aborted.*after 30 trials.*aborted_runs"):
        load_log(tmp_path, format, text)
    trials = load_log(tmp_path, format, text, aborted_runs="drop")
    assert extract_trials(trials[trials["excluded"] != "aborted run"]) == A
    with pytest.raises(InputError, match="repeated_runs"):
        load_log(tmp_path, format, text, aborted_runs="keep")


@parametrize_formats
def test_repeated_runs_require_policy(tmp_path, format):
    text = LOGS[format][1]("007", A) + LOGS[format][1]("007", B)
    with pytest.raises(InputError, match=r"2 runs have the id '007'.*repeated_runs"):
        load_log(tmp_path, format, text)
    for policy, expected in {"first": A, "last": B, "join": A + B}.items():
        trials = load_log(tmp_path, format, text, repeated_runs=policy)
        assert extract_trials(trials[trials["excluded"] != "repeated run"]) == expected
    trials = load_log(tmp_path, format, text, repeated_runs="sessions")
    assert extract_trials(trials[trials["session"] == "2"]) == B


def test_log_id_must_match_file_name(tmp_path):
    write_text(tmp_path / "MSTlog_12.txt", writers.format_standalone_log("21", A))
    with pytest.raises(InputError, match="not the one in the file's name"):
        load_tables(tmp_path, format="mst-standalone")
    trials, _ = load_tables(tmp_path / "MSTlog_{participant}.txt", format="mst-standalone")
    assert set(trials["participant"]) == {"12"}


def test_jatos_reader_separates_participants_and_variants(tmp_path):
    text = (
        writers.format_jatos_export(5, A)
        + writers.format_jatos_export(5, B, "mstt")
        + writers.format_jatos_export("NA", C)
    )
    trials = load_log(tmp_path, "mst-jspsych", text)
    found = {key: extract_trials(rows) for key, rows in trials.groupby(["participant", "session"])}
    assert found == {("5", "continuous"): A, ("5", "study-test"): B, ("NA", "continuous"): C}


def test_repeated_run_error_explains_fallback_id(tmp_path):
    text = (
        writers.format_jatos_export(1234, A)
        + writers.format_jatos_export(1234, B)
        + writers.format_jatos_export(9, B)
    )
    with pytest.raises(InputError, match="gives this id to everyone"):
        load_log(tmp_path, "mst-jspsych", text)
    trials = load_log(tmp_path, "mst-jspsych", text, exclude_ids=["1234"])
    assert set(trials.loc[trials["excluded"] == "", "participant"]) == {"9"}


def test_extracted_table_encodes_new_before_similar(tmp_path):
    path = write_text(tmp_path / "trials.csv", writers.format_extracted_table(("1", A), ("2", B)))
    trials, _ = load_tables(path, format="mst-jspsych")
    assert extract_trials(trials) == A + B
    assert set(trials["deadline"]) == {2.5}
    write_text(path, writers.format_extracted_table(("1", A), ("1", B)))
    with pytest.raises(InputError, match="repeated_runs"):
        load_tables(path, format="mst-jspsych")


@parametrize_formats
def test_log_summary_detects_edited_response(tmp_path, format):
    write = LOGS[format][1]
    original = write("007", [Trial("lure", "old", 777, 2), *A])
    edited = write("007", [Trial("lure", "similar", 777, 2), *A])
    marker = {"mst-standalone": "Summary", "mst-psychopy": "Valid", "mst-jspsych": "summary"}[
        format
    ]
    with pytest.raises(InputError, match="own summary"):
        load_log(
            tmp_path, format, edited.partition(marker)[0] + marker + original.partition(marker)[2]
        )


def corrupt_text(text, rng):
    """Truncate or zero part of the text, or delete, duplicate, swap, halve or insert a line."""
    lines = text.splitlines(keepends=True)
    i, cut = rng.randrange(len(lines) - 1), rng.randrange(len(text))
    options = [
        [text[:cut]],
        [text[cut:]],
        [text[:cut], "\0" * 40, text[cut + 40 :]],
        lines[:i] + lines[i + 1 :],
        lines[: i + 1] + lines[i:],
        [*lines[:i], lines[i + 1], lines[i], *lines[i + 2 :]],
        [*lines[:i], lines[i][: len(lines[i]) // 2], *lines[i + 1 :]],
        [*lines[:i], "Traceback (most recent call last):\n", *lines[i:]],
    ]
    return "".join(rng.choice(options))


@parametrize_formats
def test_corrupt_log_gives_correct_trials_or_input_error(tmp_path, format):
    rng, outcomes = random.Random(format), []
    for seed in range(120):
        expected = simulate_trials(seed, 30)
        try:
            trials = load_log(tmp_path, format, corrupt_text(LOGS[format][1]("007", expected), rng))
        except InputError as error:
            assert LOGS[format][0] in str(error) or "no test trials" in str(error)
            outcomes.append("error")
        else:
            assert extract_trials(trials) == expected
            outcomes.append("correct")
    assert set(outcomes) == {"error", "correct"}


def test_aborted_online_run_is_detected_across_files(tmp_path):
    write_text(tmp_path / "1.txt", writers.format_jatos_export("7", A))
    write_text(tmp_path / "2.txt", writers.format_jatos_export("7", B[:30], summary=False))
    trials, _ = load_tables(
        tmp_path, format="mst-jspsych", aborted_runs="drop", repeated_runs="last"
    )
    assert extract_trials(trials[trials["excluded"] != "aborted run"]) == A


def test_unknown_online_task_raises_error(tmp_path):
    write_text(
        tmp_path / "1.txt",
        writers.format_jatos_export("7", A) + writers.format_jatos_export("8", B, task="ours"),
    )
    with pytest.raises(InputError, match=r"'8'.*its task"):
        load_tables(tmp_path, format="mst-jspsych")


def test_log_id_must_not_match_part_of_number(tmp_path):
    write_text(tmp_path / "MSTlog_17.txt", writers.format_standalone_log("7", A))
    with pytest.raises(InputError, match="not the one in the file's name"):
        load_tables(tmp_path, format="mst-standalone")


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("mst-standalone", writers.format_standalone_log("7", A, first=0)),
        ("mst-jspsych", writers.format_jatos_export("7", A).replace(',"resp":null', "")),
        (
            "mst-jspsych",
            re.sub(
                r"(?<=js,)\d+",
                lambda n: str(int(n[0]) - 1),
                writers.format_extracted_table(("7", A)),
            ),
        ),
    ],
    ids=["numbered from 0", "a miss without resp", "extracted from 0"],
)
def test_log_reader_accepts_version_differences(tmp_path, format, text):
    assert (
        extract_trials(load_tables(write_text(tmp_path / "log.txt", text), format=format)[0]) == A
    )
