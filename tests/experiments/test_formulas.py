import pytest

from recogflow.config.formulas import parse_formula
from recogflow.errors import InputError
from recogflow.papers.config import load_config


# The expected terms are those of R's terms().
@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("~ a * b * c - a:b:c", "a,b,c,a:b,a:c,b:c"),
        ("~ (a + b + c)**2", "a,b,c,a:b,a:c,b:c"),
        ("~ (a + b) / c", "a,b,a:b:c"),
        ("a + b:c * d", "a,d,b:c,b:c:d"),
        (
            "~ 1 + b:a + a:b + `study task` + key.resp + log(age)",
            "study task,key.resp,log(age),b:a",
        ),
        ("~ 1", ""),
    ],
)
def test_formula_expands_to_terms(formula, expected):
    terms = parse_formula(formula).terms
    assert ",".join(":".join(variable.label for variable in term) for term in terms) == expected


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"formula": "~ print(a)"}, "'print' is not among the transforms"),
        ({"formula": "ldi ~ a"}, "nothing before"),
        ({"formula": "~ a + (1 | participant)"}, "always the clusters"),
        ({"formula": "~ a - 1"}, "intercept"),
        ({"formula": "~ age**2"}, "square"),
        ({"formula": "~ study-task"}, "backticks"),
        ({"formula": "~ a +"}, "ends too early"),
        ({"formula": "(" * 999}, "nested"),
        ({"formula": "*".join("abcdefghijk")}, "more than 255 terms"),
        ({"formula": "~ a", "outcomes": ["LDI"]}, "no outcome 'LDI'"),
        ({"formula": "~ a", "outcomes": ["ndt"]}, "paper_ndt or stimulus_ndt"),
    ],
)
def test_config_rejects_invalid_analysis(keys, message):
    with pytest.raises(InputError, match=message):
        load_config({"mst": [{"name": "s", "trials": "t", "analyses": [{"name": "a", **keys}]}]})
