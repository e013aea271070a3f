"""The one-high-threshold model: detection with probability Do, and otherwise a random rank."""

import numpy as np

from recogflow.models.ranking.distributions import mix_ranks
from recogflow.models.ranking.likelihood import Array
from recogflow.models.ranking.monotonic import MonotonicModelSpec, define_probability


class OneHighThresholdModel(MonotonicModelSpec):
    name, order, color = "1HTM", 5, "#D55E00"
    free_parameters = (define_probability("Do", (0.15, 0.7), symbol="Dₒ"),)

    def compute_ranks(self, alternatives: int, detection: Array) -> Array:
        return mix_ranks(detection, np.eye(alternatives)[0], 1 / alternatives)


MODEL = OneHighThresholdModel()
