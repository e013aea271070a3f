# The papers' printed numbers beside ours.
from recogflow.papers.scorecard.dag import collect_banavar_inputs, collect_kellen_inputs

BANAVAR_INPUTS = list(collect_banavar_inputs(CONFIG, RUN))


rule build_scorecard:
    input:
        **collect_kellen_inputs(CONFIG),
        mst=[path for _, path in BANAVAR_INPUTS],
        kellen2011=resolve_path("resource:printed/kellen2011.tsv"),
        banavar2024=resolve_path("resource:printed/banavar2024.tsv"),
    output:
        table="<results>/reproduction.tsv",
        tally="<results>/reproduction_tally.tsv",
    conda:
        "../../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=20),
    params:
        samples=[sample for sample, _ in BANAVAR_INPUTS],
    script:
        "../../scripts/papers/build_scorecard.py"


if any(study.reproduces for study in [*CONFIG.mst, *CONFIG.ranking]):
    TARGETS["scorecard"] += rules.build_scorecard.output
