import re

import pytest
import yaml

from ingest.writers import extract_trials, format_table, load_study, simulate_trials, write_text
from ingest.writers import format_psychopy_log as format_log
from recogflow.errors import InputError

TRIALS = {
    (condition, id): simulate_trials(10 * index + id)
    for index, condition in enumerate(["nap", "wake"])
    for id in (1, 2)
}
BUILT_IDS = ["nap_1", "nap_2", "wake_1", "wake_2"]


@pytest.fixture
def data(tmp_path):
    for (condition, id), trials in TRIALS.items():
        write_text(tmp_path / f"{condition}/data/{id}_test.csv", format_table({id: trials}))
        write_text(tmp_path / f"{condition}/logs/MST_{id}.txt", format_log(id, trials))
    return tmp_path


@pytest.mark.parametrize(
    ("pattern", "format"),
    [("**/{participant}_test.csv", "table"), ("*/data/*.csv", "table"), ("", "mst-psychopy")],
)
def test_collision_error_offers_working_keys_for_both_designs(data, pattern, format):
    with pytest.raises(InputError) as error:
        load_study(data / pattern, format=format)
    assert len(error.value.problems) == 2
    trials, ids, sessions, _, join = map(
        yaml.safe_load, re.findall("`([^`]+: [^`]+)`", str(error.value))
    )
    between = load_study(trials["trials"], format=format, **ids).trials
    assert list(between["participant"].unique()) == BUILT_IDS
    assert extract_trials(between[between["participant"] == "wake_1"]) == TRIALS["wake", 1]
    within = load_study(sessions["trials"], format=format).trials
    assert extract_trials(within.query("participant == '2' & session == 'nap'")) == TRIALS["nap", 2]
    joined = load_study(trials["trials"], format=format, **join).trials
    assert (
        extract_trials(joined.query("participant == '2' & condition == 'nap'")) == TRIALS["nap", 2]
    )


def test_built_ids_key_the_participants_file_exclusions_and_dropouts(data):
    write_text(data / "nap/data/3_test.csv", format_table({}))
    table = "participant,age\nnap_1,20\nnap_2,21\nwake_1,22\nwake_2,23\n"
    study = load_study(
        data / "{condition}/data/{participant}_test.csv",
        participant_id="{condition}_{participant}",
        participants=str(write_text(data / "people.csv", table)),
        exclude_ids=["wake_2"],
        group_ids={"rested": ["nap_*"], "tired": ["wake_*"]},
    )
    participants = study.participants.set_index("participant")
    assert participants.loc["wake_1", ["age", "group"]].tolist() == [22, "tired"]
    assert set(participants.index[participants["excluded"] != ""]) == {"nap_3", "wake_2"}


def test_path_variable_serves_where_and_columns(data):
    pattern = data / "{condition}/data/{subject}_test.csv"
    trials = load_study(pattern, where={"condition": ["wake"]}).trials
    assert extract_trials(trials) == TRIALS["wake", 1] + TRIALS["wake", 2]
    trials = load_study(pattern, columns={"session": "condition", "participant": "subject"}).trials
    assert extract_trials(trials.query("participant == '1' & session == 'nap'")) == TRIALS["nap", 1]


def test_path_variable_shadows_a_column_except_in_its_role(data):
    pattern = data / "{stimulus}/data/{subject}_test.csv"
    trials = load_study(pattern, participant_id="{stimulus}_{subject}").trials
    assert list(trials["participant"].unique()) == BUILT_IDS
    assert trials["file_stimulus"].equals(trials["stimulus"].astype(object))
    with pytest.raises(InputError, match="Rename the variable"):
        load_study(pattern, where={"stimulus": ["nap"]})


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{a}{participant}", "both give the id '112'"),
        ("{a.__class__}", "neither a variable"),
        ("{a", "curly brackets"),
    ],
)
def test_participant_id_rejects_ambiguous_and_invalid_templates(tmp_path, template, message):
    write_text(tmp_path / "1/t.csv", format_table({12: TRIALS["nap", 1]}))
    write_text(tmp_path / "11/t.csv", format_table({2: TRIALS["nap", 2]}))
    with pytest.raises(InputError, match=message):
        load_study(tmp_path / "{a}/t.csv", participant_id=template)
