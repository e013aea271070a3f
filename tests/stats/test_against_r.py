"""The statistics agree with R. reference.R generated the expected values."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from recogflow.models.lba.registry import create_model
from recogflow.stats import correlations, descriptives, ranks, retest
from recogflow.tasks import OLD_SIMILAR_NEW

REFERENCE = json.loads((Path(__file__).parent / "reference.json").read_text())
TESTS = {
    "kendall": ranks.run_kendall_test,
    "rank_sum": lambda x, y: ranks.run_rank_sum_test(x, y[1:]),
    "signed_rank": ranks.run_signed_rank_test,
    "icc": retest.compute_icc,
}


@pytest.mark.parametrize("name", REFERENCE["samples"])
@pytest.mark.parametrize("test", TESTS)
def test_statistics_and_p_values_match_r(name, test):
    case = REFERENCE["samples"][name]
    # Rescale to sums of proportions, whose ties floating-point error would break.
    x, y = (np.array(case[key]) / 108 + 0.3 for key in "xy")
    actual = TESTS[test](x, y)
    assert {key: actual[key] for key in case[test]} == pytest.approx(case[test], rel=1e-8)


@pytest.mark.parametrize("name", REFERENCE["samples"])
def test_quartiles_match_r(name):
    case = REFERENCE["samples"][name]
    actual = descriptives.compute_quartiles(pd.Series(case["x"]))
    assert {key: actual[key] for key in case["spread"]} == pytest.approx(case["spread"])


def test_holm_matches_r_and_ignores_missing_p_values():
    p, expected = (np.array(REFERENCE["holm"][key], dtype=float) for key in ("p", "adjusted"))
    actual = ranks.adjust_p_values(pd.DataFrame({"p": p}))["p_holm"].to_numpy()
    assert actual == pytest.approx(expected, nan_ok=True)


def test_holm_adjusts_each_family_separately():
    table = pd.DataFrame({"family": list("ababa"), "p": [0.04, 0.7, 0.01, 0.6, 0.03]})
    actual = ranks.adjust_p_values(table, "family")["p_holm"].tolist()
    assert actual == pytest.approx([0.06, 1, 0.03, 1, 0.06])


@pytest.fixture(scope="module")
def sample():
    groups = [pd.DataFrame(REFERENCE["bootstrap"][g]).assign(group=g) for g in ("younger", "older")]
    table = pd.concat(groups, ignore_index=True)
    return table.assign(study="s", participant=table.index.astype(str), session="", age=np.nan)


# Four Monte Carlo standard errors of a 2.5% quantile, for a bootstrap SD of 0.15.
TOLERANCE = 4 * 2.67 * 0.15 * np.sqrt(1 / 10_000 + 1 / 40_000)


@pytest.mark.parametrize("scale", ["signed", "absolute"])
def test_accumulator_tau_intervals_match_r(sample, scale):
    model = create_model("paper", OLD_SIMILAR_NEW)
    table, _ = correlations.compare_accumulator_taus(sample, model, seed=1, as_published=True)
    row = table.set_index(["group", "scale"]).loc["younger", scale]
    assert [row["lower"], row["upper"]] == pytest.approx(
        REFERENCE["bootstrap"][scale], abs=TOLERANCE
    )


def test_group_tau_interval_matches_r(sample):
    row = correlations.compare_group_taus(
        sample, "ldi", ["drift_old"], seed=1, as_published=True
    ).iloc[0]
    assert (row["against"], row["group_x"], row["n_x"], row["n_y"]) == ("ldi", "younger", 40, 30)
    assert [row["lower"], row["upper"]] == pytest.approx(
        REFERENCE["bootstrap"]["between"], abs=TOLERANCE
    )
