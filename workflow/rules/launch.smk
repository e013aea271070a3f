# Starting and ending a run: logs, digests, environment variables, locks and the console.
import atexit
import contextlib
import gc

from recogflow.cli.console import install_console
from recogflow.cli.results_directory import ResultsDirectory
from recogflow.cli.working_directory import lock_working_directory
from recogflow.dag.report import collect_optional_results
from recogflow.dag.script_rules import complete_script_rules
from recogflow.locks import acquire_lock

complete_script_rules(workflow.rules)
# Exempt the imported modules from garbage collection, during the run and at its exit.
gc.freeze()

# The pin files name their packages' channel, which conda accepts only if it is configured.
os.environ.update(CONDA_CHANNELS="conda-forge", CONDA_CHANNEL_PRIORITY="strict")
# One thread a job: Snakemake allocates the cores, and sums then do not depend on their number.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
# Conda's compiler would add these to its own portable flags, and -march=native is common in them.
for variable in ("CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS"):
    os.environ.pop(variable, None)


def get_closing_lines():
    yield from LBA.describe_failed_fits(workflow.pathvars.apply)
    yield from HIERARCHICAL.describe_failed_fits()
    for job in workflow.dag.jobs:
        if job.rule.name == "render_report":
            yield f"The report is {Path(job.output.page).absolute()}"


def archive_outdated_results():
    # Commands such as --list-rules have no execution settings.
    if workflow.execution_settings and workflow.dag is not None:
        outputs = [str(path) for job in workflow.dag.jobs for path in job.output]
        RESULTS_DIRECTORY.archive_outdated(outputs)


SETUP_LOCK = contextlib.ExitStack()
RESULTS_DIRECTORY = ResultsDirectory(
    Path(RESULTS).absolute(),
    Path(".snakemake").absolute(),
    [*REPORTED_FILES, *collect_optional_results(RUN, CONNECTIVITY)],
)
if workflow.is_main_process and not workflow.output_settings.dryrun:
    RUN_LOCK = lock_working_directory(Path(".snakemake"))
    RESULTS_DIRECTORY.prepare_run()
    # Snakemake calls no handler when there is nothing to do.
    atexit.register(archive_outdated_results)
    # Snakemake would delete an environment that another run is still creating.
    if conda_prefix := workflow.deployment_settings.conda_prefix:
        SETUP_LOCK.enter_context(acquire_lock(Path(conda_prefix, "creating.lock")))
    if not workflow.output_settings.verbose:
        install_console(logger, get_closing_lines)


onstart:
    SETUP_LOCK.close()
    # The limiter protects a cluster's queue. Each job adds a timer to it that fires every second.
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None
    archive_outdated_results()
    RESULTS_DIRECTORY.renew_token()


onsuccess:
    for line in get_closing_lines():
        logger.warning(line)
