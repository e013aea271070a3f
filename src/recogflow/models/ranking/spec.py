"""What a ranking model declares, and the generic methods that then fit it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit

from recogflow.models.ranking.curves import Curve, Edge
from recogflow.models.ranking.design import Design, RankingTask
from recogflow.models.ranking.likelihood import Array, Mask, compute_cells, compute_log_likelihood
from recogflow.models.ranking.surfaces import Surface, maximize_surface, refine_points
from recogflow.models.spec import ModelSpec, Parameter

# Models are evaluated at this magnitude in place of infinity. NEARLY_ONE is its unit coordinate.
MAX_MAGNITUDE, NEARLY_ONE = 1e7, 1 - 1e-7
# In a profile, the free parameter must be able to exceed the fixed one by a large factor.
MAX_NUISANCE_MAGNITUDE = 1e12
PROFILE_SCAN_SIZE = 9


@dataclass(frozen=True, kw_only=True)
class RankingParameter(Parameter):
    """A parameter of a ranking model. Searches run over a unit coordinate, from 0 to 1.

    Attributes
    ----------
    recovery_range
        The default range of its true values in model recovery.
    symbol
        Its name in figures, if that is not its ``label``.
    scale
        The distance from the lower bound that is near the middle of the unit coordinate. By
        default a finite range is mapped linearly, and an infinite one follows ``recovery_range``.
    """

    recovery_range: tuple[float, float]
    symbol: str = ""
    scale: float | None = None

    @property
    def unit_scale(self) -> float:
        """``scale``, or its default."""
        width = self.upper - self.lower
        return self.scale or (width if width < np.inf else max(map(abs, self.recovery_range)))

    def convert_from_unit(self, unit: Array) -> Array:
        """Map unit coordinates to values. 0 and 1 give exactly the bounds."""
        width, scale = self.upper - self.lower, self.unit_scale
        with np.errstate(divide="ignore"):
            if np.isinf(self.lower):
                ceiling = scale * unit / (1 - unit) if np.isinf(self.upper) else self.upper
                return ceiling - scale * (1 - unit) / unit
            value = self.lower + unit / (1 / width * unit + (1 - unit) / scale)
        return np.where(unit == 1, self.upper, value)

    def convert_to_unit(self, value: Array) -> Array:
        """Invert `convert_from_unit`."""
        width, scale = self.upper - self.lower, self.unit_scale
        if scale < width:
            value = np.minimum(value, self.convert_from_unit(np.array(NEARLY_ONE)))
        if np.isfinite(self.lower):
            return (value - self.lower) / (scale + (value - self.lower) * (1 - scale / width))
        if np.isfinite(self.upper):
            return scale / (scale + self.upper - value)
        return expit(np.arcsinh(value / scale / 2))

    def round_to_bounds(self, value: Array) -> Array:
        """Replace values that a search cannot distinguish from a bound with that bound."""
        for bound in (self.lower, self.upper):
            if np.isinf(bound):
                value = np.where(np.sign(bound) * value > 1e5 * self.unit_scale, bound, value)
            else:
                value = np.where(abs(value - bound) < 1e-8 * self.unit_scale, bound, value)
        return value


class RankingModelSpec(ModelSpec):
    """A model of the target's rank. A subclass needs only the first two attributes and a name.

    Attributes
    ----------
    free_parameters
        One or two parameters, in the order of the arguments of ``compute_ranks``.
    compute_ranks
        Takes the number of alternatives and an array for each parameter, all of one shape, and
        returns the probabilities of the ranks, shape (..., alternatives). It must be continuous,
        and defined at finite bounds and up to 1e12 towards infinite ones.
    nested_at_bound, nested_in_interior
        The names of the models that result from fixing one parameter at a bound, or at an
        interior value. Each gets a likelihood-ratio test.
    color
        Its colour in figures.
    is_monotonic
        Whether it has the properties of `MonotonicModelSpec`.
    golden_step_count, profile_scan_limit
        The iterations, and the largest unit coordinate, of the search in `compute_profile`.
    """

    free_parameters: ClassVar[tuple[RankingParameter, ...]]
    compute_ranks: Callable[..., Array]
    nested_at_bound: ClassVar[tuple[str, ...]] = ()
    nested_in_interior: ClassVar[tuple[str, ...]] = ()
    color = "#CC79A7"
    is_monotonic = False
    golden_step_count, profile_scan_limit = 48, 1.0

    def __init__(self) -> None:
        self.parameter_count = len(self.free_parameters)
        if self.parameter_count not in (1, 2):
            raise ValueError(f"{self.name} has {self.parameter_count} parameters; expected 1 or 2.")

    @property
    def blocks(self) -> dict[str, tuple[RankingParameter, ...]]:
        return {"memory": self.free_parameters}

    @cached_property
    def surface(self) -> Surface:
        """The predictions over the unit interval or square, with the settings of the search."""
        return Surface(self.compute_surface, 4, lower_margins=(0.1, 0.1), upper_margins=(0.1, 0.1))

    @cached_property
    def edges(self) -> Sequence[Edge]:
        """The curves that bound the model. The first wins a tie."""
        if self.parameter_count == 1:
            return [Edge(Curve(self.name, self.compute_surface), self.get_surface_parameters)]
        return [self._create_edge(index, side) for side in (0, 1) for index in (1, 0)]

    def get_surface_parameters(self, alternatives: int, *coordinates: Array) -> Sequence[Array]:
        """Map surface coordinates in [0, 1] to parameters, with more resolution at the bounds."""
        units = np.sin(np.pi / 2 * np.array(np.broadcast_arrays(*coordinates))) ** 2
        return [p.convert_from_unit(u) for p, u in zip(self.free_parameters, units, strict=True)]

    def compute_surface(self, alternatives: int, *coordinates: Array) -> Array:
        """Compute and validate the rank probabilities at surface coordinates."""
        values = list(map(_clip_magnitude, self.get_surface_parameters(alternatives, *coordinates)))
        ranks = self.compute_ranks(alternatives, *values)
        if not (valid := (abs(ranks.sum(-1) - 1) < 1e-8) & (ranks.min(-1) > -1e-12)).all():
            point = [float(np.broadcast_to(value, valid.shape)[~valid][0]) for value in values]
            raise ValueError(f"{self.name} at {point} gives invalid ranks {ranks[~valid][0]}.")
        return np.maximum(ranks, 0)

    def maximize_interior(
        self, task: RankingTask, cell_counts: Array, floor: Array | float = -np.inf
    ) -> tuple[Array, Array]:
        """Return the largest log likelihoods off the edges, and points of shape (row_count, 2)."""
        maxima, points = maximize_surface(self.surface, task, cell_counts, floor)
        if self.is_monotonic:
            return maxima, points
        return refine_points(self.surface, task, cell_counts, points)

    def get_interior_parameters(self, alternatives: int, x: Array, y: Array) -> Sequence[Array]:
        """Map the points of `maximize_interior` to parameters."""
        return self.get_surface_parameters(alternatives, x, y)

    def compute_profile(
        self, index: int, task: RankingTask, cell_counts: Array, unit: Array
    ) -> Array:
        """Maximize each row's log likelihood with parameter ``index`` at coordinate ``unit``."""
        fixed = _clip_magnitude(self.free_parameters[index].convert_from_unit(unit))

        def evaluate_likelihood(nuisance_unit: Array) -> Array:
            values = [fixed]
            if self.parameter_count == 2:
                nuisance = self.free_parameters[1 - index].convert_from_unit(nuisance_unit)
                nuisance = _clip_magnitude(nuisance, MAX_NUISANCE_MAGNITUDE)
                values.insert(1 - index, self.scale_nuisance(nuisance, fixed))
            ranks = self.compute_ranks(task.alternatives, *values)
            return compute_log_likelihood(cell_counts, compute_cells(ranks, task))

        if self.parameter_count == 1:
            return evaluate_likelihood(unit)
        # A scan brackets the maximum, and a golden-section search refines it.
        grid = np.linspace(0, self.profile_scan_limit, PROFILE_SCAN_SIZE)
        scan = np.array([evaluate_likelihood(np.full(len(unit), point)) for point in grid])
        low, middle, high = grid.take(scan.argmax(0) + np.c_[[-1, 0, 1]], mode="clip")
        maxima = scan.max(0)
        for _ in range(self.golden_step_count):
            proposal = middle + 0.382 * (np.where(high - middle > middle - low, high, low) - middle)
            value = evaluate_likelihood(proposal)
            middle, worse = np.where(value > maxima, [proposal, middle], [middle, proposal])
            low, high = np.where(worse < middle, worse, low), np.where(worse > middle, worse, high)
            maxima = np.maximum(maxima, value)
        if np.isnan(maxima).any():
            raise ValueError(f"{self.name} gives NaN ranks in the profile of parameter {index}.")
        return maxima

    def scale_nuisance(self, nuisance: Array, fixed: Array) -> Array:
        """Rescale the free parameter in `compute_profile`, if it grows with the fixed one."""
        return nuisance

    def flag_unidentified(self, task: RankingTask, cell_counts: Array, estimates: Array) -> Mask:
        """Flag the estimates, shape (row_count, 2), beside which the profile is constant."""
        flags = np.isnan(estimates)
        for index, parameter in enumerate(self.free_parameters):
            unit = np.nan_to_num(parameter.convert_to_unit(estimates[:, index]))
            maxima = self.compute_profile(index, task, cell_counts, unit)
            # Any profile is constant towards infinity, so there the probe is further away.
            is_infinite = np.isinf(estimates[:, index])
            step, tolerance = np.where(is_infinite, [[0.5], [1e-7]], [[0.002], [1e-12]])
            for probe in (unit - step, unit + step):
                change = self.compute_profile(index, task, cell_counts, probe.clip(0, 1)) - maxima
                constant = abs(change) < tolerance * cell_counts.sum(1)
                flags[:, index] |= constant & (probe >= 0) & (probe <= 1)
        return flags

    def get_equivalent_model(self, design: Design) -> str:
        """Return the name of an earlier model with the same predictions, or else its own."""
        return self.name

    def list_extra_correlations(self, fits: Any) -> Iterable[tuple[str, str, str, Any]]:
        """List further rows for correlations.tsv, as (x, y, sample name, table with x and y).

        ``fits`` has a row for each participant, with the estimates and ``above_chance``.
        """
        return ()

    def _create_edge(self, index: int, side: int) -> Edge:
        def restrict_function(function: Callable[..., Any]) -> Callable[[int, Array], Any]:
            return lambda k, s: function(k, s, side) if index else function(k, side, s)

        parameter = self.free_parameters[index]
        name = f"{parameter.name} = {parameter.upper if side else parameter.lower:g}"
        curve = Curve(name, restrict_function(self.compute_surface))
        return Edge(curve, restrict_function(self.get_surface_parameters))


def _clip_magnitude(value: Array, limit: float = MAX_MAGNITUDE) -> Array:
    return np.minimum(np.maximum(value, -limit), limit)
