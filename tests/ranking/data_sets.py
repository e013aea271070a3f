"""Exhaustive inputs for the tests of fitting."""

import numpy as np

from recogflow.models.ranking.nml import enumerate_compositions


def enumerate_data_sets(task, trial_count, single_count):
    ranks = enumerate_compositions(trial_count, task.choices + 1)
    singles = enumerate_compositions(single_count, 2)
    return np.array([[*first, *second] for first in ranks for second in singles])
