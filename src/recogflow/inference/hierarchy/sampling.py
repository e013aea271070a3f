"""Sample a hierarchical posterior with NUTS, in attempts whose chains can run anywhere.

`plan_first_attempt`, `sample_chain` and `assess_attempt` depend only on their arguments. The
workflow runs each as a job, and `sample_hierarchy` runs them in one process.
"""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
from arviz_stats.base import array_stats

from recogflow.config.sampling import SamplerConfig
from recogflow.digest import derive_seed
from recogflow.inference import diagnostics
from recogflow.inference.hierarchy.pilot import approximate_posterior
from recogflow.inference.hierarchy.posterior import HierarchicalPosterior
from recogflow.inference.hierarchy.transform import build_transform
from recogflow.inference.limits import MAX_PARTICIPANT_RHAT, MIN_ESS
from recogflow.inference.sampling import (
    CHAIN_COUNT,
    SAMPLE_STATS,
    get_column,
    get_cpu_seconds,
    load_program,
    translate_stan_errors,
)
from recogflow.io.atomic import write_file_atomically

ADAPT_DELTAS = (0.7, 0.9, 0.97, 0.99)
WARMUP_COUNT = 60
# The run that selects each participant's level of approximation, and the factor by which its
# errors must be smaller than the limits, since the largest error grows with the number of draws.
TRIAL_DRAW_COUNT = 60
ERROR_MARGIN = 3
# A smaller step size in that run shows that the participants cannot share a factorization.
MIN_SHARED_STEP_SIZE = 0.1
FEW_EFFECT_COUNT = 24
# R-hat rarely falls below its limit until the ESS is this multiple of `MIN_ESS`.
TARGET_ESS_RATIO = 2

type Chain = dict[str, np.ndarray]
"""``population``, ``effects``, ``error``, ``diverging`` and `SAMPLE_STATS`, each with a row for
each draw; the ``position`` and ``step_size`` to continue with; and this run's ``cpu_seconds``."""


@dataclass(frozen=True)
class Attempt:
    """The settings that an attempt's chains share.

    Attributes
    ----------
    number
        From 1.
    draw_count
        The draws that each chain adds.
    is_continuation
        Whether each chain extends the same chain of the previous attempt.
    levels
        Each participant's level of approximation of the likelihood.
    cpu_seconds
        The time of the pilot and of all earlier attempts.
    transform
        From `build_transform`.
    factorizes_each
        Whether to use the transform's slower and more stable form.
    """

    number: int
    draw_count: int
    is_continuation: bool
    adapt_delta_index: int
    step_size: float
    levels: np.ndarray
    cpu_seconds: float
    transform: dict[str, np.ndarray]
    factorizes_each: bool = False

    def write_file(self, path: Path) -> None:
        """Write the settings as a .npz file."""
        settings = {key: value for key, value in vars(self).items() if key != "transform"}
        write_arrays(path, settings | self.transform)

    @classmethod
    def read_file(cls, path: Path) -> Self:
        """Read the result of `write_file`."""
        arrays: dict[str, Any] = read_arrays(path)
        settings = {f.name: arrays.pop(f.name) for f in fields(cls) if f.name != "transform"}
        return cls(**{k: v if v.ndim else v.item() for k, v in settings.items()}, transform=arrays)


@dataclass(frozen=True)
class HierarchicalFit:
    """The draws of the last attempt.

    Attributes
    ----------
    coefficients, sds, partials
        Shape (chain, draw, count): see `Population`.
    effects
        Shape (chain, draw, participant, effect).
    sample_stats
        Arrays by name, each of shape (chain, draw).
    diagnostics
        The row of fit.tsv, apart from LOO. ``problem`` and ``advice`` are "" if it ``converged``.
    """

    coefficients: np.ndarray
    sds: np.ndarray
    partials: np.ndarray
    effects: np.ndarray
    sample_stats: dict[str, np.ndarray]
    diagnostics: dict[str, Any]


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """Write a `Chain`, or other arrays by name, atomically as a .npz file."""
    with write_file_atomically(path) as temporary_path, open(temporary_path, "wb") as file:
        np.savez(file, **arrays)


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """Read the result of `write_arrays`."""
    with np.load(path) as arrays:
        return dict(arrays)


