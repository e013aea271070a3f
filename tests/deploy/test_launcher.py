"""Setting up: the launcher, a bare snakemake, the installed command and the locks."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from recogflow.cli.working_directory import lock_working_directory
from recogflow.locks import acquire_lock

ROOT = Path(__file__).resolve().parents[2]
SMALL_CONFIG = "mst: [{name: lab, simulate: {like: e6, people: 3}}]"
USER_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

# A mock installer. It creates an environment whose snakemake prints its own path.
INSTALLER = """#!/bin/bash
while [[ $1 != --prefix ]]; do shift; done
mkdir -p "$2/bin"
sleep 0.5
[[ -z $BROKEN ]] || exit 1
printf '#!/bin/bash\\n' >"$2/bin/python"
printf '#!/bin/bash\\necho "$0"\\n' >"$2/bin/snakemake"
chmod +x "$2"/bin/*
"""


def run_command(*command, **options):
    return subprocess.run(
        command, capture_output=True, text=True, **{"env": USER_ENVIRONMENT} | options
    )


def create_machine(directory, installer=None):
    """Return the variables of a machine with an empty home and at most one installer."""
    tools = directory / "bin"
    tools.mkdir()
    standard_tools = "bash cat chmod cksum cut dirname head ln mkdir mktemp rm sed sleep uname"
    for name in standard_tools.split():
        (tools / name).symlink_to(shutil.which(name))
    if installer:
        (tools / installer).write_text(INSTALLER)
        (tools / installer).chmod(0o755)
    return {"PATH": str(tools), "HOME": str(directory / "a home")}


def test_missing_installer_is_reported_in_one_line(tmp_path):
    process = run_command(ROOT / "run", env=create_machine(tmp_path))
    assert process.returncode
    assert len(process.stderr.splitlines()) == 1 and "micromamba, mamba or conda" in process.stderr


@pytest.mark.parametrize("installer", ["micromamba", "mamba", "conda"])
def test_concurrent_first_runs_share_one_environment(tmp_path, installer):
    variables = create_machine(tmp_path, installer)
    runs = [subprocess.Popen(ROOT / "run", env=variables, stdout=subprocess.PIPE) for _ in "ab"]
    first, second = (run.communicate()[0] for run in runs)
    assert [run.returncode for run in runs] == [0, 0]
    assert first == second and Path(first.decode().strip()).exists()


def test_failed_setup_leaves_no_files(tmp_path):
    variables = create_machine(tmp_path, "conda")
    assert run_command(ROOT / "run", env=variables | {"BROKEN": "1"}).returncode
    assert not list((tmp_path / "a home/.cache/recogflow").iterdir())
    assert run_command(ROOT / "run", env=variables).returncode == 0


def test_bare_snakemake_plans_the_report_and_uses_the_launchers_cache(tmp_path):
    (tmp_path / "config.yaml").write_text(SMALL_CONFIG)
    options = "--cores", "1", "--directory", tmp_path, "--configfile", tmp_path / "config.yaml"
    variables = USER_ENVIRONMENT | {"RECOGFLOW_CACHE": str(tmp_path / "cache")}
    process = run_command("snakemake", "--list-conda-envs", *options, cwd=ROOT, env=variables)
    prefixes = [line.split()[-1] for line in process.stdout.splitlines() if ".yaml" in line]
    assert prefixes and all(Path(prefix).match("cache/conda/*") for prefix in prefixes), process
    assert "render_report" in run_command("snakemake", "-n", *options, cwd=ROOT).stdout


def test_installed_command_runs_without_the_checkout(tmp_path):
    site = tmp_path / "site"
    process = run_command(
        sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, ROOT
    )
    assert process.returncode == 0, process.stderr
    options = {"cwd": tmp_path, "env": USER_ENVIRONMENT | {"PYTHONPATH": str(site)}}
    process = run_command(
        site / "bin/recogflow", "-n", "--configfile", "config/quick.yaml", **options
    )
    assert process.returncode == 0, process.stdout + process.stderr
    assert f"{site}/recogflow/_workflow/resources/references.yaml" in process.stdout
    assert str(ROOT) not in process.stdout
    doctests = run_command(sys.executable, "-m", "doctest", ROOT / "docs/library.md", **options)
    assert doctests.returncode == 0, doctests.stdout


def test_snakemake_locks_are_removed_only_when_no_run_is_active(tmp_path):
    stale_lock = tmp_path / "locks/0.output.lock"
    with lock_working_directory(tmp_path):
        stale_lock.parent.mkdir()
        stale_lock.touch()
        lock_working_directory(tmp_path).close()
        assert stale_lock.exists()
    lock_working_directory(tmp_path).close()
    assert not stale_lock.exists()


def test_environment_creation_waits_for_the_lock(tmp_path):
    (tmp_path / "config.yaml").write_text(SMALL_CONFIG)
    command = [ROOT / "run", "--list-rules", "--configfile", "config.yaml"]
    with acquire_lock(tmp_path / "conda/creating.lock"):
        run = subprocess.Popen(
            [*command, "--conda-prefix", tmp_path / "conda"],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        assert any("Waiting for another run" in line for line in run.stderr)
        assert run.poll() is None
    rules = run.communicate()[0].split()
    grouped_rules = yaml.safe_load((ROOT / "profiles/default/config.yaml").read_text())["groups"]
    assert set(grouped_rules) <= set(rules)
