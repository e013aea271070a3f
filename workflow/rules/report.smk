# The page that shows a whole run.
from recogflow.dag.report import (
    collect_input_records,
    collect_reported_files,
    compute_source_digest,
)

REPORTED_FILES = collect_reported_files(RUN, sum(TARGETS.values(), []))


rule render_report:
    input:
        results=REPORTED_FILES,
        input_records=list(collect_input_records(RUN, CONNECTIVITY)),
        references=resolve_path("resource:references.yaml"),
        environments=expand(ROOT / "envs" / "{name}.yaml", name=["stan", "imaging"]),
    output:
        page="<results>/report.html",
        tables=["<results>/tables.html"] if RUN.studies else [],
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_mb=2000, runtime=30),
    params:
        source_digest=lambda w: compute_source_digest(),
        config=lambda w: CONFIG.dump_keys(),
    script:
        "../scripts/report/render_report.py"
