"""Simulate the raw files of an MST study."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import qmc

from recogflow.digest import derive_seed
from recogflow.papers.banavar2024.simulation.population import LURE_BIN_COUNT, TRAITS, Population
from recogflow.tasks import OLD_SIMILAR_NEW as TASK

# An entry of resources/simulation/designs.yaml.
type Design = Mapping[str, Any]


def simulate_study(
    population: Population,
    design: Design,
    seed: int,
    study: str,
    deadline: float | None = None,
    retest_of: str | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Simulate a study. A participant's data do not depend on the number of participants.

    Parameters
    ----------
    deadline
        In seconds. A slower trial has no response and no RT.
    retest_of
        The study whose participants return, with traits correlated by `Trait.retest_correlation`.

    Returns
    -------
    trials, participants : pandas.DataFrame
        The raw tables, with RTs in seconds and ages in years.
    """
    participants, z_scores = simulate_participants(design, seed, study)
    if retest_of:
        correlations = np.array([trait.retest_correlation for trait in TRAITS.values()])
        participants, first_z_scores = simulate_participants(design, seed, retest_of)
        z_scores = correlations * first_z_scores + np.sqrt(1 - correlations**2) * z_scores

    stimuli, lure_bins = build_trial_list(design)
    ids, ages = participants["participant"].to_numpy(), participants["age"].to_numpy()
    parts = []
    for index, participant in enumerate(ids):
        rng = np.random.default_rng(derive_seed(seed, study, participant))
        order = rng.permutation(len(stimuli))
        shuffled = stimuli[order], lure_bins[order]
        traits = z_scores[[index]], ages[[index]]
        response, rt = population.simulate_responses(*traits, *shuffled, rng)
        parts.append((*shuffled, response[0], rt[0]))
    stimulus, lure_bin, response, rt = map(np.concatenate, zip(*parts, strict=True))

    trials = pd.DataFrame({"participant": np.repeat(ids, len(stimuli))})
    trials["stimulus"] = np.take(TASK.stimuli, stimulus)
    trials["response"] = np.take(TASK.responses, response)
    trials["rt"] = rt.round(3)
    trials["lure_bin"] = pd.Series(lure_bin, dtype="Int64").where(trials["stimulus"] == "lure")
    trials.loc[trials["rt"] >= (deadline or np.inf), ["response", "rt"]] = None
    return trials, participants


def build_trial_list(design: Design) -> tuple[np.ndarray, np.ndarray]:
    """Return each trial's stimulus index and lure bin before shuffling, shape (trial_count,)."""
    counts = [design["trials"][stimulus] for stimulus in TASK.stimuli]
    return np.repeat(range(len(counts)), counts), np.arange(sum(counts)) % LURE_BIN_COUNT + 1


def simulate_participants(design: Design, seed: int, study: str) -> tuple[pd.DataFrame, np.ndarray]:
    """Draw participants quasi-randomly, so that a sample of 50 has nearly the intended quartiles.

    Returns
    -------
    participants : pandas.DataFrame
        The columns ``participant``, ``group`` and ``age`` (years).
    z_scores : numpy.ndarray
        Standardized traits, shape (participant_count, trait_count).
    """
    count = design["people"]
    groups = design.get("groups", {"": {"people": 1, "ages": [np.nan] * 5}})
    names = _interleave_groups({name: group["people"] for name, group in groups.items()}, count)
    z_scores, ages = np.empty((count, len(TRAITS))), np.empty(count)
    for name, group in groups.items():
        is_member = names == name
        points = _draw_sobol_points(is_member.sum(), derive_seed(seed, study, "group", name))
        ages[is_member] = np.interp(points[:, 0], np.linspace(0, 1, 5), group["ages"]).round()
        z_scores[is_member] = ndtri(points[:, 1:])
    ids = [f"s{number:03d}" for number in range(1, count + 1)]
    return pd.DataFrame({"participant": ids, "group": names, "age": ages}), z_scores


def _draw_sobol_points(count: int, seed: int) -> np.ndarray:
    """Draw a scrambled Sobol sequence, with a column for age and then one for each trait."""
    points = qmc.Sobol(1 + len(TRAITS), rng=seed).random_base2(int(count | 7).bit_length())
    # All Sobol sequences alternate between low and high in phase, which would correlate equal ids
    # across studies. Shuffling within blocks of 8 removes that and keeps the low discrepancy.
    sort_keys = np.arange(len(points)) // 8 + np.random.default_rng(seed).random(len(points))
    return points[np.argsort(sort_keys)[:count]]


def _interleave_groups(sizes: Mapping[str, int], count: int) -> np.ndarray:
    """Return ``count`` group names, with nearly the proportions of ``sizes`` in every prefix."""
    positions = [((k + 0.5) / size, name) for name, size in sizes.items() for k in range(count)]
    return np.array([name for _, name in sorted(positions)[:count]])
