"""A toy model: the probability of a rank is exp(-decay) times that of the rank before it."""

import numpy as np
from scipy.special import softmax

from recogflow.models.ranking.spec import RankingModelSpec, RankingParameter


class GeometricModel(RankingModelSpec):
    name = "Geometric"
    free_parameters = (RankingParameter("decay", "κ", recovery_range=(0.3, 1.5)),)

    def compute_ranks(self, alternatives, decay):
        return softmax(-decay[..., None] * np.arange(alternatives), axis=-1)


MODEL = GeometricModel()
