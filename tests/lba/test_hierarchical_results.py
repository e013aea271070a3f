"""The tables of hierarchical fits whose draws are constructed, so that no test samples."""

from dataclasses import replace
from itertools import product
from math import factorial

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.stats import norm

from recogflow.config.analysis import MstStudyConfig
from recogflow.inference.compilation import compile_program
from recogflow.inference.hierarchy import measures as measures_module
from recogflow.inference.hierarchy.columns import TABLE_COLUMNS, build_columns
from recogflow.inference.hierarchy.effects import EffectPlan, summarize_effects
from recogflow.inference.hierarchy.measures import Draws
from recogflow.inference.hierarchy.sampling import HierarchicalFit
from recogflow.models.lba import IMPLIED_STAN_FILE
from recogflow.models.lba.hierarchical import build_hierarchical_lba
from recogflow.models.lba.hierarchical_results import summarize_fit, tabulate_predictions
from recogflow.models.lba.implied import LbaMeasures
from recogflow.models.lba.observations import select_observations
from recogflow.models.lba.registry import create_model
from recogflow.models.lba.simulation import create_trials, simulate_observations
from recogflow.scoring.study import load_study_data
from recogflow.tasks import OLD_NEW, OLD_SIMILAR_NEW

DRIFTS = {
    OLD_SIMILAR_NEW.name: [2.8, 1.2, 0.2, 1.8, 2.0, 0.5, 0.1, 1.0, 2.6],
    OLD_NEW.name: [2.8, 0.6, 1.7, 1.5, 0.3, 2.6],
}
KEY_COLUMNS = ["factor", "level", "reference", "at"]


def create_latents(model):
    latents = np.array([latent.mean for latent in model.latents])
    latents[: len(DRIFTS[model.task.name])] = DRIFTS[model.task.name]
    return latents


def create_lba(formula="~ 1", formulas=None, task=OLD_SIMILAR_NEW, name="stimulus", **keys):
    """Simulate 10 participants in two groups, whose repeats and lures have two encodings."""
    model, rng, deadline = (
        create_model(name, task),
        np.random.default_rng(1),
        keys.pop("deadline", 2),
    )
    has_lapses, parameters = (
        keys.pop("has_lapses", True),
        model.constrain_latents(create_latents(model)),
    )
    window = (0.2, 10, False) if deadline == "none" else (0.2, deadline, True)
    design = create_trials(task, [16, 30, 14], window)
    design["encoding"] = np.where(
        design["stimulus"] == "foil", "", np.tile(["shallow", "deep"], 30)
    )
    sessions = {f"p{i}": simulate_observations(model, parameters, design, rng) for i in range(10)}
    trials = pd.concat(sessions, names=["participant", None]).reset_index(0).reset_index(drop=True)
    trials = trials[["participant", "stimulus", "response", "rt", "lure_bin", "encoding"]]
    people = pd.DataFrame({"participant": list(sessions), "group": ["a", "b"] * 5})
    people = people.assign(age=rng.normal(50, 10, 10), span=rng.normal(size=10), LDI=range(10))
    keys |= {"task": task.name, "deadline": deadline, "name": "s", "trials": "t.csv"}
    config = MstStudyConfig.parse_keys(
        keys | {"factors": {"encoding": {"levels": ["shallow", "deep"]}}}
    )
    study = load_study_data(config, trials, people)
    observations = select_observations(study.trials, **config.get_observation_keys())
    return build_hierarchical_lba(study, observations, model, formula, formulas, has_lapses), study


def create_fit(lba, draw_count=15, noise_width=0.02):
    """Draw 2 chains about a population with no zero coefficient, and correlated latents."""
    hierarchy, rng = lba.posterior.hierarchy, np.random.default_rng(2)
    population = hierarchy.population
    coefficients = (
        0.5 * population.coefficient_scale * rng.normal(size=len(population.coefficient_mean))
    )
    coefficients[[not (e.code or code) for e, code in hierarchy.coefficients]] = create_latents(
        lba.model
    )
    sds, partials = 0.4 * population.sd_scale, rng.normal(0, 0.2, len(population.partial_shape))
    effects = population.regressors @ population.build_coefficient_matrix(coefficients).T
    effects += rng.normal(size=effects.shape) @ population.build_covariance_factor(sds, partials).T
    arrays = (
        values + noise_width * rng.uniform(-1, 1, (2, draw_count, *values.shape))
        for values in (coefficients, sds, partials, effects)
    )
    diagnostics = dict.fromkeys(TABLE_COLUMNS["fit"], np.nan) | {"converged": True}
    return HierarchicalFit(*arrays, {"diverging": np.zeros((2, draw_count), bool)}, diagnostics)


