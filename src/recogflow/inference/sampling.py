"""Sample a posterior with NUTS, and retry until it converges or the attempts are exhausted.

The Stan program has one parameter, the unconstrained vector ``raw``, and the integer data
``pointwise``. It generates ``log_lik`` if that is 1, and otherwise ``approximation_error``: the
sampled minus the exact log likelihood.
"""

import logging
import resource
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import numpy as np
import pandas as pd
from cmdstanpy import CmdStanMCMC, CmdStanModel

from recogflow.config.sampling import CHAIN_COUNT, SamplerConfig
from recogflow.inference import diagnostics
from recogflow.inference.limits import HIGH_K, SHORT_RUN_MAX_DIVERGENT, SHORT_RUN_MIN_ESS

# Each retry after divergences uses the next target acceptance rate, and so a smaller step size.
ADAPT_DELTAS = (0.8, 0.95, 0.99, 0.997)
# A short run is one chain. It is repeated with the next number of draws if it mixed badly.
SHORT_RUN_DRAW_COUNTS = (200, 400, 800)
SAMPLE_STATS = {"lp": "lp__", "energy": "energy__", "n_steps": "n_leapfrog__"}
# The console messages that are caused by the posterior, and not by the machine.
_POSTERIOR_FAILURES = ("Initialization failed", "Posterior is improper", "No acceptably small step")

logger = logging.getLogger(__name__)
# cmdstanpy warns of each divergence and rejected proposal, which this module counts and handles.
logging.getLogger("cmdstanpy").disabled = True


class UnfittableError(Exception):
    """The observations give no posterior draws."""


@dataclass(frozen=True)
class StanData:
    """A program's data, at one level of approximation of the likelihood.

    Attributes
    ----------
    variables
        The data block.
    point_count
        The number of points at which the sampler evaluates the likelihood.
    trial_index
        Each trial's index in ``log_lik``, from 0.
    is_exact
        Whether the sampled likelihood is the exact one.
    """

    variables: dict[str, Any]
    point_count: int
    trial_index: np.ndarray
    is_exact: bool


@dataclass(frozen=True)
class Posterior:
    """What to sample.

    Attributes
    ----------
    executable
        The compiled program.
    data_levels
        Successively more accurate data, ending with the exact. A level is used only if the one
        before it fails `check_approximation_error`.
    init_box
        The centre and the half-width of the initial values of ``raw``, shape (2, dimension).
    extract_draws
        Returns a run's reported draws by name, each of shape (chain, draw).
    """

    executable: Path
    data_levels: Iterator[StanData]
    init_box: np.ndarray
    extract_draws: Callable[[CmdStanMCMC], dict[str, np.ndarray]]


@dataclass
class Fit:
    """The last attempt at a posterior.

    Attributes
    ----------
    draws, sample_stats
        Arrays by name, each of shape (chain, draw).
    summary
        From `summarise_draws`.
    diagnostics
        A row of fits.tsv.
    loo
        ``elpd`` and ``pareto_k`` for each trial, if requested and the fit converged.
    """

    draws: dict[str, np.ndarray]
    sample_stats: dict[str, np.ndarray]
    summary: pd.DataFrame
    diagnostics: dict[str, Any]
    loo: pd.DataFrame | None = None


