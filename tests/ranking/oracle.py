"""The paper's equations in direct form, integrated and minimized by scipy."""

from math import comb, erfc, exp, pi, sqrt

import numpy as np
from scipy.integrate import quad
from scipy.optimize import minimize
from scipy.special import xlogy

BOUNDS = {
    "EVSDT": [(0, 10)],
    "UVSDT": [(0, 10), (0.01, 20)],
    "DPSDT": [(0, 10), (0, 1)],
    "MSDT": [(0, 10), (0, 1)],
    "1HTM": [(0, 1)],
    "2HTM": [(0, 1), (0, 1)],
}


def integrate_normal_rank(rank, alternatives, mu, sigma):
    """Equations 1 and 2: the probability that exactly rank - 1 distractors exceed the target."""

    def evaluate_integrand(z):
        below = erfc(-(mu + sigma * z) / sqrt(2)) / 2
        return below ** (alternatives - rank) * (1 - below) ** (rank - 1) * exp(-z * z / 2)

    return (
        comb(alternatives - 1, rank - 1)
        * quad(evaluate_integrand, -np.inf, np.inf)[0]
        / sqrt(2 * pi)
    )


def compute_guessing_rank(rank, alternatives, rejection):
    """G and H: the target has a uniform rank among the alternatives that were not rejected."""
    n = alternatives - 1
    return sum(
        comb(n, remaining_count)
        * (1 - rejection) ** remaining_count
        * rejection ** (n - remaining_count)
        / (remaining_count + 1)
        for remaining_count in range(rank - 1, alternatives)
    )


def compute_probability(model, rank, alternatives, values):
    first, second, is_first = values[0], values[-1], rank == 1
    match model:
        case "EVSDT":
            return integrate_normal_rank(rank, alternatives, first, 1)
        case "UVSDT":
            return integrate_normal_rank(rank, alternatives, first, second)
        case "DPSDT":
            return second * is_first + (1 - second) * integrate_normal_rank(
                rank, alternatives, first, 1
            )
        case "MSDT":
            attended = integrate_normal_rank(rank, alternatives, first, 1)
            return second * attended + (1 - second) / alternatives
        case "1HTM":
            return first * is_first + (1 - first) / alternatives
        case "2HTM":
            return first * is_first + (1 - first) * compute_guessing_rank(
                rank, alternatives, second
            )


def compute_g2(values, model, alternatives, counts):
    """G² of one row of counts: the modelled ranks, later ones, correct and incorrect singles."""
    p = [
        compute_probability(model, rank, alternatives, values) for rank in range(1, len(counts) - 2)
    ]
    expected = np.append(
        sum(counts[:-2]) * np.array([*p, 1 - sum(p)]), sum(counts[-2:]) * np.array([p[0], 1 - p[0]])
    )
    return 2 * xlogy(counts, counts / np.maximum(expected, 1e-12)).sum()


def fit_model(model, alternatives, counts, start):
    return minimize(compute_g2, start, (model, alternatives, counts), bounds=BOUNDS[model])
