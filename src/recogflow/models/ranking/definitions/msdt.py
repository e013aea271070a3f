"""Mixture signal detection: EVSDT with probability lambda, and otherwise a random rank."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import expit

from recogflow.models.ranking import monotonic, surfaces
from recogflow.models.ranking.curves import Edge
from recogflow.models.ranking.definitions import evsdt, one_high_threshold
from recogflow.models.ranking.design import Design, RankingTask
from recogflow.models.ranking.distributions import MAX_MU, compute_mu, mix_ranks
from recogflow.models.ranking.likelihood import Array, Mask, estimate_rates

# Kellen & Klauer's footnote 4. Beyond it, the model is within 1e-11 of its limit, 1HTM.
MU_BOUND = 10.0


class MixtureModel(monotonic.MonotonicModelSpec):
    name, order, color = "MSDT", 4, "#56B4E9"
    free_parameters = (
        monotonic.define_familiarity("mu", (1.5, 3.5), "μ", MU_BOUND),
        monotonic.define_probability("lambda", (0.3, 0.8), "λ"),
    )
    edges = (
        Edge(one_high_threshold.MODEL.edges[0].curve, lambda _, s: (MU_BOUND, s)),
        Edge(evsdt.MODEL.edges[0].curve, lambda _, s: (np.minimum(compute_mu(s), MU_BOUND), 1.0)),
    )

    def compute_ranks(self, alternatives: int, mu: Array, attention: Array) -> Array:
        return mix_ranks(attention, evsdt.MODEL.compute_ranks(alternatives, mu), 1 / alternatives)

    def get_surface_parameters(self, alternatives: int, *coordinates: Array) -> tuple[Array, Array]:
        """The accuracy is that of EVSDT at ``MAX_MU * x``, and y sets mu from there upwards."""
        matched_mu = MAX_MU * coordinates[0]
        mu = matched_mu + coordinates[1] * (MAX_MU - matched_mu)
        gain, max_gain = (
            evsdt.MODEL.compute_ranks(alternatives, value)[..., 0] - 1 / alternatives
            for value in (matched_mu, mu)
        )
        return mu, np.clip(gain / np.maximum(max_gain, 1e-12), 0, 1)

    def maximize_interior(
        self, task: RankingTask, cell_counts: Array, floor: Array | float = -np.inf
    ) -> tuple[Array, Array]:
        # With more than two ranks there can be a mode at a small mu and another at a large one.
        # At x = 0 the model is at chance for every y.
        band_count = 4 if task.choices > 2 else 1
        surface = surfaces.Surface(self.compute_surface, band_count, 1.7, lower_margins=(0.1, 0))
        return surfaces.maximize_surface(surface, task, cell_counts, floor)

    def flag_unidentified(self, task: RankingTask, cell_counts: Array, estimates: Array) -> Mask:
        flags = super().flag_unidentified(task, cell_counts, estimates)
        flags[estimate_rates(cell_counts)[0] == 1] = False
        # Either parameter at zero gives chance, for every value of the other.
        flags[(estimates == 0).any(1)] = True
        return flags

    def get_equivalent_model(self, design: Design) -> str:
        return "DPSDT" if design.rank_count <= 2 else self.name

    def list_extra_correlations(self, fits: Any) -> Iterator[tuple[str, str, str, Any]]:
        """Kellen & Klauer's footnote 5: checks that the correlation is not due to outliers."""
        for name, transform in (("tanh(mu)", np.tanh), ("logistic(mu)", expit)):
            yield name, "lambda", "all", fits.assign(**{name: transform(fits["mu"])})
        yield "mu", "lambda", "above chance", fits[fits["above_chance"]]


MODEL = MixtureModel()
