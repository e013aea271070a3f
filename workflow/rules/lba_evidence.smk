# Optional evidence for the LBA models: prior predictions, recovery, reliability and calibration.
from recogflow.config.lba import EVIDENCE_KINDS
from recogflow.digest import derive_seed


rule predict_from_priors:
    input:
        **declare_tables("<results>/mst/{study}", "trials", "behaviour"),
    output:
        table="<results>/mst/{study}/lba/{model}/evidence/priors.tsv",
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_mb=1500, mem_per_mb=10),
    params:
        **RUN.declare_params(),
        cuts=lambda w: LBA.get_rt_cuts(w.study),
        priors=LBA.get_priors,
        seed=LBA.derive_job_seed,
    script:
        "../scripts/lba/predict_from_priors.py"


rule recover_parameters:
    input:
        trials="<results>/mst/{study}/trials.tsv",
        fits=rules.gather_fits.output.fits,
        program=rules.compile_lba.output.program,
    output:
        table="<results>/mst/{study}/lba/{model}/evidence/recovery/{design}_{set}.tsv",
    conda:
        "../../envs/stan.yaml"
    resources:
        **estimate_resources(1500, runtime=10 + CONFIG.lba.recovery.people / 2, mem_per_mb=10),
    params:
        cuts=lambda w: LBA.get_rt_cuts(w.study),
        fitter=LBA.get_fitter_settings,
        participant_count=CONFIG.lba.recovery.people,
    script:
        "../scripts/lba/recover_parameters.py"


rule fit_halves:
    input:
        trials="<results>/mst/{study}/trials.tsv",
        program=rules.compile_lba.output.program,
    output:
        table="<results>/mst/{study}/lba/{model}/evidence/reliability/{fraction}_{split}.tsv",
    conda:
        "../../envs/stan.yaml"
    resources:
        **estimate_resources(mem_mb=1500, runtime=20, mem_per_mb=10, runtime_per_mb=100),
    params:
        **RUN.declare_params(),
        cuts=lambda w: LBA.get_rt_cuts(w.study),
        fitter=LBA.get_fitter_settings,
        seed=lambda w: derive_seed(CONFIG.seed, w.study, w.split),
    script:
        "../scripts/lba/fit_halves.py"


rule summarise_evidence:
    input:
        parts=LBA.get_evidence_parts,
    output:
        table="<results>/mst/{study}/lba/{model}/evidence/{kind}.tsv",
    wildcard_constraints:
        kind="recovery|reliability",
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_mb=1500, mem_per_mb=10),
    params:
        task=LBA.get_task,
        source=LBA.get_evidence_source,
    script:
        "../scripts/lba/summarise_evidence.py"


rule plot_evidence:
    input:
        table="<results>/mst/{study}/lba/{model}/evidence/{kind}.tsv",
    output:
        **declare_figure("<results>/mst/{study}/lba/{model}/figures/{kind}"),
    wildcard_constraints:
        kind="priors|recovery|reliability",
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_mb=1500, mem_per_mb=10),
    params:
        task=LBA.get_task,
        source=LBA.get_evidence_source,
        as_published=LBA.is_as_published,
    script:
        "../scripts/lba/plot_evidence.py"


rule rank_true_values:
    input:
        program=rules.compile_lba.output.program,
    output:
        table="<results>/calibration/{model}/ranks/{part}.tsv",
    conda:
        "../../envs/stan.yaml"
    resources:
        **estimate_resources(mem_mb=1500, runtime=45, mem_per_mb=10),
    params:
        fitter=LBA.get_fitter_settings,
        participant_count=lambda w: LBA.get_calibration_sizes()[int(w.part)],
    script:
        "../scripts/lba/rank_true_values.py"


use rule summarise_evidence as summarise_calibration with:
    output:
        table="<results>/calibration/{model}/{kind}.tsv",
    wildcard_constraints:
        kind="calibration",


use rule plot_evidence as plot_calibration with:
    input:
        parts=LBA.get_evidence_parts,
        table="<results>/calibration/{model}/{kind}.tsv",
    output:
        **declare_figure("<results>/calibration/{model}/figures/{kind}"),
    wildcard_constraints:
        kind="calibration",


for evidence_kind in EVIDENCE_KINDS:
    TARGETS["lba"] += LBA.get_evidence_targets(evidence_kind, only_requested=True)

    rule:
        name:
            evidence_kind
        input:
            LBA.get_evidence_targets(evidence_kind),
        localrule: True
