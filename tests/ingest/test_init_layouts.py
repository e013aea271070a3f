"""`init` on simulated raw exports. The expected trials are those that were written."""

from pathlib import Path

import pytest
import yaml

from ingest import writers
from ingest.writers import RESPONSE_KEYS, extract_trials, load_study, simulate_trials, write_text
from recogflow.cli.init import generate_config
from recogflow.errors import InputError
from recogflow.scoring.scores import compute_scores

KEYS = {"responses": {"old": ["v"], "similar": ["b"], "new": ["n"]}}
IMAGES = {"repeat": "stim\\{:03}a.jpg", "lure": "stim\\{:03}b.jpg", "foil": "novel\\{:03}a.jpg"}
GLOBS = {"stimuli": {"repeat": ["stim/*a.jpg"], "lure": ["stim/*b.jpg"], "foil": ["novel/*"]}}
CONDITIONS = ("nap", "sleep", "wake")


def infer_study(directory, section="mst"):
    (study,) = yaml.safe_load(generate_config(str(directory), directory / "study"))[section]
    return study


def load_inferred(directory, **keys):
    study = infer_study(directory) | keys
    return load_study(study.pop("trials"), **study)


def remove_bins(trials):
    return [trial._replace(bin=0) for trial in trials]


def format_builder_test(id, trials):
    header = "image,encoding,intro.keys,key_resp.keys,key_resp.corr,key_resp.rt,trials.thisN"
    lines = [f"\ufeff{header},participant,session,expName,", f",,space,,,,,{id},001,mst,"]
    for index, trial in enumerate(trials):
        level = "unstudied" if trial.stimulus == "foil" else ("deep", "shallow")[index % 2]
        answer = f"{RESPONSE_KEYS[trial.response]},{writers.is_correct(trial)}"
        rt = trial.ms / 1000 if trial.ms else ""
        image = IMAGES[trial.stimulus].format(index)
        lines.append(f"{image},{level},,{answer},{rt},{index},{id},001,mst,")
    return "\r\n".join([*lines, ""])


def write_builder_experiment(directory, participant_count=3):
    """Write three condition directories whose ids restart, and return each built id's trials."""
    expected = {}
    for condition in CONDITIONS:
        for number in range(1, participant_count + 1):
            id, date = f"{number:02}", f"2026-03-{number % 28 + 1:02}_10h{number % 60:02}.11.123"
            trials = expected[f"{condition}_{id}"] = simulate_trials(len(expected))
            stem = directory / condition / "data" / id
            write_text(Path(f"{stem}_mst_test_{date}.csv"), format_builder_test(id, trials))
            rows = (
                f"stim\\{i:03}{'ab'[i % 2]}.jpg,{'io'[i % 2]},0.{500 + i},{id},\n"
                for i in range(40)
            )
            study = "image,key_resp.keys,key_resp.rt,participant,\n" + "".join(rows)
            write_text(Path(f"{stem}_mst_study_{date}.csv"), study)
            write_text(Path(f"{stem}_mst_test_{date}.log"), "1.0 \tEXP \tCreated window")
    return expected


def test_builder_experiment_needs_only_keys_and_stimulus_labels(tmp_path):
    expected = write_builder_experiment(tmp_path)
    write_text(tmp_path / "wake/data/09_mst_test_2026-04-01_09h00.00.000.csv", "")
    config = generate_config(str(tmp_path), tmp_path / "study")
    assert "(empty): '09_mst_test" in config
    assert (
        f"'novel/*a.jpg' ({sum(t.stimulus == 'foil' for v in expected.values() for t in v)})"
        in config
    )
    assert infer_study(tmp_path)["factors"] == {
        "condition": {"levels": list(CONDITIONS)},
        "encoding": {"levels": ["deep", "shallow"], "shared": ["unstudied"]},
    }
    for keys in (KEYS, GLOBS):
        with pytest.raises(InputError, match="fill in"):
            load_inferred(tmp_path, **keys)
    study = load_inferred(tmp_path, **KEYS, **GLOBS)
    scores = compute_scores(study.trials, study.task).set_index("participant")["ldi"]

    def compute_share(trials, stimulus):
        responses = [t.response for t in trials if t.stimulus == stimulus and t.response]
        return responses.count("similar") / len(responses)

    ldi = {id: compute_share(t, "lure") - compute_share(t, "foil") for id, t in expected.items()}
    assert scores.to_dict() == pytest.approx(ldi)


