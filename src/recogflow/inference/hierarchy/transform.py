"""The transform of hierarchy_transform.stan, under which the posterior is nearly standard normal.

Neither a centred nor a non-centred hierarchy suits a likelihood that fixes some combinations of
effects tightly and others hardly at all. So the sampler moves each participant's effects in units
of their approximate posterior given the population, and the population in units of its approximate
marginal posterior. Unless ``factorizes_each``, one Cholesky factorization a gradient serves all
participants, and fixed matrices correct it for each. That is faster, but diverges if their
likelihoods differ greatly. The transform is a bijection whatever the approximation's quality.
"""

from typing import Any

import numpy as np
from numpy.linalg import cholesky, eigh, inv
from scipy.linalg import block_diag

from recogflow.inference.hierarchy.pilot import Approximation

# An SD is a softplus, which becomes exponential below this share of the SD's pilot estimate.
SD_SOFTNESS = 0.4
# Quadratic likelihoods understate the population's uncertainty.
POPULATION_SCALE = 1.3


def build_transform(approximation: Approximation) -> dict[str, Any]:
    """Build the transform's variables of hierarchy_data.stan."""
    population, covariance = approximation.population, approximation.covariance
    means, covariances = approximation.compute_moments()
    shared_precision = approximation.precision.mean(axis=0)
    precision = shared_precision + inv(covariance)
    # The combinations that the data fix come last, where they depend least on the population.
    factor = cholesky(covariance)
    values, vectors = eigh(factor.T @ shared_precision @ factor)
    basis = factor @ vectors
    inverse_root = np.sqrt(1 + values)[:, None] * inv(basis)
    values, vectors = eigh(inverse_root @ covariances @ inverse_root.T)
    own_factors = vectors * np.sqrt(values)[:, None] @ vectors.mT
    expected = approximation.expected

    sds = np.zeros(len(population.sd_scale))
    sds[population.sd_index] = np.sqrt(np.diag(covariance))
    raw_sds = np.full(len(sds), np.log(np.expm1(1 / SD_SOFTNESS)))
    spread = np.concatenate([raw_sds, population.extract_partials(covariance)])
    precisions = (
        approximation.compute_coefficient_terms()[1],
        _compute_spread_precision(approximation, spread, SD_SOFTNESS * sds),
    )
    return {
        "population_centre": np.concatenate([approximation.coefficients, spread]),
        "population_factor": POPULATION_SCALE * block_diag(*map(cholesky, map(inv, precisions))),
        "sd_softness": SD_SOFTNESS * sds,
        "basis": basis,
        "shared_precision": shared_precision,
        "shared_shift": ((means - expected) @ precision + expected @ shared_precision).T,
        "pilot_effects": means.T,
        "precision_difference": approximation.precision - shared_precision,
        "own_factor": np.concatenate([own_factors, own_factors @ own_factors], axis=2),
    }


def _compute_spread_precision(
    approximation: Approximation, centre: np.ndarray, softness: np.ndarray
) -> np.ndarray:
    """Add the prior's curvature to the Fisher information of the raw SDs and the partials."""
    population, count = approximation.population, len(softness)
    points = centre + 1e-6 * np.vstack([0 * centre, np.eye(len(centre))])
    sds = softness * np.logaddexp(0, points[:, :count])
    factors = population.build_covariance_factor(sds, points[:, count:])
    derivatives = (factors[1:] @ factors[1:].mT - factors[0] @ factors[0].T) / 1e-6
    information = np.zeros((len(centre), len(centre)))
    for precision in approximation.compute_marginal_terms()[1]:
        products = precision @ derivatives
        information += products.reshape(len(centre), -1) @ products.mT.reshape(len(centre), -1).T
    # An SD that the data only bound from above varies about as much as its estimate.
    prior = [(1 + 2 * population.sd_power) * SD_SOFTNESS**2, 2 * population.partial_shape - 1]
    return information / 2 + np.diag(np.concatenate(prior))
