"""Build trial_counts.tsv: the participants and kept trials at each level of each factor."""

import pandas as pd

from recogflow.io.mst.columns import get_trial_count_columns
from recogflow.io.tables import create_empty_table
from recogflow.scoring.study import StudyData


def count_factor_trials(study: StudyData) -> pd.DataFrame:
    """Count by stimulus type and by response. The levels are those of ``study.trial_levels``."""
    task, kept = study.task, study.trials[study.trials["excluded"] == ""]
    masks = {f"n_{name}": kept["stimulus"] == name for name in task.stimuli}
    masks |= {f"n_{name}": kept["response"] == name for name in task.responses}
    tallies, tables = pd.DataFrame({"n_trials": 1, **masks}), []
    for name, factor in study.factors.items():
        labels = study.trial_levels.loc[kept.index, name]
        table = tallies.groupby(labels).sum()
        table["n_participants"] = kept["participant"].groupby(labels).nunique()
        table = table.reindex(pd.Index(factor.levels).union(table.index, sort=False), fill_value=0)
        tables.append(table.assign(factor=name, level=table.index))
    columns = get_trial_count_columns(task)
    return (
        pd.concat(tables, ignore_index=True)[[*columns]] if tables else create_empty_table(columns)
    )
