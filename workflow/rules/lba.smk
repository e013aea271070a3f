# The LBA's posterior for each participant.
from recogflow.dag.lba import LbaStage, find_fitted_batches

LBA = LbaStage(RUN)


rule compile_lba:
    output:
        program="<results>/stan/lba",
    priority: 1
    conda:
        "../../envs/stan.yaml"
    resources:
        **estimate_resources(mem_mb=4000, runtime=15),
    script:
        "../scripts/lba/compile_lba.py"


checkpoint plan_fits:
    input:
        trials=expand("<results>/mst/{study}/trials.tsv", study=RUN.fitted_studies),
        checks=lambda w: CHECKS,
    output:
        batches=directory("<results>/stan/batches"),
    priority: 1
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=10),
    params:
        studies=LBA.describe_fitted_studies,
        batch_size=CONFIG.lba.batch_size,
    script:
        "../scripts/lba/plan_fits.py"


rule fit_batch:
    input:
        # The name is the content's digest, so the mtime is irrelevant. Only a checkpoint's output may
        # be ancient: Snakemake skips jobs whose ancient input any other rule regenerates.
        observations=lambda w: ancient(
            f"{checkpoints.plan_fits.get().output.batches}/{w.study}/{w.batch}.tsv"
        ),
        program=rules.compile_lba.output.program,
    output:
        batch=directory("<results>/mst/{study}/lba/{model}/batches/{batch}"),
    wildcard_constraints:
        batch="[0-9a-f]+",
    priority: 1
    conda:
        "../../envs/stan.yaml"
    resources:
        **estimate_resources(mem_mb=1500, runtime=20, mem_per_mb=100, runtime_per_mb=50),
    params:
        **RUN.declare_params(),
        fitter=LBA.get_fitter_settings,
        with_halves=LBA.needs_halves,
    script:
        "../scripts/lba/fit_batch.py"


rule gather_fits:
    input:
        batches=lambda w: find_fitted_batches(checkpoints.plan_fits.get().output.batches, w),
    output:
        **declare_tables("<results>/mst/{study}/lba/{model}", "estimates", "fits", "loo", "traces"),
        **declare_tables("<results>/mst/{study}/lba/{model}", "predictions", "identification"),
    wildcard_constraints:
        study=match_names(RUN.fitted_studies),
    conda:
        "../../envs/stan.yaml"
    resources:
        **estimate_resources(mem_mb=1500, runtime=15),
    params:
        **RUN.declare_params(),
        # If a run is killed while refitting, nothing else marks these tables as out of date.
        fit_code=compute_code_digest(ROOT / "workflow/scripts/lba/fit_batch.py"),
        fitter=LBA.get_fitter_settings,
    script:
        "../scripts/lba/gather_fits.py"


rule plot_fits:
    input:
        **rules.gather_fits.output,
        behaviour="<results>/mst/{study}/behaviour.tsv",
    output:
        **declare_figures(
            "<results>/mst/{study}/lba/{model}/figures",
            "diagnostics",
            "predictions",
            "identification",
        ),
    wildcard_constraints:
        study=match_names(RUN.fitted_studies),
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=10),
    params:
        **RUN.declare_params(),
        as_published=LBA.is_as_published,
    script:
        "../scripts/lba/plot_fits.py"


rule compare_models:
    input:
        loo=lambda w: expand(rules.gather_fits.output.loo, model=LBA.sort_models(w), **w),
    output:
        table="<results>/mst/{study}/lba/comparison.tsv",
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=10),
    params:
        **RUN.declare_params(),
        models=LBA.sort_models,
    script:
        "../scripts/lba/compare_models.py"


rule plot_model_comparison:
    input:
        table=rules.compare_models.output.table,
    output:
        **declare_figure("<results>/mst/{study}/figures/model_comparison"),
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(),
    params:
        **RUN.declare_params(),
        as_published=LBA.is_as_published,
    script:
        "../scripts/lba/plot_model_comparison.py"


TARGETS["lba"] += RUN.expand_fits([*rules.gather_fits.output, *rules.plot_fits.output])
TARGETS["lba"] += expand(
    [*rules.compare_models.output, *rules.plot_model_comparison.output],
    study=[study.name for study in CONFIG.mst if len(study.models) > 1],
)
