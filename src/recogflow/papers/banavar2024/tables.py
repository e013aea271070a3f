"""Tables 1-7 of Banavar et al. (2024), built from each study's statistics."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from recogflow.design.sessions import iterate_sessions, list_sessions
from recogflow.io.tables import combine_provenance
from recogflow.stats.columns import SCORE_CORRELATION_COLUMNS, WHOLE_SAMPLE, Row, create_table
from recogflow.stats.ranks import adjust_p_values, run_rank_sum_test, run_signed_rank_test
from recogflow.tasks import OLD_SIMILAR_NEW as TASK

# The scores of Tables 2-5.
TABLE_SCORES = {
    "accuracy": [f"accuracy_{stimulus}" for stimulus in TASK.stimuli],
    "rt": [f"rt_{response}" for response in TASK.responses],
    "share": [f"share_{response}" for response in TASK.responses],
    "ldi": ["ldi"],
}
STUDY_TEST_COLUMNS = {
    **dict.fromkeys(["study_x", "study_y", "session", "test"], str),
    **dict.fromkeys(["statistic", "p", "p_holm"], float),
    **dict.fromkeys(["method", "note", "source"], str),
}


@dataclass
class Study:
    """A study's config keys, and its sample.tsv, summary.tsv and paired_tests.tsv."""

    name: str
    label: str
    description: str
    source: str
    sample: pd.DataFrame
    summary: pd.DataFrame
    paired_tests: pd.DataFrame


def build_overview_table(studies: Sequence[Study]) -> pd.DataFrame:
    """Build Table 1: each study's sample size, and its median number of presented trials."""
    rows = [
        row | {"trials": summary.at["n_presented", "median"], "description": study.description}
        for study, row, summary in _iterate_summaries(studies)
    ]
    return _create_paper_table(rows).convert_dtypes()


def build_median_table(studies: Sequence[Study], scores: list[str]) -> pd.DataFrame:
    """Build one of Tables 2-5: the medians and IQRs of ``scores``, and their signed-rank tests."""
    rows = []
    for study, row, summary in _iterate_summaries(studies):
        notes = {score: summary.at[score, "note"] for score in scores}
        row |= {f"{s}_{key}": summary.at[s, key] for s in scores for key in ("median", "iqr")}
        for test in study.paired_tests.itertuples():
            if test.session == row["session"] and test.measure_x in scores:
                pair = f"{TASK.scores[test.measure_x].level}_vs_{TASK.scores[test.measure_y].level}"
                row |= {f"{pair}_{key}": getattr(test, key) for key in ("v", "p", "p_holm")}
                notes[pair] = test.note
        rows.append(row | {"note": "; ".join(f"{k}: {note}" for k, note in notes.items() if note)})
    return _create_paper_table(rows)


def compare_study_ldis(
    studies: Sequence[Study], retests: Collection[Collection[str]]
) -> pd.DataFrame:
    """Test LDI between each pair of studies, for Table 5, with Holm's correction.

    The test is signed-rank for a pair of study names in ``retests``, and otherwise rank-sum.
    """
    rows = []
    for first, second in combinations(studies, 2):
        source = combine_provenance([first.source, second.source])
        for session in list_sessions(pd.concat([first.sample, second.sample])):
            x, y = (
                sample[sample["session"] == session].set_index("participant")["ldi"]
                for sample in (first.sample, second.sample)
            )
            if {first.name, second.name} in map(set, retests):
                row = run_signed_rank_test(*x.align(y)) | {"test": "signed-rank"}
            else:
                row = run_rank_sum_test(x, y) | {"test": "rank-sum"}
            row |= {"study_x": first.name, "study_y": second.name, "session": session}
            rows.append(row | {"statistic": row.get("v", row.get("w_x")), "source": source})
    return adjust_p_values(create_table(rows, STUDY_TEST_COLUMNS))


def select_group_correlations(correlations: pd.DataFrame, group: str) -> pd.DataFrame:
    """Return a study's rows of Table 6 or 7: its LDI correlations in ``group``, or a note."""
    rows = correlations[correlations["group"] == group].to_dict("records")
    placeholder = {"group": group, "n": 0, "note": f"nobody is in a group named '{group}'"}
    placeholder |= {"n_same_trials": 0, "as_published": correlations["as_published"].any()}
    return create_table(rows or [placeholder], SCORE_CORRELATION_COLUMNS)


def _iterate_summaries(
    studies: Sequence[Study],
) -> Iterator[tuple[Study, Row, pd.DataFrame]]:
    """Yield each session's study, leading cells and whole-sample summary, indexed by measure."""
    for study in studies:
        keys = {"study": study.name, "label": study.label, "source": study.source}
        summaries = study.summary[study.summary["group"] == WHOLE_SAMPLE].set_index("measure")
        for session, summary in iterate_sessions(summaries):
            yield study, keys | {"session": session, "n": summary.at["n_trials", "n"]}, summary


def _create_paper_table(rows: list[Row]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    return table.reindex(columns=[*table.columns.drop("source", errors="ignore"), "source"])