def create_measures(lba):
    return LbaMeasures(lba, compile_program(IMPLIED_STAN_FILE))


def compute_outcomes(measures, latents, foil_latents=None):
    """Evaluate rows of latents. The foils, which are the last stimulus type, may have their own."""
    rows = np.vstack([latents, latents if foil_latents is None else foil_latents])
    sources = np.arange(len(latents))[:, None] + [0, 0, len(latents)]
    return measures.compute_outcomes(rows[None], sources[..., None].repeat(rows.shape[1], -1))[0]


def summarize_population(lba):
    """Return the tables of one population, and a function that samples latents from its cells."""
    hierarchy = lba.posterior.hierarchy
    draws = Draws.thin_fit(hierarchy, create_fit(lba, noise_width=1e-8), 30)
    noise = np.random.default_rng(3).normal(size=(2500, len(hierarchy.effects)))
    deviations = np.vstack([noise, -noise]) @ draws.covariance_factor[0].T

    def sample_latents(**cell):
        table = pd.DataFrame([cell])
        effects = draws.coefficient_matrix[0] @ hierarchy.build_regressors(table)[0] + deviations
        return effects @ hierarchy.build_effect_weights(table)[0].T

    return summarize_effects(EffectPlan(hierarchy), create_measures(lba), draws), sample_latents


@pytest.fixture(scope="module")
def mixed_design():
    lba, study = create_lba("~ group * encoding", {"start": "~ 1", "ndt": "~ group + age"})
    fit = create_fit(lba)
    return lba, study, summarize_fit(lba, fit, study, seed=1)


@pytest.mark.parametrize(
    ("task", "name", "keys"),
    [
        (OLD_SIMILAR_NEW, "stimulus", {"deadline": 1.2, "min_rt": 0.6}),
        (OLD_SIMILAR_NEW, "stimulus_bins", {"deadline": "none"}),
        (OLD_NEW, "stimulus", {}),
    ],
)
def test_implied_outcomes_match_simulated_trials(task, name, keys):
    lba, _ = create_lba(task=task, name=name, **keys)
    model, rng, answers = lba.model, np.random.default_rng(4), lba.observations.dropna(subset="rt")
    sds = np.array([latent.sd for latent in model.latents])
    latents = create_latents(model) + 0.4 * sds * rng.normal(size=(4, len(sds)))
    for row, actual in zip(latents, compute_outcomes(create_measures(lba), latents), strict=True):
        parameters = np.tile(model.constrain_latents(row), (400, 1))
        response, rt = model.simulate_responses(parameters, answers, rng)
        trials = answers.iloc[np.tile(range(len(answers)), 400)].assign(rt=rt.ravel())
        trials = trials.assign(response=response.ravel()).query("response >= 0").reset_index()
        # Each condition keeps its share of the study's answers, however many of its races miss.
        cells = trials.groupby(["stimulus", "lure_bin"], dropna=False)
        trial_counts = answers.groupby(["stimulus", "lure_bin"], dropna=False).size()
        weights = (trial_counts / cells.size()).to_numpy()[cells.ngroup()]
        rates = pd.crosstab(
            trials["stimulus"], trials["response"], weights, aggfunc="sum", normalize="index"
        )
        rates = rates.rename(columns=dict(enumerate(task.responses)))
        rec = rates.at["repeat", "old"] - rates.at["foil", "old"]
        if task is OLD_NEW:
            score = pytest.approx(
                np.subtract(*norm.ppf(rates["old"][["repeat", "lure"]])), abs=0.03
            )
        else:
            score = pytest.approx(
                rates.at["lure", "similar"] - rates.at["foil", "similar"], abs=0.008
            )
        median = np.quantile(trials["rt"], 0.5, weights=weights, method="inverted_cdf")
        assert list(actual) == [
            score,
            pytest.approx(rec, abs=0.008),
            pytest.approx(median, rel=0.004),
        ]


