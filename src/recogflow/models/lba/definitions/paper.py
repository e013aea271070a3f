"""The LBA of Banavar et al. (2024), whose drifts do not depend on the stimulus."""

import numpy as np
import pandas as pd

from recogflow.config.base import ConfigModel, define_key
from recogflow.models.lba.spec import BOUNDARY, NDT, Conditions, LbaModelSpec
from recogflow.models.spec import Parameter


class PaperModel(LbaModelSpec):
    """The mean drifts sum to one, and so do the start bounds."""

    class Priors(ConfigModel):
        drift_concentration: float = define_key("1 is flat on the simplex.", 1.0, gt=0)
        start_concentration: float = define_key("1 is flat on the simplex.", 1.0, gt=0)
        gap_mean: float = define_key("The mean of boundary - largest start bound.", 0.5)
        gap_sd: float = define_key("Its SD.", 1.0, gt=0)
        ndt_mean: float = define_key("The mean of the non-decision time in s.", 0.5)
        ndt_sd: float = define_key("Its SD.", 0.5, gt=0)

    priors: Priors
    name = "paper"
    order = 1
    stan_source = "paper.stan"
    reversed_parameters = ("drift_old", "start_old")
    is_published = True
    needs_stimuli = False
    min_response_count = 3

    @property
    def blocks(self) -> dict[str, list[Parameter]]:
        drifts = self.create_block("drift", "Drift", "a.u./s")
        starts = self.create_block("start", "Start bound", "a.u.")
        return {"drift": drifts, "start": starts, "boundary": [BOUNDARY], "ndt": [NDT]}

    @property
    def accumulator_parameters(self) -> dict[str, tuple[str, str]]:
        return {r: (f"drift_{r}", f"start_{r}") for r in self.task.responses}

    def build_conditions(self, trials: pd.DataFrame) -> Conditions:
        design = np.eye(len(self.task.responses))[None]
        return Conditions(np.zeros(len(trials), int), design, np.zeros((2, 1)))

    def build_prior_matrix(self) -> np.ndarray:
        p = self.priors
        concentrations = [(p.drift_concentration, 0), (p.start_concentration, 0)]
        return np.array([*concentrations, (p.gap_mean, p.gap_sd), (p.ndt_mean, p.ndt_sd)])

    def draw_from_prior(self, size: int, rng: np.random.Generator) -> np.ndarray:
        from scipy.stats import truncnorm

        p, response_count = self.priors, len(self.task.responses)
        drift = rng.dirichlet([p.drift_concentration] * response_count, size)
        start = rng.dirichlet([p.start_concentration] * response_count, size)
        mean, sd = np.array([[p.gap_mean, p.ndt_mean], [p.gap_sd, p.ndt_sd]])
        gap, ndt = truncnorm.rvs(-mean / sd, np.inf, mean, sd, (size, 2), random_state=rng).T
        return np.column_stack([drift, start, start.max(axis=1) + gap, ndt])

    def compute_init_box(self, rt: np.ndarray) -> np.ndarray:
        # The fastest trial's density underflows unless every start bound is near the boundary.
        gap = min(0.35 + np.median(rt) - rt.min(), 3 * rt.min())
        scale = min(rt.min() / 0.2, 1)
        boundary = 1 / 3 + gap + 0.1 * np.log(-np.expm1(-gap / 0.1))
        half_width = [0.6, 0.6, 0.6 * scale, 0.6 * scale, 0.25 * scale, 0.4]
        return np.array([[-0.7, 0.3, -0.43, 0, boundary, 0.3], half_width])

    def describe_priors(self) -> str:
        likelihood = (
            "As published, the likelihood ignored missed trials, the deadline and the RT cuts."
            if self.as_published
            else "Unlike the published one, the likelihood was conditional on a response between "
            "the RT cuts and before any deadline."
        )
        return (
            "Its drifts did not depend on the stimulus (Banavar et al., 2024). "
            "Mean drifts and start bounds each summed to one, with symmetric Dirichlet priors "
            "(concentrations {drift_concentration:g} and {start_concentration:g}). The boundary "
            "exceeded the largest start bound by a positive Normal({gap_mean:g}, {gap_sd:g}) gap, "
            "and non-decision time was Normal({ndt_mean:g}, {ndt_sd:g}) s, between zero and the "
            "fastest RT. "
        ).format_map(dict(self.priors)) + likelihood


MODEL = PaperModel
