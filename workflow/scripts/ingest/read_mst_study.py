"""Read, validate and clean a study's trials, and score each session."""

import sys

from recogflow.config.ingest import IngestConfig
from recogflow.io.inputs import record_inputs
from recogflow.io.job import start_job
from recogflow.io.mst.rows import EMPTY_FILE
from recogflow.scoring.behaviour import tabulate_behaviour
from recogflow.scoring.items import tabulate_items
from recogflow.scoring.quality import assess_quality
from recogflow.scoring.scores import score_lure_bins
from recogflow.scoring.stored_study import LEVEL_PREFIX
from recogflow.scoring.study import load_study_data
from recogflow.scoring.trial_counts import count_factor_trials
from recogflow.scoring.trial_levels import tabulate_factors

job = start_job()
config = IngestConfig.parse_keys(job.params.study)
absent_ids = job.params.absent_subjects
study = load_study_data(config, job.input.trials, *job.input.participants, absent_ids=absent_ids)
if files := study.sessions["file"][study.sessions["excluded"] == EMPTY_FILE].unique().tolist():
    print(f"Study '{config.name}': skipped the empty files {', '.join(files)}.", file=sys.stderr)
job.write_tables(trials=study.trials, people=study.participants, sessions=study.sessions)
job.write_tables(
    behaviour=tabulate_behaviour(study.trials, study.task, config.as_published),
    lure_bins=score_lure_bins(study.trials, study.task).assign(as_published=config.as_published),
    quality=assess_quality(study.trials, study.task, config.flags),
    trial_counts=count_factor_trials(study),
    item_table=tabulate_items(study.trials, study.task),
)
job.write_tables(factors=tabulate_factors(study.factors))
levels = study.trial_levels.add_prefix(LEVEL_PREFIX)
job.write_tables(trial_levels=study.trials[["participant", "session", "trial"]].join(levels))
record_inputs(job.params.input_digests, job.output.input_record)
