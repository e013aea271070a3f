"""Equal-variance signal detection: the target's familiarity is normal with mean mu and SD 1."""

from recogflow.models.ranking.distributions import compute_mu, compute_normal_ranks
from recogflow.models.ranking.likelihood import Array
from recogflow.models.ranking.monotonic import MonotonicModelSpec, define_familiarity


class EqualVarianceModel(MonotonicModelSpec):
    name, order, color = "EVSDT", 1, "#0072B2"
    free_parameters = (define_familiarity("mu", (0.4, 1.6), "μ"),)
    compute_ranks = staticmethod(compute_normal_ranks)

    def get_surface_parameters(self, alternatives: int, *coordinates: Array) -> list[Array]:
        return [compute_mu(*coordinates)]


MODEL = EqualVarianceModel()
