# Kellen & Klauer (2011): stand-in participants, and the numbered figures and tables.
from recogflow.papers.kellen2011.dag import KellenStage

with exit_on_input_error():
    KELLEN = KellenStage(CONFIG)


rule simulate_ranking_study:
    input:
        summaries=resolve_path("resource:parks_yonelinas2009/summaries.yaml"),
    output:
        counts="<results>/simulated/ranking/{study}/counts.csv",
    wildcard_constraints:
        study=match_names(study.name for study in CONFIG.ranking if study.simulate),
    conda:
        "../../../envs/analysis.yaml"
    resources:
        **estimate_resources(),
    params:
        seed=CONFIG.seed,
        simulate=lambda w: RUN.ranking_studies[w.study].simulate.dump_keys(),
    script:
        "../../scripts/papers/kellen2011/simulate_ranking_study.py"


rule plot_kellen_models:
    output:
        **declare_figures("<results>/figures/kellen2011", "figure_01", "figure_02", "figure_03"),
    conda:
        "../../../envs/analysis.yaml"
    resources:
        **estimate_resources(),
    script:
        "../../scripts/papers/kellen2011/plot_kellen_models.py"


rule plot_kellen_data:
    input:
        individuals=KELLEN.declare_table("individuals", "accuracy"),
        pooled=KELLEN.declare_table("pooled", "accuracy"),
    output:
        **declare_figure("<results>/figures/kellen2011/figure_04"),
    conda:
        "../../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=20, runtime_per_mb=1),
    params:
        condition=CONFIG.kellen2011.condition,
    script:
        "../../scripts/papers/kellen2011/plot_kellen_data.py"


rule build_kellen_tables:
    input:
        accuracy=KELLEN.declare_table("individuals", "accuracy_summary"),
        correlations=KELLEN.declare_table("individuals", "correlations"),
        comparison=KELLEN.declare_table("individuals", "comparison"),
        parameters=KELLEN.declare_table("individuals", "parameter_summary"),
        pooled_comparison=KELLEN.declare_table("pooled", "comparison"),
        pooled_parameters=KELLEN.declare_table("pooled", "parameter_summary"),
    output:
        accuracy="<results>/tables/kellen2011/table_1.tsv",
        fit="<results>/tables/kellen2011/table_2.tsv",
        estimates="<results>/tables/kellen2011/table_3.tsv",
    conda:
        "../../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=20, runtime_per_mb=1),
    script:
        "../../scripts/papers/kellen2011/build_kellen_tables.py"


if KELLEN.studies:
    TARGETS["ranking"] += [*rules.plot_kellen_models.output.png, rules.plot_kellen_data.output.png]
    TARGETS["ranking"] += rules.build_kellen_tables.output
