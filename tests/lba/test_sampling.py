"""Fits of simulated participants, convergence criteria, observations and stored draws."""

from dataclasses import replace

import arviz as az
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from recogflow.errors import InputError
from recogflow.inference.diagnostics import check_approximation_error, find_convergence_problems
from recogflow.inference.draws import build_file_name, write_draws
from recogflow.models.lba import fitting
from recogflow.models.lba.observations import select_observations, split_batches
from recogflow.models.lba.quadrature import compute_gauss_rule
from recogflow.models.lba.registry import create_model
from recogflow.models.lba.simulation import create_trials, simulate_observations
from recogflow.tasks import OLD_NEW
from recogflow.tasks import OLD_SIMILAR_NEW as TASK

PAPER, STIMULUS = create_model("paper", TASK), create_model("stimulus", TASK)
TRUE_VALUES = np.array([3, 1.5, 0, 2.3, 2.3, 0.3, 0, 1.2, 3, 0.1, -0.1, 0, 1.2, 0.7, 1, 2.4, 0.37])
TRUE_VALUES = np.r_[TRUE_VALUES, 0.01]  # lapse


def simulate_participant(seed, name="a", ndt_shift=0.0):
    trials = create_trials(TASK, 36, (0.2, 2.0 + ndt_shift, True)).assign(participant=name)
    parameters = np.r_[TRUE_VALUES[:-2], TRUE_VALUES[-2] + ndt_shift, TRUE_VALUES[-1]]
    return simulate_observations(STIMULUS, parameters, trials, np.random.default_rng(seed))


def get_means(fit):
    return fit.summary.set_index("parameter")["mean"]


@pytest.fixture(scope="module")
def fit(create_fitter):
    return create_fitter(STIMULUS).fit_session(simulate_participant(1), seed=1, with_loo=True)


@pytest.mark.parametrize("size", [1, 3, 8])
def test_gauss_rule_preserves_twice_as_many_moments_as_nodes(size):
    rng = np.random.default_rng(size)
    x, counts = rng.normal(size=60), rng.integers(1, 4, 60)
    nodes, weights = compute_gauss_rule(x, counts, size)
    for power in range(2 * size):
        assert weights @ nodes**power == pytest.approx(counts @ x**power, rel=1e-9)


def test_fit_converges_near_the_true_values(fit):
    assert fit.diagnostics["converged"]
    summary = fit.summary[: len(TRUE_VALUES)]
    assert (abs(summary["mean"] - TRUE_VALUES) < 3 * summary["sd"]).all()


def test_two_accumulator_fit_recovers_the_true_values(create_fitter):
    model, rng = create_model("stimulus", OLD_NEW), np.random.default_rng(1)
    true_values = np.array([2.8, 0.6, 1.8, 1.5, 0.2, 2.6, 0.15, -0.15, 0.8, 1.0, 2.2, 0.4, 0.05])
    trials = create_trials(OLD_NEW, 500, (0.2, 2.0, True))
    observations = simulate_observations(model, true_values, trials, rng)
    fit = create_fitter(model).fit_session(observations, seed=1)
    summary, means = fit.summary[: len(true_values)], get_means(fit)
    assert fit.diagnostics["converged"]
    assert (abs(summary["mean"] - true_values) < 3 * summary["sd"]).all()
    assert summary["sd"].max() < 0.5
    old = observations.dropna(subset="rt").groupby("stimulus")["response"].value_counts(True)
    dprime = stats.norm.ppf(old["repeat", "old"]) - stats.norm.ppf(old["lure", "old"])
    assert means["implied_dprime_repeat_lure"] == pytest.approx(dprime, abs=0.1)
    # The true contrast is (1.5 - 1.8) - (0.6 - 2.8).
    assert means["lure_discrimination"] == pytest.approx(1.9, abs=0.3)


def test_derived_measures_are_the_documented_contrasts(fit):
    means = {name.removeprefix("drift_"): value for name, value in get_means(fit).items()}
    assert means["lure_discrimination"] == pytest.approx(
        (means["lure_similar"] - means["lure_old"])
        - (means["repeat_similar"] - means["repeat_old"])
    )
    assert means["recognition"] == pytest.approx(
        (means["repeat_old"] - means["repeat_new"]) - (means["foil_old"] - means["foil_new"])
    )


def test_stored_draws_give_the_same_diagnostics_in_arviz(fit, tmp_path):
    write_draws(tmp_path / "a.nc", fit.draws, fit.sample_stats)
    tree = az.from_netcdf(tmp_path / "a.nc")
    summary = fit.summary.set_index("parameter").loc["ndt"]
    assert float(az.rhat(tree, var_names="ndt")["ndt"]) == pytest.approx(summary["rhat"])
    assert float(az.ess(tree, var_names="ndt")["ndt"]) == pytest.approx(summary["ess_bulk"])
    assert int(tree["sample_stats"]["diverging"].sum()) == fit.diagnostics["divergences"]


