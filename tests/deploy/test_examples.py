"""The examples in docstrings and in the manual give the output that they show."""

import doctest
import importlib
from pathlib import Path

import pandas as pd
import pytest

import recogflow

LIBRARY = Path(recogflow.__file__).parent
MODULES_WITH_EXAMPLES = [
    ".".join(path.relative_to(LIBRARY.parent).with_suffix("").parts)
    for path in sorted(LIBRARY.rglob("*.py"))
    if ">>>" in path.read_text("utf-8")
]


@pytest.mark.parametrize("name", MODULES_WITH_EXAMPLES)
def test_docstring_examples_pass(name):
    results = doctest.testmod(importlib.import_module(name))
    assert results.attempted and not results.failed


def test_manual_examples_pass():
    results = doctest.testfile(str(LIBRARY.parents[1] / "docs/library.md"), module_relative=False)
    assert results.attempted and not results.failed


def create_trials(**columns):
    stimuli = ["repeat", "lure", "foil"] * 10
    responses = ["old", "similar", "new"] * 10
    return pd.DataFrame(
        {"participant": "007", "stimulus": stimuli, "response": responses} | columns
    )


@pytest.mark.parametrize("function", [recogflow.score_trials, recogflow.fit_lba])
def test_milliseconds_are_not_read_as_seconds(function):
    with pytest.raises(recogflow.InputError, match=r"trials.*rt_unit: ms"):
        function(create_trials(rt=900))


def test_misspelt_key_is_reported():
    with pytest.raises(recogflow.InputError, match="did you mean 'deadline'"):
        recogflow.score_trials(create_trials(rt=0.9), dedline=2)


def test_numeric_response_codes_may_have_gaps_and_ids_keep_their_zeros():
    coded = create_trials(rt=0.9, response=[None, 2, 3] + [1, 2, 3] * 9)
    scores = recogflow.score_trials(coded, responses={"old": [1], "similar": [2], "new": [3]})
    assert scores[["participant", "n_trials", "ldi"]].to_numpy().tolist() == [["007", 29, 1.0]]


def test_correlations_match_participants_by_id_and_skip_unconverged_fits():
    scores = pd.DataFrame({"participant": [1, 2, 3, 4, 5], "ldi": [0.1, 0.2, 0.3, 0.4, 0.5]})
    estimates = pd.DataFrame(
        {"participant": list("54321"), "parameter": "ndt", "mean": [0, 4, 3, 2, 1]}
    ).assign(converged=lambda table: table["participant"] != "5")
    row = recogflow.correlate_with_ldi(scores, estimates).iloc[0]
    assert (row["n"], row["tau"]) == (4, pytest.approx(1))
