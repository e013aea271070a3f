"""Both models on the public data, through the workflow and with the shipped settings."""

from pathlib import Path

import pandas as pd
import pytest
import yaml

from recogflow.io.tables import read_tables
from recogflow.models.lba.columns import OBSERVATION_COLUMNS
from recogflow.models.lba.registry import create_model
from recogflow.tasks import OLD_SIMILAR_NEW

PUBLIC = yaml.safe_load((Path(__file__).parents[2] / "config/public.yaml").read_bytes())


@pytest.fixture(scope="module")
def results(real_data, run_workflow, tmp_path_factory):
    directory = tmp_path_factory.mktemp("public")
    studies = [
        {key: value for key, value in study.items() if key not in ("connectivity", "reproduces")}
        | {"as_published": "reproduces" in study}
        for study in PUBLIC["mst"]
        if "trials" in study
    ]
    targets = ["e6/lba/comparison", "e6/lba/paper/ldi_correlations", "nash2021/lba/paper/fits"]
    config = {"data_mirror": str(real_data), "mst": studies}
    run_workflow(directory, config, *(f"results/mst/{target}.tsv" for target in targets))
    return directory / "results/mst"


def read_tsv(path):
    return pd.read_csv(path, sep="\t", dtype={"participant": str})


@pytest.mark.parametrize(
    ("fits", "count"), [("e6/lba/paper", 62), ("e6/lba/stimulus", 62), ("nash2021/lba/paper", 48)]
)
def test_all_fits_converge_with_small_approximation_error(results, fits, count):
    table, estimates = (
        read_tsv(results / fits / "fits.tsv"),
        read_tsv(results / fits / "estimates.tsv"),
    )
    assert len(table) == table["converged"].sum() == count
    assert estimates["rhat"].max() < 1.01
    assert estimates[["ess_bulk", "ess_tail"]].min(axis=None) >= 400
    assert table["likelihood_error_sd"].max() <= 0.01
    assert table["likelihood_error_max"].max() <= 0.1


def test_paper_model_reproduces_the_published_medians(results):
    estimates = read_tsv(results / "e6/lba/paper/estimates.tsv")
    medians = estimates.groupby("parameter", sort=False)["mean"].median()
    assert medians[:6].tolist() == pytest.approx([0.63, 0.12, 0.25, 0.47, 0.08, 0.43], abs=0.03)
    ndt = estimates[estimates["parameter"] == "ndt"]
    by_age = ndt.groupby(ndt["participant"].str[0])["mean"].median()
    assert by_age.tolist() == pytest.approx([0.49, 0.60], abs=0.02)


def test_paper_model_reproduces_the_published_taus(results):
    table = read_tsv(results / "e6/lba/paper/ldi_correlations.tsv").query("group == 'all'")
    published = {"drift_old": -0.31, "drift_similar": 0.28, "start_old": -0.27, "start_new": 0.24}
    published |= {"boundary": -0.04, "ndt": -0.04}
    taus = table.set_index("parameter")["tau"]
    assert taus[list(published)].to_dict() == pytest.approx(published, abs=0.07)


def test_stimulus_model_predicts_ldi_and_is_preferred_by_loo(results):
    participants = read_tsv(results / "e6/behaviour.tsv").merge(
        read_tsv(results / "e6/lba/stimulus/fits.tsv"), on="participant"
    )
    assert participants["ldi"].corr(participants["predicted_ldi"]) >= 0.95
    assert (read_tsv(results / "e6/lba/comparison.tsv")["preferred"] == "stimulus").mean() >= 0.9


# The median of "similar" answers to lures is predicted 50 ms too fast, with a Monte Carlo SD of 1.
AT_THE_LIMIT = pytest.mark.xfail(reason="a known misfit of the model", strict=False)


@pytest.mark.parametrize(
    "cell",
    ["repeat old", "lure old", "foil new", pytest.param("lure similar", marks=AT_THE_LIMIT)],
)
def test_stimulus_model_predicts_pooled_rt_quantiles(results, cell):
    cells = read_tsv(results / "e6/lba/stimulus/predictions.tsv")
    frequent_cells = cells[(cells["cell_share"] >= 0.05) & (cells["statistic"] != "share")]
    errors = abs(frequent_cells["predicted"] - frequent_cells["observed"])
    errors = errors[frequent_cells["stimulus"] + " " + frequent_cells["response"] == cell]
    assert (len(frequent_cells), len(errors)) == (12, 3)
    assert errors.max() <= 0.05


@pytest.mark.parametrize("participant", ["1004", "2008"])
def test_real_non_decision_time_is_robust_to_one_fast_guess(results, create_fitter, participant):
    directory = results / "e6/lba/stimulus"
    study = read_tables(directory.glob("batches/*/observed.tsv"), OBSERVATION_COLUMNS)
    trials = study[study["participant"] == participant]
    contaminated = pd.concat([trials, trials.dropna(subset="rt")[:1].assign(rt=0.21)])
    fit = create_fitter(create_model("stimulus", OLD_SIMILAR_NEW)).fit_session(contaminated, seed=1)
    before = read_tsv(directory / "estimates.tsv").set_index(["participant", "parameter"])["mean"]
    assert fit.draws["ndt"].mean() == pytest.approx(before[participant, "ndt"], abs=0.03)
