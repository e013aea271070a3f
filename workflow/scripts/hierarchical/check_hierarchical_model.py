"""Check that a hierarchical model is estimable, and record its data and who is left out."""

from pathlib import Path

import pandas as pd

from recogflow.errors import prefix_input_errors
from recogflow.inference.hierarchy.columns import name_factor_column
from recogflow.inference.hierarchy.inputs import compute_posterior_digest, list_omitted_participants
from recogflow.io.job import start_job
from recogflow.models.lba.hierarchical_jobs import build_configured_lba, resolve_formula
from recogflow.scoring.stored_study import read_stored_study
from recogflow.scoring.trial_levels import tabulate_factors

job = start_job()
study, keys = read_stored_study(job), job.params.model
formula = resolve_formula(study, keys)
label = f"Study '{job.wildcards.study}', hierarchical model '{job.wildcards.name}'"
default = "" if keys["formula"] else f" (by default, `formula: {formula}`)"
with prefix_input_errors(f"{label}{default}: "):
    lba = build_configured_lba(study, keys)
hierarchy = lba.posterior.hierarchy
row = {
    "model": keys["model"],
    "formula": formula,
    "has_lapses": lba.model.observes_misses,
    "has_deadline": lba.observations["censored"].any(),
    "n_participants": len(hierarchy.participants),
    "n_trials": len(lba.observations),
    "n_effects": len(hierarchy.effects),
    "digest": compute_posterior_digest(lba.posterior),
}
for name in job.params.outdated_files:
    Path(job.output.model).with_name(name).unlink(missing_ok=True)
job.write_tables(
    model=pd.DataFrame([row]),
    factors=tabulate_factors(hierarchy.design.factors),
    participants=hierarchy.participants.rename(columns=name_factor_column).reset_index(),
    omitted=list_omitted_participants(study, hierarchy),
)