def plan_first_attempt(
    executable: Path, posterior: HierarchicalPosterior, config: SamplerConfig, seed: int
) -> Attempt:
    """Fit the sampler's coordinates, then select the levels of approximation in a short run."""
    start_seconds, population = get_cpu_seconds(), posterior.hierarchy.population
    levels, effects = np.zeros(population.shape[0], int), np.zeros(population.shape)
    effects[:, : population.correlated_count] = posterior.initial_latents
    with posterior.open_gradient_function(executable, levels) as compute_gradients:
        rng = np.random.default_rng(derive_seed(seed, "pilot"))
        transform = build_transform(
            approximate_posterior(population, compute_gradients, effects, rng)
        )
    # Trials bound a latent with an assumed SD on one side only, which a shared factorization fits
    # badly. With few effects, one for each participant gives as many effective draws a second.
    factorizes_each = bool(population.sd_power.any()) and population.shape[1] <= FEW_EFFECT_COUNT
    attempt = Attempt(0, TRIAL_DRAW_COUNT, False, 0, 0.1, levels, 0, transform, factorizes_each)
    chain = sample_chain(executable, posterior, attempt, seed, 0)
    if chain["diverging"].any() or chain["step_size"] < MIN_SHARED_STEP_SIZE:
        attempt = replace(attempt, factorizes_each=True)
    else:
        attempt = replace(attempt, step_size=float(chain["step_size"]))
    # An error that exceeds the limits themselves twice over needs two levels more.
    for margin in (ERROR_MARGIN, 0.5):
        levels = _refine_levels(posterior, levels, chain["error"], margin)
    return replace(
        attempt,
        number=1,
        draw_count=config.draws,
        levels=levels,
        cpu_seconds=get_cpu_seconds() - start_seconds,
    )


def sample_chain(
    executable: Path,
    posterior: HierarchicalPosterior,
    attempt: Attempt,
    seed: int,
    chain_index: int,
    previous: Chain | None = None,
) -> Chain:
    """Run one chain. In a continuation, the result begins with the draws of ``previous``."""
    start_seconds, population = get_cpu_seconds(), posterior.hierarchy.population
    data = posterior.build_stan_data(attempt.levels) | population.build_stan_data()
    size = len(attempt.transform["population_centre"]) + np.prod(population.shape)
    rng = np.random.default_rng(derive_seed(seed, attempt.number, chain_index))
    previous = previous if attempt.is_continuation else None
    options: dict[str, Any]
    if previous:
        position, step_size = previous["position"], float(previous["step_size"])
        options = {"iter_warmup": 0, "adapt_engaged": False}
    else:
        position, step_size = rng.normal(size=size), attempt.step_size
        warmup_count = WARMUP_COUNT * (1 + attempt.adapt_delta_index)
        options = {"iter_warmup": warmup_count, "adapt_step_size": warmup_count}
        options |= {"adapt_init_phase": 0, "adapt_metric_window": 0}
        options |= {"adapt_delta": ADAPT_DELTAS[attempt.adapt_delta_index]}
    with TemporaryDirectory() as directory, translate_stan_errors(directory):
        run = load_program(executable).sample(
            data | attempt.transform | {"factorizes_each": [int(attempt.factorizes_each)]},
            chains=1,
            seed=int(rng.integers(2**31)),
            inits={"raw": position},
            metric="unit_e",
            step_size=step_size,
            max_treedepth=7 + attempt.adapt_delta_index,
            iter_sampling=attempt.draw_count,
            sig_figs=7,
            refresh=10**6,
            show_progress=False,
            output_dir=directory,
            **options,
        )
        effects = run.stan_variable("effect_draw").reshape(-1, *population.shape)
        chain = {name: get_column(run, column)[0] for name, column in SAMPLE_STATS.items()} | {
            "population": run.stan_variable("population_draw").copy(),
            "effects": effects.astype(np.float32),
            "error": run.stan_variable("approximation_error").astype(np.float32),
            "diverging": get_column(run, "divergent__")[0] > 0,
        }
        state = {
            "position": run.stan_variable("raw")[-1].copy(),
            "step_size": get_column(run, "stepsize__")[0, -1],
        }
    if previous:
        chain = {name: np.concatenate([previous[name], values]) for name, values in chain.items()}
    return chain | state | {"cpu_seconds": np.array(get_cpu_seconds() - start_seconds)}


