# What every stage shares: the validated config, and the lists of targets and checks.
import os
from collections import defaultdict
from functools import cache
from pathlib import Path

sys.path.insert(0, str(Path(str(workflow.current_basedir)).resolve().parents[1] / "src"))

from recogflow.dag.code_digest import compute_code_digest
from recogflow.dag.common import (
    declare_figure,
    declare_figures,
    declare_tables,
    estimate_resources,
    exit_on_input_error,
    match_names,
    resolve_path,
)
from recogflow.dag.input_digests import compute_input_digests, is_user_file
from recogflow.dag.run import RunPlan
from recogflow.papers.config import load_config
from recogflow.paths import ROOT

with exit_on_input_error():
    CONFIG = load_config(config)
    RUN = RunPlan(CONFIG)

# The files of a full run, by stage.
TARGETS = defaultdict(list)
# The outputs of the rules that validate users' files. No sampling starts before these exist.
CHECKS = []
RESULTS = workflow.pathvars.apply("<results>")


# A rule that reads users' files takes them through both of these, so that their content decides
# whether it reruns, and their dates do not.
def ignore_dates(files):
    return {
        name: [ancient(path) if is_user_file(path) else path for path in paths]
        for name, paths in files.items()
    }


def hash_contents(files):
    return compute_input_digests(files, RESULTS)


wildcard_constraints:
    study=r"[^/]+",
    model=r"[^/.]+",
    network=r"[^/.]+",
