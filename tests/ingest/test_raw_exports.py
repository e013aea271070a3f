"""Files as the programs leave them: empty, archived, without a summary, or in a code page."""

import json
import re
import zipfile

import pytest
import yaml

from ingest import writers
from ingest.writers import Trial, extract_trials, load_study, simulate_trials, write_text
from recogflow.errors import InputError
from recogflow.io.mst.detection import detect_log
from recogflow.scoring.scores import compute_scores

A, B = simulate_trials(1), simulate_trials(2)


def extract_participants(study):
    return {id: extract_trials(rows) for id, rows in study.trials.groupby("participant")}


def get_exclusions(study):
    return dict(study.participants.query("excluded != ''")[["participant", "excluded"]].to_numpy())


@pytest.mark.parametrize(
    ("format", "name", "write"),
    [*writers.LOG_WRITERS, ("table", "{}.csv", lambda id, t: writers.format_table({id: t}))],
)
@pytest.mark.parametrize("content", ["", "\ufeff \r\n\n", "header"])
def test_empty_file_is_listed_and_skipped(tmp_path, format, name, write, content):
    text = write("2", B)
    header = "[]" if format == "mst-jspsych" else re.split(r"(?m)^[12][,\t]", text)[0]
    write_text(tmp_path / name.format(1), write("1", A))
    path = write_text(tmp_path / name.format(2), header if content == "header" else content)
    for pattern in (tmp_path, tmp_path / name.format("{participant}")):
        study = load_study(pattern, format=format)
        assert extract_participants(study) == {"1": A}
        assert study.sessions.query("excluded != ''")["file"].tolist() == [str(path)]
    assert get_exclusions(study) == {"2": "the file has no rows"}
    with pytest.raises(InputError, match=f"These are empty: .*{path.name}"):
        load_study(path, format=format)


def test_two_choice_run_needs_no_summary_beside_three_choice_run(tmp_path):
    expected = [t._replace(response="new") if t.response == "similar" else t for t in B]
    text = writers.format_jatos_export("2", expected, two_choice=True, summary=False)
    path = write_text(tmp_path / "results.txt", text + writers.format_jatos_export("1", A))
    study = load_study(path, format="mst-jspsych", task="old_new", other_task_runs="drop")
    assert extract_participants(study)["2"] == expected
    assert get_exclusions(study) == {"1": "other task's run"}


def test_psychopy_test_without_summary_is_complete_if_it_has_all_trials(tmp_path):
    for id, trials in {"1": A, "2": B[:-1]}.items():
        text = writers.format_psychopy_log(id, trials).partition("\nValid")[0]
        write_text(tmp_path / f"MST_{id}.txt", text.replace("Set: C", "Set: C\nNStimPerSet: 15"))
    study = load_study(tmp_path, format="mst-psychopy", aborted_runs="drop")
    assert extract_participants(study)["1"] == A
    assert get_exclusions(study) == {"2": "aborted run"}


def test_psychopy_blocks_are_joined(tmp_path):
    def format_block(number, trials):
        text = writers.format_psychopy_log("1", trials, "continuous")
        text = re.sub(r"(?m)^\d+(?=,Set)", lambda n: str(int(n[0]) + 45 * (number - 1)), text)
        return text.replace("Set: C", f"Set: C\nRaw params: {{'Block': '{number}'}}")

    path = write_text(tmp_path / "MST_1.txt", format_block(1, A) + format_block(2, B))
    assert extract_participants(load_study(path, format="mst-psychopy")) == {"1": A + B}
    write_text(path, path.read_text() + format_block(2, simulate_trials(3)))
    with pytest.raises(InputError, match="repeated_runs"):
        load_study(path, format="mst-psychopy")


def test_psychopy_escape_in_blank_is_other_key(tmp_path):
    text = writers.format_psychopy_log("1", [Trial("lure", "similar", 2222, 1), *A])
    path = write_text(tmp_path / "MST_1.txt", text.replace("2,1,2.222", "-1,0,2.222"))
    trials = load_study(path, format="mst-psychopy").trials
    assert trials["excluded"][0] == "other key"
    assert extract_trials(trials[1:]) == A


@pytest.mark.parametrize("name", ["results.zip", "results.jrzip", "unpacked"])
def test_jatos_archive_gives_trials_and_dropouts(tmp_path, name):
    array_a, array_b = (writers.format_jatos_export(*r).split("\n")[2] for r in [(1, A), (2, B)])
    components = [
        (1, "Consent given"),
        (1, '{"task":"id"}{"task":"setup","subject":1}' + array_a + '{"task":"end"}'),
        (2, "".join(map(json.dumps, json.loads(array_b)))),
        (2, ""),
        (3, '{"task":"consent"}{"task":"setup","subject":3}'),
    ]
    # Result 4 logged no id, and result 5 submitted nothing.
    components += [(4, '{"task":"consent"}')]
    results = [{"id": id, "workerId": 40 + id} for id in range(1, 6)]
    members = {"metadata.json": json.dumps({"data": [{"studyId": 1, "studyResults": results}]})}
    for index, (result, text) in enumerate(components):
        members[f"study_result_{result}/comp-result_{index}/data.txt"] = text
    path = tmp_path / name
    if path.suffix:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for member, text in members.items():
                archive.writestr(member, text)
        assert detect_log(str(path)) == ("mst-jspsych", {"old_similar_new"})
        with pytest.raises(InputError, match="`max_unpacked_mb: 1`"):
            load_study(path, format="mst-jspsych", max_unpacked_mb=0.01)
    else:
        for member, text in members.items():
            write_text(path / member, text)
    study = load_study(tmp_path, format="mst-jspsych")
    assert extract_participants(study) == {"1": A, "2": B}
    anonymous = dict.fromkeys(["study_result_4", "study_result_5"], "no id or test trials")
    assert get_exclusions(study) == {"3": "no test trials", **anonymous}
    study = load_study(tmp_path, format="mst-jspsych", participant_id="x{participant}")
    assert get_exclusions(study) == {"x3": "no test trials", **anonymous}
    assert list(tmp_path.iterdir()) == [path]
    if path.suffix:
        path.write_bytes(path.read_bytes()[:-40])
        with pytest.raises(InputError, match="archive is damaged"):
            load_study(path, format="mst-jspsych")


