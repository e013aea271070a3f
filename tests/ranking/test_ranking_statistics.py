"""Tests, criteria and summaries, against the paper and scipy."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import stats

from recogflow.config.ranking import PlanConfig, RankingStudyConfig
from recogflow.models.ranking import counts, fitting, nml, recovery, selection, summaries
from recogflow.models.ranking.definitions import MODELS
from recogflow.models.ranking.design import Design, RankingTask
from recogflow.models.ranking.selection import build_fit_table
from recogflow.papers.kellen2011.simulation import simulate_condition

SUMMARIES_PATH = Path(__file__).parents[2] / "resources" / "parks_yonelinas2009" / "summaries.yaml"
# Participants differ in their trials, and only some have single choices.
COUNTS = """participant,first_correct,second_correct,both_wrong,single_correct,single_wrong
a,20,6,4,7,3
b,14,1,15,4,6
c,22,5,3,8,2
d,12,7,6,0,0
e,15,4,8,6,4
f,30,0,0,10,0
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "counts.csv"
    path.write_text(COUNTS)
    table = counts.read_counts(path, RankingStudyConfig(name="test"))
    penalties = pd.concat(nml.build_penalty_table(name, 1) for name in table["design"].unique())
    return table, build_fit_table(table, penalties)


@pytest.mark.parametrize(
    ("delta_g2", "n", "published"), [(1.72, 1, 0.09), (25.99, 40, 0.19), (25.65, 40, 0.20)]
)
def test_boundary_p_matches_published_values(delta_g2, n, published):
    assert selection.compute_boundary_p(delta_g2, n) == pytest.approx(published, abs=0.005)


def test_boundary_p_matches_normal_limit():
    # Each participant adds a mean of 1/2 and a variance of 5/4.
    critical = 5000 / 2 + 1.645 * np.sqrt(5000 * 5 / 4)
    assert selection.compute_boundary_p(critical, 5000) == pytest.approx(0.05, abs=0.002)
    assert selection.compute_boundary_p(0, 5000) == 1


def test_boundary_test_has_nominal_error_rate():
    data = np.random.default_rng(0).multinomial(600, [0.55, 0.15, 0.3, 0, 0], 20_000)
    fits = fitting.fit_models(data, RankingTask())
    gains = (fits["1HTM"].g2 - fits["2HTM"].g2).reshape(-1, 10).sum(1)
    rate = np.mean([selection.compute_boundary_p(gain, 10) < 0.05 for gain in gains])
    assert rate == pytest.approx(0.05, abs=0.015)


def test_criteria_follow_their_definitions(study):
    fits = study[1].set_index(["participant", "model"])
    row = fits.loc["a", "1HTM"]
    expected = np.array([30 * 0.675, 30 * 0.325 / 3, 30 * 0.325 * 2 / 3, 6.75, 3.25])
    g2 = stats.power_divergence([20, 6, 4, 7, 3], expected, lambda_=0).statistic
    assert [row.g2, row.df, row.p] == pytest.approx([g2, 2, stats.chi2.sf(g2, 2)])
    assert [row.aic, row.bic] == pytest.approx([g2 + 2, g2 + np.log(40)])
    assert row.nml == pytest.approx(g2 + 2 * row.log_normalizer)
    odds = np.exp(-fits.loc["a", "nml"] / 2)
    assert list(fits.loc["a", "nml_weight"]) == pytest.approx(list(odds / odds.sum()))


def test_p_is_nan_without_degrees_of_freedom(study):
    fits = study[1].set_index(["participant", "model"]).loc["d"]
    assert list(fits["df"]) == [1, 0, 0, 0, 1, 0]
    assert list(fits["p"].isna()) == list(fits["df"] == 0)


def test_fit_table_lists_bounded_and_unidentified_parameters(study):
    fits = study[1].set_index(["participant", "model"])[["at_bound", "not_identified"]]
    assert list(fits.loc["f", "UVSDT"]) == ["mu", "sigma"]
    assert list(fits.loc["b", "2HTM"]) == ["Dn", ""]
    assert list(fits.loc["a", "UVSDT"]) == ["", ""]


def test_summed_level_excludes_pooled_row(study):
    fits = study[1]
    totals = fits[fits["participant"] != "pooled"].groupby("model")[["g2", "nml"]].sum()
    summed = selection.compare_models(fits).query("level == 'summed'").set_index("model")
    assert summed[["g2", "nml"]].to_numpy() == pytest.approx(totals.loc[list(MODELS)].to_numpy())
    assert list(summed["df"]) == [11, 5, 5, 5, 11, 5]
    assert summed["n_best_nml"].sum() == pytest.approx(6)
    test = (
        selection.compare_nested_models(fits).query("level == 'summed' and full == 'UVSDT'").iloc[0]
    )
    assert test.p == pytest.approx(stats.chi2.sf(totals.g2["EVSDT"] - totals.g2["UVSDT"], 6))


