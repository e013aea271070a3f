"""The edges, measures and covariates of one session."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recogflow.connectivity.pearson import EdgeResiduals, iterate_blocks
from recogflow.digest import derive_seed
from recogflow.progress import track_progress

type Pairs = Sequence[tuple[str, str]]
type Arrays = dict[str, np.ndarray]


@dataclass
class Sample:
    """One session's data. Participants are in one order throughout, and missing values are NaN.

    Attributes
    ----------
    edges
        The columns ``region_a`` and ``region_b``, with a row for each edge.
    values
        Fisher's z, shape (edge_count, participant_count).
    measures
        A row for each participant and a column for each measure.
    covariates
        Shape (participant_count, covariate_count).
    """

    session: str
    edges: pd.DataFrame
    values: np.ndarray
    measures: pd.DataFrame
    covariates: np.ndarray

    def group_complete_cases(
        self, measure_sets: Iterable[Sequence[str]] | None = None, require_covariates: bool = True
    ) -> list[tuple[np.ndarray, list[int]]]:
        """Group sets of measures by the participants who have all of a set's values.

        Parameters
        ----------
        measure_sets
            The names in each set. By default each measure is its own set.
        require_covariates
            Whether a participant also needs every covariate.

        Returns
        -------
        list
            Each distinct non-empty mask of participants, with the indices of its sets.
        """
        lacks_covariate = np.isnan(self.covariates).any(axis=1) & require_covariates
        groups = defaultdict(list)
        for index, names in enumerate(measure_sets or [[name] for name in self.measures]):
            is_missing = np.isnan([self.measures[name].to_numpy(float) for name in names])
            groups[(~is_missing.any(axis=0) & ~lacks_covariate).tobytes()].append(index)
        return [(np.frombuffer(key, bool), indices) for key, indices in groups.items() if any(key)]

    def select_pairs(self, pairs: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Select the measures named in ``pairs``, shape (pair_count, 2), for some participants.

        Returns
        -------
        measures
            Each distinct measure once, shape (mask.sum(), measure_count).
        columns
            The column of each pair's x and y, shape (2, pair_count).
        """
        names, columns = np.unique(pairs, return_inverse=True)
        return self.measures[names].to_numpy(float)[mask], columns.T

    def select_values(self, mask: np.ndarray, block: slice = slice(None)) -> np.ndarray:
        """Select a block of rows of ``values`` for the participants in ``mask``."""
        return self.values[block] if mask.all() else self.values[block].compress(mask, axis=1)

    def iterate_edges(self, mask: np.ndarray, label: str) -> Iterator[tuple[slice, EdgeResiduals]]:
        """Yield blocks of edges for the participants in ``mask``; ``label`` names the progress."""
        for block in track_progress(list(iterate_blocks(*self.values.shape)), label):
            yield block, EdgeResiduals(self.select_values(mask, block), self.covariates[mask])

    def draw_permutations(self, count: int, seed: int) -> np.ndarray:
        """Draw permutations of the participants, shape (count, participant_count).

        All measures share them, which preserves the correlations between measures.
        """
        rng = np.random.default_rng(derive_seed(seed, self.session))
        return rng.permuted(np.tile(np.arange(len(self.measures)), (count, 1)), axis=1)

    def build_table(self, labels: Mapping[str, Sequence[str]], statistics: Arrays) -> pd.DataFrame:
        """Build a table with a row for each label and edge.

        Parameters
        ----------
        labels
            Text columns, each of length label_count.
        statistics
            Numeric columns, ``n`` among them, each of shape (label_count, edge_count).
        """
        label_index, edge_index = np.indices(statistics["n"].shape).reshape(2, -1)
        columns = {name: self.edges[name].array.take(edge_index) for name in self.edges}
        columns |= {name: pd.Categorical(labels[name]).take(label_index) for name in labels}
        columns |= {name: values.ravel() for name, values in statistics.items()}
        return pd.DataFrame({"session": self.session, **columns}, copy=False)
