"""Approximate the joint posterior by a Gaussian for each participant, in a few hundred gradients.

The approximation only sets the sampler's coordinates. Each participant's log likelihood is replaced
by the quadratic that fits its gradients over the participant's current Gaussian, which is a
natural-gradient step of variational inference (Khan & Lin, 2017). The population follows by EM.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.linalg import cholesky, eigh, inv, solve

from recogflow.inference.hierarchy.population import Population

type GradientFunction = Callable[[np.ndarray], np.ndarray]
"""From effects to the log likelihood's gradients, both of shape (point, participant, effect)."""

# The weight of an iteration's quadratics, until the participants' mean moves by less than
# TOLERANCE initial SDs in every effect; and the weights that then average the last quadratics.
STEP_SIZE = 0.6
AVERAGING_STEP_SIZES = (1 / 2, 1 / 3, 1 / 4, 1 / 5)
TOLERANCE = 0.05
MAX_ITERATION_COUNT = 30
EM_STEP_COUNT = 15
# A participant's weight is halved until no effect moves further than this many initial SDs.
MAX_MOVE = 1.5
MAX_HALVING_COUNT = 12


@dataclass
class Approximation:
    """Quadratic log likelihoods, ``shift @ x - x @ precision @ x / 2``, and a population estimate.

    Attributes
    ----------
    shift, precision
        Shape (participant, effect) and (participant, effect, effect).
    coefficients, covariance
        Shape (coefficient,) and (effect, effect).
    """

    population: Population
    shift: np.ndarray
    precision: np.ndarray
    coefficients: np.ndarray
    covariance: np.ndarray

    @property
    def expected(self) -> np.ndarray:
        """Each participant's population mean, shape (participant, effect)."""
        matrix = self.population.build_coefficient_matrix(self.coefficients)
        return self.population.regressors @ matrix.T

    def compute_moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Compute each participant's mean and covariance, given the population."""
        covariances, expected = inv(inv(self.covariance) + self.precision), self.expected
        gradients = self.shift - np.matvec(self.precision, expected)
        return expected + np.matvec(covariances, gradients), covariances

    def compute_marginal_terms(self) -> tuple[np.ndarray, np.ndarray]:
        """Compute ``shift`` and ``precision`` for `expected`, with the effects integrated out."""
        shrinkage = inv(np.eye(len(self.covariance)) + self.precision @ self.covariance)
        return np.matvec(shrinkage, self.shift), shrinkage @ self.precision

    def compute_coefficient_terms(self) -> tuple[np.ndarray, np.ndarray]:
        """Compute the shift and the precision of the coefficients' posterior."""
        population, (shift, precision) = self.population, self.compute_marginal_terms()
        (effect, regressor), x = population.coefficient_cells, population.regressors
        products = np.einsum("iab,ip,iq->apbq", precision, x, x, optimize=True)
        prior_precision = population.coefficient_scale**-2.0
        return (
            (shift.T @ x)[effect, regressor] + prior_precision * population.coefficient_mean,
            products[effect, regressor][:, effect, regressor] + np.diag(prior_precision),
        )

    def update_population(self) -> None:
        """Take one EM step towards the mode of the coefficients, log SDs and correlations."""
        population, count = self.population, self.population.correlated_count
        shift, precision = self.compute_coefficient_terms()
        self.coefficients = solve(precision, shift)
        means, covariances = self.compute_moments()
        deviations = means - self.expected
        scatter = deviations.T @ deviations + covariances.sum(axis=0)
        squares = np.bincount(population.sd_index, np.diag(scatter))
        df = len(means) * np.bincount(population.sd_index) - 1 - population.sd_power
        variances = 2 * squares / (df + np.sqrt(df**2 + 4 * squares / population.sd_scale**2))
        # The LKJ prior is as informative as this many participants with uncorrelated effects.
        weight = len(means) / (len(means) + 2 * population.concentration + count - 1)
        scales = np.sqrt(np.diag(scatter))
        correlation = np.zeros_like(scatter)
        correlation[:count, :count] = weight * (scatter / np.outer(scales, scales))[:count, :count]
        np.fill_diagonal(correlation, 1)
        sds = np.sqrt(variances)[population.sd_index]
        self.covariance = correlation * np.outer(sds, sds)


def approximate_posterior(
    population: Population,
    compute_gradients: GradientFunction,
    initial_effects: np.ndarray,
    rng: np.random.Generator,
) -> Approximation:
    """Fit an `Approximation`, starting from ``initial_effects``, shape (participant, effect)."""
    sds = population.typical_sds
    anchor_precision, anchors = np.diag((sds / 3) ** -2.0), initial_effects
    precision = np.tile(anchor_precision, (len(anchors), 1, 1))
    result = Approximation(
        population, anchors @ anchor_precision, precision, np.zeros(0), np.diag(sds**2)
    )
    result.coefficients = solve(*result.compute_coefficient_terms()[::-1])
    step_sizes = [STEP_SIZE] * MAX_ITERATION_COUNT + [*AVERAGING_STEP_SIZES]
    while step_sizes:
        step_size, (means, covariances) = step_sizes.pop(0), result.compute_moments()
        shift, precision, is_finite = _fit_quadratics(compute_gradients, means, covariances, rng)
        # A participant whose likelihood was not finite is drawn back to their last finite point.
        anchors = np.where(is_finite[:, None], means, anchors)
        shift[~is_finite] = (result.shift + anchors @ anchor_precision)[~is_finite]
        precision[~is_finite] = (result.precision + anchor_precision)[~is_finite]
        weights = np.full(len(means), step_size)
        for _ in range(MAX_HALVING_COUNT):
            proposal = replace(
                result,
                shift=result.shift + weights[:, None] * (shift - result.shift),
                precision=result.precision
                + weights[:, None, None] * (precision - result.precision),
            )
            is_far = (abs(proposal.compute_moments()[0] - means) > MAX_MOVE * sds).any(axis=1)
            if not is_far.any():
                break
            weights[is_far] /= 2
        result = proposal
        for _ in range(EM_STEP_COUNT):
            result.update_population()
        if (abs((result.compute_moments()[0] - means).mean(axis=0)) < TOLERANCE * sds).all():
            step_sizes = step_sizes[-len(AVERAGING_STEP_SIZES) :]
    return result


def _fit_quadratics(
    compute_gradients: GradientFunction,
    means: np.ndarray,
    covariances: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each participant's shift and precision, and whether their gradients were finite."""
    effect_count, factors = means.shape[1], cholesky(covariances)
    directions = np.sqrt(effect_count) * np.linalg.qr(rng.normal(size=factors.shape))[0]
    steps = np.moveaxis(factors @ directions, -1, 0)
    gradients = compute_gradients(np.concatenate([means + steps, means - steps]))
    is_finite = np.isfinite(gradients).all(axis=(0, 2))
    gradients[:, ~is_finite] = 0
    forward, backward = np.split(gradients, 2)
    # Stein's lemma gives the mean Hessian. It is made positive in the whitened coordinates.
    curvature = factors.mT @ np.moveaxis(backward - forward, 0, -1) @ directions.mT
    values, vectors = eigh((curvature + curvature.mT) / (4 * effect_count))
    unwhitened = solve(factors.mT, vectors)
    precision = unwhitened * np.maximum(values, 0)[:, None] @ unwhitened.mT
    return gradients.mean(axis=0) + np.matvec(precision, means), precision, is_finite
