import os
import subprocess
from pathlib import Path

import pytest
import yaml

# The tests run in parallel processes, so each uses one thread.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def real_data():
    """The directory of real data sets, which are not part of the repository."""
    directory = Path(os.environ.get("RECOGFLOW_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not directory.is_dir():
        pytest.skip("the real data are not here (set RECOGFLOW_TEST_DATA)")
    return directory


@pytest.fixture(scope="session")
def run_workflow():
    """Execute ./run in a directory with a config, as a user would; return the finished process."""

    def run_launcher(directory, config, *arguments, check=True, checkout=ROOT):
        path = Path(directory) / "config.yaml"
        path.write_text(yaml.safe_dump(config, sort_keys=False), "utf-8")
        # Without PYTHONPATH, so that a rule cannot depend on the test environment.
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        process = subprocess.run(
            [checkout / "run", *arguments, "--configfile", path, "--directory", directory],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=environment,
        )
        assert process.returncode == 0 or not check, process.stdout
        return process

    return run_launcher


def pytest_collection_modifyitems(items):
    """Start the modules that run the workflow first, so that no core idles at the end."""
    slow_paths = {item.path for item in items if "run_workflow" in item.fixturenames}
    items.sort(key=lambda item: item.path not in slow_paths)
