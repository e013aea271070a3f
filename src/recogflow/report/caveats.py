"""The report's warnings: what a reader should know before trusting a run's numbers."""

from collections import defaultdict
from collections.abc import Iterator

from recogflow.config.choices import FLAGS
from recogflow.io.covariates import list_suspected_codes
from recogflow.io.mst.columns import SESSION_KEY_COLUMNS
from recogflow.io.mst.rows import EMPTY_FILE
from recogflow.report.formatting import format_ids, format_list
from recogflow.report.hierarchical import check_hierarchical_models
from recogflow.report.results import WEAK_MARK, RunResults

# A heading and a sentence.
type Caveats = Iterator[tuple[str, str]]


def collect_caveats(results: RunResults) -> dict[str, list[str]]:
    """Return sentences under their headings, the most serious first."""
    sentences = defaultdict(list)
    for check in (
        _check_sources,
        _check_procedure,
        _check_convergence,
        check_hierarchical_models,
        check_identification,
        _check_exclusions,
        _check_flags,
        _check_covariates,
    ):
        for heading, sentence in check(results):
            sentences[heading].append(sentence)
    return sentences


def _check_sources(results: RunResults) -> Caveats:
    studies = results.select_parts("ranking", "mst")
    simulated = [part.label for part in studies if part.source == "simulated"] + [
        f"{study.label or study.name}'s connectivity"
        for study in results.config.mst
        if study.source != "simulated" and study.connectivity and study.connectivity.simulate
    ]
    if simulated:
        yield "Simulated data", f"{format_list(simulated)}. These results are not evidence."
    if labels := [part.label for part in studies if part.source == "reconstructed"]:
        yield "Reconstructed data", f"{format_list(labels)}, derived from printed results."


def _check_procedure(results: RunResults) -> Caveats:
    if labels := [study.label or study.name for study in results.config.mst if study.as_published]:
        yield (
            "As published (as_published), without our corrections",
            f"{format_list(labels)}: scores omit slow answers; the paper model ignores deadlines, "
            "and its correlations with scores share their trials, which overstates them.",
        )
    for part in results.select_parts("pools", "retests"):
        if len({results.studies[name].as_published for name in part.study_names}) > 1:
            yield "Published and corrected procedures are mixed", f"{part.label}."


def _check_convergence(results: RunResults) -> Caveats:
    for part, model, fits in results.iterate_fits():
        if len(failed := fits[~fits["converged"].astype(bool)]):
            yield (
                "Not converged, and left out of the analyses of parameters",
                f"{part.label}, {model} model, {len(failed)} of {len(fits)}: {format_ids(failed)}.",
            )


def check_identification(results: RunResults) -> Caveats:
    """Name the weakly identified parameters, once for all studies that have the same ones."""
    studies = defaultdict(list)
    for part in results.select_parts("mst"):
        for model in part.models:
            labels = results.label_measures(part, model, mark_weak=False)
            if weak := results.find_weak_parameters(part, model):
                studies[model, format_list(labels[name] for name in weak)].append(part.label)
    for (model, parameters), study_labels in studies.items():
        yield (
            f"Weakly identified ({WEAK_MARK}), so set largely by the prior",
            f"{format_list(study_labels)}, {model} model: {parameters}.",
        )


def _check_exclusions(results: RunResults) -> Caveats:
    sources = {
        "Excluded": ("people.tsv", "excluded"),
        "Left out of the connectivity": ("connectivity/people.tsv", "left_out"),
    }
    for part in results.select_parts("mst"):
        for heading, (file, column) in sources.items():
            for table in map(results.read_table, results.match_files(f"{part.directory}/{file}")):
                for reason, rows in table[table[column] != ""].groupby(column):
                    yield heading, f"{part.label}, {reason}: {format_ids(rows, len(rows))}."
        sessions = results.read_table(f"{part.directory}/sessions.tsv")
        if files := sessions["file"][sessions["excluded"] == EMPTY_FILE].unique().tolist():
            yield "Empty files, skipped", f"{part.label}: {', '.join(files)}."
        sessions = sessions[sessions["participant"] != ""]
        is_kept = sessions["excluded"] == ""
        # Participants with no kept session are listed above, but not each session's reason.
        is_listed = sessions["participant"].isin(sessions["participant"][is_kept])
        is_listed |= sessions.groupby("participant")["excluded"].transform("nunique") > 1
        for reason, rows in sessions[is_listed & ~is_kept].groupby("excluded"):
            ids = format_ids(rows.drop_duplicates(["participant", "session"]), len(rows))
            yield "Excluded sessions and runs", f"{part.label}, {reason}: {ids}."
    for part, model, fits in results.iterate_fits():
        scored = results.read_table(f"{part.directory}/behaviour.tsv")[SESSION_KEY_COLUMNS]
        joined = scored.merge(fits[SESSION_KEY_COLUMNS], "left", indicator=True)
        if ids := format_ids(joined[joined["_merge"] == "left_only"], len(joined)):
            yield (
                "Scored, but with too few usable RTs to fit",
                f"{part.label}, {model} model: {ids}.",
            )
    for part in results.select_parts("retests"):
        left_out = results.read_table(f"{part.directory}/left_out.tsv")
        if len(ids := left_out[["participant"]].drop_duplicates()):
            yield "Left out of a retest, with a visit missing", f"{part.label}: {format_ids(ids)}."


def _check_flags(results: RunResults) -> Caveats:
    for part in results.select_parts("mst"):
        quality = results.read_table(f"{part.directory}/quality.tsv")
        flagged = {flag: format_ids(quality[quality[f"flag_{flag}"]], 5) for flag in FLAGS}
        if texts := [f"{flag.replace('_', ' ')} ({ids})" for flag, ids in flagged.items() if ids]:
            yield "Flagged by quality control, but kept", f"{part.label}: {'; '.join(texts)}."


def _check_covariates(results: RunResults) -> Caveats:
    for part in results.select_parts("mst"):
        participants = results.read_table(f"{part.directory}/people.tsv")
        for column in participants:
            for note in list_suspected_codes(participants, column)[:1]:
                yield "Suspected missing-value codes, left empty", f"{part.label}: {note}"