def test_implied_outcomes_are_within_their_range_across_the_prior():
    lba, _ = create_lba()
    means, sds = np.transpose([(latent.mean, latent.sd) for latent in lba.model.latents])
    latents = np.random.default_rng(5).normal(means, 1.5 * sds, (3000, len(sds)))
    *scores, rt = compute_outcomes(create_measures(lba), latents).T
    assert (np.abs(scores) < 1).all()
    assert ((rt > 0.2) & (rt < 2)).all()


def test_population_moments_match_sampled_participants():
    lba, _ = create_lba("~ group * encoding")
    (tables, sample_latents), measures = summarize_population(lba), create_measures(lba)
    table = tables["population"].set_index(["statistic", "group", "encoding", "parameter"])["mean"]
    table = table.sort_index()
    values = {}
    for encoding in ["shallow", "deep"]:
        latents = sample_latents(group="b", encoding=encoding)
        outcomes = compute_outcomes(measures, latents, sample_latents(group="b"))
        values[encoding] = np.hstack([measures.compute_parameters(latents), outcomes])
    values[""] = (values["shallow"] + values["deep"]) / 2
    for encoding, expected in values.items():
        means, sds = (table.xs((s, "b", encoding))[measures.names] for s in ("mean", "sd"))
        assert (abs(means - expected.mean(axis=0)) < 0.03 * sds).all()
        assert sds.to_numpy() == pytest.approx(expected.std(axis=0), rel=0.1)


def test_mean_of_log_normal_parameter_exceeds_its_median():
    lba, _ = create_lba()
    table = summarize_population(lba)[0]["population"].set_index(["parameter", "statistic"])["mean"]
    mean = 0.35 * np.exp(0.1**2 / 2)
    assert table["ndt", "mean"] == pytest.approx(mean, rel=1e-4)
    assert table["ndt", "sd"] == pytest.approx(mean * np.sqrt(np.expm1(0.1**2)), rel=0.01)


def test_decomposition_matches_shapley_values_of_all_coalitions():
    lba, _ = create_lba("~ group")
    (tables, sample_latents), measures = summarize_population(lba), create_measures(lba)
    first, second = (sample_latents(group=group)[::10] for group in "ab")
    blocks, worth = np.array([latent.block for latent in lba.model.latents]), {}
    for members in product([False, True], repeat=5):
        latents = np.where(np.isin(blocks, np.compress(members, measures.blocks)), second, first)
        worth[members] = compute_outcomes(measures, latents).mean(axis=0)
    expected = np.zeros((5, 3))
    for members, block in product(worth, range(5)):
        if not members[block]:
            weight = factorial(sum(members)) * factorial(4 - sum(members)) / factorial(5)
            added = (*members[:block], True, *members[block + 1 :])
            expected[block] += weight * (worth[added] - worth[members])
    actual = tables["decomposition"]["mean"].to_numpy().reshape(3, 5).T
    assert abs(expected).max(axis=0).min() > 0.03
    assert actual == pytest.approx(expected, abs=0.003)


def test_boundary_and_ndt_change_only_rt_without_a_window():
    formulas = dict.fromkeys(["boundary", "ndt"], "~ group")
    lba, _ = create_lba("~ 1", formulas, deadline="none", min_rt=0.01, max_rt=100)
    parts = summarize_population(lba)[0]["decomposition"].query("block in @formulas")
    scores, rt = parts.query("outcome != 'implied_rt'"), parts.query("outcome == 'implied_rt'")
    assert set(scores["constraint"]) == {"window"}
    assert abs(scores["mean"]).max() < 2e-4
    assert set(rt["constraint"]) == {"none"}
    assert abs(rt["mean"]).min() > 0.005


def test_parts_sum_to_their_contrast(mixed_design):
    tables = mixed_design[2].tables
    parts = tables["decomposition"].rename(columns={"outcome": "parameter"})
    sums = parts.groupby(["parameter", *KEY_COLUMNS])["mean"].sum()
    totals = tables["contrasts"].set_index(["parameter", *KEY_COLUMNS])["mean"]
    assert len(sums) == 3 * (3 + 3 + 1)
    assert sums.to_numpy() == pytest.approx(totals[sums.index].to_numpy(), abs=1e-12)


