"""What every rule with a script is given: a log, and a digest that triggers its reruns."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

from recogflow.dag.code_digest import compute_code_digest
from recogflow.dag.common import Wildcards
from recogflow.digest import compute_digest, compute_file_digest
from recogflow.paths import ROOT


def complete_script_rules(rules: Iterable[Any]) -> None:
    """Give each rule with a script a log, named after it and its wildcards, and a ``digest``."""
    for rule in (rule for rule in rules if rule.is_script):
        positions = {name: rule.output[0].index(f"{{{name}") for name in rule.wildcard_names}
        stem = ".".join(f"{{{name}}}" for name in sorted(positions, key=positions.__getitem__))
        rule.log_modifier = rule.output_modifier
        rule.set_log(f"<logs>/{rule.name}{'/' if stem else ''}{stem}.log")
        # A download is determined by its checksum.
        if not rule.name.startswith("download_"):
            rule.set_params(digest=_declare_digest_param(rule))


def _declare_digest_param(rule: Any) -> Callable[[Wildcards], str]:
    """Create a param that hashes a rule's code, its input files under resources/, and its params.

    Snakemake itself sees neither the modules that a script imports, nor an edit that keeps a file's
    date. It also compares params without their names, so it misses two that exchange values.
    """
    # Computed on first use, since most runs have jobs of only a few rules.
    script = Path(str(rule.basedir), rule.script).resolve()
    get_code_digest = cache(partial(compute_code_digest, script))
    paths = [path for path in rule.input if not (callable(path) or path.is_callable())]
    resources = [
        compute_file_digest(p) for p in paths if Path(p).is_relative_to(ROOT / "resources")
    ]
    params = dict(rule.params.items())

    def compute_job_digest(wildcards: Wildcards) -> str:
        values = {
            name: value(wildcards) if callable(value) else value for name, value in params.items()
        }
        return compute_digest(get_code_digest(), resources, values)

    return compute_job_digest
