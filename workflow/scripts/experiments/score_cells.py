"""Check a study's declared analyses, score its design cells, and estimate their reliability."""

from recogflow.config.formulas import parse_formula
from recogflow.design.cells import build_cell_table
from recogflow.digest import derive_seed
from recogflow.errors import prefix_input_errors
from recogflow.io.job import start_job
from recogflow.scoring.stored_study import read_stored_study
from recogflow.scoring.trial_levels import LURE_BIN
from recogflow.stats.analysis import check_analysis
from recogflow.stats.reliability import estimate_reliability

job = start_job()
study, variables = read_stored_study(job), set[str]()
for name, keys in job.params.analyses.items():
    if keys["formula"] is not None:
        with prefix_input_errors(f"Study '{job.wildcards.study}', analysis '{name}': "):
            check_analysis(study, keys["formula"], keys["outcomes"], bool(keys["parameters"]))
        variables |= {variable.name for variable in parse_formula(keys["formula"]).variables}
job.write_tables(
    cell_scores=build_cell_table(study, LURE_BIN in variables),
    reliability=estimate_reliability(study, derive_seed(job.params.seed, job.wildcards.study)),
)
