"""Summarise the parts of a recovery, calibration or reliability study."""

from recogflow.io.job import start_job
from recogflow.io.tables import read_tables
from recogflow.models.lba.calibration import RANK_COLUMNS, summarise_ranks
from recogflow.models.lba.recovery import RECOVERY_COLUMNS, summarise_recovery
from recogflow.models.lba.reliability import HALF_COLUMNS, summarise_reliability

job = start_job()
paths = job.input.parts
match job.wildcards.kind:
    case "recovery":
        summary = summarise_recovery(read_tables(paths, RECOVERY_COLUMNS))
    case "calibration":
        summary = summarise_ranks(read_tables(paths, RANK_COLUMNS))
    case "reliability":
        summary = summarise_reliability(read_tables(paths, HALF_COLUMNS), job.task)
job.write_tables(table=summary)
