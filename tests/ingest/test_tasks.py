"""The old/new task, d', data with no RTs, lure bins and items."""

from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest

from ingest.frames import apply_proposals, assert_scores, load_frame, simulate_frame
from recogflow import fit_lba, score_trials
from recogflow.config.selections import resolve_selections
from recogflow.errors import InputError
from recogflow.io.mst.bin_files import read_bin_file
from recogflow.papers.config import load_config
from recogflow.plotting.lure_curve import compute_lure_curve
from recogflow.plotting.quality import plot_quality
from recogflow.report.imaging_methods import describe_scans
from recogflow.report.quality_page import render_quality_page
from recogflow.scoring.behaviour import summarize_lure_bins, tabulate_behaviour
from recogflow.scoring.items import tabulate_items
from recogflow.scoring.quality import assess_quality
from recogflow.scoring.scores import score_lure_bins
from recogflow.scoring.trial_counts import count_factor_trials
from recogflow.tasks import OLD_SIMILAR_NEW

NO_RTS = {"columns": {"rt": None}}
TWO_CHOICE = {"repeat": [0.8, 0, 0.2], "lure": [0.5, 0, 0.5], "foil": [0.1, 0, 0.9]}
compute_z = NormalDist().inv_cdf


def create_two_choice_frame(old_counts, count=20, participant="p"):
    """Create ``count`` repeats, lures and foils, of which ``old_counts`` are called old."""
    responses = [r for old in old_counts for r in ["old"] * old + ["new"] * (count - old)]
    stimuli = np.repeat(["repeat", "lure", "foil"], count)
    return pd.DataFrame({"participant": participant, "stimulus": stimuli, "response": responses})


def create_config(**keys):
    return load_config({"mst": [{"name": "s", "trials": "t.csv", **keys}]})


def get_quality(study):
    return assess_quality(study.trials, study.task, create_config().mst[0].flags)


@pytest.mark.parametrize(
    ("old_counts", "rates"), [((16, 10, 3), (0.8, 0.5, 0.15)), ((20, 19, 0), (0.975, 0.95, 0.025))]
)
def test_detection_scores_replace_only_rates_of_zero_and_one(old_counts, rates):
    row = score_trials(create_two_choice_frame(old_counts), task="old_new", **NO_RTS).iloc[0]
    repeat, lure, foil = map(compute_z, rates)
    expected = {
        "rec": (old_counts[0] - old_counts[2]) / 20,
        "dprime_repeat_foil": repeat - foil,
        "dprime_repeat_lure": repeat - lure,
        "dprime_lure_foil": lure - foil,
        "criterion": -(repeat + foil) / 2,
        "accuracy_lure": 1 - old_counts[1] / 20,
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected)
    assert np.isnan(row["ldi"])


def test_three_choice_dprime_uses_only_old_responses_and_follows_the_released_columns():
    frame = simulate_frame(participant_count=1, count=40)
    rates = frame["response"].eq("old").groupby(frame["stimulus"]).mean()
    scores = score_trials(frame)
    expected = compute_z(rates["repeat"]) - compute_z(rates["lure"])
    assert scores["dprime_repeat_lure"].item() == pytest.approx(expected)
    assert list(scores.columns[:5]) == ["participant", "session", "n_trials", "ldi", "rec"]
    assert list(OLD_SIMILAR_NEW.exploratory_scores) == list(scores.columns[3:16])


@pytest.mark.parametrize("second_key", ["new", "similar"])
def test_two_keys_stop_the_three_choice_task(second_key):
    frame = simulate_frame(probabilities=TWO_CHOICE).replace("new", second_key)
    with pytest.raises(InputError, match=r"nobody ever says.*`task: old_new`"):
        load_frame(frame)
    assert load_frame(frame, allow=["unused_response", "swapped_keys"]).task is OLD_SIMILAR_NEW


def test_two_choice_session_stops_a_three_choice_study():
    frames = {"a": simulate_frame(), "b": simulate_frame(1, probabilities=TWO_CHOICE)}
    with pytest.raises(InputError, match="in the session 'b' ever says 'similar'"):
        load_frame(pd.concat(frames, names=["session"]).reset_index(0))