def test_zeros_by_construction_are_omitted_or_marked(mixed_design):
    contrasts, parts = (mixed_design[2].tables[name] for name in ("contrasts", "decomposition"))
    encoding = set(contrasts.query("factor == 'encoding'")["parameter"])
    assert {"drift_lure_old", "boundary"} <= encoding
    assert not {"drift_foil_old", "drift_foil_new", "ndt"} & encoding
    is_zero = parts.eval(
        "block == 'start' or (factor == 'age' and block != 'ndt')"
        " or (factor == 'encoding' and block == 'ndt')"
    )
    assert (parts["constraint"].eq("zero") == is_zero).all()
    assert (parts.loc[is_zero, ["mean", "lower", "upper"]] == 0).all(axis=None)


def test_contrasts_are_differences_of_natural_cell_means(mixed_design):
    tables = mixed_design[2].tables
    contrasts = tables["contrasts"].query("parameter == 'boundary'").set_index(["factor", "at"])
    rows = tables["population"].query("parameter == 'boundary' and statistic == 'mean'")
    means = rows.pivot(index="group", columns="encoding", values="mean")[["shallow", "deep"]]
    differences = means.loc["b"] - means.loc["a"]
    assert contrasts.at[("group", "encoding=deep"), "mean"] == pytest.approx(differences["deep"])
    assert contrasts.at[("group", ""), "mean"] == pytest.approx(differences.mean())


def test_slopes_are_per_unit_of_covariate_and_lure_bin():
    lba, study = create_lba("~ 1", {"drift_lure_old": "~ age + lure_bin"})
    tables, sample_latents = summarize_population(lba)
    rows = tables["contrasts"].query("parameter == 'drift_lure_old' and level == ''")
    ages = [sample_latents(age=age)[:, 3].mean() for age in (30, 31)]
    bins = [sample_latents(lure_bin=b)[:, 3].mean() for b in study.factors["lure_bin"].levels]
    expected = {"age": ages[1] - ages[0], "lure_bin": np.polyfit(range(5), bins, 1)[0]}
    assert dict(zip(rows["factor"], rows["mean"], strict=True)) == pytest.approx(expected)
    assert "implied_rec" not in {
        *tables["contrasts"]["parameter"],
        *tables["decomposition"]["outcome"],
    }


def test_estimates_are_each_participants_draws_averaged_over_cells(mixed_design):
    lba, _, results = mixed_design
    effects, hierarchy = results.fit.effects[:, :, 3].reshape(30, -1), lba.posterior.hierarchy
    cells = pd.DataFrame({"encoding": ["shallow", "deep", "(shared)"]})
    *encodings, foil = effects @ hierarchy.build_effect_weights(cells).mT
    expected = [compute_outcomes(create_measures(lba), e, foil)[:, 0].mean() for e in encodings]
    query = "participant == 'p3' and parameter == 'implied_ldi'"
    by_cell, average = (
        results.tables[name].query(query) for name in ("cell_estimates", "estimates")
    )
    assert by_cell[["group", "encoding"]].to_numpy().tolist() == [["b", "shallow"], ["b", "deep"]]
    assert list(by_cell["mean"]) == pytest.approx(expected)
    assert average["mean"].item() == pytest.approx(np.mean(expected))


def test_correlations_omit_scores_of_the_same_trials(mixed_design):
    assert set(mixed_design[2].tables["correlations"]["measure"]) == {"age", "span"}


def test_batch_size_does_not_change_tables(monkeypatch):
    lba, study = create_lba("~ 1", {"drift": "~ encoding"}, OLD_NEW)
    results = summarize_fit(lba, create_fit(lba), study, seed=1)
    monkeypatch.setattr(measures_module, "BATCH_SIZE", 4000)
    for name, table in summarize_fit(lba, results.fit, study, seed=1).tables.items():
        pd.testing.assert_frame_equal(table, results.tables[name], atol=1e-5)


