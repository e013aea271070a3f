"""The installed `recogflow` command, which executes the workflow's launcher."""

import os
import sys

from recogflow.paths import ROOT


def main() -> None:
    """Replace this process with `run`, passing on the command-line arguments."""
    os.environ["RECOGFLOW_COMMAND"] = "recogflow"
    os.execvp("bash", ["bash", str(ROOT / "run"), *sys.argv[1:]])
