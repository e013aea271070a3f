"""The Stan program's densities, against arithmetic and simulations that share no code with it."""

from dataclasses import replace
from pathlib import Path

import cmdstanpy
import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

from recogflow.models.lba import simulation
from recogflow.models.lba.definitions import MODELS
from recogflow.models.lba.race import simulate_race
from recogflow.models.lba.registry import create_model
from recogflow.models.lba.stan_data import build_stan_data
from recogflow.tasks import OLD_NEW, TASKS
from recogflow.tasks import OLD_SIMILAR_NEW as TASK

CONTRASTS = {
    2: np.array([[1, -1]]) / np.sqrt(2),
    3: np.array([[1, 0, -1], [-1, 2, -1]]) / np.sqrt([[2], [6]]),
}
TASK_BY_RESPONSE_COUNT = {2: OLD_NEW, 3: TASK}


@pytest.fixture(scope="module")
def program(executable):
    return cmdstanpy.CmdStanModel(exe_file=executable)


def create_stimulus_model(contaminant, task=TASK):
    """Create the stimulus model without validation, which would reject a contaminant of 0."""
    model = create_model("stimulus", task)
    return replace(model, priors=model.priors.model_copy(update={"contaminant": contaminant}))


def unconstrain_parameters(drifts, starts, boundary, ndt, head_starts=0, lapse=0.02):
    """Invert the transforms of stimulus.stan."""

    def invert_softplus(x, scale):
        return x + scale * np.log(-np.expm1(-x / scale))

    height = boundary - np.resize(head_starts, len(starts))
    share, root = starts / height, np.sqrt(boundary)
    contrasts = CONTRASTS[len(starts)] @ np.log(height)
    x = invert_softplus(share, 0.15) - 0.15 * np.log(-np.expm1((share - 1) / 0.15))
    scalars = invert_softplus(root, 0.2), invert_softplus(ndt, 0.1)
    raw_lapse = invert_softplus(np.sqrt(lapse / (1 - lapse)), 0.05)
    return np.r_[np.resize(drifts, 3 * len(starts)), contrasts, root * x, scalars, raw_lapse]


def create_observations(
    response, rt, stimulus="repeat", earliest=0.0, latest=10.0, censored=False, task=TASK
):
    labels = np.array([*task.responses, ""])[response]
    window = {"earliest": earliest, "latest": latest, "censored": censored}
    return pd.DataFrame({"stimulus": stimulus, "response": labels, "rt": rt, **window})


def generate_quantities(program, data, raw):
    # Stan initializes only where the target is finite, so the nodes are replaced by one slow trial.
    data = data | {"node_count": 1, "node_rt": [3.0], "node_condition": [1], "node_response": [1]}
    return program.sample(
        data | {"node_weight": [1]},
        inits={"raw": raw},
        fixed_param=True,
        adapt_engaged=False,
        chains=1,
        iter_sampling=1,
        sig_figs=17,
        show_progress=False,
    ).stan_variables()


def compute_log_density(program, parameters, trials, contaminant=0.0):
    task = TASK_BY_RESPONSE_COUNT[len(parameters[1])]
    data = build_stan_data(trials, create_stimulus_model(contaminant, task))
    quantities = generate_quantities(
        program, data.variables | {"pointwise": 1}, unconstrain_parameters(*parameters)
    )
    return quantities["log_lik"][0, data.trial_index]


@mp.workdps(80)
def compute_reference_log_density(drifts, starts, boundary, ndt, response, rt):
    """Evaluate Equations 1 to 3 of Brown and Heathcote (2008) with 80 digits."""
    b = mp.mpf(boundary)

    def compute_z_limits(j, t):
        return (b - starts[j] - t * drifts[j]) / t, (b - t * drifts[j]) / t

    def compute_survival(j, t):
        low, high = compute_z_limits(j, t)
        area = high * mp.ncdf(high) - low * mp.ncdf(low) + mp.npdf(high) - mp.npdf(low)
        return t * area / starts[j]

    t = mp.mpf(rt) - ndt
    low, high = compute_z_limits(response, t)
    mass = mp.ncdf(-low) - mp.ncdf(-high)
    winner = (drifts[response] * mass + mp.npdf(low) - mp.npdf(high)) / starts[response]
    losers = mp.fprod(compute_survival(j, t) for j in range(3) if j != response)
    answered = 1 - mp.fprod(compute_survival(j, mp.mpf(10) - ndt) for j in range(3))
    return float(mp.log(winner * losers / answered))


