"""The library's public functions, which take and return DataFrames.

A DataFrame goes through the same checks and cleaning as a file in the workflow, and ``keys`` are
those of a study in the config. A key set to None takes its default.
An `InputError` numbers rows as in a spreadsheet, from 2.
"""

from typing import Any

import pandas as pd

from recogflow.errors import InputError
from recogflow.io.mst.columns import SESSION_KEY_COLUMNS
from recogflow.papers.config import WorkflowConfig, load_config
from recogflow.scoring.behaviour import tabulate_behaviour
from recogflow.scoring.study import load_study_data
from recogflow.tasks import DEFAULT_TASK, OLD_NEW


def score_trials(trials: pd.DataFrame, **keys: Any) -> pd.DataFrame:
    """Compute each participant's LDI, recognition score, d', accuracies, median RTs and shares.

    Parameters
    ----------
    trials
        A row for each trial, with the columns participant, stimulus, response and rt (in seconds).
    **keys
        Keys of a study under ``mst``, such as ``columns``, ``responses`` and ``rt_unit``.

    Returns
    -------
    pandas.DataFrame
        As behaviour.tsv: a row for each participant and session with enough trials.

    Examples
    --------
    >>> trials = pd.DataFrame({
    ...     "participant": "p1",
    ...     "stimulus": ["repeat"] * 10 + ["lure"] * 10 + ["foil"] * 10,
    ...     "response": ["old"] * 14 + ["similar"] * 7 + ["new"] * 9,
    ...     "rt": 900,
    ... })
    >>> score_trials(trials, rt_unit="ms")[["participant", "ldi", "rec", "rt"]]
      participant  ldi  rec   rt
    0          p1  0.5  1.0  0.9
    """
    config = _parse_config("mst", {"trials": "trials", **keys}).mst[0]
    study = load_study_data(config, trials)
    return tabulate_behaviour(study.trials, study.task, config.as_published)


def fit_ranking(counts: pd.DataFrame, seed: int = 1, **keys: Any) -> pd.DataFrame:
    """Fit every ranking model to each participant's counts and each condition's pooled counts.

    Parameters
    ----------
    counts
        Counts of the target's rank, in any layout that the key ``counts`` accepts.
    seed
        Affects only the NML penalties of designs too large to sum exactly.
    **keys
        Keys of a study under ``ranking``, such as ``alternatives``, ``columns``,
        ``missing_values`` and ``summary_rows``.

    Returns
    -------
    pandas.DataFrame
        As fits.tsv: a row for each condition, participant and model.

    Examples
    --------
    >>> counts = pd.DataFrame({
    ...     "participant": ["p1"], "first_correct": 30, "second_correct": 10, "both_wrong": 20
    ... })
    >>> fits = fit_ranking(counts).set_index(["participant", "model"])
    >>> print(fits.loc[("p1", "1HTM"), ["Do", "g2"]].astype(float).round(3).to_dict())
    {'Do': 0.333, 'g2': 0.0}
    """
    from recogflow.models.ranking.counts import read_counts
    from recogflow.models.ranking.nml import build_penalty_table
    from recogflow.models.ranking.selection import build_fit_table

    config = _parse_config("ranking", {"counts": "counts", **keys}, seed=seed)
    table = read_counts(counts, config.ranking[0])
    penalties = pd.concat(build_penalty_table(name, seed) for name in table["design"].unique())
    return build_fit_table(table, penalties)


