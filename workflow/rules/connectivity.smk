# Resting-state connectivity: from files of any kind to edges, their statistics and figures.
from recogflow.dag.connectivity import NETWORKS_PATH, ConnectivityStage

with exit_on_input_error():
    CONNECTIVITY = ConnectivityStage(RUN)


rule simulate_matrices:
    input:
        **declare_tables("<results>/mst/{study}", "people", "behaviour"),
        networks=NETWORKS_PATH,
    output:
        matrices=directory("<results>/simulated/connectivity/{study}"),
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_mb=500),
    params:
        **CONNECTIVITY.declare_params("task", "simulate"),
        seed=CONFIG.seed,
    script:
        "../scripts/connectivity/simulate_matrices.py"


rule check_bold:
    input:
        unpack(lambda w: ignore_dates(CONNECTIVITY.get_bold_inputs(w.study))),
        networks=NETWORKS_PATH,
    output:
        table="<results>/mst/{study}/connectivity/runs.tsv",
    conda:
        "../../envs/imaging.yaml"
    resources:
        **estimate_resources(mem_mb=2000, runtime=30),
    params:
        **CONNECTIVITY.declare_params("source", "bold", "networks"),
        input_digests=lambda w: hash_contents(CONNECTIVITY.get_bold_inputs(w.study)),
    script:
        "../scripts/connectivity/check_bold.py"


rule extract_timeseries:
    input:
        unpack(lambda w: ignore_dates(CONNECTIVITY.get_bold_inputs(w.study, w.scan))),
    output:
        series="<results>/mst/{study}/bold/{scan}.timeseries.tsv",
        motion="<results>/mst/{study}/bold/{scan}.motion.tsv",
        input_record="<results>/mst/{study}/bold/{scan}.inputs.tsv",
    conda:
        "../../envs/imaging.yaml"
    resources:
        **estimate_resources(mem_mb=2000, runtime=15, mem_per_mb=12, runtime_per_mb=0.02),
    params:
        **CONNECTIVITY.declare_params("bold"),
        input_digests=lambda w: hash_contents(CONNECTIVITY.get_bold_inputs(w.study, w.scan)),
    script:
        "../scripts/connectivity/extract_timeseries.py"


rule stack_matrices:
    input:
        unpack(lambda w: ignore_dates(CONNECTIVITY.get_stack_inputs(w.study))),
    output:
        stack="<results>/mst/{study}/connectivity/matrices.npz",
        scans="<results>/mst/{study}/connectivity/scans.tsv",
        input_record="<results>/mst/{study}/connectivity/inputs.tsv",
    conda:
        CONNECTIVITY.get_stack_environment
    resources:
        **estimate_resources(mem_per_mb=4, runtime_per_mb=0.02),
    params:
        **CONNECTIVITY.declare_params("source", "reader", "scans"),
        input_digests=lambda w: hash_contents(CONNECTIVITY.get_stack_inputs(w.study)),
    script:
        "../scripts/connectivity/stack_matrices.py"


rule join_participants:
    input:
        **declare_tables("<results>/mst/{study}", "trials", "people", "behaviour", "quality"),
        **rules.stack_matrices.output,
        networks=NETWORKS_PATH,
    output:
        **declare_tables("<results>/mst/{study}/connectivity", "people", "regions"),
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_mb=500),
    params:
        **CONNECTIVITY.declare_params("source", "task", "networks", "measures", "covariates"),
        allow=lambda w: CONNECTIVITY.configs[w.study].allow,
        categorical=lambda w: RUN.studies[w.study].text_columns,
    script:
        "../scripts/connectivity/join_participants.py"


rule relate_edges_to_scores:
    input:
        **declare_tables("<results>/mst/{study}/connectivity", "people", "regions"),
        stack="<results>/mst/{study}/connectivity/matrices.npz",
    output:
        correlations="<results>/mst/{study}/connectivity/{network}/correlations.tsv",
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_mb=1500, runtime=15, mem_per_mb=2, runtime_per_mb=0.05),
    params:
        **CONNECTIVITY.declare_params("source", "task", "permutations"),
        session_levels=lambda w: RUN.samples[w.study].levels["session"],
        seed=CONFIG.seed,
    script:
        "../scripts/connectivity/compute_edge_statistics.py"


rule relate_edges_to_parameters:
    input:
        **rules.relate_edges_to_scores.input,
        estimates="<results>/mst/{study}/lba/{model}/estimates.tsv",
    output:
        **declare_tables(
            "<results>/mst/{study}/lba/{model}/connectivity/{network}",
            "correlations",
            "differences",
        ),
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_mb=2000, runtime=15, mem_per_mb=2, runtime_per_mb=0.05),
    params:
        **CONNECTIVITY.declare_params("source", "task", "permutations"),
        reversed_parameters=lambda w: getattr(CONNECTIVITY.configs[w.study].against_ldi, w.model),
        session_levels=lambda w: RUN.samples[w.study].levels["session"],
        seed=CONFIG.seed,
    script:
        "../scripts/connectivity/compute_edge_statistics.py"


rule plot_edges_and_scores:
    input:
        table="<results>/mst/{study}/connectivity/{network}/correlations.tsv",
        regions="<results>/mst/{study}/connectivity/regions.tsv",
    output:
        **declare_figure("<results>/mst/{study}/connectivity/{network}/figures/correlations"),
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=5),
    params:
        **CONNECTIVITY.declare_params("source", "task", "covariates"),
    script:
        "../scripts/connectivity/plot_edges.py"


rule plot_edges_and_parameters:
    input:
        table="<results>/mst/{study}/lba/{model}/connectivity/{network}/{kind}.tsv",
        regions="<results>/mst/{study}/connectivity/regions.tsv",
    output:
        **declare_figure("<results>/mst/{study}/lba/{model}/connectivity/{network}/figures/{kind}"),
    wildcard_constraints:
        kind="correlations|differences",
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=5),
    params:
        **CONNECTIVITY.declare_params("source", "task", "covariates"),
    script:
        "../scripts/connectivity/plot_edges.py"


CHECKS += CONNECTIVITY.get_checks()
TARGETS["connectivity"] += CONNECTIVITY.get_targets()