def sample_posterior(posterior: Posterior, config: SamplerConfig, seed: int, with_loo: bool) -> Fit:
    """Sample until the fit converges, or for ``config.max_attempts`` attempts.

    A pilot run estimates the covariance, pooled over chains, and selects a data level. Each later
    run starts at the last draws of the one before it.

    Raises
    ------
    UnfittableError
        If Stan cannot initialize or tune the sampler.
    """
    start_seconds = get_cpu_seconds()
    with TemporaryDirectory() as directory, translate_stan_errors(directory):
        chains = _Chains(posterior, directory, np.random.default_rng(seed))
        chains.draw_samples(30, 75, adapt_delta=0.7, max_depth=6, error_margin=2)
        draw_count, adapt_delta_index = config.draws, 0
        for attempt in range(1, config.max_attempts + 1):
            run = chains.draw_samples(50 * attempt**2, draw_count, ADAPT_DELTAS[adapt_delta_index])
            draws = posterior.extract_draws(run)
            summary = diagnostics.summarise_draws(draws)
            divergent = get_column(run, "divergent__") > 0
            if not (problems := diagnostics.find_convergence_problems(summary, divergent)):
                break
            logger.info("Attempt %d did not converge: %s", attempt, ", ".join(problems.values()))
            if divergent.any():
                adapt_delta_index = min(adapt_delta_index + 1, len(ADAPT_DELTAS) - 1)
            if problems.keys() & {"rhat", "ess"}:
                draw_count = max(draw_count, min(2 * draw_count, config.max_draws))
        error = get_column(run, "approximation_error")
        fit_diagnostics = {
            "converged": not problems,
            "problem": ", ".join(problems.values()),
            "divergences": int(divergent.sum()),
            "cpu_seconds": get_cpu_seconds() - start_seconds,
            "attempts": attempt,
            "n_draws": divergent.size,
            "likelihood_points": chains.data.point_count,
            "likelihood_error_sd": error.std(),
            "likelihood_error_max": abs(error).max(),
        }
        stats = {name: get_column(run, column) for name, column in SAMPLE_STATS.items()}
        fit = Fit(draws, stats | {"diverging": divergent}, summary, fit_diagnostics)
        if with_loo and not problems:
            start_seconds = get_cpu_seconds()
            loo = diagnostics.compute_loo(chains.generate_log_lik(run), summary["ess_bulk"].mean())
            fit.loo = loo = loo.iloc[chains.data.trial_index].reset_index(drop=True)
            fit.diagnostics |= {
                "elpd_loo": loo["elpd"].sum(skipna=False),
                "pareto_k_max": loo["pareto_k"].max(),
                "pareto_k_high": (loo["pareto_k"] > HIGH_K).sum(),
                "loo_seconds": get_cpu_seconds() - start_seconds,
            }
    return fit


