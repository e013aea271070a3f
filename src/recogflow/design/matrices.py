"""Design matrices, and the linear functions of their coefficients that results report.

A linear function is a vector of shape (column_count,). Its product with least-squares coefficients
or with posterior draws gives a marginal mean, a contrast or a slope.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import helmert

from recogflow.scoring.trial_levels import LURE_BIN, Factor

type Coding = Literal["sum", "orthonormal"]


class Block(NamedTuple):
    """Adjacent columns of ``term``: the products of contrasts of ``factors`` and ``covariates``."""

    term: tuple[str, ...]
    factors: tuple[str, ...]
    covariates: tuple[str, ...]


class Contrast(NamedTuple):
    """``level`` minus ``reference`` of ``factor``, ``at`` some levels of the other factors."""

    factor: str
    level: str
    reference: str
    at: dict[str, str]
    weights: np.ndarray


class Slope(NamedTuple):
    """The change for one unit of ``variable``, ``at`` some levels of the factors."""

    variable: str
    at: dict[str, str]
    weights: np.ndarray


def list_subsets[T](values: Sequence[T]) -> list[tuple[T, ...]]:
    """List every subset in order of size, the empty one first."""
    return [subset for size in range(len(values) + 1) for subset in combinations(values, size)]


def format_levels(levels: Mapping[str, str]) -> str:
    """Format the column ``at``, as in "group=older, encoding=deep"."""
    return ", ".join(f"{name}={level}" for name, level in levels.items())


def create_contrast_codes(level_count: int, coding: Coding) -> np.ndarray:
    """Return codes whose columns sum to zero, shape (level_count, level_count - 1)."""
    if coding == "orthonormal":
        return -helmert(level_count).T
    return np.vstack([np.eye(level_count - 1), -np.ones(level_count - 1)])


@dataclass(frozen=True)
class Design:
    """The fixed effects of a linear model, with an intercept.

    Attributes
    ----------
    terms
        Each a tuple of names, in order of degree. A name not in ``factors`` is a covariate.
    factors
        The factors of the terms.
    centers
        The value that is subtracted from each covariate. Marginal means are taken at it.
    """

    terms: tuple[tuple[str, ...], ...]
    factors: Mapping[str, Factor]
    centers: Mapping[str, float]
    coding: Coding = "sum"

    @cached_property
    def blocks(self) -> list[Block]:
        """The intercept's block, then the terms'. A term takes the margins that the model lacks."""
        blocks: dict[tuple[frozenset[str], frozenset[str]], Block] = {}
        for term in [(), *self.terms]:
            covariates = tuple(name for name in term if name not in self.factors)
            for subset in list_subsets([name for name in term if name in self.factors]):
                key = frozenset(subset), frozenset(covariates)
                blocks.setdefault(key, Block(term, subset, covariates))
        return list(blocks.values())

    @cached_property
    def column_blocks(self) -> list[Block]:
        """The block of each column."""
        return [
            block
            for block in self.blocks
            for _ in product(*(self.factors[name].levels[1:] for name in block.factors))
        ]

    def build_matrix(self, table: pd.DataFrame) -> np.ndarray:
        """Build the design matrix, shape (len(table), column_count).

        A factor or covariate that ``table`` lacks is averaged over or held at its center. So is a
        factor in a row whose value is not a level, such as `SHARED`.
        """
        codes = {}
        for name, factor in self.factors.items():
            level_codes = create_contrast_codes(len(factor.levels), self.coding)
            indices = pd.Index(factor.levels).get_indexer(table.get(name, [""] * len(table)))
            codes[name] = np.vstack([level_codes, 0 * level_codes[0]])[indices]
        for name, center in self.centers.items():
            values = table[name].to_numpy(float) if name in table else np.full(len(table), center)
            codes[name] = values[:, None] - center
        parts = []
        for block in self.blocks:
            part = np.ones((len(table), 1))
            for name in (*block.factors, *block.covariates):
                part = np.hstack([column[:, None] * codes[name] for column in part.T])
            parts.append(part)
        return np.hstack(parts)

    def remove_factors(self, names: Iterable[str]) -> Design:
        """Return the design that results from averaging over the factors ``names``."""
        removed = set(names)
        kept = (tuple(name for name in term if name not in removed) for term in self.terms)
        terms = tuple(sorted(dict.fromkeys(filter(None, kept)), key=len))
        factors = {name: factor for name, factor in self.factors.items() if name not in removed}
        return Design(terms, factors, self.centers, self.coding)

    def get_term_weights(self, term: tuple[str, ...]) -> np.ndarray:
        """Return the type III hypothesis of ``term``, shape (df, column_count)."""
        return np.eye(len(self.column_blocks))[[b.term == term for b in self.column_blocks]]

    def list_cells(self, names: Sequence[str]) -> list[dict[str, str]]:
        """List every combination of the levels of ``names``. The last varies fastest."""
        cells = product(*(self.factors[name].levels for name in names))
        return [dict(zip(names, cell, strict=True)) for cell in cells]

    def compute_mean_weights(self, cells: Sequence[Mapping[str, object]]) -> np.ndarray:
        """Return marginal means, with equal weights over the factors that a cell does not name."""
        return self.build_matrix(pd.DataFrame(list(cells), index=range(len(cells))))

    def list_conditions(self, name: str) -> list[dict[str, str]]:
        """List {}, then the cells of each set of factors that interacts with ``name``."""
        subsets = dict.fromkeys(
            subset
            for term in self.terms
            if name in term
            for subset in list_subsets([n for n in self.factors if n in term and n != name])
        )
        return [cell for subset in subsets for cell in self.list_cells(subset)]

    def iterate_contrasts(self) -> Iterator[Contrast]:
        """Yield each factor's pairwise contrasts, averaged and then as simple effects."""
        for name, factor in self.factors.items():
            for at in self.list_conditions(name):
                means = self.compute_mean_weights([at | cell for cell in self.list_cells([name])])
                for (i, reference), (j, level) in combinations(enumerate(factor.levels), 2):
                    yield Contrast(name, level, reference, at, means[j] - means[i])

    def iterate_slopes(self) -> Iterator[Slope]:
        """Yield each covariate's slopes, and the least-squares slopes of the lure bins' means."""
        for name, center in self.centers.items():
            for at in self.list_conditions(name):
                means = self.compute_mean_weights([{**at, name: center + step} for step in (0, 1)])
                yield Slope(name, at, means[1] - means[0])
        if LURE_BIN in self.factors:
            bins = pd.to_numeric(pd.Series(self.factors[LURE_BIN].levels), "coerce").to_numpy(float)
            bins = bins - bins.mean()
            for at in self.list_conditions(LURE_BIN) if np.isfinite(bins).all() else []:
                means = self.compute_mean_weights([at | c for c in self.list_cells([LURE_BIN])])
                yield Slope(LURE_BIN, at, bins @ means / (bins @ bins))
