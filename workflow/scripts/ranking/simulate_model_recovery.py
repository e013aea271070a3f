"""Simulate model recovery for a planned design."""

from recogflow.config.ranking import PlanConfig
from recogflow.digest import derive_seed
from recogflow.io.job import start_job
from recogflow.io.tables import write_table
from recogflow.models.ranking.columns import PENALTY_COLUMNS
from recogflow.models.ranking.recovery import simulate_recovery

job = start_job()
plan = PlanConfig.parse_keys(job.params.plan)
penalties = job.read_table("penalties", PENALTY_COLUMNS)
table = simulate_recovery(plan, penalties, derive_seed(job.params.seed, plan.name))
write_table(table, job.output.table, "simulated")
