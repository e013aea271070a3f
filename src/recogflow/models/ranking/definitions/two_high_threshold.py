"""The two-high-threshold model: as 1HTM, but each distractor is rejected with probability Dn."""

import numpy as np

from recogflow.models.ranking.curves import Curve, Edge
from recogflow.models.ranking.definitions import one_high_threshold
from recogflow.models.ranking.distributions import iterate_binomial, mix_ranks
from recogflow.models.ranking.likelihood import Array
from recogflow.models.ranking.monotonic import DetectionModelSpec, define_probability


def compute_guessing_ranks(alternatives: int, rejection: Array) -> Array:
    """Rank an undetected target at random among the alternatives that were not rejected."""
    remaining = np.stack([*iterate_binomial(1 - np.asarray(rejection), alternatives - 1)], -1)
    return remaining @ (np.tri(alternatives) / np.arange(1, alternatives + 1)[:, None])


class TwoHighThresholdModel(DetectionModelSpec):
    name, order, color = "2HTM", 6, "#E69F00"
    free_parameters = (
        define_probability("Do", (0.15, 0.6), symbol="Dₒ"),
        define_probability("Dn", (0.05, 0.4), symbol="Dₙ"),
    )
    nested_at_bound = ("1HTM",)
    edges = (
        Edge(one_high_threshold.MODEL.edges[0].curve, lambda _, s: (s, 0.0)),
        Edge(Curve("Do = 0", compute_guessing_ranks), lambda _, s: (0.0, s)),
    )

    def compute_ranks(self, alternatives: int, detection: Array, rejection: Array) -> Array:
        guessing_ranks = compute_guessing_ranks(alternatives, rejection)
        return mix_ranks(detection, np.eye(alternatives)[0], guessing_ranks)


MODEL = TwoHighThresholdModel()
