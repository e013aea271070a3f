"""Simulate one set of participants from a study's posteriors, and fit them."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from recogflow.errors import InputError
from recogflow.inference.draws import read_draws
from recogflow.io.job import start_job
from recogflow.io.tables import read_table, write_table
from recogflow.models.lba.columns import FIT_COLUMNS, WINDOW_COLUMNS
from recogflow.models.lba.fitting import Fitter
from recogflow.models.lba.observations import read_observations
from recogflow.models.lba.recovery import recover_parameters

job = start_job()
fitter = Fitter.parse_params(job.input.program, job.params.fitter)
rng, fits_path = np.random.default_rng(fitter.seed), Path(job.input.fits)
observations = read_observations(job.input.trials, **job.params.cuts)
window = observations.value_counts(list(WINDOW_COLUMNS)).idxmax()
fitter = replace(fitter, model=replace(fitter.model, observes_misses=bool(window[-1])))
fits = read_table(fits_path, FIT_COLUMNS | WINDOW_COLUMNS)
# Only a fit with censored misses has draws of `lapse`.
draw_paths = fits.loc[fits["converged"] & (fits["censored"] >= window[-1]), "draws"]
if len(draw_paths) < 3:
    raise InputError(f"Recovery needs three converged fits; {fits_path} has fewer.")
parameters = [
    rng.choice(np.concatenate(read_draws(fits_path.parent / path, fitter.model.parameters)))
    for path in rng.permutation(draw_paths)[: job.params.participant_count]
]
table = recover_parameters(fitter, np.array(parameters), job.wildcards.design, window, rng)
write_table(table.assign(set=job.wildcards.set), job.output.table, "simulated")
