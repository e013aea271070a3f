"""From a formula for each latent parameter to the participants' effects and their population.

Every column of a latent's design matrix is a within-participant code times a between-participant
code. Each distinct within-participant code is an effect, which varies between participants, and
each between-participant code is a regressor of the effects' means.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from recogflow.config.formulas import Formula, parse_formula
from recogflow.design.matrices import Design, create_contrast_codes
from recogflow.design.variables import bind_formula, center_covariates, check_estimability
from recogflow.errors import InputError, format_values
from recogflow.inference.hierarchy.population import Population
from recogflow.measures import Latent
from recogflow.scoring.trial_levels import SHARED, Factor

MIN_PARTICIPANT_COUNT = 3
# The `Population.sd_power` at which an SD's prior has a coefficient of variation of 10%.
ASSUMED_SD_POWER = 50

type Code = tuple[tuple[str, int], ...]
"""A product of variables, each with the index of one of its contrasts. () is the constant 1."""


class Effect(NamedTuple):
    """The coefficient of the within-participant ``code`` in the latent with index ``latent``."""

    latent: int
    code: Code


@dataclass(frozen=True)
class Hierarchy:
    """The design of a hierarchical model.

    Attributes
    ----------
    design
        The terms of all formulas. It lists the cells and the contrasts to report.
    latent_designs
        The terms that each of ``latents`` has.
    participants
        The between-participant levels and the covariates, indexed by participant.
    """

    latents: tuple[Latent, ...]
    design: Design
    latent_designs: tuple[Design, ...]
    participants: pd.DataFrame

    @cached_property
    def within_factors(self) -> list[str]:
        """The names of the factors that vary within participants."""
        return [name for name, factor in self.design.factors.items() if factor.is_within]

    @cached_property
    def coefficients(self) -> list[tuple[Effect, Code]]:
        """The effect and the regressor of each coefficient."""
        return [
            (Effect(index, within), tuple(pair for pair in code if pair not in within))
            for index, design in enumerate(self.latent_designs)
            for block in design.blocks
            for code in self._list_codes(sorted([*block.factors, *block.covariates]))
            for within in [tuple(pair for pair in code if pair[0] in self.within_factors)]
        ]

    @cached_property
    def effects(self) -> list[Effect]:
        """Each latent's mean over the within-participant cells, then the other effects."""
        effects = dict.fromkeys(effect for effect, _ in self.coefficients)
        return sorted(effects, key=lambda effect: bool(effect.code))

    @cached_property
    def regressors(self) -> list[Code]:
        """The between-participant codes, the constant first."""
        return list(dict.fromkeys(code for _, code in self.coefficients))

    @cached_property
    def sd_names(self) -> list[str]:
        """The name of each effect's SD. The contrasts of one term have the same."""
        names = ((self.latents[i].name, *(name for name, _ in code)) for i, code in self.effects)
        return [":".join(parts) for parts in names]

    @cached_property
    def coefficient_names(self) -> list[str]:
        """Such as ``ndt`` for an intercept, and ``ndt:group[1]`` for a contrast."""
        return [
            self.latents[index].name + "".join(f":{n}[{i + 1}]" for n, i in (*within, *between))
            for (index, within), between in self.coefficients
        ]

    @cached_property
    def population(self) -> Population:
        """The priors: the difference between any two levels, and each SD, has half a latent's."""
        is_intercept = np.array([not (e.code or code) for e, code in self.coefficients])
        latents = [self.latents[effect.latent] for effect, _ in self.coefficients]
        cells = [(self.effects.index(e), self.regressors.index(c)) for e, c in self.coefficients]
        sd_index = pd.factorize(np.array(self.sd_names))[0]
        sd_priors = np.zeros((sd_index.max() + 1, 2))
        sd_priors[sd_index] = [self._get_sd_prior(effect) for effect in self.effects]
        return Population(
            regressors=self.build_regressors(self.participants),
            coefficient_cells=np.transpose(cells),
            coefficient_mean=is_intercept * [latent.mean for latent in latents],
            coefficient_scale=np.where(is_intercept, 1, 0.5) * [latent.sd for latent in latents],
            sd_index=sd_index,
            sd_scale=sd_priors[:, 0],
            sd_power=sd_priors[:, 1],
            correlated_count=len(self.latents),
        )

    def build_regressors(self, table: pd.DataFrame) -> np.ndarray:
        """Build the regressors of each row of ``table``, shape (row, regressor).

        Here and in `build_effect_weights`, a variable that ``table`` lacks is at its mean on the
        latent scale, and so is a factor in a row whose value is not a level.
        """
        return np.column_stack([self._evaluate_code(code, table) for code in self.regressors])

    def build_effect_weights(self, table: pd.DataFrame) -> np.ndarray:
        """Build the map from effects to the latents of each row, shape (row, latent, effect)."""
        weights = np.zeros((len(table), len(self.latents), len(self.effects)))
        for index, effect in enumerate(self.effects):
            weights[:, effect.latent, index] = self._evaluate_code(effect.code, table)
        return weights

    def _get_sd_prior(self, effect: Effect) -> tuple[float, float]:
        """A within-participant effect gets half of an `assumed_sd`."""
        latent = self.latents[effect.latent]
        if latent.assumed_sd is None:
            return latent.sd / 2, 0
        mode = latent.assumed_sd / (2 if effect.code else 1)
        return mode / np.sqrt(ASSUMED_SD_POWER), ASSUMED_SD_POWER

    def _list_codes(self, names: Sequence[str]) -> list[Code]:
        factors = self.design.factors
        counts = (len(factors[name].levels) - 1 if name in factors else 1 for name in names)
        return [tuple(zip(names, indices, strict=True)) for indices in product(*map(range, counts))]

    def _evaluate_code(self, code: Code, table: pd.DataFrame) -> np.ndarray:
        """Two levels are coded -0.5 and 0.5, and a covariate is in units of 2 SD (Gelman, 2008)."""
        values = np.ones(len(table))
        for name, index in code:
            if name not in table:
                return 0 * values
            if factor := self.design.factors.get(name):
                codes = create_contrast_codes(len(factor.levels), "orthonormal")[:, index]
                values *= np.append(codes / np.sqrt(2), 0)[
                    pd.Index(factor.levels).get_indexer(table[name])
                ]
            else:
                centered = table[name].to_numpy(float) - self.design.centers[name]
                values *= centered / (2 * self.participants[name].std())
        return values


