"""The parameters and input files of the LBA's rules."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from recogflow.config.lba import LBA_MODEL_NAMES
from recogflow.dag.common import Wildcards, declare_figure
from recogflow.dag.run import RunPlan
from recogflow.digest import derive_seed

FIT_DIRECTORY = "<results>/mst/{study}/lba/{model}"
CALIBRATION_DIRECTORY = "<results>/calibration/{model}"
CALIBRATION_JOB_SIZE = 50


@dataclass
class LbaStage:
    """Input functions and params, most of them for the wildcards `study` and `model`."""

    run: RunPlan

    def get_task(self, wildcards: Wildcards) -> str:
        """Return the task of a job's study. Calibration has no study, and uses the first one's."""
        return self.run.studies.get(wildcards.get("study"), self.run.config.mst[0]).task

    def get_priors(self, wildcards: Wildcards) -> dict[str, float]:
        """Return the priors of a job's model."""
        return getattr(self.run.config.lba.priors, wildcards.model).dump_keys()

    def is_as_published(self, wildcards: Wildcards) -> bool:
        """Return whether any of a job's models keeps its paper's likelihood."""
        if not (study := self.run.studies.get(wildcards.get("study"))):
            return False  # calibration
        models = [wildcards.model] if wildcards.get("model") else study.models
        return any(map(study.is_as_published, models))

    def needs_halves(self, wildcards: Wildcards) -> bool:
        """Return whether a job's study, or a pool that has it, is tested across halves."""
        return any(
            wildcards.model in sample.models and wildcards.model not in sample.published_models
            for sample in self.run.samples.values()
            if wildcards.study in sample.study_names
        )

    def derive_job_seed(self, wildcards: Wildcards) -> int:
        """Derive a seed from a job's wildcards. It is the same for every batch of a study."""
        labels = {name: value for name, value in wildcards.items() if name != "batch"}
        return derive_seed(self.run.config.seed, labels)

    def get_fitter_settings(self, wildcards: Wildcards) -> dict[str, Any]:
        """Return everything that determines a fit, besides the data and the code."""
        return {
            "model": wildcards.model,
            "task": self.get_task(wildcards),
            "priors": self.get_priors(wildcards),
            "as_published": self.is_as_published(wildcards),
            "sampling": self.run.config.lba.sampling.dump_keys(),
            "seed": self.derive_job_seed(wildcards),
            "label": "Fitting " + ", ".join(wildcards),
        }

    def get_rt_cuts(self, study_name: str) -> dict[str, Any]:
        """Return a study's RT cuts and deadline checks, for `read_observations`."""
        return self.run.studies[study_name].get_observation_keys()

    def describe_fitted_studies(self, wildcards: Wildcards) -> list[dict[str, Any]]:
        """Return each fitted study's name, task, models and RT cuts, for `plan_fits`."""
        studies = self.run.fitted_studies.items()
        return [
            {"name": n, "task": s.task, "models": s.models, "cuts": self.get_rt_cuts(n)}
            for n, s in studies
        ]

    def sort_models(self, wildcards: Wildcards) -> list[str]:
        """Return a study's models from the simplest to the most complex, as they are compared."""
        return sorted(self.run.studies[wildcards.study].models, key=LBA_MODEL_NAMES.index)

    def get_calibration_sizes(self) -> list[int]:
        """Return the number of simulated participants that each calibration job fits."""
        total, size = self.run.config.lba.calibration.people, CALIBRATION_JOB_SIZE
        return [min(size, total - start) for start in range(0, total, size)]

    def get_evidence_parts(self, wildcards: Wildcards) -> list[str]:
        """Return the tables that a recovery, reliability or calibration study summarises."""
        if wildcards.kind == "calibration":
            directory = CALIBRATION_DIRECTORY.format(**wildcards)
            return [f"{directory}/ranks/{i}.tsv" for i in range(len(self.get_calibration_sizes()))]
        recovery, reliability = self.run.config.lba.recovery, self.run.config.lba.reliability
        labels, count = {
            "recovery": (list(map(str, recovery.designs)), recovery.sets),
            "reliability": (list(map(str, reliability.fractions)), reliability.splits),
        }[wildcards.kind]
        directory = f"{FIT_DIRECTORY.format(**wildcards)}/evidence/{wildcards.kind}"
        return [f"{directory}/{label}_{n}.tsv" for label in labels for n in range(1, count + 1)]

    def get_evidence_source(self, wildcards: Wildcards) -> str:
        """Return the provenance of a job's kind of evidence."""
        is_simulated = wildcards.kind in ("recovery", "calibration")
        return "simulated" if is_simulated else self.run.studies[wildcards.study].source

    def get_evidence_targets(self, kind: str, only_requested: bool = False) -> list[str]:
        """Return the tables and figures of one kind of evidence, for all or requesting studies."""
        directory, table = FIT_DIRECTORY, f"evidence/{kind}"
        if kind == "calibration":
            directory, table = CALIBRATION_DIRECTORY, kind
        figure = declare_figure(f"{directory}/figures/{kind}")
        studies = [s.name for s in self.run.config.mst if kind in s.evidence or not only_requested]
        paths = self.run.expand_fits([f"{directory}/{table}.tsv", *figure.values()], studies)
        return list(dict.fromkeys(paths))

    def describe_failed_fits(self, resolve_results: Callable[[str], str]) -> Iterator[str]:
        """Yield a line for each study and model with fits that did not converge."""
        for name, model in ((s.name, model) for s in self.run.config.mst for model in s.models):
            path = Path(resolve_results(FIT_DIRECTORY.format(study=name, model=model)), "fits.tsv")
            if not path.exists():
                continue
            with path.open(encoding="utf-8", newline="") as file:
                failures = [
                    f"{row['participant']} {row['session']}".strip() + f" ({row['problem']})"
                    for row in csv.DictReader(file, delimiter="\t")
                    if row["converged"] != "True"
                ]
            if failures:
                yield (
                    f"Not converged in {name} ({model} model), and left out of the analyses of "
                    f"parameters: {'; '.join(failures)}"
                )


def find_fitted_batches(plan_directory: str, wildcards: Wildcards) -> list[str]:
    """Return the output directory of each batch that `plan_fits` wrote for a study."""
    batches = sorted(path.stem for path in Path(plan_directory, wildcards.study).glob("*.tsv"))
    return [f"{FIT_DIRECTORY.format(**wildcards)}/batches/{batch}" for batch in batches]