def test_loo_of_nearly_constant_draws_is_each_trials_density():
    lba, study = create_lba("~ group", task=OLD_NEW, deadline="none", min_rt=0.01, max_rt=500)
    fit = create_fit(lba, noise_width=1e-4)
    loo = summarize_fit(lba, fit, study, seed=1).tables["loo"]
    trials = study.trials.iloc[loo["trial_index"]]
    assert list(trials["participant"]) == list(loo["participant"])
    values = lba.model.constrain_latents(fit.effects[0, 0])[loo["participant"].str[1:].astype(int)]
    stimulus = pd.Index(OLD_NEW.stimuli).get_indexer(trials["stimulus"])
    drifts = values[:, :6].reshape(-1, 3, 2)[np.arange(len(loo)), stimulus]
    heights, starts = values[:, [10]] - values[:, 6:8], values[:, 8:10]
    t = np.maximum(trials[["rt"]].to_numpy() - values[:, [11]], 1e-9)
    # Brown & Heathcote (2008), equations 1 and 2.
    near, far = (heights - starts) / t - drifts, heights / t - drifts
    cdf = 1 + t / starts * (
        near * norm.cdf(near) - far * norm.cdf(far) + norm.pdf(near) - norm.pdf(far)
    )
    pdf = (drifts * (norm.cdf(far) - norm.cdf(near)) + norm.pdf(near) - norm.pdf(far)) / starts
    race = np.where(trials["response"] == "old", *(pdf * (1 - cdf[:, ::-1])).T)
    density = 0.98 * race / (1 - norm.cdf(-drifts).prod(axis=1)) + 0.02 / 1000
    assert loo["elpd"].to_numpy() == pytest.approx(np.log(density), abs=0.01)


def test_predictions_of_a_cell_include_shared_trials(mixed_design):
    lba, study, results = mixed_design
    rows = results.tables["predictions"].query("statistic == 'share' and response == 'old'")
    observed = rows.query("group == 'b' and encoding == 'deep'").set_index("stimulus")["observed"]
    answers = study.trials.loc[lba.observations.dropna(subset="rt").index]
    answers = answers[answers["participant"].str[1:].astype(int) % 2 == 1].query(
        "encoding != 'shallow'"
    )
    assert dict(observed) == pytest.approx(
        dict(answers["response"].eq("old").groupby(answers["stimulus"]).mean())
    )


def test_predictions_keep_bin_slopes_within_a_bins_cell():
    lba, _ = create_lba("~ 1", {"ndt": "~ lure_bin"}, name="stimulus_bins", has_lapses=False)
    hierarchy, latents = lba.posterior.hierarchy, create_latents(lba.model)
    latents[[latent.name for latent in hierarchy.latents].index("bin_slope_similar")] = 0.5
    effects = np.tile(np.pad(latents, (0, 4)), (2, 10, 1))
    rows = tabulate_predictions(lba, effects, np.random.default_rng(6))
    rows = rows.query("stimulus == 'lure' and response == 'similar' and statistic == 'share'")
    assert (np.diff(rows["predicted"]) > 0.08).all()


def test_unconverged_fit_reports_no_effects(mixed_design):
    lba, study, results = mixed_design
    diagnostics = results.fit.diagnostics | {"converged": False, "advice": "Raise `max_draws`."}
    tables = summarize_fit(lba, replace(results.fit, diagnostics=diagnostics), study, 1).tables
    assert tables.pop("fit")["advice"].item() == "Raise `max_draws`."
    assert len(tables) == len(TABLE_COLUMNS) - 1
    for name, table in tables.items():
        assert table.empty
        assert (
            list(table)
            == list(results.tables[name])
            == list(build_columns(name, ["group", "encoding"]))
        )


def test_draws_file_has_named_coordinates(mixed_design, tmp_path):
    lba, _, results = mixed_design
    results.write_draws(tmp_path / "draws.nc")
    fit, names = results.fit, lba.posterior.hierarchy.coefficient_names
    with xr.open_datatree(tmp_path / "draws.nc") as tree:
        posterior = tree["posterior"]
        coefficient = posterior["coefficient"].sel(term="ndt:age[1]")
        assert (coefficient == fit.coefficients[..., names.index("ndt:age[1]")]).all()
        effect = posterior["participant_effect"].sel(participant="p3", effect="drift_repeat_new")
        assert (effect == fit.effects[:, :, 3, 2]).all()
        correlation = posterior["correlation"].sel(pair="drift_repeat_old, drift_repeat_similar")
        assert correlation.to_numpy() == pytest.approx(np.tanh(fit.partials[..., 0]))