def build_hierarchy(
    latents: Sequence[Latent],
    formula: str,
    formulas: Mapping[str, str],
    factors: Mapping[str, Factor],
    participants: pd.DataFrame,
    levels: pd.DataFrame,
) -> tuple[Hierarchy, pd.DataFrame]:
    """Bind the formulas to a study, and check that the design is estimable.

    Parameters
    ----------
    formula, formulas
        The formula of every latent, and those that replace it, by the name of a block or a latent.
    participants
        people.tsv.
    levels
        A row for each observation: ``participant``, and a level, `SHARED` or "" for each factor.

    Returns
    -------
    hierarchy, levels
        The second has only the observations with a level or value of every variable.
    """
    names = [name for latent in latents for name in (latent.block, latent.name)]
    if unknown := formulas.keys() - names:
        raise InputError(
            f"`formulas` has no key {format_values(unknown)}. The blocks and parameters are "
            f"{format_values(dict.fromkeys(names), 40)}."
        )
    texts = [formulas.get(latent.name, formulas.get(latent.block, formula)) for latent in latents]
    parsed = {text: parse_formula(text) for text in texts}
    terms = sorted(dict.fromkeys(t for f in parsed.values() for t in f.terms), key=len)
    design, values = bind_formula(Formula("", tuple(terms)), factors, participants, "orthonormal")
    levels = levels[["participant", *(name for name in design.factors if name not in values)]]
    levels = levels[levels.ne("").all(axis=1) & levels["participant"].isin(values.index)]
    levels = levels.join(values, "participant")
    if (count := levels["participant"].nunique()) < MIN_PARTICIPANT_COUNT:
        raise InputError(
            f"{count} participants have trials and all of the formulas' variables, and a "
            f"hierarchical model needs {MIN_PARTICIPANT_COUNT}."
        )
    design = center_covariates(design, levels)
    designs = {
        t: bind_formula(f, factors, participants, "orthonormal")[0] for t, f in parsed.items()
    }
    cells = levels[levels.ne(SHARED).all(axis=1)].drop_duplicates()
    for own_design in designs.values():
        check_estimability(own_design, cells)
    within = [name for name, factor in design.factors.items() if factor.is_within]
    people = levels.drop(columns=within).groupby("participant").first()
    latent_designs = (
        designs[text].remove_factors(
            name
            for name in within
            if latent.stimuli and set(latent.stimuli) <= set(design.factors[name].shared_stimuli)
        )
        for latent, text in zip(latents, texts, strict=True)
    )
    return Hierarchy(tuple(latents), design, tuple(latent_designs), people), levels
