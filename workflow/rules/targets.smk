# The names that users can give on the command line.


rule all:
    default_target: True
    input:
        list(TARGETS.values()),
        rules.render_report.output,


for stage in ("behaviour", "hierarchical", "hierarchical_recovery", "ranking", "connectivity"):

    rule:
        name:
            stage
        input:
            TARGETS[stage],
        localrule: True


# These jobs use every environment and download, so the rest of a run needs no network.
rule prepare:
    input:
        CHECKS,
        rules.compile_lba.output if RUN.fitted_studies else [],
        list(PROGRAMS.values()) if HIERARCHICAL_STUDIES else [],
    localrule: True
