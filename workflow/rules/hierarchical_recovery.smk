# Simulated experiments with a known effect, and how well their hierarchical models recover it.
EFFECTS = {s.name: s.simulate_effect.dump_keys() for s in CONFIG.mst if s.simulate_effect}
RECOVERY_FITS = [
    {"study": study, "name": model.name, "block": keys["block"], "within": keys["within"]}
    for study, keys in EFFECTS.items()
    for model in RUN.studies[study].hierarchical
]


rule simulate_effect_study:
    output:
        trials="<results>/simulated/mst/{study}/trials.csv",
        participants="<results>/simulated/mst/{study}/participants.csv",
        true_contrasts="<results>/simulated/mst/{study}/true_contrasts.tsv",
    wildcard_constraints:
        study=match_names(EFFECTS),
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(),
    params:
        source="simulated",
        seed=CONFIG.seed,
        settings=lambda w: EFFECTS[w.study],
        deadline=lambda w: RUN.studies[w.study].deadline_seconds,
    script:
        "../scripts/hierarchical/simulate_effect_study.py"


rule summarize_hierarchical_recovery:
    input:
        **{
            table: [f"{MODEL_DIRECTORY}/{table}.tsv".format(**fit) for fit in RECOVERY_FITS]
            for table in ("fit", "contrasts", "decomposition")
        },
        true_contrasts=[
            rules.simulate_effect_study.output.true_contrasts.format(**fit)
            for fit in RECOVERY_FITS
        ],
    output:
        table="<results>/hierarchical_recovery.tsv",
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(),
    params:
        source="simulated",
        fits=RECOVERY_FITS,
    script:
        "../scripts/hierarchical/summarize_hierarchical_recovery.py"


TARGETS["hierarchical_recovery"] += (
    rules.summarize_hierarchical_recovery.output if RECOVERY_FITS else []
)
