"""Compare a study's scores with those that a model's priors predict for its longest session."""

import numpy as np

from recogflow.io.job import start_job
from recogflow.io.mst.columns import SESSION_KEY_COLUMNS, get_behaviour_columns
from recogflow.models.lba.observations import read_observations
from recogflow.models.lba.prior_predictive import compare_prior_scores, simulate_from_prior
from recogflow.models.lba.registry import create_model

job = start_job()
model = create_model(job.wildcards.model, job.task, job.params.priors)
sessions = read_observations(job.input.trials, **job.params.cuts).groupby(SESSION_KEY_COLUMNS)
longest_session = sessions.get_group(sessions.size().idxmax())
prior = simulate_from_prior(model, longest_session, 4000, np.random.default_rng(job.params.seed))
behaviour = job.read_table("behaviour", get_behaviour_columns(model.task))
table = compare_prior_scores(prior, behaviour, model.task)
job.write_tables(table=table)
