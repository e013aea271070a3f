"""Write trials as each MST program does, and read them back as a study."""

import json
import random
from collections import Counter, namedtuple
from pathlib import Path

from recogflow.io.patterns import find_files
from recogflow.papers.config import load_config
from recogflow.scoring.study import load_study_data

ROOT = Path(__file__).resolve().parents[2]
STIMULI, RESPONSES = ("repeat", "lure", "foil"), ("old", "similar", "new")

# A miss has the response "" and the RT None.
Trial = namedtuple("Trial", "stimulus response ms bin")


def simulate_trials(seed=0, trial_count=45, stimuli=STIMULI, miss_rate=0.1):
    """Simulate a participant whose accuracy is about 70%."""
    rng = random.Random(seed)
    trials = []
    for stimulus in rng.sample(
        [stimuli[i % len(stimuli)] for i in range(trial_count)], trial_count
    ):
        correct = dict(zip(STIMULI, RESPONSES, strict=True)).get(stimulus, "new")
        response = correct if rng.random() < 0.55 else rng.choice(RESPONSES)
        outcome = ("", None) if rng.random() < miss_rate else (response, rng.randint(400, 1990))
        trials.append(Trial(stimulus, *outcome, rng.randint(1, 5) if stimulus == "lure" else 0))
    return trials


def load_study(path, **keys):
    """Load the files at ``path`` with these config keys."""
    config = load_config({"mst": [{"name": "s", "trials": str(path), **keys}]}).mst[0]
    return load_study_data(config, find_files(str(path), config.format))


def load_tables(path, **keys):
    """Return the trials and participants of `load_study`."""
    study = load_study(path, **keys)
    return study.trials, study.participants


def extract_trials(trials):
    """Convert a trial table to the form that `simulate_trials` returns."""
    return [
        Trial(s, r, round(rt * 1000) if r else None, 0 if bin != bin else bin)
        for s, r, rt, bin in trials[["stimulus", "response", "rt", "lure_bin"]].to_numpy()
    ]


