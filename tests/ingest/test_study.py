import random

import pytest

from ingest import writers
from ingest.writers import (
    Trial,
    extract_trials,
    format_table,
    load_tables,
    simulate_trials,
    write_text,
)
from recogflow.errors import InputError

A, B, C = simulate_trials(1), simulate_trials(2), simulate_trials(3)
BUILDER_KEYS = {
    "columns": {"stimulus": "image", "response": "key_resp.keys", "rt": "key_resp.rt"},
    "stimuli": {"repeat": ["*/repeats/*"], "lure": ["stim\\lures\\*"], "foil": ["*.jpg"]},
    "precedence": ["repeat", "lure"],
    "responses": writers.EXPERIMENT_6_KEYS["responses"],
}


def remove_bins(trials):
    return [trial._replace(bin=0) for trial in trials]


def load_table(directory, participants, participants_csv=None, **keys):
    if participants_csv:
        keys["participants"] = str(write_text(directory / "participants.csv", participants_csv))
    return load_tables(write_text(directory / "t.csv", format_table(participants)), **keys)


def test_builder_files_take_ids_from_names_and_stimuli_from_paths(tmp_path):
    write_text(tmp_path / "007_test_2024-05-01.csv", writers.format_builder_file(A))
    write_text(tmp_path / "Zoe\u0308_test_2024-05-02.csv", writers.format_builder_file(B))
    pattern = tmp_path / "{participant}_test_*.csv"
    trials, participants = load_tables(pattern, **BUILDER_KEYS)
    assert participants["participant"].tolist() == ["007", "Zoë"]
    assert extract_trials(trials) == remove_bins(A + B)
    write_text(tmp_path / "007_test_2024-05-03.csv", writers.format_builder_file(C))
    with pytest.raises(InputError, match=r"05-01\.csv.*05-03\.csv.*repeated_runs"):
        load_tables(pattern, **BUILDER_KEYS)


def test_where_filters_non_trial_rows(tmp_path):
    lines = ["Participant Public ID,Zone Type,Reaction Time,Response,type"]
    for stimulus, response, ms, _ in A:
        zone = "response_keyboard" if response else "timelimit_screen"
        lines += [f"p,fixation,500,,{stimulus}", f"p,{zone},{ms or 2000},{response},{stimulus}"]
    trials, _ = load_tables(
        write_text(tmp_path / "t.csv", "\n".join([*lines, "END OF FILE"])),
        columns={"participant": "Participant Public ID", "stimulus": "type", "rt": "Reaction Time"},
        where={"Zone Type": ["response_*", "timelimit_screen"]},
        rt_unit="ms",
    )
    assert extract_trials(trials) == remove_bins(A)


def test_bids_runs_join_in_order_within_sessions(tmp_path):
    writers.write_bids_file(tmp_path, "sub-01_ses-pre_task-mst_run-10_events", B)
    writers.write_bids_file(tmp_path, "sub-01_ses-pre_task-mst_run-2_events", A)
    writers.write_bids_file(tmp_path, "sub-01_ses-post_task-mst_beh", C)
    participants_csv = write_text(
        tmp_path / "participants.tsv", "participant_id\tage\tsex\nsub-01\t71\tn/a\n"
    )
    trials, participants = load_tables(tmp_path, format="bids", participants=str(participants_csv))
    assert {name: extract_trials(rows) for name, rows in trials.groupby("session")} == {
        "pre": A + B,
        "post": C,
    }
    assert participants[["participant", "age"]].to_numpy().tolist() == [["01", 71]]
    writers.write_bids_file(tmp_path, "sub-01_ses-pre_task-nback_events", A)
    with pytest.raises(InputError, match="the tasks 'mst', 'nback'"):
        load_tables(tmp_path, format="bids")
    assert len(load_tables(tmp_path / "sub-*/**/*_task-mst_*.tsv", format="bids")[0]) == len(trials)


def test_trial_numbers_order_trials_and_detect_repeated_run(tmp_path):
    header, *rows = format_table({"p": A}).splitlines()
    rows = [f"{i},{row}\n" for i, row in enumerate(rows)]
    path = write_text(tmp_path / "t.csv", "".join([f"trial,{header}\n", *reversed(rows)]))
    assert extract_trials(load_tables(path)[0]) == A
    write_text(path, "".join([f"trial,{header}\n", *rows, *rows[:5]]))
    with pytest.raises(InputError, match="repeated_runs"):
        load_tables(path)


