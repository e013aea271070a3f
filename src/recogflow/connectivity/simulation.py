"""Simulated matrices for a study's participants, with edges that correlate with a measure."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
import pandas as pd

from recogflow.config.connectivity import PlantedEdge
from recogflow.digest import derive_seed
from recogflow.errors import InputError

# In Fisher's z: the mean of an edge between blocks and within one, and an edge's SD.
BETWEEN_MEAN, WITHIN_MEAN, EDGE_SD = 0.15, 0.45, 0.15
# The fractions of an edge's variance that are due to the participant, and to each of its regions.
PARTICIPANT_VARIANCE, REGION_VARIANCE = 0.1, 0.15


def draw_noise(rng: np.random.Generator, region_count: int) -> np.ndarray:
    """Draw a symmetric matrix of unit-variance noise. Edges that share a region are correlated."""
    upper = np.triu(rng.standard_normal((region_count, region_count)), 1)
    effects = rng.standard_normal(region_count)
    shared = REGION_VARIANCE**0.5 * np.add.outer(effects, effects)
    shared += PARTICIPANT_VARIANCE**0.5 * rng.standard_normal()
    return shared + (1 - PARTICIPANT_VARIANCE - 2 * REGION_VARIANCE) ** 0.5 * (upper + upper.T)


def write_matrices(
    measures: pd.DataFrame, blocks: dict, planted: Sequence[PlantedEdge], seed: int, directory: str
) -> None:
    """Write a table of simulated correlations for each participant.

    Parameters
    ----------
    measures
        The measures of the ``planted`` edges, indexed by participant.
    blocks
        Each block's region names.
    """
    block_by_region = {str(name): block for block, names in blocks.items() for name in names}
    regions, region_blocks = list(block_by_region), np.array(list(block_by_region.values()))
    if unknown := [name for edge in planted for name in edge.regions if name not in regions]:
        raise InputError(f"A planted edge names '{unknown[0]}', which is not a simulated region.")
    mean = np.where(region_blocks[:, None] == region_blocks, WITHIN_MEAN, BETWEEN_MEAN)
    scores = ((measures - measures.mean()) / measures.std()).fillna(0)
    Path(directory).mkdir(exist_ok=True)
    for participant in measures.index:
        z = draw_noise(np.random.default_rng(derive_seed(seed, participant)), len(regions))
        for edge in planted:
            a, b = map(regions.index, edge.regions)
            signal = edge.r * scores.at[participant, edge.measure]
            z[a, b] = z[b, a] = signal + (1 - edge.r**2) ** 0.5 * z[a, b]
        r = np.tanh(mean + EDGE_SD * z)
        np.fill_diagonal(r, 1)
        path = Path(directory, f"simulated_{quote(participant, safe='')}.tsv")
        pd.DataFrame(r, regions, regions).round(6).to_csv(path, sep="\t", index_label="region")


def list_scans(directory: str) -> list[dict[str, Any]]:
    """List the files of `write_matrices` in the format of `find_scans`."""
    if not (paths := sorted(Path(directory).glob("*.tsv"))):
        raise InputError(f"Study '{Path(directory).name}' has no participants to simulate.")
    ids = {str(path): unquote(path.stem.removeprefix("simulated_")) for path in paths}
    return [{"participant": ids[path], "session": "", "files": [path]} for path in ids]