def test_jatos_metadata_beside_plain_export_adds_no_dropouts(tmp_path):
    write_text(tmp_path / "results.txt", writers.format_jatos_export("1", A))
    write_text(tmp_path / "metadata.json", '{"data":[{"studyResults":[{"id":7}]}]}')
    assert get_exclusions(load_study(tmp_path, format="mst-jspsych")) == {}


@pytest.mark.parametrize("phase", ["test", "continuous"])
def test_psychopy_log_with_corrected_header_gives_same_trials(tmp_path, phase):
    text = writers.format_psychopy_log("1", A, phase).replace("Resp,RT,Corr", "Resp,Corr,RT")
    path = write_text(tmp_path / "MST_1.txt", text)
    assert extract_participants(load_study(path, format="mst-psychopy")) == {"1": A}


def test_desktop_omst_id_is_participant_id(tmp_path):
    text = writers.format_jatos_export("p1", A).split("\n")[2].replace("subject", "participant_id")
    write_text(tmp_path / "run.json", json.dumps(json.loads(text), indent=1))
    write_text(tmp_path / "run.csv", "Trial, CResp, Resp\n1, o, o\n")
    assert extract_participants(load_study(tmp_path, format="mst-jspsych")) == {"p1": A}


def test_list_cells_are_unwrapped(tmp_path):
    lines = ["participant,stimulus,lure_bin,response,rt"]
    lines += [f"1,{s},{b},{[r] if r else []},{[ms / 1000] if r else []}" for s, r, ms, b in A]
    lines += ["""1,foil,0,"['new', 'new']","[0.4, 0.6]\""""]
    lines += ["""1,foil,0,"['old', 'new']","[0.5, 0.9]\""""]
    path = write_text(tmp_path / "trials.csv", "\n".join(lines) + "\n")
    with pytest.raises(InputError, match=r"row 48,.*`multiple_responses`"):
        load_study(path)
    expected = {"first": [("new", 400), ("old", 500)], "last": [("new", 600), ("new", 900)]}
    for policy, responses in expected.items():
        trials = extract_trials(load_study(path, multiple_responses=policy).trials)
        assert trials == A + [Trial("foil", *response, 0) for response in responses]


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("cp932", "練習"), ("gbk", "练习"), ("cp1251", "проба"), ("mac_roman", "Übung")],
)
def test_label_in_other_code_page_requires_encoding(tmp_path, encoding, word):
    shown = [t._replace(stimulus=f"{word}/{t.stimulus}") for t in B[:6]] + A
    path = write_text(tmp_path / "trials.csv", writers.format_table({"1": shown}), encoding)
    labels = {s: [f"*{s}"] for s in writers.STIMULI} | {"ignore": [f"{word}/*"]}
    with pytest.raises(InputError, match=f"`encoding: {encoding}`"):
        load_study(path, stimuli=labels)
    for file_encoding in (encoding, "utf-8"):
        write_text(path, writers.format_table({"1": shown}), file_encoding)
        trials = load_study(path, stimuli=labels, encoding=encoding).trials
        assert extract_trials(trials[trials["stimulus"] != "other"]) == A


def test_capped_age_is_read_as_cap(tmp_path):
    path = write_text(tmp_path / "trials.csv", writers.format_table({"1": A, "2": B}))
    ages = write_text(tmp_path / "ages.tsv", "participant_id\tage\n1\t71\n2\t89+\n")
    assert load_study(path, participants=str(ages)).participants["age"].tolist() == [71, 89]


@pytest.mark.parametrize(
    ("case", "expected"),
    {
        "empty_file": [0.5, 0.8] * 2,
        "psychopy_no_summary": [0.75, 0.85, 0.65, 0.7],
        "psychopy_80x4": [0.73625, 0.66875],
        "psychopy_escape_in_blank": None,
        "jatos_unzipped": [0.8, 0.6],
        "jatos_archive": [0.5, 0.8] * 2,
        "omst_desktop": [0.5, 0.8] * 2,
    }.items(),
)
def test_sample_export_gives_listed_scores(real_data, case, expected):
    if not (directory := real_data.parent / "cases/refused" / case).is_dir():
        pytest.skip("the sample exports are not here")
    keys = yaml.safe_load((directory / "config.yaml").read_text())["mst"][0]
    study = load_study(directory / keys.pop("trials"), **keys)
    if expected is None:
        assert "other key" in set(study.trials["excluded"])
    else:
        scores = compute_scores(study.trials, study.task)[["ldi", "rec"]]
        assert scores.to_numpy().ravel().tolist() == pytest.approx(expected, abs=1e-5)
