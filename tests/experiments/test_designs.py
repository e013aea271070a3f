"""From trials to factors, cell scores, analyses and reliability."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ingest.frames import apply_proposals, load_frame, simulate_frame
from recogflow.design.cells import build_cell_table
from recogflow.errors import InputError
from recogflow.measures import Measure
from recogflow.scoring.trial_levels import Factor
from recogflow.stats.analysis import ParameterOutcome, analyze_study
from recogflow.stats.reliability import estimate_reliability

ENCODING = {"column": "study task", "levels": ["shallow", "deep"], "shared": ["unstudied"]}
FACTORS = {"condition": {"levels": ["wake", "sleep"]}, "encoding": ENCODING}
PEOPLE = pd.DataFrame(
    {"participant": [f"p{i}" for i in range(12)], "age": np.arange(12) ** 1.5 + 20}
)
PEOPLE = PEOPLE.assign(
    condition=["wake", "sleep"] * 6, site=["a", "b"] * 6, months=PEOPLE["age"] * 12
)


@pytest.fixture(scope="module")
def frame():
    """A mixed design with shared foils and lure bins, in which p0 lacks the level deep."""
    frame = simulate_frame(1, 12, 24)
    index = frame.groupby(["participant", "stimulus"]).cumcount()
    frame["study task"] = np.where(index % 2, "deep", "shallow")
    frame.loc[frame["stimulus"] == "foil", "study task"] = "unstudied"
    frame["lure_bin"] = index % 3 + 1
    return frame[frame["participant"].ne("p0") | frame["study task"].ne("deep")]


@pytest.fixture(scope="module")
def study(frame):
    return load_frame(frame, PEOPLE, factors=FACTORS)


def count_ldi(frame, column):
    """Return the LDIs by participant and ``column``, from the raw trials."""
    is_similar, ids = frame["response"] == "similar", frame["participant"]
    lures = is_similar[frame["stimulus"] == "lure"].groupby([ids, frame[column]]).mean().unstack()
    return lures.sub(is_similar[frame["stimulus"] == "foil"].groupby(ids).mean(), axis=0)


def test_factors_have_levels_kind_and_shared_stimuli(study):
    assert list(study.factors.values()) == [
        Factor("condition", ("wake", "sleep"), False, (), True),
        Factor("encoding", ("shallow", "deep"), True, ("foil",), True),
        Factor("lure_bin", ("1", "2", "3"), True, ("repeat", "foil"), False),
    ]


def test_cell_scores_share_foils_and_omit_missing_cells(study, frame):
    table = build_cell_table(study).set_index(["participant", "encoding"])
    expected = count_ldi(frame, "study task").stack().dropna()
    assert table["ldi"].to_dict() == pytest.approx(expected.to_dict())
    assert set(zip(table["n_lure"], table["n_foil"], strict=True)) == {(12, 24)}


def test_foil_label_error_proposes_shared(frame):
    factors = {"encoding": {"column": "study task"}}
    study = apply_proposals(frame, "only foils have", ["factors"], factors=factors)
    assert study.factors["encoding"].levels == ("deep", "shallow")


def test_counterbalancing_is_read_from_items(frame):
    is_deep, ids = frame["study task"] == "deep", frame["participant"].str[1:].astype(int)
    numbers = frame.groupby(["participant", "stimulus", "study task"]).cumcount().astype(str)
    for sets, expected in [(is_deep, False), (is_deep ^ (ids > 5), True)]:
        items = frame.assign(image=frame["stimulus"] + numbers + sets.astype(str))
        study = load_frame(items, PEOPLE, factors=FACTORS, columns={"item": "image"})
        assert study.factors["encoding"].is_counterbalanced is expected


def test_default_analysis_crosses_declared_factors(study):
    analysis = analyze_study(study)
    summary = analysis.summary.set_index("outcome")[["formula", "n", "n_incomplete", "is_declared"]]
    assert summary.apply(tuple, axis=1).to_dict() == dict.fromkeys(
        ["ldi", "rec"], ("~ condition * encoding", 12, 1, False)
    )
    for _, rows in analysis.terms.groupby("term"):
        low, high = sorted(rows["p"])
        assert sorted(rows["p_adjusted"]) == pytest.approx(
            np.minimum([2 * low, max(2 * low, high)], 1)
        )


def test_default_analysis_is_skipped_with_reason(frame):
    study = load_frame(frame, PEOPLE, factors={"condition": {}, "site": {}})
    analysis = analyze_study(study)
    assert analysis.terms.empty and analysis.summary["skipped"].str.contains("no participant").all()


def test_lure_bin_slope_equals_t_test_of_individual_slopes(study, frame):
    analysis = analyze_study(study, "~ lure_bin")
    expected = stats.ttest_1samp(np.polyfit([1, 2, 3], count_ldi(frame, "lure_bin").T, 1)[0], 0)
    (row,) = analysis.slopes.itertuples()
    assert (row.lower, row.upper, row.p) == pytest.approx(
        (*expected.confidence_interval(), expected.pvalue)
    )
    rec = analysis.terms.set_index("outcome").loc["rec"]
    assert np.isnan(rec["p"]) and "same at every level of lure_bin" in rec["note"]


def test_shared_outcome_has_no_effect_despite_missing_cell(study):
    terms = analyze_study(study, "~ condition * encoding", ["accuracy_foil"]).terms
    expected = analyze_study(study, "~ condition", ["accuracy_foil"]).terms["p"].item()
    assert terms["p"].tolist() == pytest.approx([expected, np.nan, np.nan], nan_ok=True)


def test_group_of_one_has_no_test(frame):
    study = load_frame(frame, PEOPLE.assign(group=["a"] + ["b"] * 11))
    analysis = analyze_study(study, "~ group", ["ldi"])
    assert analysis.terms["p"].isna().all() and analysis.means["se"].isna().tolist() == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("formula", "outcome", "message"),
    [
        ("~ conditon", "ldi", "'conditon' is no factor"),
        ("~ condition * site", "ldi", "cell 'condition=wake, site=b'"),
        ("~ age + months", "ldi", "rank-deficient: the term months"),
        ("~ log(site)", "ldi", "numeric covariate"),
        ("~ encoding", "ndt", "does not separate the levels of 'encoding'"),
    ],
)
def test_declared_analysis_stops_with_cause(study, formula, outcome, message):
    parameter = ParameterOutcome("paper", Measure("ndt", "NDT"), pd.Series())
    with pytest.raises(InputError, match=message):
        analyze_study(study, formula, [outcome], {"ndt": parameter})


def test_parameter_contrast_equals_welch_statistic(study):
    values = pd.Series(
        np.sqrt(np.arange(12)), pd.MultiIndex.from_product([PEOPLE["participant"], [""]])
    )
    parameters = {"ndt": ParameterOutcome("paper", Measure("ndt", "NDT"), values.iloc[1:])}
    analysis = analyze_study(study, "~ condition", ["ndt"], parameters)
    expected = stats.ttest_ind(values.iloc[1::2], values.iloc[2::2], equal_var=False)
    assert analysis.contrasts["statistic"].item() == pytest.approx(expected.statistic)
    assert analysis.summary["n_left_out"].item() == 1


def test_reliability_equals_cronbachs_alpha():
    rng, frame = np.random.default_rng(2), simulate_frame(2, 150, 20)
    ids, is_lure = pd.factorize(frame["participant"])[0], frame["stimulus"] == "lure"
    is_correct = rng.random(len(frame)) < rng.beta(5, 5, 150)[ids]
    frame.loc[is_lure, "response"] = np.where(is_correct, "similar", "old")[is_lure]
    table = estimate_reliability(load_frame(frame), 1).set_index("measure")
    # The mean over splits is Cronbach's alpha, which for exchangeable trials is KR-21.
    rates = pd.Series(is_correct)[is_lure].groupby(ids[is_lure]).mean()
    alpha = 1 - (rates * (1 - rates)).mean() / 19 / rates.var(ddof=0)
    assert table.loc["accuracy_lure", "split_half"] == pytest.approx(alpha, abs=0.015)
    # Feldt's (1965) interval for alpha.
    expected = 1 - (1 - alpha) * stats.f.ppf([0.975, 0.025], 149, 149 * 19)
    assert table.loc["accuracy_lure", ["lower", "upper"]].tolist() == pytest.approx(
        expected, abs=0.02
    )
    # RTs do not differ between participants.
    assert table.loc["rt", "lower"] < 0 < table.loc["rt", "upper"]


def test_shared_foils_stay_in_their_session():
    frames = {"deep": simulate_frame(3), "shallow": simulate_frame(4)}
    frame = pd.concat(part.assign(session=level) for level, part in frames.items())
    frame["encoding"] = frame["session"].mask(frame["stimulus"] == "foil", "")
    study = load_frame(frame, factors={"encoding": {}})
    scores = analyze_study(study, "~ encoding", ["ldi"]).scores
    for level, part in frames.items():
        expected = count_ldi(part.assign(encoding=level), "encoding")[level].tolist()
        assert scores.loc[scores["encoding"] == level, "value"].tolist() == pytest.approx(expected)


def test_undeclared_group_column_is_a_factor_only_between_participants(frame):
    assert "group" not in load_frame(frame.assign(group=frame["study task"])).factors
    groups = np.where(frame["participant"] < "p4", "a", "b")
    assert load_frame(frame.assign(group=groups)).factors["group"] == Factor("group", ("a", "b"))


@pytest.mark.parametrize("column", ["group", "arm"])
def test_group_from_trial_column_is_group_of_participants(frame, column):
    groups = PEOPLE.set_index("participant")["condition"]
    frame = frame.assign(**{column: frame["participant"].map(groups)})
    study = load_frame(frame, factors={"group": {"column": "arm"}} if column == "arm" else {})
    assert study.participants.set_index("participant")["group"].to_dict() == groups.to_dict()


def test_scores_with_misses_and_bin_summaries_are_outcomes(frame):
    frame = frame.assign(response=frame["response"].mask(frame.index % 7 == 0, ""))
    study, answered = load_frame(frame, PEOPLE, factors=FACTORS), frame[frame["response"] != ""]
    scores = analyze_study(study, "~ encoding", ["ldi_with_misses"]).scores
    expected = count_ldi(frame, "study task").stack().dropna().to_dict()
    assert scores.set_index(["participant", "encoding"])["value"].to_dict() == pytest.approx(
        expected
    )
    scores = analyze_study(study, "~ condition", ["lure_bin_slope", "lure_bin_area"]).scores
    curves = count_ldi(answered, "lure_bin")
    scores = scores.pivot(index="participant", columns="outcome", values="value").loc[curves.index]
    assert scores["lure_bin_slope"].to_numpy() == pytest.approx(
        np.polyfit(curves.columns, curves.T, 1)[0]
    )
    assert scores["lure_bin_area"].to_numpy() == pytest.approx(np.trapezoid(curves) / 2)


def test_numeric_factor_of_participants_keeps_its_labels(frame):
    people = PEOPLE.assign(dose=[0, 2.5, 10] * 4)
    study = load_frame(frame, people, factors={"dose": {}})
    assert study.factors["dose"].levels == ("0", "2.5", "10")


@pytest.mark.parametrize("foil_label", ["", "new item"])
def test_factor_of_lures_proposes_to_share_repeats(frame, foil_label):
    labels = frame["stimulus"].map({"repeat": "old item", "foil": foil_label})
    frame = frame.assign(similarity=labels.fillna(frame["study task"]))
    study = apply_proposals(frame, "only repeats have", ["factors"], factors={"similarity": {}})
    scores = build_cell_table(study).set_index(["participant", "similarity"])["ldi"]
    expected = count_ldi(frame, "similarity").stack().dropna()
    assert scores.to_dict() == pytest.approx(expected.to_dict())


def test_declared_foil_level_may_contain_space(frame):
    frame = frame.replace({"study task": {"unstudied": "not studied"}})
    keys = {"column": "study task", "levels": ["shallow", "deep", "not studied"]}
    assert "not studied" in load_frame(frame, factors={"task": keys}).factors["task"].levels
