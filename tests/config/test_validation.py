import json
import subprocess
from pathlib import Path

import pytest
import yaml

from recogflow.errors import InputError
from recogflow.papers.config import WorkflowConfig, load_config

ROOT = Path(__file__).resolve().parents[2]
STUDY = {"name": "a", "trials": "a.csv"}


def test_config_with_studies_inherits_none():
    config = load_config({"mst": [STUDY]})
    assert config.ranking == [] and config.pools == []
    assert config.mst[0].models == ["paper", "stimulus"]


def test_config_without_studies_overrides_the_default():
    config = load_config({"seed": 5})
    assert config.seed == 5 and len(config.mst) == 8


def test_all_misspelt_keys_are_reported_together():
    keys = {"sead": 1, "mst": [STUDY | {"dedline": 2}], "lba": {"priors": {"paper": {"ndt_s": 1}}}}
    with pytest.raises(InputError) as error:
        load_config(keys)
    for expected in ("seed", "deadline", "ndt_sd"):
        assert f"did you mean '{expected}'" in str(error.value)


@pytest.mark.parametrize("names", [["../a"], ["a b"], ["a\n"], ["a", "A"]])
def test_study_names_are_safe_and_distinct_as_directories(names):
    with pytest.raises(InputError, match="name"):
        load_config({"mst": [STUDY | {"name": name} for name in names]})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"min_rt": 200}, r"mst\[0\].min_rt: give a time in seconds"),
        ({"min_rt": float("nan")}, r"mst\[0\].min_rt: give a time in seconds"),
        ({"min_trials": True}, r"mst\[0\].min_trials: True is not valid"),
        ({"exclude_ids": [8]}, r"exclude_ids\[0\]: put the id in quotes"),
        ({"responses": {"old": [False]}}, r"responses.old\[0\]: put the label in quotes"),
        ({"responses": {"old": "v"}}, "responses.old: fill in a list of labels"),
        ({"models": ["paper", "paper"]}, "'paper' is listed more than once"),
        ({"models": ["papr"]}, "'papr' is not valid.*'paper', 'stimulus'"),
        ({"simulate": {}}, "needs either `trials`, its data, or `simulate`"),
    ],
)
def test_invalid_values_are_reported_with_their_location(keys, message):
    with pytest.raises(InputError, match=message):
        load_config({"mst": [STUDY | keys]})


@pytest.mark.parametrize("name", ["config", "public", "quick"])
def test_dumped_keys_parse_to_the_same_config(name):
    config = load_config(yaml.safe_load((ROOT / f"config/{name}.yaml").read_bytes()))
    assert WorkflowConfig.parse_keys(config.dump_keys()).dump_keys() == config.dump_keys()


def test_dumped_keys_distinguish_null_from_absent():
    (study,) = load_config({"mst": [STUDY | {"columns": {"session": None}}]}).mst
    assert study.dump_keys()["columns"] == {"session": None}


def test_json_config_runs_to_a_report(tmp_path):
    study = {"name": "lab", "simulate": {"people": 3}, "models": [], "flags": {"fast_rt": 0.25}}
    (tmp_path / "config.json").write_text(json.dumps({"mst": [study]}))
    subprocess.run([ROOT / "run", "--configfile", "config.json"], cwd=tmp_path, check=True)
    assert "fast_rt: 0.25" in (tmp_path / "results/report.html").read_text("utf-8")