def format_plain(id, trials):
    rows = (f"{t.stimulus},{RESPONSE_KEYS[t.response]},{t.ms or ''}\n" for t in trials)
    return "type,key,rt\n" + "".join(rows)


def format_eprime(id, trials):
    lines = [
        f"C:\\mst-{id}.edat2",
        "Subject\tSession\tProcedure\tItemType\tStudy.RESP\tProbe.RESP\tProbe.RT",
    ]
    lines += (f"{id}\t1\tStudyProc\tTarget\t{i % 2}\t\t" for i in range(30))
    lines += (f"{id}\t1\tTestProc\t{s}\t\t{RESPONSE_KEYS[r]}\t{ms or 0}" for s, r, ms, _ in trials)
    return "\n".join([*lines, ""])


def format_gorilla(id, trials):
    lines = [
        "Participant Public ID,Participant Private ID,Zone Type,Reaction Time,Response,display,type"
    ]
    lines.append(f"{id},9{id},continue_button,5000,,instructions,")
    for s, r, ms, _ in trials:
        zone = "response_keyboard_single" if r else "timelimit_screen"
        lines.append(f"{id},9{id},fixation,500,,test,{s}")
        lines.append(f"{id},9{id},{zone},{ms or 2000},{RESPONSE_KEYS[r] if r else ''},test,{s}")
    return "\n".join([*lines, "END OF FILE", ""])


def format_builder_loops(id, trials):
    lines = ["image,study_key.keys,study_key.rt,study.thisN,test_key.keys,test_key.rt,loop.thisN"]
    lines += (f"targets/{i}.jpg,{'io'[i % 2]},0.{500 + i},{i},,," for i in range(30))
    for i, (s, r, ms, _) in enumerate(trials):
        lines.append(f"{s}s/{i}.jpg,,,,{RESPONSE_KEYS[r]},{ms / 1000 if r else ''},{i}")
    return "\n".join([*lines, ""])


@pytest.mark.parametrize(
    ("name", "format_file", "sessions"),
    [
        ("MST-{id}-1.txt", format_eprime, [""]),
        ("data_exp_1-v2_task-x{id}.csv", format_gorilla, [""]),
        ("{id}_mst_2026_Jan_0{id}_1200.csv", format_builder_loops, [""]),
        ("{id}/mst/results.csv", format_plain, [""]),
        ("{session}/subject_{id}.csv", format_plain, ["day1", "day2"]),
        ("{id}/{session}/test.csv", format_plain, ["drug", "placebo"]),
        ("mst_{id}_{session}.csv", format_plain, ["drug", "placebo"]),
    ],
)
def test_init_reads_layout_with_only_keys_filled_in(tmp_path, name, format_file, sessions):
    keys = [(id, session) for id in "123" for session in sessions]
    expected = {key: simulate_trials(seed) for seed, key in enumerate(keys)}
    for (id, session), trials in expected.items():
        write_text(tmp_path / name.format(id=id, session=session), format_file(id, trials))
    groups = load_inferred(tmp_path, **KEYS).trials.groupby(["participant", "session"])
    assert {key: extract_trials(rows) for key, rows in groups} == {
        key: remove_bins(trials) for key, trials in expected.items()
    }


def test_init_finds_id_collisions_outside_its_sample(tmp_path, monkeypatch):
    monkeypatch.setattr("recogflow.cli.study_inference.SAMPLE_SIZE", 2)
    write_builder_experiment(tmp_path)
    assert infer_study(tmp_path)["participant_id"] == "{condition}_{participant}"


