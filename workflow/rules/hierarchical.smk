# Hierarchical models. Each chain is a job, and a checkpoint decides on each further attempt.
from recogflow.config.sampling import CHAIN_COUNT
from recogflow.dag.hierarchical import (
    ATTEMPT_DIRECTORY,
    DESIGN_TABLES,
    MODEL_DIRECTORY,
    PROGRAMS,
    RESULT_TABLES,
    SAMPLING_DIRECTORY,
    HierarchicalStage,
)

HIERARCHICAL = HierarchicalStage(RUN, workflow.pathvars.apply, checkpoints)
HIERARCHICAL_STUDIES = [study.name for study in CONFIG.mst if study.hierarchical]

# A sampling job's path has the digest of its data, so their dates are irrelevant. It reads a
# checkpoint's copy of them, for the reason given in `fit_batch`.
get_copied_tables = lambda w: {
    name: ancient(f"{checkpoints.plan_hierarchical_fits.get().output.studies}/{w.study}/{name}.tsv")
    for name in STUDY_TABLES
}


wildcard_constraints:
    name=r"[^/.]+",
    posterior="[0-9a-f]+",
    attempt_number=r"[1-9]\d*",
    chain=r"\d",


rule check_hierarchical_model:
    """It reruns with any change of the fit's data or settings, and deletes the earlier results.

    Snakemake would keep them: while a job waits for a checkpoint that has never run, only a missing
    output makes it run, and not a change of its params or of its other inputs.
    """
    input:
        **STUDY_TABLES,
    output:
        **declare_tables(MODEL_DIRECTORY, *DESIGN_TABLES),
    conda:
        "../../envs/stan.yaml"
    resources:
        **estimate_resources(mem_per_mb=100),
    params:
        **HIERARCHICAL.declare_params(),
        sampler_digest=HIERARCHICAL.compute_sampler_digest,
        outdated_files=[*(f"{name}.tsv" for name in RESULT_TABLES), "draws.nc"],
    script:
        "../scripts/hierarchical/check_hierarchical_model.py"


checkpoint plan_hierarchical_fits:
    input:
        tables=expand(list(STUDY_TABLES.values()), study=HIERARCHICAL_STUDIES),
        checks=lambda w: CHECKS,
    output:
        studies=directory("<results>/stan/studies"),
    priority: 1
    localrule: True
    conda:
        "../../envs/stan.yaml"
    resources:
        **estimate_resources(),
    script:
        "../scripts/hierarchical/plan_hierarchical_fits.py"


rule compile_hierarchical_program:
    output:
        program="<results>/stan/{program}",
    wildcard_constraints:
        program=match_names(PROGRAMS),
    priority: 2
    conda:
        "../../envs/stan.yaml"
    resources:
        **estimate_resources(mem_mb=4000, runtime=15),
    script:
        "../scripts/hierarchical/compile_hierarchical_program.py"


rule plan_first_attempt:
    input:
        unpack(get_copied_tables),
        program=PROGRAMS["hierarchical"],
    output:
        plan=directory(f"{SAMPLING_DIRECTORY}/pilot"),
    priority: 2
    conda:
        "../../envs/stan.yaml"
    resources:
        **HIERARCHICAL.estimate_resources(mem_mb=100, runtime=4),
    params:
        **HIERARCHICAL.declare_params(is_sampling=True),
        draws=lambda w: HIERARCHICAL.get_sampling_keys(w)["draws"],
        seed=CONFIG.seed,
    script:
        "../scripts/hierarchical/plan_first_attempt.py"


rule sample_chain:
    input:
        unpack(get_copied_tables),
        program=PROGRAMS["hierarchical"],
        plan=HIERARCHICAL.get_plan,
        previous=HIERARCHICAL.get_previous_chain,
    output:
        chain=f"{ATTEMPT_DIRECTORY}/chain_{{chain}}.npz",
    priority: 2
    conda:
        "../../envs/stan.yaml"
    resources:
        **HIERARCHICAL.estimate_resources(mem_mb=100, runtime=8),
    params:
        **HIERARCHICAL.declare_params(is_sampling=True),
        seed=CONFIG.seed,
    script:
        "../scripts/hierarchical/sample_chain.py"


checkpoint assess_attempt:
    """`find_last_attempt` applies `max_attempts`, so that raising it keeps every finished chain."""
    input:
        unpack(get_copied_tables),
        plan=HIERARCHICAL.get_plan,
        chains=[f"{ATTEMPT_DIRECTORY}/chain_{index}.npz" for index in range(CHAIN_COUNT)],
    output:
        assessment=directory(f"{ATTEMPT_DIRECTORY}/assessment"),
    priority: 2
    conda:
        "../../envs/stan.yaml"
    resources:
        **HIERARCHICAL.estimate_resources(mem_mb=300, runtime=1),
    params:
        **HIERARCHICAL.declare_params(is_sampling=True),
        sampling=lambda w: HIERARCHICAL.get_sampling_keys(w) | {"max_attempts": sys.maxsize},
    script:
        "../scripts/hierarchical/assess_attempt.py"


rule summarize_hierarchical_fit:
    input:
        unpack(HIERARCHICAL.find_last_attempt),
        unpack(HIERARCHICAL.get_programs),
        **STUDY_TABLES,
        model=rules.check_hierarchical_model.output.model,
    output:
        **declare_tables(MODEL_DIRECTORY, *RESULT_TABLES),
        draws=f"{MODEL_DIRECTORY}/draws.nc",
    conda:
        "../../envs/stan.yaml"
    resources:
        **HIERARCHICAL.estimate_resources(mem_mb=500, runtime=8),
    params:
        **HIERARCHICAL.declare_params(),
        sampling=HIERARCHICAL.get_sampling_keys,
        seed=CONFIG.seed,
    script:
        "../scripts/hierarchical/summarize_hierarchical_fit.py"


rule plot_hierarchical_fit:
    input:
        **rules.check_hierarchical_model.output,
        **declare_tables(MODEL_DIRECTORY, *RESULT_TABLES),
    output:
        **declare_figures(
            f"{MODEL_DIRECTORY}/figures", "decomposition", "contrasts", "population", "predictions"
        ),
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=10),
    params:
        **RUN.declare_params(),
    script:
        "../scripts/hierarchical/plot_hierarchical_fit.py"


rule compare_hierarchical_models:
    input:
        loo=lambda w: expand(
            rules.summarize_hierarchical_fit.output.loo, name=HIERARCHICAL.list_model_names(w), **w
        ),
    output:
        table="<results>/mst/{study}/hierarchical/comparison.tsv",
    conda:
        "../../envs/stan.yaml"
    resources:
        **estimate_resources(mem_per_mb=10),
    params:
        **RUN.declare_params(),
        names=HIERARCHICAL.list_model_names,
    script:
        "../scripts/hierarchical/compare_hierarchical_models.py"


CHECKS += HIERARCHICAL.expand_models(rules.check_hierarchical_model.output)
TARGETS["hierarchical"] += HIERARCHICAL.expand_models(
    [*rules.plot_hierarchical_fit.input, *rules.plot_hierarchical_fit.output]
)
TARGETS["hierarchical"] += HIERARCHICAL.expand_models(
    [rules.summarize_hierarchical_fit.output.draws]
)
TARGETS["hierarchical"] += expand(
    rules.compare_hierarchical_models.output,
    study=[study.name for study in CONFIG.mst if len(study.hierarchical) > 1],
)
