"""The ranking stage as a user runs it."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from recogflow.models.ranking.definitions import MODELS

ROOT = Path(__file__).parents[2]
TOY_MODEL_PATH = Path(__file__).with_name("geometric.py")
TOY_COUNTS = """participant,first_correct,second_correct,both_wrong
a,27,9,4
b,20,8,12
c,6,9,25
d,40,0,0
"""
CONDITIONS = ["Item", "Pair", "Sentence", "Compound"]
# Kellen & Klauer's Table 2. The two-parameter models all have the last row's values.
PUBLISHED_G2 = {
    "EVSDT": [237.84, 97.72, 153.07, 97.89],
    "1HTM": [115.40, 8.55, 2.37, 12.00],
    "others": [4.12, 0.53, 0.65, 0.81],
}
# Their Table 3.
PUBLISHED_ESTIMATES = {
    ("EVSDT", "mu"): [0.83, 0.82, 0.91, 0.88],
    ("UVSDT", "mu"): [0.93, 0.95, 1.15, 1.03],
    ("DPSDT", "mu"): [0.34, 0.19, 0.09, 0.22],
    ("MSDT", "mu"): [1.93, 2.46, 3.11, 2.39],
    ("1HTM", "Do"): [0.36, 0.36, 0.41, 0.39],
    ("2HTM", "Do"): [0.32, 0.35, 0.40, 0.36],
}


@pytest.fixture(scope="module")
def results(tmp_path_factory, run_workflow):
    directory = tmp_path_factory.mktemp("ranking")
    pooled = "resource:parks_yonelinas2009/aggregate.csv"
    config = {
        "ranking": [
            {"name": "parks", "counts": pooled, "source": "reconstructed"},
            {"name": "individuals", "simulate": {"conditions": ["Pair"]}},
        ],
        "kellen2011": {"pooled": "parks", "individuals": "individuals"},
        "planning": [{"name": "short", "trials": 60, "single_trials": 30, "repeats": 50}],
    }
    targets = [
        "results/tables/kellen2011/table_1.tsv",
        "results/figures/kellen2011/figure_01.png",
        "results/figures/kellen2011/figure_04.png",
        "results/ranking/individuals/figures/estimates.png",
        "planning",
    ]
    run_workflow(directory, config, *targets, "--cores", "1")
    return directory / "results"


def read_tsv(path):
    return pd.read_csv(path, sep="\t")


def test_pooled_fits_match_published_values(results):
    fits = read_tsv(results / "ranking/parks/fits.tsv")
    assert set(fits["participant"]) == {"pooled"}
    fits = fits.set_index(["model", "condition"])
    for model in MODELS:
        published = PUBLISHED_G2.get(model, PUBLISHED_G2["others"])
        assert list(fits.loc[model].loc[CONDITIONS, "g2"]) == pytest.approx(published, abs=0.02)
    for (model, name), published in PUBLISHED_ESTIMATES.items():
        assert list(fits.loc[model].loc[CONDITIONS, name]) == pytest.approx(published, abs=0.006)
    assert fits["log_normalizer_se"].between(1e-5, 2e-4).all()
    assert list(fits.loc["DPSDT", "nml"]) == pytest.approx(list(fits.loc["MSDT", "nml"]))


def test_pooled_nested_tests_match_published_values(results):
    tests = read_tsv(results / "ranking/parks/nested_tests.tsv").set_index("full")
    assert list(tests.loc["2HTM", "p"] < 0.01) == [True, True, False, True]
    assert tests.loc["2HTM", "p"].max() == pytest.approx(0.09, abs=0.005)
    assert tests.loc["UVSDT", "delta_g2"].min() == pytest.approx(97.09, abs=0.01)


def test_penalties_are_shared_by_studies_and_plans(results):
    designs = {path.stem for path in (results / "ranking/_penalties").iterdir()}
    assert designs == {"4afc-2r-60-30", "4afc-2r-2400-1200", "4afc-2r-9600-4800"}


def test_table_2_follows_equation_10_and_names_both_sources(results):
    table = read_tsv(results / "tables/kellen2011/table_2.tsv").set_index(["condition", "model"])
    row = table.loc["Pair", "DPSDT"]
    assert row.summed_nml == pytest.approx(row.summed_g2 + 2 * 40 * 2.6795, abs=0.01)
    assert [row.summed_df, row.pooled_df] == [40, 1]
    assert row.pooled_g2 == pytest.approx(0.53, abs=0.02)
    assert [row.individuals_source, row.pooled_source] == ["simulated", "reconstructed"]


def test_simulated_results_are_labelled(results):
    directories = ["ranking/individuals", "tables/kellen2011", "planning"]
    paths = [path for directory in directories for path in (results / directory).rglob("*.tsv")]
    assert len(paths) > 15
    for path in paths:
        holds_results = path.name not in ("designs.tsv", "inputs.tsv")
        assert not holds_results or set(read_tsv(path)["source"]) == {"simulated"}, path
    plotted = read_tsv(results / "figures/kellen2011/figure_04.tsv")
    assert plotted["source"].value_counts().to_dict() == {"simulated": 40, "reconstructed": 1}


def test_every_figure_has_png_pdf_and_tsv(results):
    png_paths = list(results.rglob("*.png"))
    assert len(png_paths) == 8
    for png_path in png_paths:
        assert png_path.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
        assert len(read_tsv(png_path.with_suffix(".tsv"))) > 10


def test_invalid_count_stops_run_with_file_and_row(tmp_path, run_workflow):
    (tmp_path / "lab.csv").write_text(
        "participant,first_correct,second_correct,both_wrong\na,5,2,3\nb,5,-2,3\n"
    )
    process = run_workflow(
        tmp_path, {"ranking": [{"name": "lab", "counts": "lab.csv"}]}, check=False
    )
    assert process.returncode != 0
    assert "lab.csv, row 3, column 'second_correct'" in process.stdout
    assert not (tmp_path / "results/ranking/lab/fits.tsv").exists()


def test_model_file_appears_in_results_with_no_other_edit(tmp_path):
    checkout, directory = tmp_path / "checkout", tmp_path / "study"
    for name in ("config", "envs", "profiles", "resources", "src", "workflow"):
        shutil.copytree(ROOT / name, checkout / name, ignore=shutil.ignore_patterns("__pycache__"))
    for path in filter(Path.is_file, ROOT.iterdir()):
        shutil.copy(path, checkout)
    shutil.copy(TOY_MODEL_PATH, checkout / "src/recogflow/models/ranking/definitions")
    directory.mkdir()
    (directory / "lab.csv").write_text(TOY_COUNTS)
    config = {
        "ranking": [{"name": "lab", "counts": "lab.csv"}],
        "kellen2011": {"individuals": "lab"},
        "planning": [{"name": "short", "trials": 26, "repeats": 20}],
    }
    (directory / "config.yaml").write_text(yaml.safe_dump(config))
    options = ["--cores", "1", "--directory", directory, "--configfile", directory / "config.yaml"]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run([checkout / "run", "ranking", "planning", *options], env=environment, check=True)

    results, study = directory / "results", directory / "results/ranking/lab"
    for name in (
        "fits",
        "comparison",
        "parameter_summary",
        "figures/selection",
        "figures/estimates",
    ):
        assert list(read_tsv(study / f"{name}.tsv")["model"].unique()) == [*MODELS, "Geometric"]
    # Participant a's counts are proportional to 1, 1/3 and 1/9 + 1/27.
    fit = read_tsv(study / "fits.tsv").set_index(["participant", "model"]).loc["a", "Geometric"]
    assert [fit.decay, fit.g2, fit.df] == pytest.approx([np.log(3), 0, 1], abs=1e-5)
    recovery = read_tsv(results / "planning/short/figures/recovery.tsv")
    assert set(recovery["true_model"]) == set(recovery["chosen_model"]) == {*MODELS, "Geometric"}
    for name in ("table_2", "table_3"):
        table = read_tsv(results / f"tables/kellen2011/{name}.tsv")
        assert list(table["model"].unique()) == list(MODELS)
    paper_tables = list(results.glob("*/kellen2011/*.tsv"))
    assert len(paper_tables) == 7
    assert not any("Geometric" in path.read_text() for path in paper_tables)