def estimate_means(posterior: Posterior, seed: int) -> dict[str, float]:
    """Estimate only the posterior means, by name, from a short run that starts near the mode.

    Raises
    ------
    UnfittableError
        If Stan cannot initialize or tune the sampler, or the longest run mixes badly.
    """
    with TemporaryDirectory() as directory, translate_stan_errors(directory):
        chain = _Chains(posterior, directory, np.random.default_rng(seed), chain_count=1)
        chain.positions = chain.mode[None]
        for index, draw_count in enumerate(SHORT_RUN_DRAW_COUNTS):
            adapt_delta, max_depth = ADAPT_DELTAS[index], 5 + index
            run = chain.draw_samples(draw_count // 10, draw_count, adapt_delta, max_depth, 0.2)
            draws, divergent = posterior.extract_draws(run), get_column(run, "divergent__") > 0
            ess = diagnostics.compute_min_ess(draws)
            if ess >= SHORT_RUN_MIN_ESS and divergent.mean() <= SHORT_RUN_MAX_DIVERGENT:
                return {name: float(values.mean()) for name, values in draws.items()}
    raise UnfittableError(f"effective sample size {ess:.0f}, {divergent.sum()} divergent draws")


def get_column(run: CmdStanMCMC, name: str) -> np.ndarray:
    """Return a column of Stan's output, shape (chain, draw)."""
    return run.draws()[:, :, run.column_names.index(name)].T


def get_cpu_seconds() -> float:
    """Return the CPU time of this process and of its terminated children."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


class _Chains:
    """The state that each run passes to the next: positions, a shared metric and the data level."""

    def __init__(
        self,
        posterior: Posterior,
        directory: str,
        rng: np.random.Generator,
        chain_count: int = CHAIN_COUNT,
    ) -> None:
        """Disperse the chains, as R-hat requires, and use the curvature at a mode as the metric."""
        self.program, self.directory, self.rng = load_program(posterior.executable), directory, rng
        self.data, self.finer_data = next(posterior.data_levels), posterior.data_levels
        centre, half_width = posterior.init_box
        self.positions = centre + half_width * rng.uniform(-1, 1, (chain_count, len(centre)))
        self.mode, self.covariance = centre, np.diag(half_width**2)
        try:
            mode_options = self._create_run_options() | {"inits": {"raw": centre}}
            options: dict[str, Any] = self._create_run_options() | {"opt_args": mode_options}
            approximation = self.program.laplace_sample(self.data.variables, draws=100, **options)
            self._update_covariance(approximation.stan_variable("raw"))
            self.mode = np.asarray(approximation.mode.stan_variable("raw"))
        except RuntimeError:
            logger.info("No mode was found, so the pilot run starts with a diagonal metric.")

    def draw_samples(
        self,
        warmup_count: int,
        draw_count: int,
        adapt_delta: float,
        max_depth: int = 10,
        error_margin: float = 1,
    ) -> CmdStanMCMC:
        """Adapt only the step size and sample; repeat on finer data until the error is small."""
        while True:
            inits: Any = [{"raw": position} for position in self.positions]
            run = self.program.sample(
                self.data.variables,
                chains=len(inits),
                parallel_chains=1,
                force_one_process_per_chain=False,
                inits=inits if len(inits) > 1 else inits[0],
                metric="dense_e",
                inv_metric=self.covariance,
                iter_warmup=warmup_count,
                iter_sampling=draw_count,
                adapt_init_phase=0,
                adapt_metric_window=0,
                adapt_step_size=warmup_count,
                adapt_delta=adapt_delta,
                step_size=0.4,
                max_treedepth=max_depth,
                refresh=10**6,
                show_progress=False,
                **self._create_run_options(),
            )
            raw = run.stan_variable("raw")
            self.positions = raw.reshape(len(inits), draw_count, -1)[:, -1]
            self._update_covariance(raw)
            error = get_column(run, "approximation_error")
            if self.data.is_exact or diagnostics.check_approximation_error(error, error_margin):
                return run
            self.data = next(self.finer_data)

    def generate_log_lik(self, run: CmdStanMCMC) -> np.ndarray:
        """Return the exact pointwise log likelihood, shape (distinct trial, chain, draw)."""
        variables = self.data.variables | {"pointwise": 1}
        quantities = self.program.generate_quantities(variables, run, gq_output_dir=self.directory)
        log_lik = quantities.stan_variable("log_lik").T
        return log_lik.reshape(len(log_lik), CHAIN_COUNT, -1)

    def _update_covariance(self, raw: np.ndarray) -> None:
        # The previous metric keeps the new one positive definite if the chains did not move.
        if np.isfinite(raw).all():
            self.covariance = np.cov(raw.T) + 1e-4 * self.covariance

    def _create_run_options(self) -> dict[str, Any]:
        return {"seed": int(self.rng.integers(2**31)), "output_dir": mkdtemp(dir=self.directory)}


@cache
def load_program(executable: Path) -> CmdStanModel:
    """Wrap a compiled program, once in each process."""
    program = CmdStanModel(exe_file=executable)
    # cmdstanpy would otherwise start the program to query its version before every run.
    program.exe_info = cache(program.exe_info)  # type: ignore[method-assign]
    return program


@contextmanager
def translate_stan_errors(directory: str) -> Iterator[None]:
    """Raise `UnfittableError` if the posterior caused a failure; otherwise add Stan's output."""
    try:
        yield
    except RuntimeError as error:
        paths = sorted(Path(directory).rglob("*stdout.txt"), key=lambda p: p.stat().st_mtime_ns)
        console = paths[-1].read_text("utf-8") if paths else ""
        for message in _POSTERIOR_FAILURES:
            if message in console:
                raise UnfittableError(f"Stan stopped: {message.lower()}") from error
        error.add_note(console[-2000:])
        raise