def assess_attempt(
    posterior: HierarchicalPosterior,
    attempt: Attempt,
    chains: Sequence[Chain],
    config: SamplerConfig,
) -> tuple[HierarchicalFit, Attempt | None]:
    """Check the chains, and plan the next attempt if they failed and ``config`` allows one."""
    names = ["population", "effects", "error", "diverging", *SAMPLE_STATS]
    draws = {name: np.stack([chain[name] for chain in chains]) for name in names}
    parts = posterior.hierarchy.population.split_parameters(draws.pop("population"))
    effects, error = draws.pop("effects"), np.concatenate(draws.pop("error"))
    checked = np.moveaxis(np.concatenate(parts[:2], axis=-1), -1, 0)
    summary = diagnostics.summarise_draws({str(i): values for i, values in enumerate(checked)})
    problems = diagnostics.find_convergence_problems(summary, draws["diverging"])
    effect_rhat = array_stats.rhat(effects, chain_axis=0, draw_axis=1, method="split").max()
    if not effect_rhat < MAX_PARTICIPANT_RHAT:
        problems["participants"] = f"a participant's R-hat {effect_rhat:.3f}"
    if (_refine_levels(posterior, attempt.levels, error, 1) != attempt.levels).any():
        problems["approximation"] = f"a log-likelihood error of {abs(error).max():.2f}"
    cpu_seconds = attempt.cpu_seconds + sum(float(chain["cpu_seconds"]) for chain in chains)
    row = {
        "converged": not problems,
        "divergences": int(draws["diverging"].sum()),
        "max_rhat": summary["rhat"].max(),
        "min_ess_bulk": summary["ess_bulk"].min(),
        "min_ess_tail": summary["ess_tail"].min(),
        "cpu_seconds": cpu_seconds,
        "attempts": attempt.number,
        "n_draws": len(error),
        "n_participants": error.shape[1],
        "likelihood_error_sd": float(error.std(axis=0).max()),
        "likelihood_error_max": float(abs(error).max()),
        "problem": ", ".join(problems.values()),
        "advice": _write_advice(problems),
    }
    fit = HierarchicalFit(parts[0], parts[1], parts[2], effects, draws, row)
    if not problems or attempt.number >= config.max_attempts:
        return fit, None
    draw_count, index = effects.shape[1], attempt.adapt_delta_index
    attempt = replace(attempt, number=attempt.number + 1, cpu_seconds=cpu_seconds)
    if problems.keys() & {"divergences", "approximation"}:
        return fit, replace(
            attempt,
            draw_count=config.draws,
            is_continuation=False,
            factorizes_each=attempt.factorizes_each or "divergences" in problems,
            adapt_delta_index=min(index + ("divergences" in problems), len(ADAPT_DELTAS) - 1),
            levels=_refine_levels(posterior, attempt.levels, error, 2),
        )
    ess = min(row["min_ess_bulk"], row["min_ess_tail"])
    growth = np.clip(np.nan_to_num(TARGET_ESS_RATIO * MIN_ESS / ess, nan=3), 1.4, 3)
    added_count = min(round(growth * draw_count), config.max_draws) - draw_count
    if added_count <= 0:
        return fit, None
    return fit, replace(attempt, draw_count=added_count, is_continuation=True)


def sample_hierarchy(
    executable: Path,
    posterior: HierarchicalPosterior,
    config: SamplerConfig,
    seed: int,
    core_count: int | None = None,
) -> HierarchicalFit:
    """Run every attempt, on ``core_count`` cores or on all, with the workflow's draws."""
    start_seconds = get_cpu_seconds()
    attempt: Attempt | None = plan_first_attempt(executable, posterior, config, seed)
    chains: list[Any] = [None] * CHAIN_COUNT
    with ThreadPoolExecutor(core_count or os.process_cpu_count()) as pool:
        while attempt:
            run_chain = partial(sample_chain, executable, posterior, attempt, seed)
            chains = list(pool.map(run_chain, range(CHAIN_COUNT), chains))
            fit, attempt = assess_attempt(posterior, attempt, chains, config)
    # A chain's own time includes that of the chains that ended while it ran.
    fit.diagnostics["cpu_seconds"] = get_cpu_seconds() - start_seconds
    return fit


def _refine_levels(
    posterior: HierarchicalPosterior, levels: np.ndarray, error: np.ndarray, margin: float
) -> np.ndarray:
    """Raise the level of each participant whose ``error``, (draw, participant), is too large."""
    is_accurate = [diagnostics.check_approximation_error(values, margin) for values in error.T]
    return np.minimum(levels + np.logical_not(is_accurate), posterior.exact_level)


def _write_advice(problems: Mapping[str, str]) -> str:
    if problems.keys() & {"divergences", "participants"}:
        return (
            "Exclude participants whom the quality page flags, or give fewer blocks a "
            "within-participant factor with `formulas`. Then raise `sampling.max_attempts`."
        )
    return "Raise `sampling.max_draws` and `sampling.max_attempts`." if problems else ""
