"""Correlate every edge of a network with measures, and compare those correlations."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from recogflow.connectivity import fdr, kendall, pearson, permutation
from recogflow.connectivity.columns import ORIENTATIONS
from recogflow.connectivity.dependent_correlations import compare_correlations
from recogflow.connectivity.sample import Arrays, Pairs, Sample

ALPHA = 0.05
# The permutations behind `p_table`. An exact test holds its level with this many.
TABLE_PERMUTATION_COUNT = 499


def compute_correlations(
    samples: Sequence[Sample], permutation_count: int, seed: int
) -> pd.DataFrame:
    """Correlate each edge with each measure, in each session.

    Parameters
    ----------
    samples
        One for each session. Sessions have their own participants, so they are permuted
        separately and combined by Bonferroni's correction.
    permutation_count
        For the family-wise p-values, which are NaN if it is 0.

    Returns
    -------
    DataFrame
        correlations.tsv. The family of ``q`` and ``p_fwe`` is the whole table.
    """
    tables = []
    for sample in samples:
        permutations = sample.draw_permutations(permutation_count, seed)
        statistics = _compute_pearson(sample, permutations) | _compute_kendall(sample)
        tables.append(sample.build_table({"measure": sample.measures.columns}, statistics))
    table = pd.concat(tables, ignore_index=True)
    table["p_fwe"] = np.minimum(1, table["p_fwe"] * len(samples))
    q = fdr.compute_benjamini_hochberg_q(table["p"].to_numpy())
    table.insert(table.columns.get_loc("p") + 1, "q", q)
    return table.assign(note=_explain_missing(table["r"], table["df"] >= pearson.MIN_DF))


def list_comparisons(parameter_pairs: Collection[tuple[str, str]], score: str) -> Pairs:
    """List each accumulator's (drift, bias), then each drift and each bias against ``score``."""
    names = [name for group in zip(*parameter_pairs, strict=True) for name in group]
    return [*parameter_pairs, *((name, score) for name in names)]


def compute_differences(
    samples: Sequence[Sample], pairs: Pairs, reversed_measures: Collection[str], seed: int
) -> pd.DataFrame:
    """Compare each edge's correlations with the two measures of each pair, in both orientations.

    Williams' t assumes normal data. So if any q is under `ALPHA`, a permutation test gives the
    probability ``p_table`` of a minimum q that small, and ``significant`` requires both.

    Parameters
    ----------
    samples
        One for each session.
    pairs
        The names of the measures x and y of each comparison.
    reversed_measures
        The measures whose sign the ``aligned`` orientation reverses.

    Returns
    -------
    DataFrame
        differences.tsv. The family of ``q`` is all rows of an orientation, and that of
        ``q_fdrtool`` is the edges of one comparison.
    """
    correlations = [_correlate_pairs(sample, pairs) for sample in samples]
    tables = []
    for orientation in ORIENTATIONS:
        flipped = list(reversed_measures) if orientation == "aligned" else []
        labels = {
            "measure_x": [x for x, _ in pairs],
            "measure_y": [y for _, y in pairs],
            "orientation": [orientation] * len(pairs),
            "flipped": [" ".join(name for name in pair if name in flipped) for pair in pairs],
        }
        signs = np.where(np.isin(pairs, flipped), -1, 1)
        table = pd.concat(
            sample.build_table(labels, _test_pairs(statistics, *signs.T[:, :, None]))
            for sample, statistics in zip(samples, correlations, strict=True)
        )
        q, p_table = fdr.compute_benjamini_hochberg_q(table["p_williams"].to_numpy()), np.nan
        if (q < ALPHA).any():
            null = _compute_null_min_q(samples, pairs, signs.prod(1), np.isfinite(q).sum(), seed)
            p_table = (1 + np.sum(null <= np.nanmin(q) * (1 + 1e-9))) / (1 + len(null))
        columns = {"q": q, "p_table": p_table, "significant": (q < ALPHA) & (p_table <= ALPHA)}
        for name, values in columns.items():
            table.insert(table.columns.get_loc("z_pearson_filon"), name, values)
        tables.append(table)
    table = pd.concat(tables, ignore_index=True)
    return table.assign(note=_explain_missing(table.t_williams, table.df >= pearson.MIN_DF - 1))