TYPICAL_PARAMETERS = ([0.6, 0.1, 0.3], [0.45, 0.1, 0.45], 0.9, 0.5)
DENSITY_CASES = {
    "typical": (TYPICAL_PARAMETERS, [0.7, 1.0, 2.0, 9.0]),
    # Densities down to 1e-230: a lower bound on the density would fail here.
    "leading edge": (TYPICAL_PARAMETERS, [0.525, 0.53, 0.55, 0.6]),
    "very negative drifts": (([2.0, -8.0, -15.0], [0.5, 0.5, 0.5], 1.5, 0.3), [0.6, 1.0, 5.0]),
    "large drifts": (([5.0, 4.0, 0.0], [1.0, 0.3, 2.0], 2.5, 0.3), [0.5, 1.0, 5.0]),
    "narrow starts": (([0.6, 0.1, 0.3], [1e-4, 2e-6, 1e-7], 0.9, 0.5), [0.6, 1.0, 5.0]),
    "vanishing starts": (([0.6, 0.1, 0.3], [1e-10, 1e-14, 1e-20], 0.9, 0.5), [0.6, 1.0, 5.0]),
    "start at the boundary": (([1.0, 0.5, 0.3], [0.9999, 0.5, 0.2], 1.0, 0.3), [0.3001, 0.4, 2.0]),
}


@pytest.mark.parametrize("case", DENSITY_CASES)
def test_density_matches_high_precision_arithmetic(program, case):
    parameters, rts = DENSITY_CASES[case]
    response, rt = np.repeat(range(3), len(rts)), np.tile(rts, 3)
    expected = [
        compute_reference_log_density(*parameters, *trial)
        for trial in zip(response, rt, strict=True)
    ]
    actual = compute_log_density(program, parameters, create_observations(response, rt))
    # A density too small for a double is zero in both.
    assert np.exp(actual) == pytest.approx(np.exp(expected), rel=1e-7, abs=0)


def test_density_matches_rtdists(program):
    for _, case in pd.read_csv(Path(__file__).with_name("rtdists.csv")).groupby("case"):
        p = case.iloc[0]
        drifts, starts = (p[[f"{x}{j}" for j in "123"]].dropna().tolist() for x in "va")
        task = TASK_BY_RESPONSE_COUNT[len(starts)]
        trials = create_observations(case["response"] - 1, case["rt"], task=task)
        actual = compute_log_density(program, (drifts, starts, p.b, p.t0), trials)
        # rtdists subtracts lower tails, so its smallest densities have few significant digits.
        assert np.exp(actual) == pytest.approx(case["density"].to_numpy(), rel=1e-8, abs=1e-14)


def compute_density_grid(program, parameters, contaminant=0.0, **window):
    rt = np.linspace(window["earliest"], window["latest"], 2001)
    count = len(parameters[1])
    response, task = np.repeat(range(count), len(rt)), TASK_BY_RESPONSE_COUNT[count]
    trials = create_observations(response, np.tile(rt, count), task=task, **window)
    density = np.exp(compute_log_density(program, parameters, trials, contaminant))
    return rt, density.reshape(count, -1)


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_densities_of_all_responses_integrate_to_one(program, seed, count):
    rng = np.random.default_rng(seed)
    drifts, starts = rng.normal(1, 1.5, count), rng.uniform(0.1, 1.2, count)
    parameters = (drifts, starts, 2.0, rng.uniform(0.05, 0.5))
    rt, density = compute_density_grid(
        program, parameters, 0.02 * (seed % 2), earliest=0.4, latest=3.0
    )
    assert integrate.simpson(density.sum(axis=0), x=rt) == pytest.approx(1, abs=1e-7)


