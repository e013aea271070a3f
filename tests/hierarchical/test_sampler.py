"""The hierarchy's design, Stan program and sampler, against theorems and independent arithmetic."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from recogflow.config.ingest import IngestConfig
from recogflow.config.sampling import SamplerConfig
from recogflow.errors import InputError
from recogflow.inference.compilation import compile_program
from recogflow.inference.hierarchy import sampling
from recogflow.inference.hierarchy.pilot import approximate_posterior
from recogflow.inference.hierarchy.transform import build_transform
from recogflow.models.lba import HIERARCHICAL_STAN_FILE
from recogflow.models.lba.hierarchical import build_hierarchical_lba
from recogflow.models.lba.observations import select_observations
from recogflow.models.lba.planted_effects import simulate_experiment
from recogflow.models.lba.registry import create_model
from recogflow.scoring.study import load_study_data


@pytest.fixture(scope="module")
def executable():
    return compile_program(HIERARCHICAL_STAN_FILE)


def build_lba(formula="~ 1", formulas=None, count=6, task="old_similar_new", **options):
    """Build a study with three groups, an age, and a within-participant factor that foils lack."""
    trials, _ = simulate_experiment("ndt", True, count, 24, 2.0, np.random.default_rng(1))
    trials["condition"] = trials["condition"].mask(trials["stimulus"] == "foil", "")
    if task == "old_new":
        trials["response"] = trials["response"].replace("similar", "new")
    participants = pd.DataFrame({"participant": trials["participant"].unique()})
    participants["group"] = np.resize(["a", "b", "c"], count)
    participants["age"] = 20 + np.arange(count) ** 2
    keys = {"name": "s", "task": task, "deadline": 2.0, "factors": {"condition": {}}}
    study = load_study_data(IngestConfig.parse_keys(keys), trials, participants)
    observations, model = select_observations(study.trials), create_model("stimulus", study.task)
    return build_hierarchical_lba(study, observations, model, formula, formulas, **options)


def test_formulas_apply_by_block_and_parameter_and_spare_shared_stimuli():
    formulas = {"drift": "~ group * condition", "drift_lure_new": "~ age", "start": "~ 1"}
    names = build_lba("~ condition", formulas).posterior.hierarchy.coefficient_names

    def list_terms(latent):
        return [n.removeprefix(latent) for n in names if n.split(":")[0] == latent]

    groups = [":group[1]", ":group[2]"]
    within = [":condition[1]", *(f":condition[1]{group}" for group in groups)]
    assert list_terms("drift_lure_old") == ["", *groups, *within]
    assert list_terms("drift_foil_old") == ["", *groups]
    assert list_terms("drift_lure_new") == ["", ":age[1]"]
    assert list_terms("start_old") == [""]
    assert list_terms("ndt") == ["", ":condition[1]"]


def test_every_difference_of_two_levels_has_half_the_prior_sd():
    hierarchy = build_lba("~ group").posterior.hierarchy
    regressors = hierarchy.build_regressors(pd.DataFrame({"group": list("abc")}))
    population = hierarchy.population
    scales = population.build_coefficient_matrix(population.coefficient_scale)
    differences = regressors - np.roll(regressors, 1, axis=0)
    expected = [[latent.sd / 2] * 3 for latent in hierarchy.latents]
    assert np.sqrt(scales**2 @ differences.T**2) == pytest.approx(np.array(expected))


@pytest.mark.parametrize(
    ("formula", "formulas", "message"),
    [
        ("~ 1", {"drifts": "~ group"}, "has no key 'drifts'"),
        ("~ height", {}, "'height' is no factor"),
        ("~ age + center(age)", {}, "rank-deficient"),
    ],
)
def test_invalid_design_is_refused(formula, formulas, message):
    with pytest.raises(InputError, match=message):
        build_lba(formula, formulas)


def compute_reference_log_likelihood(latents, trial, task):
    """Evaluate Brown and Heathcote's (2008) equations, with guesses, lapses and the RT cuts."""
    count = len(task.responses)
    drifts, contrasts, start_logits, scalars = np.split(latents, [3 * count, 4 * count - 1, -3])
    drift = drifts.reshape(3, count)[task.stimuli.index(trial.stimulus)]
    basis = (
        [[1, -1] / np.sqrt(2)] if count == 2 else [[1, 0, -1], [-1, 2, -1]] / np.sqrt([[2], [6]])
    )
    height = count * np.exp(scalars[0]) * special.softmax(contrasts @ basis)
    start, lapse = height * special.expit(start_logits), special.expit(scalars[2])
    cdf, pdf, p_negative = stats.norm.cdf, stats.norm.pdf, stats.norm.cdf(-drift).prod()

    def compute_race(rt):
        t = max(rt - np.exp(scalars[1]), 1e-6)
        low, high = (height - start) / t - drift, height / t - drift
        survival = t * (high * cdf(high) - low * cdf(low) + pdf(high) - pdf(low)) / start
        density = (drift * (cdf(high) - cdf(low)) + pdf(low) - pdf(high)) / start
        joint = density * survival.prod() / survival
        return joint / (1 - p_negative), (survival.prod() - p_negative) / (1 - p_negative)

    p_race = (1 - lapse) * 0.98
    if trial.response:
        density = compute_race(trial.rt)[0][task.responses.index(trial.response)]
        likelihood = p_race * density + (1 - lapse) * 0.02 / count / 1.8
    else:
        likelihood = lapse + p_race * compute_race(2.0)[1]
    return np.log(likelihood / (1 - p_race * (1 - compute_race(0.2)[1])))


