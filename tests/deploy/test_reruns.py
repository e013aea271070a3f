"""What a second run keeps, and what it recomputes."""

import contextlib
import os
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from deploy.compare_tables import find_differing_tables, read_tables_as_text

ROOT = Path(__file__).resolve().parents[2]
FITS = "results/mst/lab/lba/paper"
ESTIMATES = f"{FITS}/estimates.tsv"
CONFIG = {
    "mst": [{"name": "lab", "trials": "raw/trials.csv", "models": ["paper"]}],
    "lba": {"batch_size": 1, "sampling": {"draws": 500}},
}
SEEDS = {"ada": 1, "bob": 2, "leaver": 3}


def write_trials(directory, seeds):
    participants = []
    for name, seed in seeds.items():
        rng = np.random.default_rng(seed)
        columns = {
            "participant": name,
            "stimulus": ["repeat", "lure", "foil"] * 30,
            "response": rng.choice(["old", "similar", "new"], 90),
            "rt": 0.5 + rng.lognormal(-0.5, 0.5, 90),
        }
        participants.append(pd.DataFrame(columns))
    (directory / "raw").mkdir(exist_ok=True)
    pd.concat(participants).to_csv(directory / "raw/trials.csv", index=False)


def read_mtimes(directory, pattern):
    return {path.name: path.stat().st_mtime_ns for path in directory.glob(pattern)}


def read_draw_mtimes(directory):
    """Return when each participant's draws were written."""
    return {
        name.split("-")[0]: mtime
        for name, mtime in read_mtimes(directory / FITS, "batches/*/*.nc").items()
    }


def kill_during_second_batch(directory):
    (directory / "config.yaml").write_text(yaml.safe_dump(CONFIG))
    command = [ROOT / "run", ESTIMATES, "--cores", "1", "--configfile", "config.yaml"]
    run = subprocess.Popen(command, cwd=directory, start_new_session=True)
    while len(list(directory.glob(f"{FITS}/batches/*/"))) < 2:
        assert run.poll() is None
        time.sleep(0.02)
    os.killpg(run.pid, signal.SIGKILL)
    run.wait()


@pytest.fixture(scope="module")
def concurrent_runs(tmp_path_factory, run_workflow):
    """Two directories that were run concurrently on the same caches. The second was killed."""
    completed, killed = (tmp_path_factory.mktemp(name) for name in ("completed", "killed"))
    write_trials(completed, SEEDS)
    write_trials(killed, SEEDS)
    raw = read_mtimes(completed, "raw") | read_mtimes(completed, "raw/*")
    with ThreadPoolExecutor() as pool:
        future = pool.submit(run_workflow, completed, CONFIG, "--cores", "1")
        kill_during_second_batch(killed)
        future.result()
    return completed, killed, raw


@pytest.fixture
def finished_run(concurrent_runs, tmp_path):
    """A finished run to change."""
    return shutil.copytree(concurrent_runs[0], tmp_path / "copy")


def assert_same_fits(directory, reference):
    actual, expected = (read_tables_as_text(path / FITS) for path in (directory, reference))
    assert "estimates.tsv" in actual
    assert not find_differing_tables(actual, {name: expected.get(name) for name in actual})


def test_raw_data_are_not_modified(concurrent_runs):
    completed, _, before = concurrent_runs
    assert read_mtimes(completed, "raw") | read_mtimes(completed, "raw/*") == before


def test_killed_run_keeps_finished_fits_and_resumes_to_the_same_tables(
    concurrent_runs, run_workflow
):
    completed, killed, _ = concurrent_runs
    kept = read_draw_mtimes(killed)
    assert len(kept) == 1 and not (killed / ESTIMATES).exists()
    run_workflow(killed, CONFIG, ESTIMATES)
    assert kept.items() < read_draw_mtimes(killed).items()
    assert_same_fits(killed, completed)


@contextlib.contextmanager
def mount_small_disk(directory):
    directory.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", directory]).returncode:
        pytest.skip("a small disk can be mounted only by root on Linux")
    try:
        yield directory
    finally:
        subprocess.run(["umount", directory], check=True)