def write_text(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def count_responses(trials):
    """Count by response (rows) and stimulus (columns), with first showings as foils."""
    counter = Counter((t.stimulus if t.stimulus in STIMULI else "foil", t.response) for t in trials)
    return [[counter[stimulus, response] for stimulus in STIMULI] for response in RESPONSES]


def encode_response(trial):
    return RESPONSES.index(trial.response) + 1 if trial.response else 0


def is_correct(trial):
    return int((trial.stimulus, trial.response) in zip(STIMULI, RESPONSES, strict=True))


def format_table(participants):
    lines = ["participant,stimulus,response,lure_bin,rt"]
    for id, trials in participants.items():
        lines += [f"{id},{s},{r},{bin or ''},{ms / 1000 if r else ''}" for s, r, ms, bin in trials]
    return "\n".join(lines) + "\n"


def format_standalone_log(
    id, trials, phase="Test phase", choices="O/S/N", aborted=False, self_paced=0, first=1
):
    lines = ["MST version 0.97", "Mon May  4 10:00:00 2020", phase, f"ID: {id}", "Set: Set C"]
    lines += [f"Dur: 2.000, ISI:0.500, Self-paced:{self_paced}, Full-Screen:, nSet size: 64"]
    if phase == "Study phase":
        lines += [
            "Study phase started at: Mon May  4",
            "Trial\tResp\tRT\tImg",
            "1\t2\t801\t004a.jpg",
        ]
        return "\n".join(lines) + "\n"
    lines += [
        f"{choices} Test phase started at: Mon May  4",
        "Trial\tImg\tCond\tLBin\tResp\tAcc\tRT",
    ]
    for i, t in enumerate(trials, first):
        condition = "TLF"[STIMULI.index(t.stimulus)]
        lines.append(
            f"{i}\t{i:03}a\t{condition}\t{t.bin}\t{encode_response(t)}\t"
            f"{is_correct(t)}\t{t.ms or 0}"
        )
    lines += ["***** RUN ABORTED WITH ESC KEY ******"] * aborted
    lines += ["", "", f"Summary for {sum(map(is_correct, trials))} correct responses"]
    for column, stimulus in enumerate(("Target", "Lure", "Foil")):
        for response, row in zip(RESPONSES, count_responses(trials), strict=True):
            if response == "similar" and choices == "O/N":
                continue
            lines.append(f"{response.title()}|{stimulus}\t0.50 (0.50 {row[column]})")
    return "\n".join([*lines, "L1-NR\tL2-NR\tL3-NR\tL4-NR\tL5-NR", "0\t1\t0\t0\t2", ""])


def format_psychopy_log(
    id, trials, phase="test", two_choice=False, aborted=False, self_paced=False
):
    if two_choice:
        # The second key means new, and the summary still labels its row Similar.
        trials = [t._replace(response="similar") if t.response == "new" else t for t in trials]
    text = f"MST Task\nStarted at 2020-05-04 10:00:00\nID: {id}\nDuration: 2.0\nISI: 0.5\n"
    text += f"Phase: Phase 2\nSet: C\nSelf-paced: {self_paced}\nTwo-choice: {two_choice}\n\n"
    if phase == "study":
        text += "Study phase started at 2020\nTrial,Stim,Cond,StartT,Resp,RT\n"
        return text + "1,Set C/004a.jpg,SR,0.000,1,0.801\n2,Set C/005a.jpg,SL,2.500,NA\n"
    if phase == "test":
        text += "Test phase started at 2020\nTrial,Stim,Cond,LBin,StartT,Resp,RT,Corr\n"
        conditions = {"repeat": "TR", "lure": "TL", "foil": "TF"}
    else:
        text += "Task started at 2020\nTrial,Stim,Cond,Lag,LBin,StartT,Resp,RT,Corr\n"
        conditions = {"first": "2,-1", "repeat": "1,12", "lure": "3,4", "foil": "4,-1"}
    for i, t in enumerate(trials, 1):
        # The program logs a bin for every image, not only for lures.
        text += f"{i},Set C\\{i:03}a.jpg,{conditions[t.stimulus]},{t.bin or 3},{2.5 * i:.3f},"
        text += (
            f"{encode_response(t)},{is_correct(t)},{t.ms / 1000:.3f}\n" if t.response else "NA\n"
        )
    if aborted:
        unfinished = f"{len(trials) + 1},Set C\\099a.jpg,{conditions['foil']},1,99.000,"
        return f"{text}{unfinished}\nEscape key aborted experiment\n"
    text += "\nValid responses:\nTargets, 1\n\nRaw counts\nRawRespMatrix,Targ,Lure,Foil\n"
    for response, row in zip(RESPONSES, count_responses(trials), strict=True):
        text += f"{response.title()},{row[0]},{row[1]},{row[2]}\n"
    return text + "\nThree-choice test metrics\nLDI,0.35"


def format_jatos_export(id, trials, task="oMSTCont", selfpaced=1, two_choice=False, summary=True):
    """Format a JATOS export from a phone, whose button order is old, new, similar."""
    shared = {"task": task, "subject": id, "set": "1", "selfpaced": selfpaced}
    conditions = ("TR", "TL", "TF") if task == "mstt" else ("target", "lure", "foil")
    records = [{"rt": 5000, "stimulus": "<p>Press OK</p>", "response": 0}]
    for i, t in enumerate(trials):
        index = STIMULI.index(t.stimulus)
        records.append(
            {
                "rt": t.ms,
                "stimulus": f"Set1_rs/{i:03}a.jpg",
                "response": {"old": 0, "new": 1, "similar": 2}.get(t.response),
                "condition": conditions[index],
                "correct_response": ("onn" if two_choice else "osn")[index],
                "lbin": t.bin,
                "correct": bool(is_correct(t)),
                "resp": t.response[:1] or None,
            }
        )
    if summary:
        rows = zip(RESPONSES, count_responses(trials), strict=True)
        text = "".join(f"{a.title()}, {row[0]}, {row[1]}, {row[2]}\n" for a, row in rows)
        records.append({"rt": None, "summary": f"Valid, 1, 1, 1\n{text}REC, 0.5, LDI, 0.2"})
    line = json.dumps([record | shared for record in records], separators=(",", ":"))
    return f'Consent given ID={id}\n{{"subject":"{id}","task":"demographics"}}\n{line}\n'


# Each log format, with its file name and its writer.
LOG_WRITERS = [
    ("mst-standalone", "MSTlog_{}.txt", format_standalone_log),
    ("mst-psychopy", "MST_{}.txt", format_psychopy_log),
    ("mst-jspsych", "{}.txt", format_jatos_export),
]


def format_extracted_table(*runs):
    """Format the lab notebook's table from (id, trials) pairs."""
    lines = [
        "sid,task,subtask,orderf,trial,stimulus,selfpaced,set,type,response,rt,"
        "correct,correct_resp,truth,resp,lureBin"
    ]
    for id, trials in runs:
        lines.append(f"{id},MST_Study,Full-128,o.js,1,Set1_rs/004a.jpg,0,1,SR,v,801")
        for i, t in enumerate(trials, 1):
            index = STIMULI.index(t.stimulus)
            lines.append(
                f"{id},MST_Test,Full-192,o.js,{i},a.jpg,0,1,T{'RLF'[index]},{t.response[:1]},"
                f"{t.ms or -1},{bool(is_correct(t))},{'osn'[index]},{'132'[index]},"
                f"{'0132'[encode_response(t)]},{t.bin}"
            )
    return "\n".join(lines) + "\n"


EXPERIMENT_6_KEYS = {
    "columns": {
        "participant": "Subject",
        "stimulus": "ItemType",
        "response": "TestObj.RESP",
        "rt": "TestObj.RT",
    },
    "responses": {"old": ["v"], "similar": ["b"], "new": ["n"]},
    "rt_unit": "ms",
    "deadline": 2.0,
}
RESPONSE_KEYS = {"old": "v", "similar": "b", "new": "n", "": "None"}


def format_builder_file(trials):
    """Format a Builder file: no id, an instruction row, image paths and a trailing comma."""
    lines = ["\ufeffimage,welcome.keys,key_resp.keys,key_resp.rt,", ",space,,,"]
    for i, (stimulus, response, ms, _) in enumerate(trials):
        lines.append(
            f"stim\\{stimulus}s\\{i}.jpg,,{RESPONSE_KEYS[response]},{ms / 1000 if ms else ''},"
        )
    return "\r\n".join(lines) + "\r\n"


def write_bids_file(directory, name, trials):
    rows = [
        f"{3 * i}\t2\t{s}\t{r or 'n/a'}\t{ms / 1000 if r else 'n/a'}\t{bin}"
        for i, (s, r, ms, bin) in enumerate(trials)
    ]
    header = "onset\tduration\ttrial_type\tresponse\tresponse_time\tlure_bin"
    levels = [part for part in name.split("_") if part.startswith(("sub-", "ses-"))]
    write_text(directory.joinpath(*levels, "beh", f"{name}.tsv"), "\n".join([header, *rows, ""]))