def test_single_trial_blocks_keep_file_order(tmp_path):
    header, *rows = format_table({"p": A}).splitlines()
    rows = [f"{100 - i},{row}\n" for i, row in enumerate(rows)]
    path = write_text(tmp_path / "t.csv", "".join([f"Block,{header}\n", *rows]))
    assert extract_trials(load_tables(path)[0]) == A
    with pytest.raises(InputError, match="rt_unit: s"):
        load_tables(path, rt_unit="ms")


def test_duplicated_rows_are_a_repeated_run(tmp_path):
    with pytest.raises(InputError, match="repeated_runs"):
        load_table(tmp_path, {"p": A + A})


def test_condition_column_defines_sessions(tmp_path):
    lines = format_table({"p,hard": A, "p,easy": B}).replace("participant,", "participant,Load,")
    trials, _ = load_tables(write_text(tmp_path / "t.csv", lines), columns={"session": "load"})
    assert {name: extract_trials(rows) for name, rows in trials.groupby("session")} == {
        "hard": A,
        "easy": B,
    }


def test_recurring_id_with_surplus_trials_is_a_repeated_run(tmp_path):
    repeated = {"a": A, "b": B, "a ": C}
    with pytest.raises(InputError, match=r"row 2 .* row 92 .*repeated_runs"):
        load_table(tmp_path, repeated)
    trials, _ = load_table(tmp_path, repeated, repeated_runs="last")
    assert extract_trials(trials[trials["excluded"] != "repeated run"]) == C + B
    for cut in (20, len(B)):
        interleaved = {"a": A[:20], "b": B[:cut], "a ": A[20:], "b ": B[cut:]}
        assert extract_trials(load_table(tmp_path, interleaved)[0]) == A + B


def load_sessions(directory, participants, **keys):
    lines = format_table(participants).replace("participant,", "participant,Session,")
    trials, _ = load_tables(write_text(directory / "t.csv", lines), **keys)
    return {name: extract_trials(rows) for name, rows in trials.groupby("session")}


def test_session_labels_ignore_case_if_allowed(tmp_path):
    participants = {"a,Pre": A[:9], "a,PRE": A[9:], "a,post": B, "b,pre": C}
    sessions = load_sessions(tmp_path, participants, allow=["level_case"])
    assert sessions == {"Pre": A + C, "post": B}


def test_between_participant_session_column_requires_declaration(tmp_path):
    participants = {"a,1": A, "b,2": B}
    assert load_sessions(tmp_path, participants) == {"": A + B}
    assert load_sessions(tmp_path, participants, columns={"session": "Session"}) == {"1": A, "2": B}


@pytest.mark.parametrize(("category", "reason"), [("ignore", "ignored label"), ("foil", "")])
def test_config_overrides_first_showing_label(tmp_path, category, reason):
    stimuli = {"foil": ["foil"], category: ["First", *["foil"] * (category == "foil")]}
    trials, _ = load_table(tmp_path, {"p": [Trial("First", "new", 900, 0), *A]}, stimuli=stimuli)
    assert trials["excluded"][0] == reason


def test_cleaning_assigns_trial_exclusion_reasons(tmp_path):
    reasons = {
        Trial("practice", "space", 900, 0): "ignored label",
        Trial("first", "", None, 0): "first showing",
        Trial("lure", "", None, 1): "missed",
        Trial("lure", "0", 0, 1): "missed",
        Trial("lure", "x", 900, 1): "other key",
        Trial("foil", "new", 199, 0): "too fast",
        Trial("first", "new", -2524, 0): "first showing",
        Trial("foil", "new", 200, 0): "",
        Trial("foil", "new", 2000, 0): "",
    }
    keys = {"stimuli": {"ignore": ["prac*"]}, "responses": {"missed": [0], "ignore": ["x"]}}
    participants = {
        "p": [*reasons, Trial("foil", "new", 2001, 0), Trial("foil", "new", 60000, 0), *A]
    }
    for deadline, slow in [
        ({}, ["", ""]),
        ({"max_rt": 10}, ["", "too slow"]),
        ({"deadline": 2}, ["missed", "missed"]),
    ]:
        trials, _ = load_table(tmp_path, participants, **keys, **deadline)
        assert trials["excluded"].tolist()[: len(reasons) + 2] == [*reasons.values(), *slow]


def test_cleaning_assigns_participant_exclusion_reasons(tmp_path):
    no_lures = [trial for trial in simulate_trials(4, 60) if trial.stimulus != "lure"]
    trials, participants = load_table(
        tmp_path,
        {"a": A, "b": B, "c": C, "d": A[:10], "e": no_lures},
        "participant,include\na,TRUE\nb,no\nd,1\ne,1\nf,1\n",
        exclude_ids=["c"],
    )
    assert participants["excluded"].tolist() == [
        "",
        "include is false in the participants file",
        "listed in exclude_ids",
        "too few trials (under 20 kept)",
        "too few trials (no lure kept)",
        "no test trials",
    ]
    assert set(trials.loc[trials["excluded"].isin(["", "missed"]), "participant"]) == {"a"}


