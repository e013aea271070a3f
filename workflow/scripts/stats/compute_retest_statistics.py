"""Compare the scores, or the primary score and a model's posterior means, across two visits."""

from recogflow.io.job import start_job
from recogflow.io.tables import read_table
from recogflow.models.lba.registry import create_model
from recogflow.stats import retest
from recogflow.stats.columns import SAMPLE_COLUMNS
from recogflow.stats.sample import is_as_published, select_visit

job = start_job()
selection = job.params.selection
first, second = (
    select_visit(read_table(path, SAMPLE_COLUMNS), visit, f"Retest {selection['name']}")
    for path, visit in zip(job.input.sample, selection["visits"], strict=True)
)
parameters, measures = [], [n for n in job.task.exploratory_scores if n in first and n in second]
if job.params.model:
    model = create_model(job.params.model, job.task)
    parameters = [name for name in model.measures if name in first or name in second]
    measures = [job.task.primary_score_name, *parameters]
pairs = retest.pair_visits(first, second, measures)
stability = retest.compute_stability(pairs, measures)
stability["as_published"] = is_as_published(selection, job.params.model)
job.write_tables(pairs=pairs, retest=stability)
job.write_tables(left_out=retest.find_unpaired_participants(first, second, parameters))