def fit_lba(
    trials: pd.DataFrame,
    model: str = "stimulus",
    priors: dict[str, float] | None = None,
    seed: int = 1,
    **keys: Any,
) -> pd.DataFrame:
    """Fit the LBA to each participant in turn. It needs CmdStan, and compiles on first use.

    The workflow fits participants in parallel instead, and keeps the draws.

    Parameters
    ----------
    trials, **keys
        As for `score_trials`.
    model
        The name of an LBA model.
    priors
        The keys under ``lba.priors.<model>`` in the config.
    seed
        Each participant's sampler seed is derived from it.

    Returns
    -------
    pandas.DataFrame
        As estimates.tsv: posterior summaries for each participant, session and parameter, with
        times in seconds. Check the column ``converged``. The half-sample columns are for
        `correlate_with_ldi`.

    Raises
    ------
    InputError
        If there are misses, unless ``deadline`` is a number of seconds or "none".

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(1)
    >>> trials = pd.DataFrame({
    ...     "participant": "p1",
    ...     "stimulus": ["repeat", "lure", "foil"] * 40,
    ...     "response": rng.choice(["old", "similar", "new"], 120, p=[0.7, 0.1, 0.2]),
    ...     "rt": 0.5 + rng.lognormal(-0.5, 0.5, 120),
    ... })
    >>> means = fit_lba(trials, "paper").set_index("parameter")["mean"]
    >>> bool(means["drift_old"] > means["drift_similar"])
    True
    """
    from recogflow.config.sampling import SamplerConfig
    from recogflow.inference.compilation import compile_program
    from recogflow.models.lba import STAN_FILE
    from recogflow.models.lba.fitting import Fitter
    from recogflow.models.lba.halves import add_half_estimates, add_halves
    from recogflow.models.lba.observations import select_observations
    from recogflow.models.lba.registry import create_model

    lba = {"priors": {model: priors}} if priors else {}
    keys |= {"trials": "trials", "models": [model]}
    config = _parse_config("mst", keys, lba=lba, seed=seed)
    study = load_study_data(config.mst[0], trials)
    observations = select_observations(study.trials, **config.mst[0].get_observation_keys())
    priors = config.lba.dump_keys()["priors"][model]
    spec = create_model(model, study.task, priors, config.mst[0].as_published)
    if spec.needs_lure_bins and observations["lure_bin"].isna().all():
        raise InputError(f"The model {model} needs the column lure_bin.")
    fitter = Fitter(compile_program(STAN_FILE), spec, SamplerConfig(), seed)
    tables = fitter.fit_sessions(observations)
    if not spec.as_published:
        observations = add_halves(observations, study.trials, study.task)
        tables = add_half_estimates(fitter, observations, *tables)
    return tables[0]


def correlate_with_ldi(scores: pd.DataFrame, estimates: pd.DataFrame) -> pd.DataFrame:
    """Test Kendall's tau-b of LDI with each parameter, across halves of the trials.

    Parameters
    ----------
    scores, estimates
        The results of `score_trials` and `fit_lba` for the same trials. Fits that did not converge
        are excluded. For the old/new task, ``dprime_repeat_lure`` replaces LDI.

    Returns
    -------
    pandas.DataFrame
        As ldi_correlations.tsv: a row for each parameter, with ``n``, ``tau``, ``p`` and Holm's
        correction of it. If ``estimates`` has no half-sample columns, or they belong to other
        scores, ``tau`` is descriptive and ``p`` is NaN, unless the fits are ``as_published``.

    Examples
    --------
    >>> scores = pd.DataFrame({"participant": list("abcde"), "ldi": [0.1, 0.2, 0.3, 0.4, 0.5]})
    >>> estimates = scores.assign(parameter="ndt", mean=[0.6, 0.5, 0.4, 0.2, 0.3], converged=True)
    >>> correlate_with_ldi(scores, estimates)[["parameter", "n", "tau", "p", "method"]].round(3)
      parameter  n  tau   p       method
    0       ndt  5 -0.8 NaN  descriptive
    """
    from recogflow.stats.correlations import correlate_estimates

    # Only the two-choice task has no column for the share of "similar".
    is_two_choice = "share_old" in scores and "share_similar" not in scores
    score = (OLD_NEW if is_two_choice else DEFAULT_TASK).primary_score_name
    scores = _normalize_keys(scores, "scores", [score], [])
    estimates = _normalize_keys(estimates, "estimates", ["mean", "converged"], ["parameter"])
    return correlate_estimates(scores, estimates, score)


def _normalize_keys(
    table: pd.DataFrame, name: str, values: list[str], keys: list[str]
) -> pd.DataFrame:
    """Convert participant and session to text, and require one row per session and ``keys``."""
    if missing := [column for column in ["participant", *keys, *values] if column not in table]:
        raise InputError(f"{name}: there is no column {', '.join(missing)}.")
    table = table.assign(session=table.get("session", ""))
    table[SESSION_KEY_COLUMNS] = table[SESSION_KEY_COLUMNS].astype("string").fillna("").astype(str)
    if table.duplicated(keys := [*SESSION_KEY_COLUMNS, *keys]).any():
        raise InputError(f"{name}: rows repeat the same {', '.join(keys)}.")
    return table


def _parse_config(section: str, keys: dict[str, Any], **shared_keys: Any) -> WorkflowConfig:
    study_keys = {key: value for key, value in keys.items() if value is not None}
    return load_config({section: [{"name": "data", **study_keys}], **shared_keys})
