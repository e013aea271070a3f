"""The hierarchical models' keys and rules, on a small simulated experiment."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from hierarchical.experiment import STUDY_KEYS, simulate_experiment
from recogflow.dag.hierarchical import RESULT_TABLES
from recogflow.errors import InputError
from recogflow.inference.hierarchy.columns import TABLE_COLUMNS
from recogflow.inference.hierarchy.inputs import compute_posterior_digest, list_omitted_participants
from recogflow.inference.hierarchy.sampling import sample_hierarchy
from recogflow.models.lba.hierarchical_jobs import build_configured_lba, resolve_formula
from recogflow.papers.config import load_config
from recogflow.scoring.study import load_study_data

DIRECTORY = "results/mst/s/hierarchical/m"
# Too few draws to converge, so that the run has a second attempt and then fails.
MODEL = {"name": "m", "formula": "~ age", "sampling": {"max_attempts": 2}}
TRIALS, PEOPLE = simulate_experiment(5)
PEOPLE.loc[3, "age"] = np.nan


def create_config(model=MODEL, top_level=None, **keys):
    study = {"name": "s", "trials": "t.csv", "participants": "p.csv", "models": []} | STUDY_KEYS
    study = {k: v for k, v in (study | {"hierarchical": [model]} | keys).items() if v is not None}
    return {"seed": 3, "mst": [study], "lba": {"sampling": {"draws": 20}}} | (top_level or {})


def build_lba(keys, trials=TRIALS, people=PEOPLE):
    config = load_config(keys)
    study = load_study_data(config.mst[0], trials, people)
    model_keys = config.get_hierarchical_keys(config.mst[0], config.mst[0].hierarchical[0])
    return study, build_configured_lba(study, model_keys)


def write_data(directory):
    TRIALS.to_csv(directory / "t.csv", index=False)
    PEOPLE.to_csv(directory / "p.csv", index=False)


@pytest.fixture(scope="module")
def finished_run(run_workflow, tmp_path_factory):
    """Run one attempt, then raise `max_attempts` as the advice says. Return the second console."""
    directory = tmp_path_factory.mktemp("hierarchical")
    write_data(directory)
    for count in (1, 2):
        config = create_config(MODEL | {"sampling": {"max_attempts": count}})
        process = run_workflow(directory, config, f"{DIRECTORY}/fit.tsv", "--cores", "2")
    return directory, process.stdout


def test_raising_max_attempts_keeps_the_first_attempt(finished_run):
    _, console = finished_run
    assert console.count("done: sample_chain") == 4 and "plan_first_attempt" not in console


def test_jobs_give_the_draws_of_one_process(finished_run):
    directory, _ = finished_run
    sampling = load_config(create_config()).mst[0].hierarchical[0].sampling
    posterior = build_lba(create_config())[1].posterior
    expected = sample_hierarchy(directory / "results/stan/hierarchical", posterior, sampling, 3, 1)
    assert expected.diagnostics["attempts"] == 2
    with xr.open_dataset(directory / DIRECTORY / "draws.nc", group="posterior") as draws:
        actual = draws["participant_effect"].to_numpy()
    np.testing.assert_array_equal(actual, expected.effects)


def test_failed_fit_ends_the_run_with_its_advice_and_no_effects(finished_run):
    directory, console = finished_run
    (fit,) = pd.read_csv(directory / DIRECTORY / "fit.tsv", sep="\t").itertuples()
    assert not fit.converged and fit.source == "simulated"
    assert "hierarchical model 'm' of s" in console and fit.advice in console
    assert pd.read_csv(directory / DIRECTORY / "contrasts.tsv", sep="\t").empty


def test_only_a_missing_chain_is_sampled_again(finished_run, run_workflow, tmp_path):
    directory = shutil.copytree(finished_run[0], tmp_path / "copy", symlinks=True)
    for pattern in ("sampling/*/attempt_2/chain_1.npz", "fit.tsv"):
        next((directory / DIRECTORY).glob(pattern)).unlink()
    console = run_workflow(directory, create_config(), f"{DIRECTORY}/fit.tsv", "--dry-run").stdout
    assert re.findall(r"output: .*/(attempt_\d/chain_\d)", console) == ["attempt_2/chain_1"]


def test_new_formula_is_sampled_although_results_exist(finished_run, run_workflow, tmp_path):
    directory = shutil.copytree(finished_run[0], tmp_path / "copy", symlinks=True)
    config = create_config(MODEL | {"formula": "~ group"})
    run_workflow(directory, config, "results/stan/studies")
    console = run_workflow(directory, config, f"{DIRECTORY}/fit.tsv", "--dry-run").stdout
    assert "rule plan_first_attempt" in console and console.count("rule sample_chain") == 4


def test_removed_model_is_archived(finished_run, run_workflow, tmp_path):
    directory = shutil.copytree(finished_run[0], tmp_path / "copy", symlinks=True)
    run_workflow(directory, create_config(hierarchical=[]), "hierarchical")
    assert not (directory / DIRECTORY).exists()
    assert (directory / "results/outdated/mst/s/hierarchical/m/fit.tsv").exists()


def test_inestimable_model_stops_before_compiling(run_workflow, tmp_path):
    write_data(tmp_path)
    config = create_config({"name": "m", "formulas": {"bias": "~ group"}})
    process = run_workflow(tmp_path, config, "hierarchical", check=False)
    assert process.returncode and "Traceback" not in process.stdout
    assert "hierarchical model 'm'" in process.stdout and "no key 'bias'" in process.stdout
    assert not (tmp_path / "results/stan").exists()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (create_config(columns={"rt": None}), "needs response times"),
        (create_config({"name": "m", "model": "paper"}), "'stimulus' or 'stimulus_bins'"),
        (create_config({"name": "m", "lapse": False}), "did you mean 'lapses'"),
        (create_config(hierarchical=[{"name": "m"}, {"name": "M"}]), "more than once"),
        (create_config({"name": "m", "formula": "~ height"}), "'height' is no factor"),
        (create_config({"name": "m", "formula": "~ age + center(age)"}), "rank-deficient"),
        (create_config(deadline=None), "has no `deadline`"),
        (create_config(deadline=None, models=["paper"], as_published=True), "has no `deadline`"),
    ],
)
def test_invalid_model_is_rejected(config, message):
    with pytest.raises(InputError, match=message):
        build_lba(config)


def test_sampling_keys_default_to_those_of_the_lba():
    sampling = load_config(create_config()).mst[0].hierarchical[0].sampling
    assert (sampling.draws, sampling.max_attempts) == (20, 2)


def test_default_formula_crosses_the_factors():
    study, _ = build_lba(create_config())
    assert resolve_formula(study, {"formula": None}) == "~ encoding * group"


def test_digest_changes_with_the_posterior_and_not_with_an_unused_covariate():
    def compute_digest(config=None, **data):
        return compute_posterior_digest(build_lba(config or create_config(), **data)[1].posterior)

    priors = {"lba": {"priors": {"stimulus": {"drift_sd": 1.5}}}}
    digests = [
        compute_digest(),
        compute_digest(create_config(top_level=priors)),
        compute_digest(create_config(MODEL | {"lapses": False})),
        compute_digest(create_config(MODEL | {"formulas": {"ndt": "~ 1"}})),
        compute_digest(trials=TRIALS.assign(rt=TRIALS["rt"] - 0.001)),
        compute_digest(people=PEOPLE.assign(age=PEOPLE["age"] ** 0.9)),
    ]
    assert len(set(digests)) == len(digests)
    assert compute_digest(people=PEOPLE.assign(span=range(len(PEOPLE)))) == digests[0]


def test_omitted_participants_have_their_missing_variables():
    people = PEOPLE.assign(group=PEOPLE["group"].mask(PEOPLE.index == 0))
    model = {"name": "m", "formula": "~ group", "formulas": {"ndt": "~ log(age)"}}
    study, lba = build_lba(create_config(model), people=people)
    omitted = list_omitted_participants(study, lba.posterior.hierarchy).to_numpy().tolist()
    assert omitted == [["p00", "no value of group"], ["p03", "no value of age"]]


def test_rules_declare_every_table_of_a_fit():
    assert set(RESULT_TABLES) == set(TABLE_COLUMNS)