def test_non_decision_time_is_robust_to_one_fast_guess(create_fitter):
    clean = simulate_participant(2).query("not rt < 0.5")
    contaminated = pd.concat([clean, clean.dropna(subset="rt")[:1].assign(rt=0.21)])
    before, after = (
        get_means(create_fitter(STIMULUS).fit_session(observations, seed=1))["ndt"]
        for observations in (clean, contaminated)
    )
    assert before > 0.25
    assert after == pytest.approx(before, abs=0.03)


def test_coarse_quadrature_is_refined_to_the_exact_likelihood(create_fitter, monkeypatch):
    monkeypatch.setattr(fitting, "QUADRATURE_LEVELS", ((1, 0), (1, 0), (2, 0), (2, 0), None))
    observations = simulate_participant(3)
    fit = create_fitter(PAPER, draws=500).fit_session(observations, seed=1)
    assert fit.diagnostics["likelihood_points"] == observations["rt"].count()
    assert fit.diagnostics["likelihood_error_max"] < 1e-10


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        ([0.09, 0.08], True),
        ([0.011, -0.011], False),
        ([0] * 999 + [-0.11], False),
        ([np.nan], False),
    ],
)
def test_approximation_error_is_checked_against_both_limits(error, expected):
    assert check_approximation_error(np.array(error)) == expected


@pytest.mark.parametrize(
    ("override", "divergence_count", "expected"),
    [
        ({}, 4, set()),
        ({}, 5, {"divergences"}),
        ({"rhat": 1.01}, 0, {"rhat"}),
        ({"rhat": np.nan}, 0, {"rhat"}),
        ({"ess_bulk": 399}, 0, {"ess"}),
        ({"ess_tail": np.nan}, 0, {"ess"}),
    ],
)
def test_convergence_criteria_fail_at_their_limits(override, divergence_count, expected):
    passing = {"rhat": 1.0099, "ess_bulk": 400, "ess_tail": 400}
    summary = pd.DataFrame([passing, passing | override])
    divergent = np.arange(4000) < divergence_count
    assert find_convergence_problems(summary, divergent).keys() == expected


def test_fit_with_too_few_draws_is_retried_with_more(create_fitter):
    fit = create_fitter(PAPER, draws=50).fit_session(simulate_participant(4), seed=1)
    assert fit.diagnostics["converged"]
    assert fit.diagnostics["attempts"] > 1
    assert fit.diagnostics["n_draws"] >= 400


def test_failed_fits_are_marked_and_do_not_stop_the_others(create_fitter):
    no_foils = simulate_participant(6, "no foils").query("stimulus != 'foil'")
    observations = pd.concat([simulate_participant(5, "capped"), no_foils])
    fitter = create_fitter(STIMULUS, draws=30, max_draws=30, max_attempts=2)
    estimates, fits = fitter.fit_sessions(observations, with_loo=True)
    assert not fits["converged"].any() and not estimates["converged"].any()
    assert "effective sample size" in fits["problem"][0]
    assert fits["problem"][1] == "no foil trials"


def test_fit_is_independent_of_other_participants(create_fitter):
    # The minimum RT bounds only the same participant's non-decision time.
    slow = simulate_participant(7, "slow", ndt_shift=0.6).query("not rt < 1")
    fast = simulate_participant(8, "fast")
    separate, _ = create_fitter(PAPER).fit_sessions(slow)
    combined, _ = create_fitter(PAPER).fit_sessions(pd.concat([fast, slow]))
    pd.testing.assert_frame_equal(combined[8:].reset_index(drop=True), separate)
    assert separate.set_index("parameter")["mean"]["ndt"] > fast["rt"].min() + 0.1


@pytest.mark.parametrize("model", [PAPER, STIMULUS])
def test_fit_converges_with_a_constant_response(create_fitter, model):
    observations = simulate_participant(9).dropna(subset="rt").assign(response="old")
    fit = create_fitter(model).fit_session(observations, seed=1)
    assert fit.diagnostics["converged"]
    assert get_means(fit).filter(like="drift").idxmax().endswith("old")


@pytest.mark.parametrize("min_rt", [0.01, 0.21])
def test_chains_initialize_with_slow_rts_and_one_fast_guess(create_fitter, min_rt):
    observations = simulate_participant(10).dropna(subset="rt").assign(latest=20.0, censored=False)
    observations["rt"] = np.r_[min_rt, 4 * observations["rt"][1:]]
    fitter = create_fitter(PAPER, draws=100, max_draws=100, max_attempts=1)
    assert 0 < get_means(fitter.fit_session(observations, seed=1))["ndt"] < min_rt