def test_similar_stops_the_two_choice_task_until_it_is_relabelled():
    frame = simulate_frame()
    assert_scores(apply_proposals(frame, "lacks", ["task"], task="old_new"), frame)
    study = apply_proposals(frame, "lacks", ["responses"], task="old_new")
    assert study.trials["response"].eq("new").sum() == frame["response"].ne("old").sum()


def test_swapped_keys_of_two_choices_are_not_confused_with_a_bias_to_old():
    counts = {"biased": (60, 58, 45), "swapped": (0, 2, 15)}
    frames = [create_two_choice_frame(n, 60, name) for name, n in counts.items()]
    study = load_frame(pd.concat(frames), task="old_new", allow=["swapped_keys"], **NO_RTS)
    assert get_quality(study)["flag_swapped_keys"].tolist() == [False, True]


@pytest.mark.parametrize("as_published", [False, True])
def test_missing_rt_column_stops_until_it_is_declared(as_published):
    frame = simulate_frame().drop(columns="rt")
    assert_scores(apply_proposals(frame, "no RTs", ["columns"], as_published=as_published), frame)


@pytest.mark.parametrize(
    ("keys", "expected", "reason"),
    [({"task": "old_new"}, ["stimulus"], "needs 3 responses"), (NO_RTS, [], "response times")],
)
def test_default_models_follow_the_task_and_the_data(keys, expected, reason):
    config = create_config(**keys)
    assert load_config(config.dump_keys()).mst[0].models == expected
    with pytest.raises(InputError, match=reason):
        create_config(models=["paper"], **keys)
    with pytest.raises(InputError, match=reason):
        fit_lba(simulate_frame(), "paper", **keys)


@pytest.mark.parametrize(
    "entry",
    [
        {"pools": [{"name": "both", "studies": ["a", "b"]}]},
        {"retests": [{"name": "both", "first": "a", "second": "b"}]},
    ],
)
def test_different_tasks_are_not_combined(entry):
    studies = [{"name": "a", "trials": "a"}, {"name": "b", "trials": "b", "task": "old_new"}]
    with pytest.raises(InputError, match="different tasks"):
        resolve_selections(load_config({"mst": studies, **entry}))


@pytest.mark.parametrize(
    "text", ["1\t3\r\n2\t5\r\n", "1\t3\r2\t5", '\ufeff"image","bin"\n001,3.0\n\n2,5\n', "1 3\n2  5"]
)
def test_bin_file_is_read_however_it_was_saved(tmp_path, text):
    (path := tmp_path / "bins.txt").write_bytes(text.encode())
    assert read_bin_file(path) == {1: 3, 2: 5}


@pytest.mark.parametrize("text", ["3\t1\n3\t2\n", "1\t3\n2\n", "1\t1\t3\n", "1\tx\n2\t5", "a b\n"])
def test_malformed_bin_file_stops(tmp_path, text):
    (path := tmp_path / "bins.txt").write_text(text)
    with pytest.raises(InputError, match=r"bins\.txt"):
        read_bin_file(path)


@pytest.fixture
def binned(tmp_path):
    """Return trials of two image sets, the keys that read them, and each trial's true bin."""
    frame, rng = simulate_frame(), np.random.default_rng(1)
    numbers = frame.groupby(["participant", "stimulus"]).cumcount() + 1
    sets = frame["participant"].isin(["p0", "p1"]).astype(int)
    bins = [rng.permutation(np.arange(20) % 5 + 1) for _ in range(2)]
    for index, values in enumerate(bins):
        rows = (f"{number}\t{value}\n" for number, value in enumerate(values, 1))
        (tmp_path / f"Set{index} bins.txt").write_text("".join(rows))
    suffixes = frame["stimulus"].map({"repeat": "a.jpg", "lure": "b.jpg", "foil": "c.jpg"})
    frame["image"] = "Set " + sets.astype(str) + "\\" + numbers.map("{:03}".format) + suffixes
    keys = {"lure_bins": {f"set {i}/*": str(tmp_path / f"Set{i} bins.txt") for i in range(2)}}
    expected = np.where(frame["stimulus"] == "lure", np.array(bins)[sets, numbers - 1], np.nan)
    return frame, keys | {"columns": {"item": "image"}}, expected


