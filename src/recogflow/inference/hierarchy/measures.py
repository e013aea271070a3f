"""What a model family supplies to the tables of a fit, and the helpers that the tables share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from recogflow.inference.hierarchy.sampling import HierarchicalFit
from recogflow.inference.hierarchy.structure import Hierarchy
from recogflow.scoring.trial_levels import SHARED

# Work is split into batches of about this many array elements, which bounds its memory.
BATCH_SIZE = 2_000_000

type Cell = dict[str, Any]
"""A level of some factors, and a value of some covariates."""


class NaturalMeasures(ABC):
    """The functions from a participant's latents to the measures that a fit reports.

    Attributes
    ----------
    parameter_names
        The measures that are cheap to compute: the parameters and their closed-form functions.
    outcome_names
        The implied scores, whose effects are decomposed.
    stimuli
        The stimulus types. One that a factor's levels share has the latents of their average.
    blocks
        The blocks of latents that outcomes depend on.
    window_blocks
        By outcome, the blocks that change it only through a deadline or an RT cut.
    """

    parameter_names: Sequence[str]
    outcome_names: Sequence[str]
    stimuli: Sequence[str]
    blocks: Sequence[str]
    window_blocks: Mapping[str, Sequence[str]]

    @property
    def names(self) -> list[str]:
        """The parameters, then the outcomes."""
        return [*self.parameter_names, *self.outcome_names]

    @abstractmethod
    def compute_parameters(self, latents: np.ndarray) -> np.ndarray:
        """Convert the last axis of ``latents`` to ``parameter_names``."""

    @abstractmethod
    def compute_outcomes(
        self, latents: np.ndarray, sources: np.ndarray, participants: np.ndarray | None = None
    ) -> np.ndarray:
        """Compute the outcomes of sets of latents, shape (draw, set, outcome).

        Parameters
        ----------
        latents
            Shape (draw, row, latent).
        sources
            The row of each latent, shape (set, stimulus, latent).
        participants
            Each set's index in the hierarchy's participants. None means the population.
        """


@dataclass(frozen=True)
class Draws:
    """A subset of a fit's draws, chain after chain.

    Attributes
    ----------
    coefficient_matrix
        Shape (draw, effect, regressor).
    covariance_factor
        Shape (draw, effect, effect).
    effects
        Shape (draw, participant, effect).
    log_prior
        The log density of the population's priors, up to a constant, shape (draw,).
    """

    coefficient_matrix: np.ndarray
    covariance_factor: np.ndarray
    effects: np.ndarray
    log_prior: np.ndarray

    @classmethod
    def thin_fit(cls, hierarchy: Hierarchy, fit: HierarchicalFit, max_count: int) -> Self:
        """Select at most ``max_count`` evenly spaced draws."""
        population, total = hierarchy.population, fit.sds[..., 0].size
        index = np.unravel_index(select_evenly(total, max_count), fit.sds.shape[:2])
        coefficients, sds, partials = fit.coefficients[index], fit.sds[index], fit.partials[index]
        z = (coefficients - population.coefficient_mean) / population.coefficient_scale
        squares = (z**2).sum(axis=1) + ((sds / population.sd_scale) ** 2).sum(axis=1)
        squares -= 2 * np.log(sds) @ population.sd_power
        log_determinant = -2 * np.log(np.cosh(partials)).sum(axis=1)
        return cls(
            population.build_coefficient_matrix(coefficients),
            population.build_covariance_factor(sds, partials),
            fit.effects[index],
            (population.concentration - 1) * log_determinant - squares / 2,
        )


def select_evenly(total: int, max_count: int) -> np.ndarray:
    """Select at most ``max_count`` evenly spaced indices below ``total``."""
    return np.linspace(0, total - 1, min(total, max_count)).astype(int)


def split_batches(count: int, item_size: int) -> list[slice]:
    """Split ``count`` items of ``item_size`` elements into slices of about `BATCH_SIZE`."""
    step = max(BATCH_SIZE // item_size, 1)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def tabulate_cells(cells: Sequence[Cell]) -> pd.DataFrame:
    """Build a table with a row for each cell, even if the cells have no variables."""
    return pd.DataFrame(list(cells), index=range(len(cells)))


def expand_stimuli(
    hierarchy: Hierarchy, cells: Sequence[Cell], stimuli: Sequence[str]
) -> tuple[pd.DataFrame, np.ndarray]:
    """Find the levels at which the trials of each of ``stimuli`` are observed in each cell.

    Returns
    -------
    table, row_index
        The distinct ``cells``, then the rows with `SHARED` levels; and the row of each cell's
        trials, shape (cell, stimulus).
    """
    factors = hierarchy.design.factors
    rows = {tuple(cell.items()): index for index, cell in enumerate(cells)}
    row_index = np.zeros((len(cells), len(stimuli)), int)
    for cell, stimulus in np.ndindex(row_index.shape):
        shared = (
            n for n in hierarchy.within_factors if stimuli[stimulus] in factors[n].shared_stimuli
        )
        key = tuple((cells[cell] | dict.fromkeys(shared, SHARED)).items())
        row_index[cell, stimulus] = rows.setdefault(key, len(rows))
    return tabulate_cells([dict(key) for key in rows]), row_index


def summarize_columns(draws: np.ndarray) -> dict[str, np.ndarray]:
    """Compute `SUMMARY_COLUMNS` and ``p_positive`` over the first axis, and flatten the others."""
    draws = draws.reshape(len(draws), -1)
    lower, upper = np.quantile(draws, [0.025, 0.975], axis=0)
    moments = {
        "mean": draws.mean(axis=0, dtype=float),
        "sd": draws.std(axis=0, dtype=float, ddof=1),
    }
    return moments | {"lower": lower, "upper": upper, "p_positive": (draws > 0).mean(axis=0)}
