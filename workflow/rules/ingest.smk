# From the files that experiments write to tidy tables, scores and quality control.
from recogflow.config.ingest import IngestConfig
from recogflow.dag.ingest import (
    DOWNLOAD_FILES,
    DOWNLOAD_MANIFESTS,
    find_absent_subjects,
    find_study_files,
)
from recogflow.dag.unmatched_files import check_unmatched_files
from recogflow.digest import compute_file_digest

get_study_files = cache(lambda name: find_study_files(RUN.studies[name]))

if workflow.is_main_process:
    with exit_on_input_error():
        check_unmatched_files(CONFIG)

for dataset, manifest in DOWNLOAD_MANIFESTS.items():

    rule:
        name:
            f"download_{dataset}"
        input:
            manifest=ancient(manifest),
        output:
            [resolve_path(f"download:{file}") for file in DOWNLOAD_FILES[dataset]],
        localrule: True
        conda:
            "../../envs/analysis.yaml"
        resources:
            **estimate_resources(mem_mb=500, runtime=20),
        params:
            manifest_digest=compute_file_digest(manifest),
            mirror=CONFIG.data_mirror,
        script:
            "../scripts/ingest/download_dataset.py"


rule read_mst_study:
    input:
        unpack(lambda w: ignore_dates(get_study_files(w.study))),
    output:
        **declare_tables(
            "<results>/mst/{study}",
            *("trials", "people", "sessions", "behaviour", "lure_bins", "quality"),
            *("factors", "trial_levels", "trial_counts"),
        ),
        # Snakemake reserves the name `items`.
        item_table="<results>/mst/{study}/items.tsv",
        input_record="<results>/mst/{study}/inputs.tsv",
    wildcard_constraints:
        study=match_names(RUN.studies),
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=40),
    params:
        study=lambda w: RUN.studies[w.study].dump_keys(IngestConfig),
        input_digests=lambda w: hash_contents(get_study_files(w.study)),
        absent_subjects=lambda w: find_absent_subjects(RUN.studies[w.study]),
    script:
        "../scripts/ingest/read_mst_study.py"


rule render_quality_page:
    input:
        **rules.read_mst_study.output,
    output:
        **declare_figures("<results>/mst/{study}/figures", "quality", "lure_curve"),
        page="<results>/mst/{study}/quality.html",
    conda:
        "../../envs/analysis.yaml"
    resources:
        **estimate_resources(mem_per_mb=20),
    params:
        **RUN.declare_params("flags"),
        levels=lambda w: RUN.samples[w.study].levels,
        is_deadline_known=lambda w: RUN.studies[w.study].is_deadline_known,
    script:
        "../scripts/ingest/render_quality_page.py"


CHECKS += expand(rules.read_mst_study.output, study=RUN.studies)
TARGETS["behaviour"] += expand(rules.read_mst_study.output, study=RUN.studies)
TARGETS["behaviour"] += expand(rules.render_quality_page.output, study=RUN.studies)