@pytest.mark.parametrize("roles", [["item"], ["stimulus"], ["stimulus", "item"]])
def test_lures_get_the_bins_of_their_set(binned, roles):
    frame, keys, expected = binned
    stimuli = {
        "repeat": ["repeat", "*a.jpg"],
        "lure": ["lure", "*b.jpg"],
        "foil": ["foil", "*c.jpg"],
    }
    study = load_frame(frame, stimuli=stimuli, **keys | {"columns": dict.fromkeys(roles, "image")})
    np.testing.assert_array_equal(study.trials["lure_bin"], expected)
    assert study.input_files == tuple(keys["lure_bins"].values())


def test_lures_without_one_certain_bin_stop(binned):
    frame, keys, expected = binned
    first, second = keys["lure_bins"].values()
    for pattern, changes in {
        "match no pattern": {"lure_bins": {"set 0/*": first}},
        "Narrow them": {"lure_bins": {"set 0/*": first, "*": second}},
        r"`columns\.item`": {"columns": {}},
        "no such file": {"lure_bins": {"*": "absent.txt"}},
    }.items():
        with pytest.raises(InputError, match=pattern):
            load_frame(frame, **keys | changes)
    with pytest.raises(InputError, match="a number that"):
        load_frame(frame.replace(r"020b", "021b", regex=True), **keys)
    study = apply_proposals(frame.assign(lure_bin=6 - expected), "another bin", ["columns"], **keys)
    np.testing.assert_array_equal(study.trials["lure_bin"], expected)
    study = load_frame(frame, **keys | {"lure_bins": {"set 0/*": first, "set 1/*": None}})
    assert study.trials.dropna(subset="lure_bin")["participant"].unique().tolist() == ["p2", "p3"]


def test_bin_summaries_are_the_least_squares_slope_and_the_mean_height():
    rows = [("a", 1, 0.1), ("a", 2, 0.5), ("a", 5, 0.6), ("b", 1, 0.2), ("b", 2, 0.1), ("c", 5, 1)]
    bins = pd.DataFrame(rows, columns=["participant", "lure_bin", "ldi"]).assign(session="")
    table = summarize_lure_bins(bins, "ldi")
    slope = np.polyfit([1, 2, 5], [0.1, 0.5, 0.6], 1)[0]
    np.testing.assert_allclose(table["lure_bin_slope"], [slope, -0.1, np.nan])
    np.testing.assert_allclose(table["lure_bin_area"], [(0.3 + 3 * 0.55) / 4, np.nan, np.nan])


def test_lure_curve_averages_participants(binned):
    frame, keys, expected = binned
    curve = compute_lure_curve(load_frame(frame, **keys).trials, OLD_SIMILAR_NEW)
    positions = np.where(frame["stimulus"] == "repeat", 0, np.nan_to_num(expected, nan=6))
    shares = frame["response"].eq("old").groupby([frame["participant"], positions]).mean().unstack()
    old = curve[curve["response"] == "old"]
    np.testing.assert_allclose(old["mean"], shares.mean())
    # The 97.5% quantile of t with 3 degrees of freedom.
    np.testing.assert_allclose(old["upper"], shares.mean() + 3.182446 * shares.std() / 2, 1e-6)


def test_item_is_compared_with_the_other_items_of_each_bin():
    items = {"i1": (1, 9), "i2": (1, 8), "i10": (1, 2), "i3": (2, 3), "i4": (2, 1), "i5": (3, 0)}
    rows = [
        (item, lure_bin, f"p{index}", "old" if index < old_count else "similar", "")
        for item, (lure_bin, old_count) in items.items()
        for index in range(10)
    ]
    columns = ["item", "lure_bin", "participant", "response", "excluded"]
    trials = pd.DataFrame([*rows, ("i1", 1, "p10", "", "missed")], columns=columns)
    table = tabulate_items(trials.assign(stimulus="lure"), OLD_SIMILAR_NEW).set_index("item")
    assert list(table.index) == ["i1", "i2", "i3", "i4", "i5", "i10"]
    assert table.loc["i1", ["n_participants", "n_trials", "n_missed"]].tolist() == [11, 10, 1]
    expected = {"share_similar": 0.8, "bin_share_old": 0.85, "share_old_difference": -0.65}
    assert table.loc["i10", list(expected)].to_dict() == pytest.approx(expected)
    np.testing.assert_array_equal(table["nearest_bin"], [1, 1, 2, 3, np.nan, 2])