def test_accuracy_statistics_match_scipy(study):
    accuracy = summaries.build_accuracy_table(*study)
    below = stats.binomtest(1, 16, 1 / 3, alternative="less").pvalue
    assert accuracy["p_below_chance"][1] == pytest.approx(below)
    second = [6 / 10, 1 / 16, 5 / 8, 7 / 13, 4 / 12]
    row = summaries.summarize_accuracy(accuracy).set_index("measure").loc["second"]
    assert [row["mean"], row["sd"]] == pytest.approx([np.mean(second), stats.tstd(second)])
    assert [row.n, row.n_at_or_below_chance, row.n_significantly_below_chance] == [5, 2, 1]
    actual = (
        summaries.correlate_measures(accuracy, study[1]).set_index(["x", "people"]).sort_index()
    )
    expected = stats.pearsonr([0.7, 0.4, 0.8, 0.6], np.delete(second, 3))
    assert list(actual.loc["single", ["r", "p"]].iloc[0]) == pytest.approx(list(expected))
    assert actual.loc[("mu", "above chance"), "n"].item() == 3


def test_correlation_within_a_model_is_tested_only_as_published(study):
    accuracy = summaries.build_accuracy_table(*study)
    default, published = (
        summaries.correlate_measures(accuracy, study[1], flag).query("model != '' and r.notna()")
        for flag in (False, True)
    )
    assert default["r"].tolist() == published["r"].tolist() != []
    assert default["p"].isna().all()
    assert default["note"].str.startswith("not tested").all()
    assert published["p"].notna().all()


def test_median_iqr_handles_infinite_and_missing_values():
    assert summaries.compute_median_iqr(np.array([1, 2, 4, 8, np.inf, np.nan])) == (4, 6)
    assert summaries.compute_median_iqr(np.array([1, 2, 4, np.inf])) == (3, np.inf)
    assert summaries.compute_median_iqr(np.array([-np.inf, 1, 2, 4])) == (1.5, np.inf)


@pytest.mark.parametrize("condition", ["Item", "Pair", "Sentence", "Compound"])
def test_simulated_participants_match_tables_1_and_3(condition):
    published = yaml.safe_load(SUMMARIES_PATH.read_bytes())[condition]
    data = simulate_condition(published, 40, seed=5).to_numpy()
    rates = summaries.compute_accuracies(data)
    for name, values in rates.items():
        actual = [values.mean(), values.std(ddof=1)]
        assert actual == pytest.approx(published["accuracy"][name], abs=0.015)
    r = np.corrcoef(rates["single"], rates["second"])[0, 1]
    assert r == pytest.approx(published["correlation"], abs=0.06)
    for model, fit in fitting.fit_models(data, RankingTask()).items():
        median, iqr = published["estimates"][model]
        assert np.median(fit.estimates[:, 0]) == pytest.approx(median, abs=0.15 * iqr)


def test_recovery_selects_true_model_unless_models_are_equivalent():
    ranges = {
        "EVSDT": {"mu": [1, 1]},
        "UVSDT": {"mu": [1, 1], "sigma": [3, 3]},
        "DPSDT": {"mu": [0.6, 0.6], "R": [0.3, 0.3]},
        "MSDT": {"mu": [1.5, 1.5], "lambda": [0.5, 0.5]},
        "1HTM": {"Do": [0.4, 0.4]},
        "2HTM": {"Do": [0.1, 0.1], "Dn": [0.6, 0.6]},
    }
    shares = {}
    for choices in (2, 3):
        keys = {"name": "test", "choices": choices, "trials": 1_000_000, "parameters": ranges}
        plan = PlanConfig.parse_keys(keys | {"people": 2, "repeats": 40})
        design = Design(RankingTask(4, choices), plan.trials).name
        penalties = pd.DataFrame({"design": design, "model": list(MODELS), "log_normalizer": 0.0})
        table = recovery.simulate_recovery(plan, penalties, seed=1)
        shares[choices] = table.query("criterion == 'bic'")["share"].to_numpy().reshape(6, 6)
    assert shares[3] == pytest.approx(np.eye(6))
    assert shares[2][2] == pytest.approx([0, 1 / 4, 1 / 4, 1 / 4, 0, 1 / 4])
