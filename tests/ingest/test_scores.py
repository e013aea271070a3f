import random
from fractions import Fraction

import pandas as pd
import pytest
from scipy import stats

from ingest import writers
from ingest.writers import Trial, format_table, load_tables, simulate_trials, write_text
from recogflow.config.choices import FLAGS
from recogflow.config.ingest import FlagConfig
from recogflow.scoring.quality import assess_quality
from recogflow.scoring.scores import compute_scores, score_lure_bins
from recogflow.tasks import DEFAULT_TASK

LIMITS = FlagConfig.parse_keys({})


def compute_rate(trials, stimulus, response):
    responses = [trial.response for trial in trials if trial.stimulus == stimulus]
    return Fraction(responses.count(response), len(responses))


def test_scores_equal_exact_fractions(tmp_path):
    participants = {str(seed): simulate_trials(seed, 60) for seed in range(40)}
    trials, _ = load_tables(write_text(tmp_path / "t.csv", format_table(participants)))
    table = compute_scores(trials, DEFAULT_TASK).merge(assess_quality(trials, DEFAULT_TASK, LIMITS))
    bins = score_lure_bins(trials, DEFAULT_TASK).set_index(["participant", "lure_bin"])["ldi"]
    for row, all_trials in zip(table.itertuples(), participants.values(), strict=True):
        answered = [trial for trial in all_trials if trial.response]
        bias = compute_rate(answered, "foil", "similar")
        assert row.n_trials == len(answered)
        assert row.ldi == float(compute_rate(answered, "lure", "similar") - bias)
        assert row.rec == float(
            compute_rate(answered, "repeat", "old") - compute_rate(answered, "foil", "old")
        )
        assert row.missed_lure == float(compute_rate(all_trials, "lure", ""))
        assert row.ldi_with_misses == float(
            compute_rate(all_trials, "lure", "similar")
            - compute_rate(all_trials, "foil", "similar")
        )
        for bin in {trial.bin for trial in answered} - {0}:
            lures = [trial for trial in answered if trial.bin == bin]
            assert bins[row.participant, bin] == float(
                compute_rate(lures, "lure", "similar") - bias
            )
        assert row.p_chance == pytest.approx(
            stats.chi2_contingency(writers.count_responses(answered)).pvalue
        )


def test_flags_detect_anomalies_and_exclude_only_if_configured(tmp_path):
    baseline, rng = simulate_trials(1, 150), random.Random(2)
    swap = {"similar": "new", "new": "similar"}
    participants = {
        "fine": baseline,
        "chance": [
            t._replace(response=t.response and rng.choice(writers.RESPONSES)) for t in baseline
        ],
        "one_key": [t._replace(response=t.response and "old") for t in baseline],
        "swapped_keys": [t._replace(response=swap.get(t.response, t.response)) for t in baseline],
        "fast_guessing": [t._replace(ms=150) for t in baseline[:30]] + baseline[30:],
        "many_misses": [Trial(t.stimulus, "", None, t.bin) for t in baseline[:40]] + baseline[40:],
        "trial_count": baseline[:120],
    }
    path = write_text(tmp_path / "t.csv", format_table(participants))
    trials, statuses = load_tables(path, allow=["duplicate_files"])
    table = assess_quality(trials, DEFAULT_TASK, LIMITS).set_index("participant")
    for flag in FLAGS:
        expected = [flag, "one_key"] if flag == "chance" else [flag]
        assert table.index[table[f"flag_{flag}"]].tolist() == expected
    assert set(statuses["excluded"]) == {""}
    _, statuses = load_tables(path, flags={"exclude": ["swapped_keys"]}, allow=["duplicate_files"])
    excluded = statuses[statuses["excluded"] != ""]
    assert dict(zip(excluded["participant"], excluded["excluded"], strict=True)) == {
        "swapped_keys": "flagged: swapped_keys"
    }


def compute_median_and_iqr(values):
    return [values.median(), values.quantile(0.75) - values.quantile(0.25)]


def test_experiment_6_scores_match_published_medians_and_iqrs(real_data):
    directory = real_data / "wahlheim2022"
    participants_path = str(directory / "participants.csv")
    trials, _ = load_tables(
        directory / "mst_fmri_test.csv", participants=participants_path, **writers.EXPERIMENT_6_KEYS
    )
    table = compute_scores(trials, DEFAULT_TASK).set_index("participant")
    published = {
        "accuracy_repeat": [0.92, 0.12],
        "accuracy_lure": [0.31, 0.27],
        "accuracy_foil": [0.86, 0.16],
        "rt_old": [1.05, 0.21],
        "rt_similar": [1.30, 0.34],
        "rt_new": [1.11, 0.26],
        "share_old": [0.51, 0.11],
        "share_new": [0.32, 0.06],
        "ldi": [0.17, 0.30],
    }
    assert len(table) == 62
    for name, values in published.items():
        assert compute_median_and_iqr(table[name]) == pytest.approx(values, abs=0.005), name
    assert table.at["1039", "ldi"] == table.at["2026", "ldi"]


def test_nash2021_scores_match_direct_counts(real_data):
    trials, _ = load_tables(real_data / "nash2021", format="bids", deadline=1.75)
    table = compute_scores(trials, DEFAULT_TASK).set_index("participant")
    assert len(table) == 48
    assert set(trials.groupby("participant").size()) == {642}
    for participant in table.index[::8]:
        paths = (real_data / "nash2021").glob(f"sub-{participant}/func/*")
        raw = pd.concat(pd.read_csv(path, sep="\t") for path in paths).dropna(subset="response")
        similar = raw["response"].eq("Similar").groupby(raw["trial_type"].to_numpy()).mean()
        assert table.at[participant, "ldi"] == pytest.approx(similar["Lure"] - similar["Foil"])
