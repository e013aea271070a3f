"""Fit an LBA model to each participant and session."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from cmdstanpy import CmdStanMCMC

from recogflow.config.sampling import SamplerConfig
from recogflow.digest import derive_seed
from recogflow.inference import sampling
from recogflow.inference.sampling import Fit, Posterior, UnfittableError
from recogflow.io.mst.columns import SESSION_KEY_COLUMNS
from recogflow.models.lba.columns import ESTIMATE_COLUMNS, FIT_COLUMNS, WINDOW_COLUMNS
from recogflow.models.lba.registry import create_model
from recogflow.models.lba.spec import Conditions, LbaModelSpec
from recogflow.models.lba.stan_data import QUADRATURE_LEVELS, build_stan_data
from recogflow.progress import track_progress
from recogflow.tasks import TASKS

logger = logging.getLogger(__name__)

type FitCallback = Callable[[dict[str, str], Fit], None]


@dataclass(frozen=True)
class Fitter:
    """A compiled lba.stan, a model and its sampling settings. ``label`` prefixes progress lines."""

    executable: Path
    model: LbaModelSpec
    config: SamplerConfig
    seed: int
    label: str = "Fitting"

    @classmethod
    def parse_params(cls, executable: str, params: dict[str, Any]) -> Self:
        """Create a fitter from the result of `LbaStage.get_fitter_settings`."""
        task = TASKS[params["task"]]
        model = create_model(params["model"], task, params["priors"], params["as_published"])
        config = SamplerConfig.parse_keys(params["sampling"])
        return cls(Path(executable), model, config, params["seed"], params["label"])

    def fit_session(self, observations: pd.DataFrame, seed: int, with_loo: bool = False) -> Fit:
        """Fit one participant's session, with `OBSERVATION_COLUMNS`, or raise `UnfittableError`."""
        posterior = self.build_posterior(observations)
        return sampling.sample_posterior(posterior, self.config, seed, with_loo)

    def build_posterior(self, observations: pd.DataFrame) -> Posterior:
        """Build the posterior of one session's ``observations``, or raise `UnfittableError`."""
        model, rt = self.model.adapt_to_window(observations), observations["rt"].dropna().to_numpy()
        if not len(rt):
            raise UnfittableError("no answered trials")
        absent = [s for s in model.task.stimuli if not observations["stimulus"].eq(s).any()]
        if model.needs_stimuli and absent:
            raise UnfittableError(f"no {' or '.join(absent)} trials")
        levels = (build_stan_data(observations, model, level) for level in QUADRATURE_LEVELS)
        name_draws = partial(_name_draws, model, model.build_conditions(observations))
        return Posterior(self.executable, levels, model.compute_init_box(rt), name_draws)

    def fit_sessions(
        self, observations: pd.DataFrame, with_loo: bool = False, on_fit: FitCallback | None = None
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Fit each participant and session. A failed fit is marked, and does not stop the others.

        Each fit's seed is derived from ``seed``, the id and the session, so fits are independent.

        Parameters
        ----------
        on_fit
            Called with the values of `SESSION_KEY_COLUMNS` and the fit, if it has draws. It may add
            columns to ``fit.diagnostics``.

        Returns
        -------
        estimates, fits
            With at least `ESTIMATE_COLUMNS` and `FIT_COLUMNS`.
        """
        estimates, fits = [], []
        for ids, session in track_progress(observations.groupby(SESSION_KEY_COLUMNS), self.label):
            key = dict(zip(SESSION_KEY_COLUMNS, ids, strict=True))
            try:
                fit = self.fit_session(session, derive_seed(self.seed, *ids), with_loo)
            except UnfittableError as error:
                measures = self.model.adapt_to_window(session).measures
                summary = pd.DataFrame({"parameter": list(measures)})
                row = {"converged": False, "problem": str(error), "divergences": 0}
            else:
                if on_fit:
                    on_fit(key, fit)
                summary, row = fit.summary, fit.diagnostics
            logger.info("%s %s: %s", *ids, row["problem"] or "converged")
            labels = key | {"as_published": self.model.as_published}
            summary = summary.assign(**labels, n_missed=session["rt"].isna().sum())
            estimates += summary.assign(converged=row["converged"]).to_dict("records")
            fits.append(labels | row | session.iloc[0][list(WINDOW_COLUMNS)].to_dict())
        return _create_table(estimates, ESTIMATE_COLUMNS), _create_table(fits, FIT_COLUMNS)


def _name_draws(
    model: LbaModelSpec, conditions: Conditions, run: CmdStanMCMC
) -> dict[str, np.ndarray]:
    columns = {name: f"estimate[{i}]" for i, name in enumerate(model.parameters, 1)}
    draws = {name: sampling.get_column(run, column) for name, column in columns.items()}
    if score := model.implied_score:
        shares = run.stan_variable("score_share").reshape(run.chains, run.num_draws_sampling, -1)
        draws[score.name] = conditions.compute_score(shares, model.task)
    return draws | model.compute_derived_measures(draws)


def _create_table(rows: list[dict[str, Any]], schema: dict[str, type]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    # The sampler's diagnostics keep their released positions.
    names = sorted(
        schema | dict.fromkeys(table), key={"as_published", *WINDOW_COLUMNS}.__contains__
    )
    return table.reindex(columns=names)