@pytest.mark.parametrize("task", ["old_similar_new", "old_new"])
def test_gradient_is_that_of_each_trial_counted_once(executable, task):
    lba, rng = build_lba("~ condition", count=3, task=task), np.random.default_rng(2)
    posterior, hierarchy = lba.posterior, lba.posterior.hierarchy
    latent_count = len(hierarchy.latents)
    effects = rng.normal(0, 0.2, hierarchy.population.shape)
    effects[:, :latent_count] += posterior.initial_latents
    direction = 1e-5 * rng.normal(size=effects.shape)
    # A foil has neither level, and so the mean of the two.
    codes = posterior.units["condition"].map({"control": -0.5, "treated": 0.5}).fillna(0)
    slope_latents = [effect.latent for effect in hierarchy.effects[latent_count:]]

    def compute_total(values):
        total = 0
        for trial in lba.observations.itertuples():
            own = values[hierarchy.participants.index.get_loc(trial.participant)]
            latents = own[:latent_count].copy()
            latents[slope_latents] += codes[trial.unit] * own[latent_count:]
            total += compute_reference_log_likelihood(latents, trial, lba.model.task)
        return total

    exact_levels = np.full(3, posterior.exact_level)
    with posterior.open_gradient_function(executable, exact_levels) as compute_gradients:
        gradient = compute_gradients(np.stack([effects, effects]))[0]
    expected = (compute_total(effects + direction) - compute_total(effects - direction)) / 2
    assert lba.observations["rt"].isna().any()
    assert (gradient * direction).sum() == pytest.approx(expected, rel=1e-4)


def test_pilot_is_exact_for_a_quadratic_likelihood():
    population, rng = build_lba("~ group").posterior.hierarchy.population, np.random.default_rng(3)
    factors = rng.normal(size=(*population.shape, population.shape[1]))
    precision, peaks = factors @ factors.mT, rng.normal(0, 0.3, population.shape)
    approximation = approximate_posterior(
        population, lambda x: np.matvec(precision, peaks - x), 0 * peaks, rng
    )
    scale = abs(precision).max()
    assert approximation.precision == pytest.approx(precision, abs=0.01 * scale)
    assert approximation.shift == pytest.approx(np.matvec(precision, peaks), abs=0.01 * scale)


