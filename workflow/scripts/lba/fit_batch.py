"""Fit one LBA model to each participant in a batch."""

from pathlib import Path

import pandas as pd

from recogflow.inference.draws import build_file_name, write_draws
from recogflow.inference.sampling import Fit
from recogflow.io.job import start_job
from recogflow.io.tables import create_empty_table, write_table
from recogflow.models.lba.columns import LOO_COLUMNS, OBSERVATION_COLUMNS
from recogflow.models.lba.fitting import Fitter
from recogflow.models.lba.halves import add_half_estimates

job = start_job()
output_directory = Path(job.output.batch)
output_directory.mkdir(parents=True, exist_ok=True)
loo = [create_empty_table(LOO_COLUMNS)]


def store_fit(key: dict[str, str], fit: Fit) -> None:
    path = output_directory / build_file_name(**key)
    write_draws(path, fit.draws, fit.sample_stats, **key, source=job.source)
    fit.diagnostics["draws"] = str(path.relative_to(output_directory.parents[1]))
    if fit.loo is not None:
        loo.append(fit.loo.assign(**key, answer=fit.loo.index + 1))


observations = job.read_table("observations", OBSERVATION_COLUMNS)
fitter = Fitter.parse_params(job.input.program, job.params.fitter)
estimates, fits = fitter.fit_sessions(observations, with_loo=True, on_fit=store_fit)
if job.params.with_halves:
    estimates, fits = add_half_estimates(fitter, observations, estimates, fits)
tables = {"observed": observations, "estimates": estimates, "fits": fits, "loo": pd.concat(loo)}
for name, table in tables.items():
    write_table(table, output_directory / f"{name}.tsv", job.source)