def _compute_pearson(sample: Sample, permutations: np.ndarray) -> Arrays:
    shape = (sample.measures.shape[1], len(sample.edges))
    (n, df), r = np.zeros((2, *shape), int), np.full(shape, np.nan)
    null = np.zeros((len(permutations), shape[0]))
    for mask, indices in sample.group_complete_cases():
        measures = sample.measures.to_numpy(float)[np.ix_(mask, indices)]
        residuals = pearson.compute_residuals(measures, sample.covariates[mask])
        restricted = permutation.restrict_permutations(permutations, mask)
        for block, edges in sample.iterate_edges(mask, "Correlating blocks of edges"):
            n[indices, block], df[indices, block] = edges.n, np.maximum(edges.df, 0)
            r[indices, block] = edges.correlate_edges(measures).T
            maxima = permutation.compute_null_maxima(edges, residuals, restricted)
            null[:, indices] = np.maximum(null[:, indices], maxima)
    statistic = permutation.compute_statistic(r, df)
    p = pearson.compute_correlation_p(r, df)
    p_fwe = permutation.compute_permutation_p(statistic, null.max(axis=1))
    p_measure = np.array([*map(permutation.compute_permutation_p, statistic, null.T, strict=True)])
    return {"n": n, "df": df, "r": r, "p": p, "p_fwe": p_fwe, "p_fwe_measure": p_measure}


def _compute_kendall(sample: Sample) -> Arrays:
    shape = (sample.measures.shape[1], len(sample.edges))
    n, (tau, p) = np.zeros(shape, int), np.full((2, *shape), np.nan)
    for mask, indices in sample.group_complete_cases(require_covariates=False):
        values = sample.select_values(mask)
        measures = sample.measures.to_numpy(float)[np.ix_(mask, indices)]
        n[indices] = mask.sum() - np.isnan(values).sum(axis=1)
        tau.T[:, indices], p.T[:, indices] = kendall.compute_kendall_tau(values, measures)
    return {"n_tau": n, "tau": tau, "p_tau": p}


def _correlate_pairs(sample: Sample, pairs: Pairs) -> Arrays:
    """Compute the three correlations of each pair and edge, all over the same participants."""
    shape = (len(pairs), len(sample.edges))
    (n, df), (r_x, r_y, r_xy) = np.zeros((2, *shape), int), np.full((3, *shape), np.nan)
    for mask, indices in sample.group_complete_cases(pairs):
        measures, (x, y) = sample.select_pairs(np.array(pairs)[indices], mask)
        for block, edges in sample.iterate_edges(mask, "Comparing blocks of edges"):
            n[indices, block], df[indices, block] = edges.n, np.maximum(edges.df - 1, 0)
            r = edges.correlate_edges(measures).T
            r_x[indices, block], r_y[indices, block] = r[x], r[y]
            r_xy[indices, block] = edges.correlate_measures(measures[:, x], measures[:, y]).T
    return {"n": n, "df": df, "r_x": r_x, "r_y": r_y, "r_xy": r_xy}


def _test_pairs(correlations: Arrays, sign_x: np.ndarray, sign_y: np.ndarray) -> Arrays:
    signs = {"r_x": sign_x, "r_y": sign_y, "r_xy": sign_x * sign_y}
    r = {name: sign * correlations[name] for name, sign in signs.items()}
    tests = compare_correlations(**r, n=correlations["df"] + 3)
    q = np.array([fdr.compute_strimmer_q(p) for p in tests["p_pearson_filon"]])
    return correlations | r | tests | {"q_fdrtool": q, "significant_paper": q < ALPHA}


def _compute_null_min_q(
    samples: Sequence[Sample], pairs: Pairs, signs: np.ndarray, test_count: int, seed: int
) -> np.ndarray:
    """Compute each permutation's minimum q, with each pair's y multiplied by its sign."""
    p_by_block = []
    for sample in samples:
        permutations = sample.draw_permutations(TABLE_PERMUTATION_COUNT, seed)
        for mask, indices in sample.group_complete_cases(pairs):
            measures, columns = sample.select_pairs(np.array(pairs)[indices], mask)
            residuals = pearson.compute_residuals(measures, sample.covariates[mask])
            restricted = permutation.restrict_permutations(permutations, mask)
            for _, edges in sample.iterate_edges(mask, "Checking blocks of edges"):
                arguments = edges, residuals, restricted, columns, signs[indices]
                p_by_block.append(list(permutation.iterate_null_williams_p(*arguments)))
    sorted_p = (np.sort(np.concatenate(blocks)) for blocks in zip(*p_by_block, strict=True))
    return np.array([np.min(p * test_count / (np.arange(p.size) + 1), initial=1) for p in sorted_p])


def _explain_missing(statistic: pd.Series, has_enough_df: pd.Series) -> pd.Categorical:
    notes = ["", "too few people", "no variation, or none of its own"]
    return pd.Categorical.from_codes(statistic.isna() * (1 + has_enough_df), notes)
