"""Describe what a hierarchical fit is given: its participants, and a digest of its posterior."""

import numpy as np
import pandas as pd

from recogflow.digest import compute_digest
from recogflow.inference.hierarchy.posterior import HierarchicalPosterior
from recogflow.inference.hierarchy.structure import Hierarchy
from recogflow.scoring.study import StudyData


def compute_posterior_digest(posterior: HierarchicalPosterior) -> str:
    """Hash the data and priors that the sampler reads. Unused columns of a study do not count."""
    population = posterior.hierarchy.population
    data = posterior.build_stan_data(np.full(population.shape[0], posterior.exact_level))
    data |= population.build_stan_data() | {"initial_latents": posterior.initial_latents}
    return compute_digest({name: np.asarray(values).tolist() for name, values in data.items()})


def list_omitted_participants(study: StudyData, hierarchy: Hierarchy) -> pd.DataFrame:
    """List the study's included participants whom ``hierarchy`` lacks, each with a ``reason``."""
    people = study.participants[study.participants["excluded"] == ""].set_index("participant")
    omitted = people.index.difference(hierarchy.participants.index, sort=False)
    is_missing = pd.DataFrame(index=omitted)
    for name in [*hierarchy.design.factors, *hierarchy.design.centers]:
        if name in study.factors:
            has_level = study.trial_levels[name].isin(study.factors[name].levels)
            is_missing[name] = ~omitted.isin(study.trials.loc[has_level, "participant"])
        else:
            # A transformed covariate has a name such as ``log(age)``.
            column = name if name in people else name.partition("(")[2][:-1]
            is_missing[column] = people[column].replace("", None).isna()
    names = (", ".join(is_missing.columns[row]) for row in is_missing.to_numpy(bool))
    reasons = [f"no value of {text}" if text else "no usable trials" for text in names]
    return pd.DataFrame({"participant": omitted, "reason": reasons})