def test_init_proposes_ids_and_factors_for_the_users_pattern(tmp_path):
    write_builder_experiment(tmp_path)
    study = infer_study(tmp_path / "{arm}/data/{participant}_mst_test_*.csv")
    assert study["participant_id"] == "{arm}_{participant}"
    assert study["factors"]["arm"] == {"levels": list(CONDITIONS)}


def test_init_keeps_conditions_that_are_named_like_a_phase(tmp_path):
    for id, condition in enumerate(["training", "control"] * 2):
        header, *rows = format_plain(id, simulate_trials(id)).splitlines()
        rows = [f"{row},{('study', 'test')[i % 2]}" for i, row in enumerate(rows)]
        write_text(tmp_path / f"{condition}/{id}.csv", "\n".join([f"{header},task", *rows, ""]))
    study = infer_study(tmp_path)
    assert study["factors"]["condition"] == {"levels": ["control", "training"]}
    assert "where" not in study


def test_init_builds_ids_for_logs_in_condition_directories(tmp_path):
    for seed, (condition, id) in enumerate((c, id) for c in CONDITIONS[:2] for id in (1, 2)):
        log = writers.format_standalone_log(id, simulate_trials(seed))
        write_text(tmp_path / condition / f"MSTlog_{id}.txt", log)
    ids = load_inferred(tmp_path).participants["participant"]
    assert ids.tolist() == ["nap_1", "nap_2", "sleep_1", "sleep_2"]


def test_init_keeps_users_text_inside_comments_and_strings(tmp_path):
    text = "x\u2028seed: 2\x85#\nmodels: [a]"
    rows = "".join(f'a,"{text}{i % 3}","{text}{i % 2}","{text}{i % 2}"\n' for i in range(30))
    write_text(tmp_path / "t.csv", f'participant,stimulus,response,"cond\x85seed"\n{rows}')
    config = yaml.safe_load(generate_config(str(tmp_path), tmp_path / "study"))
    assert config["seed"] == 1
    assert "models" not in config | config["mst"][0]
    (factor,) = config["mst"][0]["factors"].values()
    assert factor == {"column": "cond\x85seed", "levels": [f"{text}0", f"{text}1"]}


def test_init_declares_no_rts_only_if_no_column_could_hold_them(tmp_path):
    trials = [t for t in simulate_trials(1) if t.response in ("old", "new")]
    rows = [f"a,{t.stimulus},{t.response},{t.ms}\n" for t in trials]
    write_text(tmp_path / "t.csv", "participant,stimulus,response,Zeit\n" + "".join(rows))
    with pytest.raises(InputError, match=r"columns\.rt: fill in"):
        load_inferred(tmp_path)
    rows = [row.rpartition(",")[0] + "\n" for row in rows]
    write_text(tmp_path / "t.csv", "participant,stimulus,response\n" + "".join(rows))
    study = infer_study(tmp_path)
    assert (study["task"], study["columns"]["rt"]) == ("old_new", None)


def test_init_writes_a_ranking_study(tmp_path):
    rows = (f"{id},3,{rank},{40 // rank + id}\n" for id in (1, 2) for rank in (1, 2, 3))
    path = write_text(tmp_path / "r.csv", "subject,n_alternatives,rank,count\n" + "".join(rows))
    assert infer_study(tmp_path, "ranking")["counts"] == str(path)


@pytest.mark.parametrize(
    "case", ["no_rt", "two_choice", "empty_file", "jatos_archive", "omst_desktop"]
)
def test_init_config_scores_shared_case_unedited(real_data, case):
    if not (directory := real_data.parent / "cases/refused" / case).is_dir():
        pytest.skip("the cases are not here")
    study = load_inferred(directory)
    scores = compute_scores(study.trials, study.task)
    assert scores["rec"].to_numpy() == pytest.approx(0.7 if case == "two_choice" else 0.8)
