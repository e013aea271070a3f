# Forced-choice and ranking data: fits, model selection, and model recovery for planned designs.
from recogflow.config.ranking import RankingStudyConfig
from recogflow.dag.ranking import (
    get_counts_file,
    get_penalty_paths,
    get_planned_design_name,
    read_design_names,
)

PLANS = {plan.name: plan for plan in CONFIG.planning}


checkpoint read_counts:
    input:
        unpack(lambda w: ignore_dates(get_counts_file(RUN.ranking_studies[w.study]))),
    output:
        **declare_tables("<results>/ranking/{study}", "counts", "designs"),
        input_record="<results>/ranking/{study}/inputs.tsv",
    wildcard_constraints:
        study=match_names(RUN.ranking_studies),
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_mb=500, mem_per_mb=100, runtime_per_mb=1),
    params:
        study=lambda w: RUN.ranking_studies[w.study].dump_keys(RankingStudyConfig),
        input_digests=lambda w: hash_contents(get_counts_file(RUN.ranking_studies[w.study])),
    script:
        "../scripts/ranking/read_counts.py"


rule compute_penalties:
    """Studies and plans share these, so each distinct design is computed once."""
    output:
        table="<results>/ranking/_penalties/{design}.tsv",
    wildcard_constraints:
        design=r"[3-8]afc-[1-7]r-\d+-\d+",
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_mb=1500),
    params:
        seed=CONFIG.seed,
    script:
        "../scripts/ranking/compute_penalties.py"


rule fit_ranking_models:
    input:
        counts="<results>/ranking/{study}/counts.tsv",
        penalties=lambda w: get_penalty_paths(
            read_design_names(checkpoints.read_counts.get(**w).output.designs)
        ),
    output:
        **declare_tables("<results>/ranking/{study}", "fits", "comparison", "nested_tests"),
        **declare_tables("<results>/ranking/{study}", "accuracy", "accuracy_summary"),
        **declare_tables("<results>/ranking/{study}", "parameter_summary", "correlations"),
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=200, runtime_per_mb=1),
    params:
        source=lambda w: RUN.ranking_studies[w.study].source,
        as_published=lambda w: RUN.ranking_studies[w.study].as_published,
    script:
        "../scripts/ranking/fit_ranking_models.py"


rule compute_intervals:
    input:
        counts="<results>/ranking/{study}/counts.tsv",
    output:
        estimates="<results>/ranking/{study}/estimates.tsv",
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=100, runtime_per_mb=20),
    params:
        source=lambda w: RUN.ranking_studies[w.study].source,
    script:
        "../scripts/ranking/compute_intervals.py"


rule plot_ranking_results:
    input:
        **declare_tables("<results>/ranking/{study}", "accuracy", "comparison", "estimates"),
    output:
        **declare_figures("<results>/ranking/{study}/figures", "accuracy", "selection", "estimates"),
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=20, runtime_per_mb=1),
    params:
        source=lambda w: RUN.ranking_studies[w.study].source,
    script:
        "../scripts/ranking/plot_ranking_results.py"


rule simulate_model_recovery:
    input:
        penalties=lambda w: get_penalty_paths([get_planned_design_name(PLANS[w.plan])])[0],
    output:
        table="<results>/planning/{plan}/recovery.tsv",
    wildcard_constraints:
        plan=match_names(PLANS),
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(runtime=30),
    params:
        seed=CONFIG.seed,
        plan=lambda w: PLANS[w.plan].dump_keys(),
    script:
        "../scripts/ranking/simulate_model_recovery.py"


rule plot_model_recovery:
    input:
        table="<results>/planning/{plan}/recovery.tsv",
    output:
        **declare_figure("<results>/planning/{plan}/figures/recovery"),
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(),
    script:
        "../scripts/ranking/plot_model_recovery.py"


rule planning:
    input:
        expand(rules.plot_model_recovery.output.png, plan=PLANS),


CHECKS += expand(rules.read_counts.output.counts, study=RUN.ranking_studies)
TARGETS["ranking"] += expand(rules.fit_ranking_models.output, study=RUN.ranking_studies)
TARGETS["ranking"] += expand(rules.compute_intervals.output, study=RUN.ranking_studies)
TARGETS["ranking"] += expand(rules.plot_ranking_results.output.png, study=RUN.ranking_studies)
