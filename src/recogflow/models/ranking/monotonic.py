"""Faster fitting strategies, for models whose geometry is known, and their shared parameters."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recogflow.models.ranking import curves, likelihood
from recogflow.models.ranking.design import RankingTask
from recogflow.models.ranking.likelihood import Array, Mask
from recogflow.models.ranking.spec import NEARLY_ONE, RankingModelSpec, RankingParameter


def define_probability(
    name: str, recovery_range: tuple[float, float], label: str = "", symbol: str = ""
) -> RankingParameter:
    """Define a parameter from 0 to 1."""
    parameter = RankingParameter(name, label or name, recovery_range=recovery_range, symbol=symbol)
    return replace(parameter, unit="probability", lower=0, upper=1)


def define_familiarity(
    name: str, recovery_range: tuple[float, float], label: str, upper: float = np.inf
) -> RankingParameter:
    """Define a non-negative parameter in units of the distractors' standard deviation."""
    parameter = RankingParameter(name, label, recovery_range=recovery_range, scale=1)
    return replace(parameter, unit="distractor SDs", lower=0, upper=upper)


class MonotonicModelSpec(RankingModelSpec):
    """A model whose ``edges`` all increase in accuracy and enclose its predictions of two ranks.

    With two ranks, its interior then fits exactly or not at all. Its coordinates must keep the
    coarse searches within `fitting.SCAN_SHORTFALL` and `surfaces.START_SHORTFALL`, so that the NML
    sum can skip negligible data sets. By default they are the parameters themselves.
    """

    is_monotonic = True
    golden_step_count, profile_scan_limit = 22, NEARLY_ONE

    def get_surface_parameters(self, alternatives: int, *coordinates: Array) -> Sequence[Array]:
        return coordinates

    def flag_unidentified(self, task: RankingTask, cell_counts: Array, estimates: Array) -> Mask:
        # Above the model's minimum, accuracy alone is matched by a curve of parameter values.
        minimum = curves.tabulate_curve(self.edges[0].curve, task).cells[0, 0]
        above_minimum = likelihood.estimate_rates(cell_counts)[0] > minimum + 1e-11
        flags = above_minimum & ~likelihood.has_ranked_errors(cell_counts, task)
        return np.column_stack([flags, flags])


class DetectionModelSpec(MonotonicModelSpec):
    """A mixture of detection, which ranks the target first, and the curve of its last edge."""

    def maximize_interior(
        self, task: RankingTask, cell_counts: Array, floor: Array | float = -np.inf
    ) -> tuple[Array, Array]:
        """Return points that hold the detection probability and the position on the curve.

        Detection adds only correct first choices. So the errors alone determine the position, and
        detection supplies the remaining accuracy.
        """
        curve, errors = self.edges[-1].curve, np.ascontiguousarray(cell_counts[:, 1:-1])
        maxima, position = curves.tabulate_errors(curve, task).fit_counts(errors)
        error_rates = curves.tabulate_curve(curve, task).cells[:, -1]
        error_rate = np.maximum(np.interp(position, curves.POSITIONS, error_rates), 1e-300)
        detection = 1 - (1 - likelihood.estimate_rates(cell_counts)[0]) / error_rate
        maxima += likelihood.maximize_accuracy(cell_counts)
        return np.where(detection > 0, maxima, -np.inf), np.column_stack([detection, position])