@pytest.mark.parametrize("is_deadline_known", [False, True])
def test_quality_page_opens_with_the_counts_and_has_no_negative_zero(is_deadline_known):
    frame = simulate_frame()
    frame.loc[frame.index[frame["stimulus"] == "foil"][:3], "response"] = ""
    study = load_frame(frame, group_ids={"<b>": ["p0"], "c": ["p[1-3]"]})
    scores = tabulate_behaviour(study.trials, study.task, False).merge(get_quality(study))
    html = render_quality_page(
        *(study.trials, study.participants, scores.assign(ldi=-0.001)),
        *(tabulate_items(study.trials, study.task), study.task),
        **{"study": "s", "source": "real", "files": ["t.csv"], "figures": []},
        is_deadline_known=is_deadline_known,
        limits=create_config().mst[0].flags.dump_keys(),
        factor_counts=count_factor_trials(study),
    ).replace(' class="number"', "")
    counts = frame[frame["stimulus"] == "foil"]["response"].value_counts()
    opening = html[: html.index("<h2>Scores")]
    assert "<td>foil<td>{old}<td>{similar}<td>{new}<td>3<td>80".format(**counts) in opening
    assert "<td>&lt;b&gt;<td>1<td>57<td>20<td>20<td>17" in opening
    assert "median LDI is 0.00" in html and "\u22120.00" not in html
    assert ("no known deadline" in html) != is_deadline_known


def test_quality_figure_has_no_panel_for_absent_data():
    study = load_frame(simulate_frame(probabilities=TWO_CHOICE), task="old_new", **NO_RTS)
    scores = tabulate_behaviour(study.trials, study.task, False).merge(get_quality(study))
    bins = score_lure_bins(study.trials, study.task)
    figure = plot_quality("s", study.task, study.trials, scores, bins).figure
    assert [axes.has_data() for axes in figure.axes] == [True] * 4


def test_methods_state_how_scans_were_read():
    scans = pd.DataFrame({"values": ["z", "z", "r"], "volumes_interpolated": [2, 0, 5]})
    runs = pd.DataFrame({"repetition_time": [2.5, 0.8], "repetition_time_source": "a.json"})
    assert list(describe_scans(scans, runs)) == [
        "the matrices held Fisher z values (2 scans) and correlations (1 scan)",
        "we dropped 7 volumes that preprocessing had interpolated",
        "the repetition time, 0.8 to 2.5 s, was taken from the JSON sidecars",
    ]
    assert list(describe_scans(pd.DataFrame({"files": ["a"]}), None)) == []


@pytest.mark.parametrize(
    ("name", "key", "expected"),
    [
        ("no_rt", "columns", {"ldi": 0.5, "rec": 0.8}),
        (
            "two_choice",
            "task",
            {"rec": 0.7, "dprime_repeat_foil": 2.123, "dprime_repeat_lure": 0.842},
        ),
    ],
)
def test_refused_case_is_scored_with_the_proposed_key(real_data, name, key, expected):
    if not (path := real_data.parent / "cases/refused" / name / "trials.csv").exists():
        pytest.skip("the cases are not here")
    study = apply_proposals([str(path)], "trials", [key])
    for row in tabulate_behaviour(study.trials, study.task, False)[[*expected]].to_dict("records"):
        assert row == pytest.approx(expected, abs=5e-4)


def test_scores_with_misses_equal_those_of_lee_and_stark(real_data):
    directory = real_data / "lee_stark2023"
    study = load_frame([str(directory / "old_similar_new.csv")], **NO_RTS)
    quality = get_quality(study).set_index("participant")
    published = pd.read_csv(directory / "published_scores.csv", index_col="participant")
    for name in ("ldi", "rec"):
        assert quality[f"{name}_with_misses"].to_dict() == published[name].to_dict()