def test_participants_reader_normalizes_groups_and_covariates(tmp_path):
    participants_csv = (
        "Cohort 1\nID;Group;Age;MoCA;site\n1;Older;70,5;-1,5;007\n2;older ;NA;n/a;x\n"
    )
    participants_csv += "3;older;71;2;x\n40;;20;3;x\n"
    trials = {"1": A, "2": B, "3": C, "40": simulate_trials(4)}
    keys = {"group_ids": {"younger": ["4*"]}, "allow": ["level_case"]}
    _, participants = load_table(tmp_path, trials, participants_csv, **keys)
    assert participants["group"].tolist() == ["older", "older", "older", "younger"]
    assert participants.loc[0, ["age", "MoCA", "site"]].tolist() == [70.5, -1.5, "007"]
    assert participants.loc[1, ["age", "MoCA"]].isna().all()


@pytest.mark.parametrize(
    ("participants", "keys", "message"),
    [
        (
            {"007": A},
            {"participants_csv": "participant\n7\n"},
            "no row for '007', and rows for '7'",
        ),
        ({"a": A}, {"participants_csv": "participant\na\na\n"}, "row 2, 3, column 'participant'"),
        ({"a": A}, {"participants_csv": "participant,include\na,maybe\n"}, "true or false"),
        ({"a": A}, {"participants_csv": "participant,exclude\na,1\n"}, "use a column 'include'"),
        ({"a": A}, {"exclude_ids": ["b"]}, "nobody has the id 'b'"),
        ({"a": A}, {"exclude_ids": [8]}, "in quotes"),
        ({"a": A}, {"group_ids": {"old": ["2*"]}}, "no id matches"),
        ({"a": A, "A": B}, {}, "differ only in case"),
        ({"a": A, "": B}, {}, "column 'participant': the cell is empty"),
        ({"a": A}, {"rt_unit": "ms"}, "too small to be in ms. Set `rt_unit: s`"),
        ({"a": A}, {"deadline": 2000}, "in seconds"),
        ({"a": A}, {"deadline": 0.5}, "most responses come after"),
        ({"a": A}, {"responses": {"old": ["old", "new"], "new": ["new"]}}, "match old and new"),
        ({"a": A[:5]}, {}, "nobody left: too few trials"),
        ({"a": [t for t in A if t.response != "similar"]}, {}, "task: old_new"),
        ({"a": [Trial("", "old", 900, 0), *A]}, {}, "row 2, column 'stimulus'"),
    ],
)
def test_invalid_study_raises_specific_error(tmp_path, participants, keys, message):
    with pytest.raises(InputError, match=message):
        load_table(tmp_path, participants, **keys)


def test_validation_reports_all_errors_together(tmp_path):
    slow = [trial._replace(ms=trial.ms and trial.ms * 1000) for trial in A]
    write_text(tmp_path / "a.csv", format_table({"a": [Trial("luer", "olde", 900, 0), *A]}))
    write_text(tmp_path / "b.CSV", format_table({"b": [*slow, Trial("x", "old", 900, 0)]}) + "b,lu")
    write_text(tmp_path / "c.csv", "a,b\n1,2\n")
    with pytest.raises(InputError) as caught:
        load_tables(tmp_path)
    for message in (
        "a.csv, row 2, column 'stimulus': unknown label 'luer'. Add it to `stimuli`",
        "a.csv, row 2, column 'response': unknown label 'olde'. Add it to `responses`",
        "b.CSV, row 2, column 'rt': the RTs are too large to be in s. Set `rt_unit: ms`",
        "b.CSV, row 47, column 'stimulus': unknown label 'x'",
        "b.CSV, row 48: 2 cells",
        "c.csv: no column",
    ):
        assert message in str(caught.value)


def test_unmatched_pattern_raises_error(tmp_path):
    with pytest.raises(InputError, match=r"no table file matches .*nothing"):
        load_tables(tmp_path / "nothing/{participant}.csv")


def test_table_truncated_inside_row_raises_error(tmp_path):
    text, rng = format_table({"a": A, "b": B}), random.Random(1)
    start, stop = text.index("\nb,"), text.rindex("\nb,")
    for cut in rng.sample(range(start + 2, stop), 60):
        if not text[:cut].endswith("\n"):
            with pytest.raises(InputError, match="cut short"):
                load_tables(write_text(tmp_path / "t.csv", text[:cut]))