@pytest.mark.parametrize("means", [[1.5, 0.2, 0.9], [-0.5, 0.2, -1.0], [-4.0, -3.8, -4.2]])
def test_density_matches_the_simulated_race(program, means):
    parameters = (means, [0.8, 0.2, 0.5], 1.3, 0.4, [0.1, -0.3, 0.2])
    drifts = np.tile(parameters[0], (200_000, 1))
    response, times = simulate_race(
        drifts, *parameters[1:4], np.random.default_rng(1), parameters[4]
    )
    response, times = response[times < 4], times[times < 4]
    rt, density = compute_density_grid(program, parameters, earliest=0.0, latest=4.0)
    for r, cumulative in enumerate(integrate.cumulative_simpson(density, x=rt, initial=0)):
        simulated = np.sort(times[response == r]).searchsorted(rt) / len(times)
        assert abs(simulated - cumulative).max() < 1.95 / np.sqrt(len(times))  # Kolmogorov, 0.1%


def test_simulated_rt_includes_non_decision_time():
    def simulate_rts(ndt):
        return simulate_race(np.ones((50, 3)), 0.5, 1.0, ndt, np.random.default_rng(0))[1]

    assert simulate_rts(0.4) == pytest.approx(simulate_rts(0.0) + 0.4)


def test_density_before_non_decision_time_is_the_contaminant_density(program):
    trials = create_observations([0, 1], [0.3, 0.5], earliest=0.2, latest=2.2)
    assert np.exp(compute_log_density(program, TYPICAL_PARAMETERS, trials)).tolist() == [0, 0]
    fast = ([9.0, 9.0, 9.0], *TYPICAL_PARAMETERS[1:])  # P(RT > latest) is 0
    assert np.exp(compute_log_density(program, fast, trials, 0.06)) == pytest.approx([0.01, 0.01])


@pytest.mark.parametrize("task", TASKS.values())
def test_implied_shares_are_those_of_simulated_trials(program, task):
    model, rng = create_model("stimulus", task, {"lapse_beta": 20}), np.random.default_rng(2)
    trials, score = simulation.create_trials(task, 100, (0.2, 2.0, True)), task.primary_score
    for parameters in model.draw_from_prior(4, rng):
        observations = simulation.simulate_observations(model, parameters, trials, rng)
        data = build_stan_data(observations, model).variables
        p = {block: parameters[indices] for block, indices in model.block_indices.items()}
        raw = unconstrain_parameters(
            p["drift"], p["start"], *p["boundary"], *p["ndt"], p["head_start"], *p["lapse"]
        )
        response, _ = model.simulate_responses(np.tile(parameters, (2000, 1)), trials, rng)
        actual = generate_quantities(program, data, raw)["score_share"][0]
        stimuli = [s for s in task.stimuli if s in (score.stimulus, score.baseline)]
        for stimulus, share in zip(stimuli, actual, strict=True):
            answers = response[(response >= 0) & (trials["stimulus"] == stimulus).to_numpy()]
            count = (answers == task.responses.index(score.response)).sum()
            assert stats.binomtest(count, len(answers), share).pvalue > 0.001


@pytest.mark.parametrize(("task", "expected"), [(TASK, 0.6827), (OLD_NEW, 2)])
def test_implied_score_is_the_primary_score_of_the_shares(task, expected):
    trials = simulation.create_trials(task, 1, (0.2, 2.0, True))
    conditions = create_model("stimulus", task).build_conditions(trials)
    shares = stats.norm.cdf([1, -1])
    assert conditions.compute_score(shares, task) == pytest.approx(expected, abs=1e-4)


