"""Wilcoxon tests between scores and between groups."""

from collections.abc import Sequence
from itertools import combinations

import pandas as pd

from recogflow.design.groups import split_groups
from recogflow.design.sessions import iterate_sessions
from recogflow.stats.columns import GROUP_TEST_COLUMNS, PAIRED_TEST_COLUMNS, create_table
from recogflow.stats.ranks import adjust_p_values, run_rank_sum_test, run_signed_rank_test
from recogflow.tasks import TaskSpec


def compare_scores(sample: pd.DataFrame, task: TaskSpec) -> pd.DataFrame:
    """Run signed-rank tests between the per-stimulus or per-response scores of each family.

    Returns
    -------
    pandas.DataFrame
        `PAIRED_TEST_COLUMNS`, Holm-corrected within a session and a family, such as the RTs.
    """
    rows = [
        {"session": session, "family": x.family, "measure_x": x.name, "measure_y": y.name}
        | run_signed_rank_test(participants[x.name], participants[y.name])
        for session, participants in iterate_sessions(sample)
        for x, y in combinations(task.exploratory_scores.values(), 2)
        if x.family == y.family and x.category and y.category and x.name in sample
    ]
    table = create_table(rows, PAIRED_TEST_COLUMNS | {"family": str})
    return adjust_p_values(table, "session", "family").drop(columns="family")


def compare_groups(sample: pd.DataFrame, measures: Sequence[str]) -> pd.DataFrame:
    """Run a rank-sum test of each column in ``measures`` between every pair of groups.

    Returns
    -------
    pandas.DataFrame
        `GROUP_TEST_COLUMNS`, Holm-corrected within a session.
    """
    rows = [
        {"session": session, "measure": measure, "group_x": name_x, "group_y": name_y}
        | run_rank_sum_test(x[measure], y[measure])
        for session, participants in iterate_sessions(sample)
        for (name_x, x), (name_y, y) in combinations(split_groups(participants).items(), 2)
        for measure in measures
    ]
    return adjust_p_values(create_table(rows, GROUP_TEST_COLUMNS), "session")
