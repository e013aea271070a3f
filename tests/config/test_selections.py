"""A config whose pools, retests or paper name an unknown study is rejected, with the cause."""

import pytest

from recogflow.dag.connectivity import ConnectivityStage
from recogflow.dag.run import RunPlan
from recogflow.errors import InputError
from recogflow.papers.banavar2024.dag import BanavarStage
from recogflow.papers.config import load_config

STUDIES = [
    {"name": "a", "trials": "a.csv"},
    {"name": "b", "trials": "b.csv", "models": ["stimulus"], "source": "simulated"},
]
POOL = {"name": "p", "studies": ["a", "b"]}
RETEST = {"name": "r", "first": "a", "second": "b"}


def resolve_samples(**keys):
    config = load_config({"mst": STUDIES} | keys)
    run = RunPlan(config)
    BanavarStage(config, run, ConnectivityStage(run))
    return run.samples


def test_pool_has_the_models_that_all_its_studies_share():
    samples = resolve_samples(pools=[POOL | {"studies": [{"study": "a", "session": 1}, "b"]}])
    assert samples["p"].models == ["stimulus"]
    assert samples["p"].sources == ["real", "simulated"]
    assert [visit["session"] for visit in samples["p"].visits] == ["1", None]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"pools": [POOL | {"studies": ["a", "c"]}]}, "no study is named 'c'"),
        ({"pools": [POOL | {"studies": ["a", "a"]}]}, "listed twice"),
        ({"pools": [POOL | {"name": "A"}]}, "already in use"),
        ({"pools": [POOL], "retests": [RETEST]}, "both visits of a retest"),
        ({"retests": [RETEST | {"second": "a"}]}, "the same visit"),
        ({"retests": [RETEST | {"second": {"study": "a"}}]}, "session: LABEL"),
        ({"banavar2024": {"studies": ["c"]}}, "'c' is not one of: a, b"),
        ({"banavar2024": {"lifespan": ["b"]}}, "not fitted with the model 'paper'"),
        ({"banavar2024": {"retest": "r"}}, "'r' is not one of"),
        ({"mst": [STUDIES[0] | {"groups": {"column": "x", "age_cut": 40}}]}, "not both"),
    ],
)
def test_invalid_references_are_reported(config, message):
    with pytest.raises(InputError, match=message):
        resolve_samples(**config)
