"""How close one of our numbers must be to a printed one, for each kind of number."""

from decimal import Decimal
from statistics import NormalDist

ALPHA = 0.05
# What a shift of 0.07 in tau does to its z statistic with 62 participants.
Z_TOLERANCE = 0.8
# What a shift of 0.07 in the rank-biserial correlation does to the printed W of Experiment 6.
W_TOLERANCE = 0.04

# docs/reproduction.md gives the reason for each.
ABSOLUTE_TOLERANCES = {
    "count": 0.0,
    "fit": 0.02,
    "estimate": 0.006,
    "penalty": 0.001,
    "summed penalty": 0.06,
    "posterior": 0.03,
    "posterior time": 0.02,
    "posterior tau": 0.07,
    "posterior interval": 0.1,
}


def check_agreement(kind: str, printed: str, computed: float) -> tuple[bool, str]:
    """Return whether a value agrees with a printed number or bound, and the tolerance as text.

    >>> check_agreement("rounded", "0.19", 0.18)
    (False, 'within 0.005')
    >>> check_agreement("rounded", "<0.001", 0.0004)
    (True, 'within the bound')
    """
    if printed[0] in "<>":
        bound = float(printed[1:])
        return computed < bound if printed[0] == "<" else computed >= bound, "within the bound"
    value = float(printed)
    if kind == "posterior p":
        is_close = computed > 0 and abs(_compute_z(computed) - _compute_z(value)) <= Z_TOLERANCE
        is_same_side = (computed < ALPHA) == (value < ALPHA)
        return is_close and is_same_side, f"z within {Z_TOLERANCE}, same side of {ALPHA}"
    if kind == "rounded":
        tolerance = 0.5 * 10 ** int(Decimal(printed).as_tuple().exponent)
    elif kind == "posterior rank sum":
        tolerance = W_TOLERANCE * value
    else:
        tolerance = ABSOLUTE_TOLERANCES[kind]
    # A value exactly halfway, such as 0.125, may have been rounded either way.
    is_close = round(abs(computed - value) - tolerance, 9) <= 0
    if kind == "posterior interval":
        return is_close and (computed < 0) == (value < 0), f"within {tolerance:g}, same side of 0"
    return is_close, f"within {tolerance:g}"


def _compute_z(p: float) -> float:
    return NormalDist().inv_cdf(p / 2)
