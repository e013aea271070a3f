# The experiment's own question: scores by design cell, their reliability, and the analyses.
from recogflow.dag.experiments import (
    ANALYSIS_TABLES,
    STUDY_TABLES,
    list_analysis_models,
    plan_analyses,
)


rule score_cells:
    """It also checks the declared analyses, so that a bad design stops before any sampling."""
    input:
        **STUDY_TABLES,
    output:
        **declare_tables("<results>/mst/{study}", "cell_scores", "reliability"),
    wildcard_constraints:
        study=match_names(RUN.studies),
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=40),
    params:
        **RUN.declare_params(),
        text_columns=lambda w: RUN.studies[w.study].text_columns,
        analyses=lambda w: plan_analyses(RUN.studies[w.study]),
        seed=CONFIG.seed,
    script:
        "../scripts/experiments/score_cells.py"


rule analyze_scores:
    input:
        **STUDY_TABLES,
        estimates=lambda w: [
            f"<results>/mst/{w.study}/lba/{model}/estimates.tsv"
            for model in list_analysis_models(RUN.studies[w.study], w.analysis)
        ],
    output:
        **declare_tables("<results>/mst/{study}/analyses/{analysis}", *ANALYSIS_TABLES),
        **declare_figure("<results>/mst/{study}/analyses/{analysis}/figures/estimates"),
    wildcard_constraints:
        study=match_names(RUN.studies),
        analysis=r"[^/.]+",
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=40),
    params:
        **RUN.declare_params(),
        text_columns=lambda w: RUN.studies[w.study].text_columns,
        analysis=lambda w: plan_analyses(RUN.studies[w.study])[w.analysis],
        models=lambda w: list_analysis_models(RUN.studies[w.study], w.analysis),
    script:
        "../scripts/experiments/analyze_scores.py"


for study in RUN.studies.values():
    TARGETS["behaviour"] += expand(rules.score_cells.output, study=study.name)
    if study.analyses:
        CHECKS += expand(rules.score_cells.output, study=study.name)
    for analysis in plan_analyses(study):
        stage = "statistics" if list_analysis_models(study, analysis) else "behaviour"
        TARGETS[stage] += expand(rules.analyze_scores.output, study=study.name, analysis=analysis)
