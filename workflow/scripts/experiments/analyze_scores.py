"""Test the terms of one analysis, and estimate its means, contrasts and slopes, and plot them."""

from recogflow.errors import prefix_input_errors
from recogflow.io.job import start_job
from recogflow.io.tables import read_table
from recogflow.models.lba.columns import ESTIMATE_COLUMNS, get_posterior_means
from recogflow.models.lba.registry import create_model
from recogflow.plotting.analysis import plot_analysis
from recogflow.plotting.style import save_plot
from recogflow.scoring.stored_study import read_stored_study
from recogflow.stats.analysis import ParameterOutcome, analyze_study

job = start_job()
keys, parameters = job.params.analysis, {}
paths = dict(zip(job.params.models, job.input.estimates, strict=True))
for name, (model, parameter) in keys["parameters"].items():
    means = get_posterior_means(read_table(paths[model], ESTIMATE_COLUMNS))
    if parameter in means:
        measure = create_model(model, job.task).measures[parameter]
        parameters[name] = ParameterOutcome(model, measure, means[parameter])
with prefix_input_errors(f"Study '{job.wildcards.study}', analysis '{job.wildcards.analysis}': "):
    study = read_stored_study(job)
    analysis = analyze_study(study, keys["formula"], keys["outcomes"], parameters, keys["test"])
job.write_tables(**vars(analysis))
save_plot(plot_analysis(analysis), job.output, job.source)
