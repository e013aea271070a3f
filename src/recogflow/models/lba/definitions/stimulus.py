"""The LBA with a mean drift for each stimulus type and accumulator."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from recogflow.config.base import ConfigModel, define_key
from recogflow.measures import Latent, Measure
from recogflow.models.lba.spec import (
    BOUNDARY,
    LAPSE,
    NDT,
    Conditions,
    LbaModelSpec,
    build_height_contrasts,
)
from recogflow.models.spec import Parameter

# A hierarchical model's logit(lapse), with a median of 2%. Most participants' trials only bound it
# from above, so a free SD trades off against the mean without limit, and the sampler diverges.
LAPSE_LATENT = Latent("lapse", "lapse", -3.9, 2.0, assumed_sd=1.0)


class DriftSetting(NamedTuple):
    """A drift parameter's stimulus type, normal prior, and range of initial values."""

    stimulus: str
    mean: float
    sd: float
    centre: float
    half_width: float


class StimulusModel(LbaModelSpec):
    """Start points do not depend on the stimulus, and so measure bias.

    An accumulator's start point is uniform from its head start to that plus its start bound.
    """

    class Priors(ConfigModel):
        drift_mean: float = define_key("The mean of each drift's normal prior.", 1.0)
        drift_sd: float = define_key("Its SD.", 2.0, gt=0)
        head_start_log_sd: float = define_key(
            "The SD of the log distances from the head starts to the boundary.", 0.5, gt=0
        )
        start_logit_mean: float = define_key(
            "The mean of logit(start bound / that distance).", -0.5
        )
        start_logit_sd: float = define_key("Its SD.", 1.0, gt=0)
        boundary_median: float = define_key("The log-normal boundary's median.", 2.0, gt=0)
        boundary_log_sd: float = define_key("The SD of its logarithm.", 0.5, gt=0)
        ndt_median: float = define_key("The median non-decision time in s.", 0.35, gt=0)
        ndt_log_sd: float = define_key("The SD of its logarithm.", 0.5, gt=0)
        contaminant: float = define_key(
            "The share of trials that are guesses at a uniform time.", 0.02, gt=0, le=0.5
        )
        # The density is that of Jeffreys' prior for a small rate, so that intervals keep their
        # coverage at any rate. A prior concentrated near 0 attributes lapses to slow races.
        lapse_alpha: float = define_key("The lapse probability is Beta(alpha, beta).", 0.5, gt=0)
        lapse_beta: float = define_key("Its second shape.", 1.0, gt=0)

    priors: Priors
    name = "stimulus"
    order = 2
    stan_source = "stimulus.stan"
    reversed_parameters = ("head_start_old",)

    @property
    def blocks(self) -> dict[str, list[Parameter]]:
        cells = [(s, r) for s in self.task.stimuli for r in self.task.responses]
        drifts = [Parameter(f"drift_{s}_{r}", "Drift", f"{r} | {s}", "a.u./s", r) for s, r in cells]
        return {
            "drift": drifts,
            "head_start": self.create_block("head_start", "Head start", "a.u."),
            "start": self.create_block("start", "Start bound", "a.u."),
            "boundary": [BOUNDARY],
            "ndt": [NDT],
        } | ({"lapse": [LAPSE]} if self.observes_misses else {})

    @property
    def implied_score(self) -> Measure:
        score = self.task.primary_score
        return Measure(f"implied_{score.name}", f"Implied {score.label}")

    @property
    def derived_measures(self) -> list[Measure]:
        discrimination = Measure("lure_discrimination", "Lure discrimination", unit="a.u./s")
        recognition = Measure("recognition", "Recognition", unit="a.u./s")
        return [self.implied_score, discrimination, recognition]

    @property
    def accumulator_parameters(self) -> dict[str, tuple[str, str]]:
        correct = self.task.correct_responses.items()
        return {r: (f"drift_{s}_{r}", f"head_start_{r}") for s, r in correct}

    @property
    def contaminant(self) -> float:
        return self.priors.contaminant

    @property
    def drift_settings(self) -> list[DriftSetting]:
        """The setting of each drift parameter."""
        prior, task = (self.priors.drift_mean, self.priors.drift_sd), self.task
        return [DriftSetting(s, *prior, 1.5, 0.7) for s in task.stimuli for _ in task.responses]

    def build_conditions(self, trials: pd.DataFrame) -> Conditions:
        stimuli, score = pd.Index(self.task.stimuli), self.task.primary_score
        shape = len(stimuli), len(self.task.responses)
        design = np.eye(np.prod(shape)).reshape(*shape, -1)
        weights = np.array([stimuli == score.stimulus, stimuli == score.baseline], float)
        return Conditions(stimuli.get_indexer(trials["stimulus"]), design, weights)

    def compute_derived_measures(self, values: Mapping[str, Any]) -> dict[str, np.ndarray]:
        """Compute interaction contrasts of drifts, from which a response preference cancels."""

        def compute_contrast(*stimuli: str) -> np.ndarray:
            responses = [self.task.correct_responses[stimulus] for stimulus in stimuli]
            (a, b), (c, d) = ([values[f"drift_{s}_{r}"] for r in responses] for s in stimuli)
            return (a - b) - (c - d)

        return {
            "lure_discrimination": compute_contrast("lure", "repeat"),
            "recognition": compute_contrast("repeat", "foil"),
        }

    @property
    def latents(self) -> list[Latent]:
        """The drifts; contrasts of log height; logit(start / height); logs; and logit(lapse)."""
        p, names = self.priors, {key: [q.name for q in block] for key, block in self.blocks.items()}
        drifts = zip(names["drift"], self.drift_settings, strict=True)
        contrast_numbers = range(1, len(self.task.responses))
        return [
            *(Latent(name, "drift", s.mean, s.sd, (s.stimulus,)) for name, s in drifts),
            *(
                Latent(f"height_{i}", "head_start", 0, p.head_start_log_sd)
                for i in contrast_numbers
            ),
            *(Latent(n, "start", p.start_logit_mean, p.start_logit_sd) for n in names["start"]),
            Latent("boundary", "boundary", np.log(p.boundary_median), p.boundary_log_sd),
            Latent("ndt", "ndt", np.log(p.ndt_median), p.ndt_log_sd),
            *[LAPSE_LATENT] * self.observes_misses,
        ]

    def build_prior_matrix(self) -> np.ndarray:
        rows = [(latent.mean, latent.sd) for latent in self.latents if latent.block != "lapse"]
        shapes = self.priors.lapse_alpha, self.priors.lapse_beta
        return np.array(rows + [shapes] * self.observes_misses)

    def draw_from_prior(self, size: int, rng: np.random.Generator) -> np.ndarray:
        mean, sd = replace(self, observes_misses=False).build_prior_matrix().T
        latent = rng.normal(mean, sd, (size, len(mean)))
        shapes = self.priors.lapse_alpha, self.priors.lapse_beta
        lapse = rng.beta(*shapes, (size, int(self.observes_misses)))
        return self.constrain_latents(np.hstack([latent, np.log(lapse / (1 - lapse))]))

    def constrain_latents(self, values: np.ndarray) -> np.ndarray:
        basis = build_height_contrasts(len(self.task.responses))
        splits = np.cumsum([len(self.drift_settings), *basis.shape, 1, 1])
        drift, contrasts, start_logit, *logs, lapse_logit = np.split(values, splits, axis=-1)
        (boundary, ndt), relative_height = np.exp(logs), np.exp(contrasts @ basis)
        height = boundary * relative_height / relative_height.mean(axis=-1, keepdims=True)
        start, lapse = height / (1 + np.exp(-start_logit)), 1 / (1 + np.exp(-lapse_logit))
        return np.concatenate([drift, boundary - height, start, boundary, ndt, lapse], axis=-1)

    def compute_init_box(self, rt: np.ndarray) -> np.ndarray:
        boundary, ndt = _estimate_scales(rt)
        root = np.sqrt(boundary)
        box = [(setting.centre, setting.half_width) for setting in self.drift_settings]
        box += [(0, 0.1)] * (len(self.task.responses) - 1)
        box += [(0.4 * root, 0.15 * root)] * len(self.task.responses)
        box += [(root, 0.1 * root), (ndt, 0.3 * ndt)]
        return np.transpose(box + [(0.15, 0.1)] * self.observes_misses)

    def compute_initial_latents(self, rt: np.ndarray) -> np.ndarray:
        """Compute plausible ``latents`` from a participant's RTs in seconds."""
        values = np.array([latent.mean for latent in self.latents])
        values[: len(self.drift_settings)] = [setting.centre for setting in self.drift_settings]
        values[[latent.block in ("boundary", "ndt") for latent in self.latents]] = np.log(
            _estimate_scales(rt)
        )
        return values

    def describe_drifts(self) -> str:
        """Describe the priors of the ``drift`` block."""
        prior = f"Normal({self.priors.drift_mean:g}, {self.priors.drift_sd:g})"
        return f"Each stimulus type had its own mean drift for each response, each {prior}."

    def describe_latent_priors(self) -> str:
        """Describe the priors that hierarchical fits share, and the guesses."""
        return self.describe_drifts() + (
            " The boundary was log-normal (median {boundary_median:g}, log SD {boundary_log_sd:g})."
            " Head starts summed to zero, and the distances from them to the boundary varied"
            " log-normally (log SD {head_start_log_sd:g}). The logit of each start bound's share of"
            " its distance was Normal({start_logit_mean:g}, {start_logit_sd:g}), and non-decision"
            " time log-normal (median {ndt_median:g} s, log SD {ndt_log_sd:g}). A fixed"
            " {contaminant:.1%} of trials were uniform guesses."
        ).format_map(dict(self.priors))

    def describe_priors(self) -> str:
        return self.describe_latent_priors() + (
            " Under a deadline, a miss was either"
            " a race censored at the deadline or a lapse, whose probability was"
            " Beta({lapse_alpha:g}, {lapse_beta:g}). Where misses were not"
            " recorded, the likelihood was conditional on a response between the RT cuts."
        ).format_map(dict(self.priors))


def _estimate_scales(rt: np.ndarray) -> tuple[float, float]:
    """Return a boundary and a non-decision time at which the RTs have a positive density."""
    ndt = min(0.5 * float(np.quantile(rt, 0.1)), 1.0)
    return 3 * (float(np.median(rt)) - ndt), ndt


MODEL = StimulusModel
