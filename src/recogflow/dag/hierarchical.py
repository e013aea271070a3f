"""The paths, parameters and resources of the hierarchical models' rules."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from recogflow.config.hierarchical import HierarchicalConfig
from recogflow.config.sampling import ATTEMPT_FILE, CHAIN_COUNT
from recogflow.dag.code_digest import compute_code_digest
from recogflow.dag.common import Wildcards
from recogflow.dag.run import RunPlan
from recogflow.digest import compute_digest
from recogflow.paths import ROOT

MODEL_DIRECTORY = "<results>/mst/{study}/hierarchical/{name}"
# `posterior` is the digest of the data and the priors, so chains of two posteriors never mix.
SAMPLING_DIRECTORY = MODEL_DIRECTORY + "/sampling/{posterior}"
ATTEMPT_DIRECTORY = SAMPLING_DIRECTORY + "/attempt_{attempt_number}"
PROGRAMS = {name: f"<results>/stan/{name}" for name in ("hierarchical", "implied")}
DESIGN_TABLES = ("model", "factors", "participants", "omitted")
RESULT_TABLES = (
    *("fit", "population", "contrasts", "estimates", "cell_estimates"),
    *("decomposition", "correlations", "predictions", "loo"),
)
# Resources are stated for this number of values in a chain: 60 participants, 750 draws, and the
# 32 effects that one within-participant factor gives.
REFERENCE_VALUE_COUNT = 60 * 750 * 32
# The largest factor by which a continuation lengthens a chain.
MAX_GROWTH = 3


@dataclass
class HierarchicalStage:
    """Input functions and params for the wildcards `study` and `name`.

    Attributes
    ----------
    resolve_results
        Expands ``<results>`` in a path.
    checkpoints
        Snakemake's object of that name.
    """

    run: RunPlan
    resolve_results: Callable[[str], str]
    checkpoints: Any

    @property
    def models(self) -> dict[tuple[str, str], HierarchicalConfig]:
        """Every hierarchical model, by its study's name and its own."""
        return {
            (s.name, model.name): model for s in self.run.config.mst for model in s.hierarchical
        }

    def expand_models(self, patterns: Any) -> list[str]:
        """Fill in path patterns for every hierarchical model."""
        return [
            str(p).format(study=study, name=name) for study, name in self.models for p in patterns
        ]

    def list_model_names(self, wildcards: Wildcards) -> list[str]:
        """List the hierarchical models of a job's study."""
        return [model.name for model in self.run.studies[wildcards.study].hierarchical]

    def get_sampling_keys(self, wildcards: Wildcards) -> dict[str, int]:
        """Return the `SamplerConfig` of a job's model."""
        return self.models[wildcards.study, wildcards.name].sampling.dump_keys()

    def get_model_keys(self, wildcards: Wildcards) -> dict[str, Any]:
        """Return the argument of `build_configured_lba`."""
        study, model = (
            self.run.studies[wildcards.study],
            self.models[wildcards.study, wildcards.name],
        )
        return self.run.config.get_hierarchical_keys(study, model)

    def declare_params(self, is_sampling: bool = False) -> dict[str, Callable[[Wildcards], Any]]:
        """Create the params with which a job builds its model.

        With ``is_sampling``, they lack the data's path, which only error messages use.
        """

        def get_keys(wildcards: Wildcards) -> dict[str, Any]:
            keys = self.get_model_keys(wildcards)
            return (
                keys | {"observations": keys["observations"] | {"path": ""}}
                if is_sampling
                else keys
            )

        return self.run.declare_params() | {
            "text_columns": lambda wildcards: self.run.studies[wildcards.study].text_columns,
            "model": get_keys,
        }

    def compute_sampler_digest(self, wildcards: Wildcards) -> str:
        """Hash the sampler's settings, seed and code."""
        names = ("plan_first_attempt", "sample_chain", "assess_attempt")
        code = [compute_code_digest(ROOT / f"workflow/scripts/hierarchical/{n}.py") for n in names]
        return compute_digest(self.get_sampling_keys(wildcards), self.run.config.seed, code)

    def get_plan(self, wildcards: Wildcards) -> str:
        """Return the directory with the settings of a job's attempt."""
        return _format_plan(dict(wildcards), int(wildcards.attempt_number))

    def get_previous_chain(self, wildcards: Wildcards) -> list[str]:
        """Return the chain that a job may continue. The first attempt has none."""
        directory = _format_attempt(dict(wildcards), number := int(wildcards.attempt_number) - 1)
        return [f"{directory}/chain_{wildcards.chain}.npz"] if number else []

    def get_programs(self, wildcards: Wildcards) -> dict[str, str]:
        """Return `PROGRAMS` after the checks, so that nothing is compiled for an invalid model."""
        self.checkpoints.plan_hierarchical_fits.get()
        return PROGRAMS

    def find_last_attempt(self, wildcards: Wildcards) -> dict[str, Any]:
        """Return the ``plan`` and the ``chains`` of the last attempt, after every checkpoint."""
        self.checkpoints.plan_hierarchical_fits.get()
        keys = dict(wildcards) | {"posterior": self._read_row(wildcards, "model")["digest"]}
        number = 1
        while number < self.get_sampling_keys(wildcards)["max_attempts"]:
            job = self.checkpoints.assess_attempt.get(**keys, attempt_number=number)
            if not Path(job.output.assessment, ATTEMPT_FILE).exists():
                break
            number += 1
        chains = [f"{_format_attempt(keys, number)}/chain_{i}.npz" for i in range(CHAIN_COUNT)]
        return {"plan": _format_plan(keys, number), "chains": chains}

    def estimate_resources(self, mem_mb: float, runtime: float) -> dict[str, Callable[..., int]]:
        """Create resources that are linear in a chain's size, and double on each retry.

        ``mem_mb`` and ``runtime``, in minutes, are added for each `REFERENCE_VALUE_COUNT`.
        """

        def create_resource(base: float, slope: float) -> Callable[..., int]:
            def compute_resource(wildcards: Wildcards, attempt: int) -> int:
                size = self._count_chain_values(wildcards) / REFERENCE_VALUE_COUNT
                return int((base + slope * size) * 2 ** (attempt - 1))

            return compute_resource

        return {"mem_mb": create_resource(1000, mem_mb), "runtime": create_resource(10, runtime)}

    def describe_failed_fits(self) -> Iterator[str]:
        """Yield a line for each hierarchical model that did not converge."""
        for study, name in self.models:
            fit = self._read_row({"study": study, "name": name}, "fit")
            if fit and fit["converged"] != "True":
                yield (
                    f"Not converged: the hierarchical model '{name}' of {study} "
                    f"({fit['problem']}), which reports no effects. {fit['advice']}"
                )

    def _count_chain_values(self, wildcards: Wildcards) -> float:
        """Bound the effects that a chain holds. A job with no attempt is sized for the last one."""
        sampling, model = self.get_sampling_keys(wildcards), self._read_row(wildcards, "model")
        if not model:
            return 0
        keys = dict(wildcards) | {"posterior": model["digest"]}
        directory = Path(self.resolve_results(SAMPLING_DIRECTORY.format(**keys)))
        last_number = 1 if wildcards.get("posterior") else len([*directory.glob("attempt_*")])
        growth = MAX_GROWTH ** (int(wildcards.get("attempt_number", last_number)) - 1)
        draw_count = max(sampling["draws"], min(sampling["max_draws"], sampling["draws"] * growth))
        return int(model["n_participants"]) * int(model["n_effects"]) * draw_count

    def _read_row(self, wildcards: Wildcards, table: str) -> dict[str, str]:
        """Read the one row of a model's ``table``, or {} if that does not exist yet."""
        path = Path(self.resolve_results(MODEL_DIRECTORY.format(**wildcards)), f"{table}.tsv")
        if not path.exists():
            return {}
        with path.open(encoding="utf-8", newline="") as file:
            return next(csv.DictReader(file, delimiter="\t"))


def _format_plan(keys: dict[str, str], number: int) -> str:
    if number == 1:
        return SAMPLING_DIRECTORY.format(**keys) + "/pilot"
    return _format_attempt(keys, number - 1) + "/assessment"


def _format_attempt(keys: dict[str, str], number: int) -> str:
    return ATTEMPT_DIRECTORY.format(**keys | {"attempt_number": str(number)})