def evaluate_target(program, data, raw):
    return program.log_prob({"raw": raw}, data, sig_figs=17).to_numpy()[0]


def compute_trial_likelihood(program, model, raw, response, rt, **window):
    """Return the factor by which one more trial multiplies the sampled posterior density."""
    # The first trial is the fastest, which fixes the scale of the paper model's `ndt`.
    trials = create_observations([0, response], [0.6, rt], **window)
    with_trial, without_trial = (
        evaluate_target(program, build_stan_data(t, model).variables, raw)[0]
        for t in (trials, trials[:1])
    )
    return np.exp(with_trial - without_trial)


@pytest.mark.parametrize("lapse", [1e-6, 0.3])
def test_miss_likelihood_is_a_lapse_or_the_survival_at_the_deadline(program, lapse):
    parameters = ([0.2, -0.5, 0.4], [0.8, 0.2, 0.5], 1.5, 0.4)
    model, raw = create_stimulus_model(0.1), unconstrain_parameters(*parameters, lapse=lapse)
    window = {"earliest": 0.2, "latest": 2.0, "censored": True}
    actual = compute_trial_likelihood(program, model, raw, 3, np.nan, **window)
    drifts = np.tile(parameters[0], (400_000, 1))
    late = (simulate_race(drifts, *parameters[1:], np.random.default_rng(3))[1] > 2).mean()
    assert actual == pytest.approx(lapse + (1 - lapse) * 0.9 * late, abs=0.003)


@pytest.mark.parametrize(
    ("name", "censored"), [("paper", True), ("stimulus", True), ("stimulus", False)]
)
def test_sampled_likelihood_integrates_to_one_over_the_window(program, name, censored):
    # Both limits of the window remove mass: the non-decision time is 0.2 s or less.
    window = {"earliest": 0.6, "latest": 1.5, "censored": censored}
    model, raw = create_model(name, TASK), np.array([0, 0.3, 0, 0, 0.7, -0.6])
    if name == "stimulus":
        raw = unconstrain_parameters([0.9, 0.2, 0.4], [0.5, 0.2, 0.4], 1.0, 0.2, lapse=0.3)
    abscissae, weights = np.polynomial.legendre.leggauss(7)
    total = sum(
        0.45 * weight * compute_trial_likelihood(program, model, raw, response, rt, **window)
        for response in range(3)
        for rt, weight in zip(1.05 + 0.45 * abscissae, weights, strict=True)
    )
    if name == "stimulus" and censored:
        total += compute_trial_likelihood(program, model, raw, 3, np.nan, **window)
    assert total == pytest.approx(1, abs=1e-4)


def test_published_likelihood_is_independent_of_the_window(program):
    model, raw = create_model("paper", TASK, as_published=True), np.array([0, 0.3, 0, 0, 0.7, 0])
    narrow, wide = (
        compute_trial_likelihood(program, model, raw, 1, 1.0, earliest=earliest, latest=latest)
        for earliest, latest in [(0.6, 1.5), (0.0, 1e9)]
    )
    assert narrow == wide > 0


def compute_reference_log_prior(model, natural):
    """Compute the log prior of the free parameters in natural units, with SciPy."""
    starts = natural[model.block_indices["start"]]
    boundary, ndt = natural[model.block_indices["boundary"] + model.block_indices["ndt"]]
    priors = model.priors
    if model.name == "paper":
        return (
            stats.dirichlet.logpdf(natural[:3], [priors.drift_concentration] * 3)
            + stats.dirichlet.logpdf(starts, [priors.start_concentration] * 3)
            + stats.norm.logpdf(boundary - starts.max(), priors.gap_mean, priors.gap_sd)
            + stats.norm.logpdf(ndt, priors.ndt_mean, priors.ndt_sd)
        )
    height = boundary - natural[model.block_indices["head_start"]]
    share, drifts = starts / height, natural[model.block_indices["drift"]]
    logit = stats.norm.logpdf(special.logit(share), priors.start_logit_mean, priors.start_logit_sd)
    return (
        stats.norm.logpdf(drifts, priors.drift_mean, priors.drift_sd).sum()
        # A logistic normal on the heights' shares of their total.
        + stats.norm.logpdf(
            CONTRASTS[len(height)] @ np.log(height), 0, priors.head_start_log_sd
        ).sum()
        - np.log(height.prod() / boundary)
        + (logit - np.log(height * share * (1 - share))).sum()
        + stats.lognorm.logpdf(boundary, priors.boundary_log_sd, scale=priors.boundary_median)
        + stats.lognorm.logpdf(ndt, priors.ndt_log_sd, scale=priors.ndt_median)
        + stats.beta.logpdf(natural[-1], priors.lapse_alpha, priors.lapse_beta)
    )