def test_failed_initialization_marks_the_fit(create_fitter, monkeypatch):
    zero_density_box = np.array([[0, 0, 0, 0, 500.0, 0], np.full(6, 0.1)])
    monkeypatch.setattr(type(PAPER), "compute_init_box", lambda *_: zero_density_box)
    _, fits = create_fitter(PAPER).fit_sessions(simulate_participant(1))
    assert fits["problem"].tolist() == ["Stan stopped: initialization failed"]


def test_bin_slopes_are_recovered(create_fitter):
    model = create_model("stimulus_bins", TASK)
    trials = create_trials(TASK, (40, 300, 40), (0.2, 2.0, True))
    true_slopes = np.array([-0.3, 0.4, 0.0])
    parameters = np.insert(TRUE_VALUES, 9, true_slopes)
    observations = simulate_observations(model, parameters, trials, np.random.default_rng(1))
    similar_rate = observations["response"].eq("similar").groupby(observations["lure_bin"]).mean()
    assert similar_rate[5] > similar_rate[1] + 0.3
    fitter = create_fitter(model, draws=300, max_draws=300, max_attempts=1)
    slopes = fitter.fit_session(observations, seed=1).summary[9:12]
    assert (abs(slopes["mean"] - true_slopes) < 3 * slopes["sd"]).all()
    assert slopes["upper"].iloc[0] < 0 < slopes["lower"].iloc[1]


def test_misses_are_censored_only_with_a_deadline():
    trials = pd.DataFrame(
        {
            "participant": ["timed"] * 4 + ["self_paced"] * 4,
            "session": "",
            "stimulus": "lure",
            "response": ["old", "", "new", "old"] * 2,
            "rt": [1.0, np.nan, 0.1, 1.9] * 2,
            "lure_bin": np.nan,
            "deadline": [2.0] * 4 + [np.nan] * 4,
            "excluded": ["", "missed", "too fast", "too slow"] * 2,
        }
    )
    observations = select_observations(trials, max_rt=1.8)
    assert observations["participant"].tolist() == ["timed"] * 3 + ["self_paced"]
    assert observations["response"].tolist() == ["old", "", "", "old"]
    assert observations["latest"].tolist() == [1.8] * 4
    assert select_observations(trials)["latest"].tolist() == [2, 2, 2, 10]


def test_session_with_two_deadlines_is_rejected():
    trials = simulate_participant(1).assign(excluded="", deadline=np.resize([2.0, 4.0], 108))
    with pytest.raises(InputError, match="runs of a have different deadlines"):
        select_observations(trials)


def test_elpd_of_a_certain_guess_is_the_contaminant_density(create_fitter):
    # With these drifts and this window, every trial is answered in every draw.
    parameters = np.r_[np.where(np.eye(3), 7, 0).ravel(), 0, 0, 0, 1, 1, 1, 4, 0.5, 0]
    trials = create_trials(TASK, 36, (0.2, 600.2, False))
    generator = replace(STIMULUS, priors=STIMULUS.priors.model_copy(update={"contaminant": 0}))
    observations = simulate_observations(generator, parameters, trials, np.random.default_rng(1))
    observations.loc[0, "rt"] = 0.21
    priors = {"drift_mean": 3.5, "drift_sd": 3.5, "ndt_median": 0.5, "ndt_log_sd": 0.1}
    fitter = create_fitter(create_model("stimulus", TASK, priors))
    guess = fitter.fit_session(observations, seed=1, with_loo=True).loo.iloc[0]
    assert guess["elpd"] == pytest.approx(np.log(0.02 / 3 / 600), abs=1e-6)
    assert guess["pareto_k"] < 0.7


def test_adding_a_participant_changes_one_batch():
    def create_batches(count):
        table = pd.DataFrame({"participant": [f"p{i}" for i in range(count)], "session": ""})
        return {frozenset(batch["participant"]) for batch in split_batches(table, 8)}

    for count in range(1, 60):
        before, after = create_batches(count), create_batches(count + 1)
        assert len(before - after) <= 1
        assert sum(map(len, after)) == count + 1 and max(map(len, after)) <= 8


def test_draw_file_names_are_unique_and_path_safe():
    names = [build_file_name(name, "") for name in ("../a", "..", "a/b", "a b", "A b", "é", "è")]
    assert len({name.lower() for name in names}) == len(names)
    assert not any("/" in name or name.startswith(".") for name in names)
