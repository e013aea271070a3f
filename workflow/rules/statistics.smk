# Tests across participants, for each study, pool and retest.
from recogflow.dag.statistics import (
    PARAMETER_PLOTS,
    SCORE_PLOTS,
    collect_member_tables,
    collect_plot_inputs,
    declare_statistics,
    get_statistics_checks,
    get_statistics_targets,
)


rule compute_score_statistics:
    input:
        unpack(lambda w: collect_member_tables(RUN.samples[w.study], "behaviour", "quality")),
        unpack(lambda w: collect_member_tables(RUN.samples[w.study], "trials", "people")),
    output:
        **declare_statistics("<results>/{kind}/{study}", "sample", "summary", "choice_by_rt"),
        **declare_statistics("<results>/{kind}/{study}", "paired_tests", "group_tests"),
        **declare_statistics("<results>/{kind}/{study}", "age_correlations"),
    wildcard_constraints:
        kind="mst|pools",
        study=match_names(RUN.samples),
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=20),
    params:
        selection=lambda w: vars(RUN.samples[w.study]),
        groups=lambda w: [
            RUN.studies[name].groups.dump_keys() for name in RUN.samples[w.study].study_names
        ],
        levels=lambda w: [
            RUN.studies[name].group_levels for name in RUN.samples[w.study].study_names
        ],
    script:
        "../scripts/stats/compute_score_statistics.py"


rule compute_parameter_statistics:
    input:
        unpack(lambda w: collect_member_tables(RUN.samples[w.study], f"lba/{w.model}/estimates")),
        sample=rules.compute_score_statistics.output.sample,
    output:
        **declare_statistics(
            "<results>/{kind}/{study}/lba/{model}",
            *("sample", "summary", "ldi_correlations", "age_correlations", "group_tests"),
            *("tau_differences", "tau_histograms", "group_tau_differences"),
        ),
    wildcard_constraints:
        kind="mst|pools",
        study=match_names(RUN.samples),
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=20),
    params:
        selection=lambda w: vars(RUN.samples[w.study]),
        seed=CONFIG.seed,
    script:
        "../scripts/stats/compute_parameter_statistics.py"


rule compute_retest_statistics:
    """`part` is empty for the scores, and otherwise names a model's directory."""
    input:
        sample=lambda w: [
            f"<results>/mst/{study}{w.part}/statistics/sample.tsv"
            for study in RUN.retests[w.study].study_names
        ],
    output:
        **declare_statistics("<results>/retests/{study}{part}", "retest", "pairs", "left_out"),
    wildcard_constraints:
        study=match_names(RUN.retests),
        part="(/lba/[^/.]+)?",
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=20),
    params:
        selection=lambda w: vars(RUN.retests[w.study]),
        model=lambda w: w.part.removeprefix("/lba/"),
    script:
        "../scripts/stats/compute_retest_statistics.py"


rule build_participant_table:
    input:
        **declare_tables("<results>/mst/{study}", "people", "behaviour", "quality"),
        estimates=lambda w: RUN.expand_fits([rules.gather_fits.output.estimates], [w.study]),
        fits=lambda w: RUN.expand_fits([rules.gather_fits.output.fits], [w.study]),
    output:
        table="<results>/mst/{study}/participants.tsv",
    wildcard_constraints:
        study=match_names(RUN.studies),
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=20),
    params:
        **RUN.declare_params("groups", "models"),
        levels=lambda w: RUN.studies[w.study].group_levels,
        session_levels=lambda w: RUN.samples[w.study].levels["session"],
    script:
        "../scripts/stats/build_participant_table.py"


rule plot_scores:
    input:
        unpack(lambda w: collect_plot_inputs(SCORE_PLOTS, [RUN.samples[w.study]], None)),
    output:
        **declare_figures("<results>/{kind}/{study}/figures", *SCORE_PLOTS),
    wildcard_constraints:
        kind="mst|pools",
        study=match_names(name for name, sample in RUN.samples.items() if sample.has_rts),
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=20),
    params:
        plots=SCORE_PLOTS,
        selection=lambda w: vars(RUN.samples[w.study]),
        model=None,
    script:
        "../scripts/stats/plot_statistics.py"


use rule plot_scores as plot_scores_without_rts with:
    output:
        **declare_figures("<results>/{kind}/{study}/figures", "scores"),
    wildcard_constraints:
        kind="mst|pools",
        study=match_names(name for name, sample in RUN.samples.items() if not sample.has_rts),
    params:
        plots=["scores"],
        selection=lambda w: vars(RUN.samples[w.study]),
        model=None,


use rule plot_scores as plot_parameters with:
    input:
        unpack(lambda w: collect_plot_inputs(PARAMETER_PLOTS, [RUN.samples[w.study]], w.model)),
    output:
        **declare_figures("<results>/{kind}/{study}/lba/{model}/figures", *PARAMETER_PLOTS),
    params:
        plots=PARAMETER_PLOTS,
        model=lambda w: w.model,


use rule plot_scores as plot_retest with:
    input:
        **{name: [path] for name, path in rules.compute_retest_statistics.output.items()},
    output:
        **declare_figures("<results>/retests/{study}{part}/figures", "retest"),
    wildcard_constraints:
        study=match_names(RUN.retests),
        part="(/lba/[^/.]+)?",
    params:
        plots=["retest"],
        selection=lambda w: vars(RUN.retests[w.study]),
        model=lambda w: w.part.removeprefix("/lba/"),


CHECKS += get_statistics_checks(RUN)
TARGETS["statistics"] += get_statistics_targets(RUN)
