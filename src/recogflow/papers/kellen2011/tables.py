"""Arrange results as Kellen & Klauer's Tables 1-3.

Individuals and pooled counts may come from different studies, so each row names both sources.
"""

import pandas as pd

from recogflow.io.tables import combine_provenance
from recogflow.papers.kellen2011.config import MODEL_NAMES


def tabulate_accuracy(summary: pd.DataFrame, correlations: pd.DataFrame) -> pd.DataFrame:
    """Build Table 1: each accuracy's mean and SD, and r between single and second choices."""
    table = correlations[correlations["x"] == "single"].set_index("condition")
    columns = {"n": summary.groupby("condition")["n"].max()}
    for measure, rows in summary.set_index("condition").groupby("measure", sort=False):
        columns |= {f"{measure}_mean": rows["mean"], f"{measure}_sd": rows["sd"]}
    columns |= {"r_single_second": table["r"], "p": table["p"], "source": table["source"]}
    return pd.DataFrame(columns, index=table.index).reset_index()


def tabulate_fits(individuals: pd.DataFrame, pooled: pd.DataFrame) -> pd.DataFrame:
    """Build Table 2 from two comparison tables, with Equation 10's NML and the pooled NML added."""
    summed, total = (
        table[table["level"] == level].set_index(["condition", "model"]).astype({"df": "Int64"})
        for table, level in ((individuals, "summed"), (pooled, "pooled"))
    )
    columns = ["g2", "df", "p", "log_normalizer", "nml"]
    left = summed[columns].add_prefix("summed_")
    left.insert(0, "n", summed["n"].astype("Int64"))
    left["summed_log_normalizer"] /= summed["n"]
    left = left.rename(columns={"summed_log_normalizer": "mean_log_normalizer"})
    return _join_studies([left, total[columns].add_prefix("pooled_")], individuals, pooled)


def tabulate_estimates(
    individuals: pd.DataFrame, pooled: pd.DataFrame, correlations: pd.DataFrame
) -> pd.DataFrame:
    """Build Table 3 from two parameter summaries. Both rows of a model carry its correlation."""
    keys = ["model", "parameter", "condition"]
    within = correlations[(correlations["people"] == "all") & correlations["x"].isin(["mu", "Do"])]
    within = within[["condition", "model", "r", "p", "n", "as_published"]]
    within = within.rename(columns={"n": "n_correlated"})
    right = individuals.merge(within, "left", on=["condition", "model"]).set_index(keys)
    count_types = dict.fromkeys(["n", "n_at_bound", "n_not_identified", "n_correlated"], "Int64")
    right = right[["median", "iqr", "r", "p", *count_types, "as_published"]].astype(count_types)
    left = pooled.set_index(keys)[["pooled", "pooled_status"]]
    table = _join_studies([left, right], individuals, pooled)
    return table.sort_values("model", key=lambda names: names.map(MODEL_NAMES.index), kind="stable")


def _join_studies(
    parts: list[pd.DataFrame], individuals: pd.DataFrame, pooled: pd.DataFrame
) -> pd.DataFrame:
    """Join ``parts`` on their index, keep the paper's models, and add the studies' sources."""
    sources = individuals["source"].iloc[0], pooled["source"].iloc[0]
    table = pd.concat(parts, axis=1).reset_index()
    return table[table["model"].isin(MODEL_NAMES)].assign(
        individuals_source=sources[0], pooled_source=sources[1], source=combine_provenance(sources)
    )
