"""Dual-process signal detection: recollection with probability R, and otherwise EVSDT."""

import numpy as np

from recogflow.models.ranking.curves import Edge
from recogflow.models.ranking.definitions import evsdt, one_high_threshold
from recogflow.models.ranking.distributions import MAX_MU, compute_mu, mix_ranks
from recogflow.models.ranking.likelihood import Array
from recogflow.models.ranking.monotonic import (
    DetectionModelSpec,
    define_familiarity,
    define_probability,
)


class DualProcessModel(DetectionModelSpec):
    name, order, color = "DPSDT", 3, "#009E73"
    free_parameters = define_familiarity("mu", (0.1, 1.0), "μ"), define_probability("R", (0.1, 0.6))
    nested_at_bound = ("1HTM", "EVSDT")
    edges = (
        Edge(one_high_threshold.MODEL.edges[0].curve, lambda _, s: (0.0, s)),
        Edge(evsdt.MODEL.edges[0].curve, lambda _, s: (compute_mu(s), 0.0)),
    )

    def compute_ranks(self, alternatives: int, mu: Array, recollection: Array) -> Array:
        familiarity_ranks = evsdt.MODEL.compute_ranks(alternatives, mu)
        return mix_ranks(recollection, np.eye(alternatives)[0], familiarity_ranks)

    def get_surface_parameters(self, alternatives: int, *coordinates: Array) -> tuple[Array, Array]:
        return MAX_MU * coordinates[1], coordinates[0]

    def get_interior_parameters(self, alternatives: int, x: Array, y: Array) -> tuple[Array, Array]:
        return compute_mu(y), x


MODEL = DualProcessModel()
