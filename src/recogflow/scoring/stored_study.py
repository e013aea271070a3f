"""Rebuild `StudyData` from the tables that the workflow wrote."""

from recogflow.io.job import Job
from recogflow.io.mst.columns import SESSION_COLUMNS, read_people, read_trials
from recogflow.io.tables import read_table
from recogflow.scoring.study import StudyData
from recogflow.scoring.trial_levels import FACTOR_COLUMNS, parse_factors

# In trial_levels.tsv, it keeps a factor's name apart from `source` and the key columns.
LEVEL_PREFIX = "level_"


def read_stored_study(job: Job) -> StudyData:
    """Read the inputs trials, people, sessions, factors and trial_levels of ``job``.

    The trials have only `TRIAL_COLUMNS`. The param ``text_columns`` is that of `read_people`.
    """
    factors = parse_factors(job.read_table("factors", FACTOR_COLUMNS))
    names = {LEVEL_PREFIX + name: name for name in factors}
    levels = read_table(job.input.trial_levels, dict.fromkeys(["participant", *names], str))
    return StudyData(
        task=job.task,
        trials=read_trials(job.input.trials),
        participants=read_people(job.input.people, job.params.text_columns),
        source=str(job.source),
        input_files=(),
        sessions=job.read_table("sessions", SESSION_COLUMNS),
        factors=factors,
        trial_levels=levels[list(names)].rename(columns=names),
    )
