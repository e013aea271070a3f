"""The files and studies that the report shows."""

from collections.abc import Iterable, Iterator

from recogflow.dag.common import declare_tables
from recogflow.dag.connectivity import ConnectivityStage
from recogflow.dag.input_digests import is_user_file
from recogflow.dag.lba import FIT_DIRECTORY
from recogflow.dag.run import RunPlan
from recogflow.dag.statistics import declare_statistics, get_directory
from recogflow.digest import compute_digest, compute_file_digest
from recogflow.paths import ROOT


def compute_source_digest() -> str:
    """Hash the library and the scripts, to tell an edited copy from a release."""
    patterns = ("src/recogflow/**/*.py", "src/recogflow/**/*.stan", "workflow/scripts/**/*.py")
    return compute_digest(sorted(compute_file_digest(p) for g in patterns for p in ROOT.glob(g)))


def collect_reported_files(run: RunPlan, targets: Iterable[str]) -> list[str]:
    """Return a run's targets, and the intermediate tables that the report also shows."""
    paths = list(targets)
    for name in run.ranking_studies:
        names = ["counts", "comparison", "nested_tests", "parameter_summary"]
        paths += declare_tables(f"<results>/ranking/{name}", *names).values()
    for selection in [*run.samples.values(), *run.retests.values()]:
        for model in [None, *selection.models]:
            names = ["summary", "group_tests", "ldi_correlations" if model else "sample"]
            if selection.kind == "retests":
                names = ["retest", "left_out"]
            paths += declare_statistics(get_directory(selection, model), *names).values()
    for name, config in ((s.name, s.connectivity) for s in run.config.mst if s.connectivity):
        names = ["people", "scans", *["runs"] * (config.kind == "bold" and not config.simulate)]
        paths += declare_tables(f"<results>/mst/{name}/connectivity", *names).values()
        for network in config.networks:
            paths.append(f"<results>/mst/{name}/connectivity/{network}/correlations.tsv")
            paths += run.expand_fits(
                [f"{FIT_DIRECTORY}/connectivity/{network}/differences.tsv"], [name]
            )
    return list(dict.fromkeys(map(str, paths)))


def collect_input_records(run: RunPlan, connectivity: ConnectivityStage) -> Iterator[str]:
    """Yield each table in which a job recorded the digests of the users' files that it read."""
    yield from (f"<results>/ranking/{name}/inputs.tsv" for name in run.ranking_studies)
    yield from (f"<results>/mst/{name}/inputs.tsv" for name in run.studies)
    for name, config in connectivity.configs.items():
        yield f"<results>/mst/{name}/connectivity/inputs.tsv"
        for scan in connectivity.scans[name] if config.kind == "bold" else []:
            yield f"<results>/mst/{name}/bold/{scan}.inputs.tsv"


def collect_optional_results(run: RunPlan, connectivity: ConnectivityStage) -> Iterator[str]:
    """Yield what belongs to the config without being in the report: stand-in data and plans."""
    yield from (f"<results>/planning/{plan.name}" for plan in run.config.planning)
    yield from run.expand_fits(["<results>/calibration/{model}"])
    yield from (f"<results>/simulated/mst/{s.name}" for s in run.config.mst if not s.trials)
    yield from (f"<results>/simulated/ranking/{s.name}" for s in run.config.ranking if not s.counts)
    for name in connectivity.configs:
        yield from (
            path for path in connectivity.get_stack_inputs(name)["files"] if not is_user_file(path)
        )
