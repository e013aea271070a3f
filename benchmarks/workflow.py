"""Time whole runs on Linux: ./run dev python benchmarks/workflow.py [default] [scaling] [omst]

Each run starts in an empty directory, with the environments and the compiled model in the cache.
A job's compute time is the CPU time of its script, imports and Stan included.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import yaml

from recogflow.papers.banavar2024.simulation.population import Population
from recogflow.papers.banavar2024.simulation.study import simulate_study

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests/ingest"))
from writers import Shown, jspsych  # noqa: E402

CORES = 2
OMST_TRIALS = {"repeat": 20, "lure": 44, "foil": 64}


@dataclass
class TimedRun:
    wall: float
    jobs: pd.DataFrame  # script, cpu (s), peak (MB)


def time_workflow(config: dict, directory: Path) -> TimedRun:
    directory.mkdir(parents=True)
    (directory / "config.yaml").write_text(yaml.safe_dump(config))
    # Not ./run, which clears PYTHONPATH.
    command = ["snakemake", "--snakefile", ROOT / "Snakefile", "--configfile", "config.yaml"]
    command += ["--cores", str(CORES), "--conda-not-block-search-path-envvars"]
    probe = {
        "PYTHONPATH": str(ROOT / "benchmarks/probe"),
        "BENCHMARK_JOBS": str(directory / "jobs"),
    }
    start_time = time.monotonic()
    subprocess.run(command, cwd=directory, env=os.environ | probe, check=True)
    wall = time.monotonic() - start_time
    return TimedRun(wall, pd.read_csv(directory / "jobs", sep=" ", names=["script", "cpu", "peak"]))


def write_omst_logs(participant_count: int, directory: Path) -> None:
    """Write a JATOS export for each simulated participant."""
    populations = yaml.safe_load((ROOT / "resources/simulation/populations.yaml").read_bytes())
    design = {"people": participant_count, "trials": OMST_TRIALS}
    trials = simulate_study(Population(**populations["e1"]), design, 1, "benchmark")[0]
    directory.mkdir(parents=True)
    for name, rows in trials.fillna({"lure_bin": 0}).groupby("participant"):
        log_trials = [
            Shown(row.stimulus, row.response, round(1000 * row.rt), int(row.lure_bin))
            for row in rows.itertuples()
        ]
        (directory / f"{name}.txt").write_text(jspsych(name, log_trials))


def tabulate_scripts(runs: dict[str, TimedRun]) -> str:
    table = pd.concat(
        {
            name: run.jobs.groupby("script").agg(
                **{"jobs": ("cpu", "size"), "CPU s": ("cpu", "sum"), "peak MB": ("peak", "max")}
            )
            for name, run in runs.items()
        },
        axis=1,
    )
    return table.round().astype("Int64").to_string()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=["default", "scaling", "omst"])
    parser.add_argument("--config", type=Path, default=ROOT / "config/config.yaml")
    parser.add_argument("--people", type=int, default=100, help="in the smaller scaling run")
    parser.add_argument("--logs", type=int, default=200, help="the number of oMST logs")
    parser.add_argument("--keep", type=Path, help="a directory to leave the runs in")
    arguments = parser.parse_args()
    parts = arguments.parts or ["default", "scaling", "omst"]

    rows, runs = [], {}
    with tempfile.TemporaryDirectory() as scratch:
        directory = (arguments.keep or Path(scratch)).absolute()
        if "default" in parts:
            run = runs["default"] = time_workflow(
                yaml.safe_load(arguments.config.read_bytes()), directory / "default"
            )
            work = f"Default workflow, {len(run.jobs)} jobs: wall s against compute / {CORES}"
            rows.append((work, run.jobs["cpu"].sum() / CORES, run.wall, "within 1.25x"))
        if "scaling" in parts:
            sizes = arguments.people, 10 * arguments.people
            for n in sizes:
                study = {"name": "s", "simulate": {"like": "e1", "people": n}, "models": ["paper"]}
                runs[f"{n} people"] = time_workflow({"mst": [study]}, directory / f"people_{n}")
            small, large = (runs[f"{n} people"] for n in sizes)
            work = f"{sizes[1]:,} people against {sizes[0]:,}"
            rows.append((f"{work}: wall s", small.wall, large.wall, "at most 11x"))
            peaks = small.jobs["peak"].max(), large.jobs["peak"].max()
            rows.append((f"{work}: largest job's MB", *peaks, "flat"))
        if "omst" in parts:
            write_omst_logs(arguments.logs, Path(directory, "logs"))
            study = {"name": "omst", "trials": f"{directory}/logs", "format": "mst-jspsych"}
            run = runs["oMST"] = time_workflow({"mst": [study]}, directory / "omst")
            work = f"{arguments.logs} oMST logs, both models: wall s against compute / {CORES}"
            rows.append((work, run.jobs["cpu"].sum() / CORES, run.wall, "under 10 min"))

    print("| Work | Baseline | Ours | Ratio | Target |\n|---|---|---|---|---|")
    for work, baseline, ours, target in rows:
        print(f"| {work} | {baseline:.0f} | {ours:.0f} | {ours / baseline:.2f}x | {target} |")
    print(f"\n{tabulate_scripts(runs)}")


if __name__ == "__main__":
    main()