@pytest.mark.parametrize(
    ("name", "task", "prior_values"),
    [
        ("paper", TASK, [2, 3, 0.2, 0.7, 0.3, 0.4]),
        *(
            ("stimulus", task, [0.5, 1.5, 0.25, 0.2, 0.8, 1.5, 0.3, 0.4, 0.6, 0.02, 0.8, 3])
            for task in TASKS.values()
        ),
    ],
)
def test_transforms_preserve_the_documented_prior(program, name, task, prior_values):
    priors = dict(zip(MODELS[name].Priors.model_fields, prior_values, strict=True))
    model = create_model(name, task, priors)
    data = build_stan_data(create_observations([0], [0.8], earliest=0.2), model).variables
    # With zero weights, the target is the log prior.
    data |= {"trial_weight": [0], "node_weight": [0]}
    # The last element of a block with a fixed sum is not free.
    fixed = ["head_start"] if name == "stimulus" else ["drift", "start"]
    free = np.delete(range(len(model.parameters)), [model.block_indices[b][-1] for b in fixed])
    centre, half_width = model.compute_init_box(np.array([0.8, 1.2]))
    rng, offsets = np.random.default_rng(4), []
    for raw in centre + 2 * half_width * rng.uniform(-1, 1, (3, len(centre))):
        steps = np.vstack([0 * raw, 1e-7 * np.eye(len(raw))])
        natural = np.array(
            [generate_quantities(program, data, raw + step)["estimate"][0] for step in steps]
        )
        log_jacobian = np.linalg.slogdet((natural[1:] - natural[0])[:, free] / 1e-7)[1]
        offsets.append(
            evaluate_target(program, data, raw)[0]
            - compute_reference_log_prior(model, natural[0])
            - log_jacobian
        )
    assert np.ptp(offsets) < 1e-4


@pytest.mark.parametrize("name", MODELS)
def test_gradients_match_finite_differences(program, name):
    model, rng = create_model(name, TASK), np.random.default_rng(5)
    trials = create_observations(
        [0, 1, 2, 3] * 3, np.r_[0.25, rng.uniform(0.6, 2, 11)], np.repeat(TASK.stimuli, 4)
    )
    trials = trials.assign(lure_bin=np.arange(12) % 5, censored=True, latest=2)
    data = build_stan_data(trials, model).variables
    raw = rng.normal(model.compute_init_box(trials["rt"].dropna().to_numpy())[0], 0.05)
    direction = rng.normal(size=len(raw)) * 1e-6
    change = (
        evaluate_target(program, data, raw + direction)[0]
        - evaluate_target(program, data, raw - direction)[0]
    )
    assert evaluate_target(program, data, raw)[1:] @ direction == pytest.approx(
        change / 2, rel=1e-5
    )


@pytest.mark.parametrize("name", MODELS)
def test_prior_draws_are_within_the_declared_bounds(name):
    model = create_model(name, TASK)
    draws = model.draw_from_prior(200, np.random.default_rng(6))
    for parameter, values in zip(model.parameters.values(), draws.T, strict=True):
        assert parameter.lower <= values.min() and values.max() <= parameter.upper
    assert set(model.reversed_parameters) <= set(model.parameters)
