"""What every LBA model declares, and the simulator that they share."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from recogflow.measures import Measure
from recogflow.models.lba.race import simulate_race
from recogflow.models.spec import ModelSpec, Parameter
from recogflow.scoring.scores import combine_rates
from recogflow.tasks import TaskSpec

BOUNDARY = Parameter("boundary", "Boundary", unit="a.u.", lower=0)
NDT = Parameter("ndt", "Non-decision time", unit="s", lower=0)
LAPSE = Parameter("lapse", "Lapse probability", lower=0, upper=1)
# The response index of a trial whose RT is outside the window.
NO_RESPONSE = -1


def build_height_contrasts(response_count: int) -> np.ndarray:
    """Build the orthonormal linear and quadratic contrasts, shape (contrast, accumulator)."""
    contrasts = np.array({2: [[1, -1]], 3: [[1, 0, -1], [-1, 2, -1]]}[response_count])
    return contrasts / np.linalg.norm(contrasts, axis=1, keepdims=True)


@dataclass(frozen=True)
class Conditions:
    """One participant's trials, grouped by their mean drifts.

    Attributes
    ----------
    trial_index
        Each trial's condition, from 0, shape (trial,).
    design
        Maps the ``drift`` block to mean drifts, shape (condition, accumulator, drift parameter).
    score_weights
        Each condition's share of the primary score's stimulus type, and of its baseline, shape
        (2, condition). All zero if the model implies no score.
    """

    trial_index: np.ndarray
    design: np.ndarray
    score_weights: np.ndarray

    def get_score_conditions(self) -> np.ndarray:
        """Return the indices of the conditions that the primary score depends on."""
        return np.flatnonzero(self.score_weights.any(axis=0))

    def compute_score(self, shares: np.ndarray, task: TaskSpec) -> np.ndarray:
        """Compute the primary score from its response's shares, shape (..., score condition)."""
        rates = shares @ self.score_weights[:, self.get_score_conditions()].T
        return combine_rates(task.primary_score, rates[..., 0], rates[..., 1])


@dataclass(frozen=True)
class LbaModelSpec(ModelSpec):
    """An LBA with one accumulator for each response of ``task``.

    Its blocks are ``drift``, ``start``, ``boundary``, ``ndt``, and optionally ``head_start`` and,
    as the last, ``lapse``. In an array of parameter values, the last axis is in the order of
    ``parameters``. Only a model with ``lapse`` uses misses; others are conditional on an answer.

    Attributes
    ----------
    Priors, priors
        The `ConfigModel` of the keys under ``lba.priors.<name>``, and an instance of it.
    as_published
        Whether the likelihood ignores the RT cuts and the deadline, as in the model's paper.
    observes_misses
        False omits the block ``lapse``. `adapt_to_window` sets it.
    stan_source
        The file in stan/ with the transforms and the log prior. stan/models.stan includes it.
    reversed_parameters
        The default of ``against_ldi``: the parameters expected to fall as the primary score rises.
    is_published
        Whether the model is from a paper, so that a study's ``as_published`` applies to it.
    needs_stimuli, needs_lure_bins
        Whether a fit needs trials of every stimulus type, and whether a study needs lure bins.
    min_response_count
        The number of responses that a task must have.
    """

    task: TaskSpec
    priors: Any
    as_published: bool = False
    observes_misses: bool = True

    Priors: ClassVar[Any]
    stan_source: ClassVar[str]
    reversed_parameters: ClassVar[tuple[str, ...]] = ()
    is_published: ClassVar[bool] = False
    needs_stimuli: ClassVar[bool] = True
    needs_lure_bins: ClassVar[bool] = False
    min_response_count: ClassVar[int] = 2

    @property
    @abstractmethod
    def accumulator_parameters(self) -> dict[str, tuple[str, str]]:
        """For each response, the names of the drift and bias whose correlations are compared."""

    @property
    def contaminant(self) -> float:
        """The proportion of trials that are uniform over responses and over the window."""
        return 0.0

    @property
    def implied_score(self) -> Measure | None:
        """The derived measure, if any, that `Conditions.compute_score` gives for each draw."""
        return None

    @cached_property
    def block_indices(self) -> dict[str, list[int]]:
        """Each block's indices in ``parameters``, from 0."""
        names = list(self.parameters)
        return {key: [names.index(p.name) for p in block] for key, block in self.blocks.items()}

    @abstractmethod
    def build_conditions(self, trials: pd.DataFrame) -> Conditions:
        """Group one participant's trials, which have ``stimulus`` and ``lure_bin``."""

    @abstractmethod
    def build_prior_matrix(self) -> np.ndarray:
        """Build the argument ``prior`` of the log prior in `stan_source`, shape (prior, 2)."""

    @abstractmethod
    def draw_from_prior(self, size: int, rng: np.random.Generator) -> np.ndarray:
        """Draw parameter values from the prior, shape (size, parameter)."""

    @abstractmethod
    def compute_init_box(self, rt: np.ndarray) -> np.ndarray:
        """Compute `Posterior.init_box` from a participant's RTs in seconds."""

    @abstractmethod
    def describe_priors(self) -> str:
        """Describe the model and its priors for a methods section."""

    def compute_derived_measures(self, values: Mapping[str, Any]) -> dict[str, np.ndarray]:
        """Compute the derived measures other than `implied_score`, from arrays by parameter."""
        return {}

    def adapt_to_window(self, observations: pd.DataFrame) -> Self:
        """Omit ``lapse`` if no trial is ``censored``, since the likelihood is then free of it."""
        return replace(self, observes_misses=bool(observations["censored"].any()))

    def create_block(self, name: str, family: str, unit: str) -> list[Parameter]:
        """Create one parameter for each accumulator."""
        return [Parameter(f"{name}_{r}", family, r, unit, r) for r in self.task.responses]

    def simulate_responses(
        self, parameters: np.ndarray, trials: pd.DataFrame, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Simulate one participant's trials once for each draw.

        Parameters
        ----------
        parameters
            Shape (draw, parameter).
        trials
            With ``stimulus``, ``lure_bin`` and `WINDOW_COLUMNS`.

        Returns
        -------
        response, rt
            Indices of ``task.responses`` or `NO_RESPONSE`, and seconds; shape (draw, trial).
            The RT of a lapse is infinite.
        """
        blocks = {name: parameters[:, indices] for name, indices in self.block_indices.items()}
        conditions = self.build_conditions(trials)
        drifts = np.einsum("kap,dp->dka", conditions.design, blocks["drift"])
        drifts = drifts[:, conditions.trial_index]
        starts, boundary, ndt = blocks["start"][:, None], blocks["boundary"], blocks["ndt"]
        head_starts = blocks["head_start"][:, None] if "head_start" in blocks else 0
        response, rt = simulate_race(drifts, starts, boundary, ndt, rng, head_starts)
        earliest, latest = trials[["earliest", "latest"]].iloc[0]
        is_guess = rng.random(rt.shape) < self.contaminant
        response[is_guess] = rng.integers(len(self.task.responses), size=is_guess.sum())
        rt[is_guess] = rng.uniform(earliest, latest, is_guess.sum())
        if "lapse" in blocks and trials["censored"].iloc[0]:
            rt[rng.random(rt.shape) < blocks["lapse"]] = np.inf
        return np.where((rt < earliest) | (rt > latest), NO_RESPONSE, response), rt