@pytest.mark.parametrize("factorizes_each", [False, True])
def test_sampler_returns_the_prior_if_trials_have_no_weight(executable, factorizes_each):
    """The transform comes from a likelihood that is absent, so only its Jacobian can undo it."""
    posterior = build_lba("~ 1", {"ndt": "~ group + condition"}, 3, "old_new").posterior
    population, rng = posterior.hierarchy.population, np.random.default_rng(4)
    precision = rng.uniform(0, 0.05, population.shape) / (2 * population.typical_sds) ** 2
    means = np.pad(posterior.initial_latents, [(0, 0), (0, 1)])
    approximation = approximate_posterior(population, lambda x: precision * (means - x), means, rng)

    def build_empty_data(levels):
        data = posterior.build_likelihood_data(levels)
        one_node = {f"node_{key}": [1] for key in ("rt", "condition", "response")}
        return data | one_node | {"node_count": 1, "node_weight": [0], "conditions_on_window": 0}

    attempt = sampling.Attempt(
        1, 1500, False, 0, 0.1, np.zeros(3, int), 0, build_transform(approximation), factorizes_each
    )
    empty = replace(posterior, build_likelihood_data=build_empty_data)
    chain = sampling.sample_chain(executable, empty, attempt, 1, 0)
    coefficients, sds, partials = population.split_parameters(chain["population"])
    factors = population.build_covariance_factor(sds, partials)
    expected = population.regressors @ population.build_coefficient_matrix(coefficients).mT
    residuals = np.linalg.solve(factors, (chain["effects"] - expected).mT)
    z_coefficients = (coefficients - population.coefficient_mean) / population.coefficient_scale
    for z in (z_coefficients, residuals):
        assert abs(z.mean(axis=0)).max() < 0.2
        assert z.std() == pytest.approx(1, abs=0.03)
    chi_means = stats.chi.mean(population.sd_power + 1)
    assert (sds / population.sd_scale - chi_means).mean() == pytest.approx(0, abs=0.03)
    # Under LKJ(2), each of K variables' correlations has the variance 1 / (K + 3).
    count, unit_factors = population.correlated_count, factors / sds[:, population.sd_index, None]
    correlations = (unit_factors @ unit_factors.mT)[:, *population.partial_cells]
    assert correlations.var(axis=0) == pytest.approx(1 / (count + 3), rel=0.3)
    assert correlations.var() == pytest.approx(1 / (count + 3), rel=0.03)
    assert population.extract_partials(factors[0] @ factors[0].T) == pytest.approx(partials[0])


def create_chains(posterior, draw_count, rng):
    """Create four chains of independent draws."""
    population = posterior.hierarchy.population
    size = sum(
        map(len, [population.coefficient_mean, population.sd_scale, population.partial_shape])
    )
    return [
        {name: np.zeros(draw_count) for name in ("lp", "energy", "n_steps")}
        | {
            "population": rng.normal(size=(draw_count, size)),
            "effects": rng.normal(size=(draw_count, *population.shape)),
            "error": np.zeros((draw_count, population.shape[0])),
            "diverging": np.zeros(draw_count, bool),
            "cpu_seconds": np.array(2.0),
        }
        for _ in range(4)
    ]


@pytest.mark.parametrize(
    ("name", "index", "problem", "is_continuation", "adapt_delta_index", "levels"),
    [
        ("population", np.s_[:, 0], "R-hat", True, 0, [0, 0, 0]),
        ("effects", np.s_[:, 1, 0], "a participant's R-hat", True, 0, [0, 0, 0]),
        ("diverging", np.s_[:5], "5 divergent", False, 1, [0, 0, 0]),
        ("error", np.s_[7, 2], "log-likelihood error", False, 0, [0, 0, 1]),
    ],
)
def test_each_failure_has_its_retry(
    name, index, problem, is_continuation, adapt_delta_index, levels
):
    posterior, config = build_lba(count=3).posterior, SamplerConfig(draws=600)
    attempt = sampling.Attempt(1, 600, False, 0, 0.1, np.zeros(3, int), 5.0, {})
    chains = create_chains(posterior, 600, np.random.default_rng(5))
    fit, retry = sampling.assess_attempt(posterior, attempt, chains, config)
    assert (fit.diagnostics["converged"], fit.diagnostics["cpu_seconds"], retry) == (True, 13, None)

    chains[0][name][index] += True
    fit, retry = sampling.assess_attempt(posterior, attempt, chains, config)
    assert problem in fit.diagnostics["problem"] and not fit.diagnostics["converged"]
    assert (retry.is_continuation, retry.adapt_delta_index) == (is_continuation, adapt_delta_index)
    assert retry.levels.tolist() == levels
    assert retry.factorizes_each == (name == "diverging")
    last = replace(attempt, number=config.max_attempts)
    assert sampling.assess_attempt(posterior, last, chains, config)[1] is None
