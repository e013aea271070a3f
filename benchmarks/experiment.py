"""Time a simulated 3 x 3 design from raw files to its report, with no LBA.

./run dev python benchmarks/experiment.py [--participants 200] [--keep DIRECTORY]
"""

import argparse
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from recogflow.tasks import OLD_SIMILAR_NEW

ROOT = Path(__file__).resolve().parents[1]
CONDITIONS, ENCODINGS = ["wake", "nap", "sleep"], ["shallow", "medium", "deep"]
STUDY = {
    "name": "sleep",
    "source": "simulated",
    "trials": "data/{condition}/{participant}.csv",
    "models": [],
    "factors": {
        "condition": {"levels": CONDITIONS},
        "encoding": {"levels": ENCODINGS, "shared": ["unstudied"]},
    },
    "analyses": [{"name": "main", "outcomes": ["ldi", "rec"], "formula": "~ condition * encoding"}],
}


def write_participant(directory: Path, index: int, rng: np.random.Generator) -> None:
    """Write 192 trials. Lure discrimination rises with encoding, and more so after sleep."""
    condition = index % len(CONDITIONS)
    stimuli = np.repeat(OLD_SIMILAR_NEW.stimuli, [63, 63, 66])
    encodings = np.arange(len(stimuli)) % len(ENCODINGS)
    gains = np.where(stimuli == "lure", encodings * (0.2 + 0.15 * condition) - 1.3, 0)
    utilities = rng.gumbel(size=(len(stimuli), 3))
    correct_indices = pd.Index(OLD_SIMILAR_NEW.stimuli).get_indexer(stimuli)
    utilities[np.arange(len(stimuli)), correct_indices] += rng.normal(2.2, 0.4) + gains
    trials = {
        "stimulus": stimuli,
        "encoding": np.where(stimuli == "foil", "unstudied", np.take(ENCODINGS, encodings)),
        "response": np.take(OLD_SIMILAR_NEW.responses, utilities.argmax(axis=1)),
        "rt": (0.4 + rng.lognormal(-0.4, 0.4, len(stimuli))).round(3),
    }
    path = directory / "data" / CONDITIONS[condition] / f"p{index:04}.csv"
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(trials).sample(frac=1, random_state=rng).to_csv(path, index=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--participants", type=int, default=200)
    parser.add_argument("--keep", type=Path, help="a new directory to leave the run in")
    arguments, rng = parser.parse_args(), np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as scratch:
        directory = (arguments.keep or Path(scratch)).absolute()
        for index in range(arguments.participants):
            write_participant(directory, index, rng)
        config = directory / "config.yaml"
        config.write_text(yaml.safe_dump({"mst": [STUDY]}))
        start_time = time.monotonic()
        options = ["--directory", directory, "--configfile", config, "--cores", "2"]
        subprocess.run([ROOT / "run", *options], check=True)
        wall_seconds = time.monotonic() - start_time
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_seconds = usage.ru_utime + usage.ru_stime
    print("| Participants | Wall (s) | CPU (s) | Target |\n|---|---|---|---|")
    print(
        f"| {arguments.participants} | {wall_seconds:.0f} | {cpu_seconds:.0f} | 200 in under 60 s |"
    )


if __name__ == "__main__":
    main()
