# Banavar et al. (2024): stand-in studies, and the numbered figures and tables.
from recogflow.dag.statistics import collect_statistics
from recogflow.papers.banavar2024.dag import CONNECTIVITY_FIGURES, BanavarStage

with exit_on_input_error():
    BANAVAR = BanavarStage(CONFIG, RUN, CONNECTIVITY)


rule simulate_mst_study:
    """A simulated study is written as raw files, which are read like any others."""
    input:
        designs=resolve_path("resource:simulation/designs.yaml"),
        populations=resolve_path("resource:simulation/populations.yaml"),
    output:
        trials="<results>/simulated/mst/{study}/trials.csv",
        participants="<results>/simulated/mst/{study}/participants.csv",
    wildcard_constraints:
        study=match_names(BANAVAR.simulations),
    conda:
        "../../../envs/analysis.yaml"
    resources:
        **estimate_resources(),
    params:
        seed=CONFIG.seed,
        settings=lambda w: BANAVAR.simulations[w.study],
        first_visit=lambda w: BANAVAR.simulations[
            RUN.studies[w.study].simulate.retest_of or w.study
        ],
        deadline=lambda w: RUN.studies[w.study].deadline_seconds,
    script:
        "../../scripts/papers/banavar2024/simulate_mst_study.py"


rule plot_banavar_schematic:
    output:
        **declare_figure("<results>/figures/banavar2024/figure_01"),
    conda:
        "../../../envs/analysis.yaml"
    resources:
        **estimate_resources(),
    script:
        "../../scripts/papers/banavar2024/plot_banavar_schematic.py"


rule plot_banavar_statistics:
    input:
        unpack(lambda w: collect_plot_inputs(*BANAVAR.figures[w.number])),
    output:
        **declare_figures("<results>/figures/banavar2024", "figure_{number}"),
    wildcard_constraints:
        number=match_names(BANAVAR.figures),
    conda:
        "../../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=20),
    params:
        plots=lambda w: BANAVAR.figures[w.number].plots,
        selections=lambda w: list(map(vars, BANAVAR.figures[w.number].selections)),
        model=lambda w: BANAVAR.figures[w.number].model,
    script:
        "../../scripts/papers/banavar2024/plot_banavar_statistics.py"


rule plot_banavar_edges:
    input:
        unpack(lambda w: BANAVAR.get_edge_inputs(CONNECTIVITY_FIGURES[w.number])),
    output:
        **declare_figure("<results>/figures/banavar2024/figure_{number}"),
    wildcard_constraints:
        number=match_names(CONNECTIVITY_FIGURES),
    conda:
        "../../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=5),
    params:
        edges=lambda w: BANAVAR.describe_edges(CONNECTIVITY_FIGURES[w.number]),
    script:
        "../../scripts/papers/banavar2024/plot_banavar_edges.py"


rule build_banavar_score_tables:
    input:
        **collect_statistics(
            BANAVAR.get_samples("studies"), None, "sample", "summary", "paired_tests"
        ),
    output:
        overview="<results>/tables/banavar2024/table_1.tsv",
        accuracy="<results>/tables/banavar2024/table_2.tsv",
        rt="<results>/tables/banavar2024/table_3.tsv",
        share="<results>/tables/banavar2024/table_4.tsv",
        ldi="<results>/tables/banavar2024/table_5.tsv",
        ldi_tests="<results>/tables/banavar2024/table_5_tests.tsv",
    conda:
        "../../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=20),
    params:
        studies=BANAVAR.describe_studies(),
        retested=[retest.study_names for retest in RUN.retests.values()],
    script:
        "../../scripts/papers/banavar2024/build_banavar_score_tables.py"


rule build_banavar_group_tables:
    input:
        **collect_statistics(
            BANAVAR.get_samples("lifespan"), BANAVAR.paper.model, "ldi_correlations"
        ),
    output:
        tables=expand("<results>/tables/banavar2024/table_{number}.tsv", number=[6, 7]),
    conda:
        "../../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=20),
    params:
        groups=BANAVAR.paper.groups,
        selections=list(map(vars, BANAVAR.get_samples("lifespan"))),
    script:
        "../../scripts/papers/banavar2024/build_banavar_group_tables.py"


rule build_banavar_edge_table:
    input:
        table=lambda w: BANAVAR.get_edge_inputs("correlations")["table"],
    output:
        table="<results>/tables/banavar2024/table_8.tsv",
    conda:
        "../../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_mb=500, mem_per_mb=5),
    params:
        source=lambda w: BANAVAR.describe_edges("correlations")["source"],
    script:
        "../../scripts/papers/banavar2024/build_banavar_edge_table.py"


TARGETS["statistics"] += BANAVAR.get_statistics_targets()
TARGETS["connectivity"] += BANAVAR.get_connectivity_targets()
