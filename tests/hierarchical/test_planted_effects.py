"""The simulated experiments with a known effect, and the scoring of their recovery."""

import numpy as np
import pandas as pd
import pytest

from recogflow.models.lba.planted_effects import assess_recovery, simulate_experiment


@pytest.mark.parametrize("is_within", [False, True])
def test_effect_on_ndt_is_the_difference_of_two_lognormal_means(is_within):
    trials, truth = simulate_experiment("ndt", is_within, 4, 10, 2.0, np.random.default_rng(1))
    true = truth.set_index("parameter")["true"]
    variance = 0.2**2 + is_within * (0.1 / 2) ** 2
    assert true["ndt"] == pytest.approx(np.exp(-1.1 + variance / 2) * np.expm1(0.4), rel=0.003)
    assert not true.drop("ndt").any()
    assert trials.groupby("participant")["condition"].nunique().eq(1 + is_within).all()
    assert len(trials) == 4 * 3 * 10


@pytest.mark.parametrize(("lower", "is_found"), [(0.1, True), (-0.1, False)])
def test_recovery_counts_covering_intervals_and_the_largest_part(lower, is_found):
    names, keys = ["ndt", "boundary", "lapse"], {"factor": "condition", "at": ""}
    truth = pd.DataFrame({"parameter": names, "block": names, "true": [0.2, 0, 0]})
    intervals = {"lower": [lower, -1, 0.01], "upper": [0.3, 1, 0.02]}
    contrasts = pd.DataFrame({"parameter": names, "level": "treated", **keys, **intervals})
    parts = {"block": ["ndt", "drift"], "mean": [0.3, -0.1], "outcome": "implied_rt"}
    assert assess_recovery("ndt", truth, contrasts, pd.DataFrame(parts | keys)) == {
        **{"found": is_found, "n_parameters": 3, "n_covered": 2, "n_null": 2, "n_null_covered": 1},
        **{"outcome": "implied_rt", "largest_block": "ndt", "share": pytest.approx(0.75)},
    }
