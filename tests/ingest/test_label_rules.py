import numpy as np
import pandas as pd
import pytest
import yaml

from ingest.frames import apply_proposals, assert_scores, load_frame, simulate_frame
from ingest.writers import load_study
from recogflow.config.ingest import IngestConfig
from recogflow.errors import InputError
from recogflow.io.patterns import find_files
from recogflow.scoring.scores import compute_scores, score_lure_bins
from recogflow.scoring.study import load_study_data

CLEAN = simulate_frame(2)
IMAGES = {"repeat": "set/1a.jpg", "lure": "set/1b.jpg", "foil": "Novel/2a.jpg"}
GLOBS = {"repeat": ["*a.jpg"], "lure": ["*B.JPG"], "foil": ["novel/*"]}


def test_overlap_stops_until_precedence_decides():
    frame = CLEAN.assign(stimulus=CLEAN["stimulus"].map(IMAGES))
    message = "80 trials of 4 participants match repeat and foil .*'Novel/2a.jpg'"
    assert_scores(apply_proposals(frame, message, ["precedence"], stimuli=GLOBS), CLEAN)
    with pytest.raises(InputError, match=message):
        load_frame(frame, stimuli=GLOBS, precedence=["lure"])


def test_ignore_wins_over_precedence():
    frame = CLEAN.assign(stimulus=CLEAN["stimulus"].map(IMAGES), Is_Filler=CLEAN.index % 10 == 0)
    stimuli = GLOBS | {"ignore": [{"is filler": "TRUE"}]}
    study = load_frame(frame, stimuli=stimuli, precedence=["foil", "repeat", "lure", "ignore"])
    assert_scores(study, CLEAN[~frame["Is_Filler"]])


def test_default_labels_yield_to_written_ones_in_a_job():
    keys = {"name": "s", "stimuli": {"lure": ["target"]}}
    config = IngestConfig.parse_keys(IngestConfig.parse_keys(keys).dump_keys())
    assert_scores(load_study_data(config, CLEAN.replace({"lure": "Target"})), CLEAN)


def test_rule_does_not_label_instructions_or_misses():
    frame = CLEAN.assign(
        is_new=CLEAN["stimulus"].eq("foil").astype(int),
        said_new=CLEAN["response"].eq("new").astype(int),
    )
    frame.loc[0, ["stimulus", "response", "is_new", "said_new"]] = ["", "", 1, 1]
    frame.loc[1, ["response", "said_new"]] = ["", 1]
    study = load_frame(
        frame, stimuli={"foil": [{"is_new": 1}]}, responses={"new": [{"said_new": 1}]}
    )
    assert_scores(study, CLEAN[2:])
    assert study.trials["excluded"][:2].tolist() == ["missed", ""]


@pytest.mark.parametrize("column", ["participant", "session", "group", "Hand"])
def test_rules_match_columns_of_the_path_and_the_participants(tmp_path, column):
    table = pd.DataFrame({"participant": ["p0", "p1", "p2", "p3"], "hand": [1, 2, 1, 2]})
    for (id, rows), hand in zip(CLEAN.groupby("participant"), table["hand"], strict=True):
        keys = dict(zip(["old", "similar", "new"], "vbn" if hand == 1 else "nbv", strict=True))
        rows.drop(columns="participant").replace(keys).to_csv(
            tmp_path / f"{id}_s{hand}.csv", index=False
        )
    table.to_csv(tmp_path / "participants.txt", index=False)
    groups = {"left": ["p0", "p2"], "right": ["p1", "p3"]}
    levels = {
        "participant": groups.values(),
        "session": ["s1", "S2"],
        "group": groups,
        "Hand": [1, 2],
    }
    a, b = ({column: level} for level in levels[column])
    responses = {
        "old": [{"response": "v"} | a, {"response": "n"} | b],
        "similar": ["b"],
        "new": [{"response": "n"} | a, {"response": "v"} | b],
    }
    study = load_study(
        tmp_path / "{participant}_{session}.csv",
        responses=responses,
        group_ids=groups,
        participants=str(tmp_path / "participants.txt"),
    )
    assert_scores(study, CLEAN)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"stimuli": {"ignore": [{"blok": "1"}]}}, "names the column 'blok'.*'participant'"),
        ({"stimuli": {"ignore": [{}]}}, "give a rule such as"),
        ({"stimuli": {"ignore": [{"rt": True}]}}, "in quotes"),
        ({"precedence": ["foils"]}, "precedence"),
        ({"first_showings": "image"}, "no column 'image'"),
    ],
)
def test_invalid_rule_raises_specific_error(keys, message):
    with pytest.raises(InputError, match=message):
        load_frame(CLEAN, **keys)


@pytest.mark.parametrize(
    ("bins", "expected"),
    [([0, 1, 2], [0, 1, 2]), ([-1, 0, 1], [-1, 0, 1]), ([1, 2, -1, 999], [1, 2]), ([0], [])],
)
def test_lure_bins_keep_zero_but_not_codes(bins, expected):
    is_lure = CLEAN["stimulus"] == "lure"
    study = load_frame(
        CLEAN.assign(lure_bin=is_lure * np.array(bins)[is_lure.cumsum() % len(bins)])
    )
    table = score_lure_bins(study.trials, study.task)
    assert sorted(set(table["lure_bin"])) == expected
    assert table["n_lures"].sum() == 80 * len(expected) / len(bins)


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("slow_participant", [0.5, 0.5]),
        ("ignore_after_glob", [0.45, 0.15, 0.15]),
        ("psychopy_first_showings", [0.7909]),
        ("lure_bins_from_zero", [0.45, 0.15, 0.15, 0.5]),
        ("rt_mixed_units", "rt_unit: mixed"),
        ("negative_rt", "negative RT"),
        ("first_showings", "column 'showing'"),
        ("practice_block", "column 'block'.*'practice'"),
        ("counterbalanced_keys", r"\('p03', 'p04'\) fit another order"),
    ],
)
def test_shared_case_gives_its_ldis_or_stops(real_data, monkeypatch, case, expected):
    if not (directory := real_data.parent / "cases/wrong" / case).is_dir():
        pytest.skip("the cases are not here")
    monkeypatch.chdir(directory)
    (keys,) = yaml.safe_load((directory / "config.yaml").read_bytes())["mst"]
    config = IngestConfig.parse_keys({key: keys[key] for key in keys if key != "models"})
    paths = find_files(config.trials, config.format)
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            load_study_data(config, paths)
    else:
        study = load_study_data(config, paths)
        assert compute_scores(study.trials, study.task)["ldi"].round(4).tolist() == expected
