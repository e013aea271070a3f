"""Unequal-variance signal detection: the target's familiarity has mean mu and SD sigma."""

from typing import Any

import numpy as np

from recogflow.models.ranking.curves import Curve, Edge
from recogflow.models.ranking.design import RankingTask
from recogflow.models.ranking.distributions import (
    MAX_DISTANCE,
    compute_distance,
    compute_normal_ranks,
    integrate_ranks,
)
from recogflow.models.ranking.likelihood import Array, Mask, estimate_rates
from recogflow.models.ranking.monotonic import MonotonicModelSpec, define_familiarity
from recogflow.models.ranking.surfaces import Surface


def convert_coordinates(distance: Any, spread: Any) -> tuple[Array, Array]:
    """Return mu and sigma at a point of `integrate_ranks`. Mu is NaN where any value gives it."""
    cos = 1 - np.asarray(spread, float)
    with np.errstate(divide="ignore", invalid="ignore"):
        return distance / cos, np.sqrt(1 - cos**2) / cos


class UnequalVarianceModel(MonotonicModelSpec):
    name, order, color = "UVSDT", 2, "#666666"
    free_parameters = (
        define_familiarity("mu", (0.5, 2.0), "μ"),
        define_familiarity("sigma", (1.1, 2.0), "σ"),
    )
    nested_in_interior = ("EVSDT",)
    compute_ranks = staticmethod(compute_normal_ranks)
    edges = (
        Edge(
            Curve("mu = 0", lambda k, s: integrate_ranks(k, 0.0, s)),
            lambda _, s: (np.where(s == 1, np.nan, 0), convert_coordinates(0.0, s)[1]),
        ),
        Edge(
            Curve("sigma = 0", lambda k, s: integrate_ranks(k, compute_distance(s), 0.0)),
            lambda _, s: (compute_distance(s), 0.0),
        ),
        Edge(
            Curve("sigma = inf", lambda k, s: integrate_ranks(k, compute_distance(s), 1.0)),
            lambda _, s: convert_coordinates(compute_distance(s), 1.0),
        ),
    )
    # At y = 1 the middle ranks have no probability.
    surface = Surface(
        lambda k, x, y: integrate_ranks(k, MAX_DISTANCE * x, y), 1, 1.7, upper_margins=(0, 0.1)
    )

    def get_surface_parameters(self, alternatives: int, *coordinates: Array) -> tuple[Array, Array]:
        return convert_coordinates(MAX_DISTANCE * coordinates[0], coordinates[1])

    def scale_nuisance(self, nuisance: Array, fixed: Array) -> Array:
        return (1 + fixed) * nuisance

    def flag_unidentified(self, task: RankingTask, cell_counts: Array, estimates: Array) -> Mask:
        flags = super().flag_unidentified(task, cell_counts, estimates)
        # Perfect accuracy requires an infinite mu.
        flags[estimate_rates(cell_counts)[0] == 1, 0] = False
        return flags


MODEL = UnequalVarianceModel()
