"""Compare the analyses with lm, emmeans and clubSandwich: see reference.R."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from recogflow.config.formulas import parse_formula
from recogflow.design.variables import bind_formula, center_covariates
from recogflow.scoring.trial_levels import Factor
from recogflow.stats.effects import OutcomeFit

CASES = json.loads(Path(__file__).with_name("reference.json").read_text("utf-8"))


def fit_case(case, coding="sum", formula=None):
    table = pd.DataFrame(case["data"])
    factors = {n: Factor(n, tuple(sorted(set(table[n]))), n == "w") for n in ("g", "w")}
    people = table.drop_duplicates("participant")[["participant", "age"]].assign(excluded="")
    design, _ = bind_formula(parse_formula(formula or case["formula"]), factors, people, coding)
    return OutcomeFit(center_covariates(design, table), table, table["y"].to_numpy())


@pytest.mark.parametrize("coding", ["sum", "orthonormal"])
@pytest.mark.parametrize("name", CASES)
def test_tables_agree_with_r(name, coding):
    fit = fit_case(CASES[name], coding)
    for key in ("terms", "means", "contrasts", "slopes"):
        rows = fit.iterate_terms("htz") if key == "terms" else getattr(fit, f"iterate_{key}")()
        actual = pd.DataFrame(rows)
        expected = pd.DataFrame(CASES[name][key])
        assert len(actual) == len(expected)
        for column in expected:
            assert actual[column].tolist() == pytest.approx(expected[column].tolist(), rel=1e-7)


def test_anova_type_terms_equal_classical_anova_in_balanced_design():
    terms = pd.DataFrame(fit_case(CASES["mixed"]).iterate_terms())
    assert terms["statistic"].tolist() == pytest.approx(CASES["mixed"]["anova_f"])
    assert terms["effect_size"].tolist() == pytest.approx(CASES["mixed"]["eta_squared"])


def test_anova_type_p_equals_huynh_feldt_in_one_group():
    (row,) = fit_case(CASES["within"]).iterate_terms()
    assert row["df_numerator"] < 3
    assert row["p"] == pytest.approx(CASES["within"]["huynh_feldt_p"])


@pytest.mark.parametrize("formula", ["~ g / w", "~ g:w"])
def test_nested_formula_spans_the_cell_means(formula):
    case = CASES["unbalanced"]
    means = pd.DataFrame(fit_case(case, formula=formula).iterate_means())
    assert np.allclose(means[["estimate", "se"]], pd.DataFrame(case["means"])[["estimate", "se"]])