@contextlib.contextmanager
def fill_disk(disk, free_bytes):
    filler = disk / "filler"
    filler.write_bytes(bytes(shutil.disk_usage(disk).free - free_bytes))
    yield
    filler.unlink()


def test_full_disk_stops_the_run_and_loses_nothing(concurrent_runs, run_workflow, tmp_path):
    with (
        mount_small_disk(tmp_path / "disk") as disk,
        mount_small_disk(tmp_path / "scratch") as scratch,
    ):
        directory = shutil.copytree(concurrent_runs[0], disk / "run")
        shutil.rmtree(next(directory.glob(f"{FITS}/batches/*/bob-*")).parent)
        (directory / ESTIMATES).unlink()
        kept = read_draw_mtimes(directory)
        options = ESTIMATES, "--default-resources", f"tmpdir='{scratch}'"
        for full in (scratch, disk):
            with fill_disk(full, 150_000):
                assert run_workflow(directory, CONFIG, *options, check=False).returncode
            assert not (directory / ESTIMATES).exists()
        run_workflow(directory, CONFIG, *options)
        assert kept.items() < read_draw_mtimes(directory).items()
        assert_same_fits(directory, concurrent_runs[0])


def test_only_changed_participants_are_refitted_and_removed_ones_are_deleted(
    finished_run, run_workflow
):
    before = read_draw_mtimes(finished_run)
    write_trials(finished_run, {"ada": 1, "bob": 20, "newcomer": 4})
    run_workflow(finished_run, CONFIG)
    after = read_draw_mtimes(finished_run)
    assert set(after) == {"ada", "bob", "newcomer"}
    assert after["ada"] == before["ada"] and after["bob"] != before["bob"]
    files = [path for path in finished_run.glob("results/**/*") if path.suffix in (".tsv", ".html")]
    assert not [path for path in files if "leaver" in path.read_text("utf-8")]
    assert "newcomer" in (finished_run / "results/report.html").read_text("utf-8")


def test_run_with_nothing_to_do_names_the_report(finished_run, run_workflow):
    lines = run_workflow(finished_run, CONFIG).stdout.splitlines()
    assert lines[-2].startswith("Nothing to be done")
    assert lines[-1] == f"The report is {finished_run}/results/report.html"


def test_changed_prior_refits(finished_run, run_workflow):
    changed = CONFIG | {"lba": CONFIG["lba"] | {"priors": {"paper": {"ndt_mean": 0.4}}}}
    assert run_workflow(finished_run, changed, "-n").stdout.count("rule fit_batch:") == len(SEEDS)


@pytest.mark.parametrize(
    ("file", "rule", "fits"),
    [
        ("models/lba/stan/likelihood.stan", "compile_lba", 3),
        ("plotting/lba_checks.py", "plot_fits", 0),
    ],
)
def test_changed_stan_refits_and_changed_plot_does_not(
    finished_run, run_workflow, tmp_path, file, rule, fits
):
    checkout = shutil.copytree(
        ROOT, tmp_path / "checkout", ignore=shutil.ignore_patterns(".*", "results", "logs")
    )
    with (checkout / "src/recogflow" / file).open("a") as source:
        source.write("\n")
    # A dry run cannot see past a checkpoint that is out of date.
    run_workflow(finished_run, CONFIG, "results/stan/batches", checkout=checkout)
    plan = run_workflow(finished_run, CONFIG, "-n", checkout=checkout).stdout
    assert f"rule {rule}:" in plan and plan.count("rule fit_batch:") == fits


def test_params_that_exchange_values_rerun_their_rule(tmp_path, run_workflow):
    def create_config(**keys):
        connectivity = {"simulate": {"regions": ["a", "b"]}, **keys}
        study = {"name": "s", "simulate": {"like": "e5", "people": 5}, "models": []}
        return {"mst": [study | {"connectivity": connectivity}]}

    target = "results/mst/s/connectivity/people.tsv"
    run_workflow(tmp_path, create_config(measures=["age"]), target)
    plan = run_workflow(tmp_path, create_config(measures=["age"]), target, "-n").stdout
    assert "Nothing to be done" in plan
    plan = run_workflow(tmp_path, create_config(covariates=["age"]), target, "-n").stdout
    assert "rule join_participants:" in plan
