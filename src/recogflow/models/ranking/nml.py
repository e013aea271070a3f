"""ln S, the logarithm of the sum in the denominator of NML (Kellen & Klauer's Equation 9)."""

from collections.abc import Iterator
from itertools import pairwise
from math import comb

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import gammaln

from recogflow.digest import derive_seed
from recogflow.models.ranking.definitions import MODELS
from recogflow.models.ranking.design import Design
from recogflow.models.ranking.fitting import ALL_MODELS, Models, compute_maxima
from recogflow.models.ranking.importance import estimate_log_normalizer
from recogflow.models.ranking.likelihood import maximize_multinomial
from recogflow.progress import track_progress

# The most data sets that are enumerated. With two ranks, each is far faster to fit.
MAX_TWO_RANK_DATA_SETS, MAX_DATA_SETS = 8_000_000, 700_000
# A data set whose log probability is provably below this is not fitted to full precision.
NEGLIGIBLE_LOG_PROBABILITY = -20.0
CHUNK_SIZE = 12_000


def count_data_sets(design: Design) -> int:
    """Count the distinct outcomes of a design."""
    choices = design.task.choices
    return comb(design.trials + choices, choices) * (design.single_trials + 1)


def build_penalty_table(design_name: str, seed: int) -> pd.DataFrame:
    """Tabulate each model's ln S, its standard error and its method. ``seed`` is the config's."""
    design = Design.parse_name(design_name)
    limit = MAX_TWO_RANK_DATA_SETS if design.task.choices <= 2 else MAX_DATA_SETS
    if count_data_sets(design) <= limit:
        rows = [(value, 0.0, "exact") for value in sum_likelihoods(design).values()]
    else:
        rng = np.random.default_rng(derive_seed(seed, design_name))
        # Equivalent models share one estimate, so that sampling error cannot break their tie.
        names = [model.get_equivalent_model(design) for model in MODELS.values()]
        estimates = {
            name: estimate_log_normalizer(MODELS[name], design, rng)
            for name in track_progress(dict.fromkeys(names), f"NML for {design.name}")
        }
        rows = [estimates[name] for name in names]
    table = pd.DataFrame(rows, columns=["log_normalizer", "log_normalizer_se", "nml_method"])
    return table.assign(design=design.name, model=list(MODELS))


def sum_likelihoods(design: Design, models: Models = ALL_MODELS) -> dict[str, float]:
    """Compute ln S by model name, by summing the maximized likelihoods of all data sets."""
    totals = {model.name: 0.0 for model in models}
    for counts, log_coefficients in _enumerate_data_sets(design):
        floor = NEGLIGIBLE_LOG_PROBABILITY - log_coefficients
        for name, maxima in compute_maxima(counts, design.task, models, floor).items():
            totals[name] += np.exp(np.maximum(maxima + log_coefficients, -100)).sum()
    return {name: float(np.log(total)) for name, total in totals.items()}


def enumerate_compositions(total: int, part_count: int) -> NDArray[np.int64]:
    """List every row of ``part_count`` counts that sum to ``total``, in lexicographic order."""
    rows, remainder = np.empty((1, 0), int), np.array([total])
    for _ in range(part_count - 1):
        parent = np.repeat(np.arange(len(remainder)), remainder + 1)
        part = np.arange(len(parent)) - (np.cumsum(remainder + 1) - remainder - 1)[parent]
        rows, remainder = np.column_stack([rows[parent], part]), remainder[parent] - part
    return np.column_stack([rows, remainder])


def _enumerate_data_sets(design: Design) -> Iterator[tuple[NDArray, NDArray]]:
    """Yield chunks of data sets, with their log multinomial coefficients.

    Data sets are omitted if their first and single choices differ so much in accuracy that their
    probability is negligible under any model.
    """
    ranks = enumerate_compositions(design.trials, design.task.choices + 1)
    singles = enumerate_compositions(design.single_trials, 2)
    rank_coefficients, single_coefficients = (
        gammaln(part[0].sum() + 1) - gammaln(part + 1).sum(1) for part in (ranks, singles)
    )
    offsets = np.searchsorted(ranks[:, 0], np.arange(design.trials + 2))
    for correct_count, (start, stop) in enumerate(pairwise(offsets)):
        firsts = np.array([correct_count, design.trials - correct_count])
        coefficient = gammaln(design.trials + 1) - gammaln(firsts + 1).sum()
        upper_bound = coefficient + single_coefficients + maximize_multinomial(singles + firsts)
        retained = np.flatnonzero(upper_bound > NEGLIGIBLE_LOG_PROBABILITY)
        pairs = np.stack(np.meshgrid(np.arange(start, stop), retained)).reshape(2, -1)
        for i, j in np.array_split(pairs, pairs.shape[1] // CHUNK_SIZE + 1, axis=1):
            counts = np.hstack([ranks.take(i, 0), singles.take(j, 0)])
            yield counts, rank_coefficients[i] + single_coefficients[j]
