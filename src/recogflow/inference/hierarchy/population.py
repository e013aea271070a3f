"""The population distribution of the participants' effects, and its priors."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Population:
    """Participant i's effects are Normal(B @ regressors[i], diag(sd) @ correlation @ diag(sd)).

    An effect is a latent parameter's mean over the within-participant cells, or one contrast of it.

    Attributes
    ----------
    regressors
        The between-participant design matrix, shape (participant, regressor).
    coefficient_cells
        Each coefficient's effect and regressor, shape (2, coefficient). The rest of B is zero.
    coefficient_mean, coefficient_scale
        The coefficients' normal priors.
    sd_index
        Each effect's index among the SDs, since the contrasts of one term share an SD.
    sd_scale, sd_power
        An SD's prior is half-normal, times the SD to this power.
    correlated_count
        The number of leading effects that are correlated. The others are independent.
    concentration
        The parameter of the LKJ prior on their correlations.
    """

    regressors: np.ndarray
    coefficient_cells: np.ndarray
    coefficient_mean: np.ndarray
    coefficient_scale: np.ndarray
    sd_index: np.ndarray
    sd_scale: np.ndarray
    sd_power: np.ndarray
    correlated_count: int
    concentration: float = 2.0

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of participants and of effects."""
        return len(self.regressors), len(self.sd_index)

    @cached_property
    def partial_cells(self) -> tuple[np.ndarray, ...]:
        """Each partial correlation's row and column in the Cholesky factor."""
        return np.tril_indices(self.correlated_count, -1)

    @property
    def partial_shape(self) -> np.ndarray:
        """Each partial correlation's symmetric beta shape (Lewandowski et al., 2009)."""
        return self.concentration + (self.correlated_count - 2 - self.partial_cells[1]) / 2

    @property
    def typical_sds(self) -> np.ndarray:
        """A plausible SD of each effect under the prior."""
        return (self.sd_scale * np.sqrt(self.sd_power + 0.25))[self.sd_index]

    def split_parameters(self, values: np.ndarray) -> list[np.ndarray]:
        """Split the last axis into coefficients, SDs and Fisher's z of the partial correlations."""
        return np.split(values, np.cumsum([len(self.coefficient_mean), len(self.sd_scale)]), -1)

    def build_coefficient_matrix(self, coefficients: np.ndarray) -> np.ndarray:
        """Build B, shape (..., effect, regressor), from ``coefficients``, (..., coefficient)."""
        matrix = np.zeros((*coefficients.shape[:-1], self.shape[1], self.regressors.shape[1]))
        matrix[..., *self.coefficient_cells] = coefficients
        return matrix

    def build_covariance_factor(self, sds: np.ndarray, partials: np.ndarray) -> np.ndarray:
        """Build the covariance's Cholesky factor, shape (..., effect, effect)."""
        count = self.shape[1]
        z = np.zeros((*partials.shape[:-1], count, count))
        rows, columns = self.partial_cells
        z[..., rows, columns] = partials
        remainder = np.cosh(z) / np.cumprod(np.cosh(z), axis=-1)
        return sds[..., self.sd_index, None] * (np.tanh(z) + np.eye(count)) * remainder

    def extract_partials(self, covariance: np.ndarray) -> np.ndarray:
        """Compute the ``partials`` of `build_covariance_factor` from a covariance matrix."""
        factor = np.linalg.cholesky(covariance)
        remainder = np.sqrt(np.cumsum(factor[:, ::-1] ** 2, axis=1))[:, ::-1]
        return np.arctanh(factor[self.partial_cells] / remainder[self.partial_cells])

    def build_stan_data(self) -> dict[str, Any]:
        """Build the population's variables of hierarchy_data.stan."""
        count, partial_count = self.shape[1], len(self.partial_shape)
        coefficient_index = self.build_coefficient_matrix(np.arange(len(self.coefficient_mean)) + 1)
        partial_index = np.zeros((count, count), int)
        partial_index[self.partial_cells] = np.arange(partial_count) + 1
        return {
            "pooled_count": count,
            "regressor_count": self.regressors.shape[1],
            "coefficient_count": len(self.coefficient_mean),
            "sd_count": len(self.sd_scale),
            "partial_count": partial_count,
            "regressors": self.regressors.T,
            "coefficient_index": coefficient_index.astype(int).ravel("F") + 1,
            "partial_index": partial_index.ravel("F") + 1,
            "sd_index": self.sd_index + 1,
            "coefficient_mean": self.coefficient_mean,
            "coefficient_scale": self.coefficient_scale,
            "sd_scale": self.sd_scale,
            "sd_power": self.sd_power,
            "partial_shape": self.partial_shape,
        }
