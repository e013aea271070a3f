from pathlib import Path

import pandas as pd
import pytest
import yaml

CONFIGS = Path(__file__).resolve().parents[2] / "config"


def read_shipped_config(name):
    return yaml.safe_load((CONFIGS / f"{name}.yaml").read_bytes())


@pytest.fixture(scope="module")
def scorecard(run_workflow, tmp_path_factory):
    """The scorecard of the pooled counts, and of a few simulated participants in each task."""
    directory = tmp_path_factory.mktemp("scorecard")
    quick = read_shipped_config("quick")
    e6 = quick["mst"][0]
    e6["connectivity"]["networks"] = ["hippocampus", "hippocampus_default_mode"]
    config = {"ranking": quick["ranking"], "mst": [e6], "lba": {"sampling": {"draws": 500}}}
    run_workflow(directory, config, "results/reproduction.tsv", "--cores", "1")
    return pd.read_csv(directory / "results" / "reproduction.tsv", sep="\t", dtype={"printed": str})


def test_pooled_counts_give_the_24_legible_pooled_estimates(scorecard):
    rows = scorecard[scorecard["item"].str.fullmatch("Table 3: .*pooled.*")]
    assert rows.loc[rows["printed"] != "?", "status"].tolist() == ["matches"] * 24


def test_pooled_g2_values_agree_but_do_not_count(scorecard):
    rows = scorecard[scorecard["item"].str.fullmatch("Table 2: .*pooled.*g2")]
    assert rows["status"].tolist() == ["needs data"] * 24
    assert rows["note"].str.startswith("It agrees, but the pooled counts were solved").all()
    assert (rows["printed"].astype(float) - rows["computed"]).abs().max() < 0.02


def test_only_the_penalties_of_uvsdt_and_2htm_differ(scorecard):
    rows = scorecard[scorecard["kind"] == "penalty"]
    is_different = rows["item"].str.contains("UVSDT|2HTM")
    assert rows["status"].tolist() == is_different.map({True: "differs", False: "matches"}).tolist()


def test_nothing_simulated_is_scored(scorecard):
    rows = scorecard[scorecard["source"] == "simulated"]
    assert len(rows) > 200
    assert set(rows["status"]) == {"needs data"}


def test_every_printed_number_of_a_configured_study_finds_its_counterpart(scorecard):
    rows = scorecard[scorecard["study"].isin(["Pair", "e6"])]
    # So few trials may leave no RT bin that "new" leads.
    missing = rows[rows["computed"].isna() & ~rows["item"].str.endswith("led by new, min")]
    assert len(rows) > 200
    assert missing["item"].tolist() == []


def test_negative_numbers_stay_numbers(scorecard):
    tau = scorecard.set_index("item").loc["Section 3.2.2: e6, ldi ~ drift_old, tau"]
    assert tau["printed"] == "-0.31"


def test_study_is_not_scored_for_its_name(run_workflow, tmp_path):
    config = {"mst": [{"name": "e6", "simulate": {"like": "e6"}, "models": []}]}
    run_workflow(tmp_path, config, "results/reproduction.tsv", "--cores", "1")
    scorecard = pd.read_csv(tmp_path / "results" / "reproduction.tsv", sep="\t")
    assert set(scorecard["source"]) == {"none"}
    assert set(scorecard["status"]) == {"needs data"}


def test_two_studies_cannot_both_be_one_experiment(run_workflow, tmp_path):
    studies = [{"name": name, "simulate": {}, "reproduces": "e1"} for name in "ab"]
    process = run_workflow(tmp_path, {"mst": studies}, "-n", check=False)
    assert process.returncode != 0
    assert "'a' and 'b' both have `reproduces: e1`" in process.stdout


def test_public_config_is_the_default_with_real_data_put_in(run_workflow, tmp_path):
    default, public = read_shipped_config("config"), read_shipped_config("public")
    assert "download_wahlheim2022" in run_workflow(tmp_path, public, "-n").stdout
    for config in (default, public):
        config["mst"] = [s for s in config["mst"] if s["name"] not in ("e6", "nash2021")]
    assert public == default
