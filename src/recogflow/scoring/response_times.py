"""Convert RTs to seconds, and detect mixed units, negative RTs and missing-value codes."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import pdtrc

from recogflow.config.ingest import IngestConfig
from recogflow.errors import format_values
from recogflow.io.mst.columns import SESSION_KEY_COLUMNS
from recogflow.io.sheet import format_location
from recogflow.scoring.cleaning import clean_trials
from recogflow.scoring.label_columns import RAW_PREFIX

RAW_RT = RAW_PREFIX + "rt"
UNITS_PER_SECOND = {"s": 1, "ms": 1000}
# With `rt_unit: mixed`, larger numbers are milliseconds and the others are seconds.
MIXED_UNIT_THRESHOLD = 50
# In seconds. An RT outside this range would be plausible if multiplied or divided by 1000.
PLAUSIBLE_RT_RANGE = (0.02, 200)
MIXED_UNIT_FIX = (
    f"If the units are mixed, set `rt_unit: mixed`, which reads numbers above "
    f"{MIXED_UNIT_THRESHOLD} as ms and the rest as s. If they are right, set `allow: [rt_units]`."
)
# 99, 999, 9998, 888, 7777, 9.99, 99.999 and the like.
_CODE = re.compile(r"99|9{2,}[789]|7{3,}|8{3,}|(?=.{4})9+\.9+")
# In seconds. A longer RT that matches `_CODE` needs no further evidence.
_CERTAIN_CODE_RT = 99


def convert_rts(rows: pd.DataFrame, config: IngestConfig, *, is_log: bool) -> pd.DataFrame:
    """Apply ``missing_rts``, ``negative_rts`` and ``rt_unit``, and keep the input in `RAW_RT`."""
    raw = rows["rt"].astype(float)
    rts = raw.mask(raw.isin([*config.missing_rts, np.inf, -np.inf]) | (not config.has_rts))
    if config.negative_rts in ("absolute", "missing"):
        rts = rts.abs() if config.negative_rts == "absolute" else rts.mask(rts < 0)
    if not is_log:
        mixed_units = np.where(rts.abs() > MIXED_UNIT_THRESHOLD, 1000, 1)
        rts /= UNITS_PER_SECOND.get(config.rt_unit, mixed_units)
    return rows.assign(rt=rts, **{RAW_RT: raw})


def check_scored_rts(trials: pd.DataFrame, config: IngestConfig, *, is_log: bool) -> Iterator[str]:
    """Check the RTs of those trials of `order_trials` that a valid RT would make scored."""
    rts = trials["rt"].where((trials["response"] != "") & (trials["excluded"] == ""))
    is_negative = (rts < 0) & (config.negative_rts == "stop")
    is_code = _find_codes(trials[RAW_RT].where(rts > 0), rts) & ("rt_codes" not in config.allow)
    is_outlier = (rts > 0) & ~rts.between(*PLAUSIBLE_RT_RANGE, inclusive="neither") & ~is_code
    is_outlier &= not is_log and "rt_units" not in config.allow
    if not (is_suspect := is_negative | is_code | is_outlier).any():
        return
    valid_rts = trials["rt"].mask(is_suspect, max(config.min_rt, config.flags.fast_rt))
    is_scored = clean_trials(trials.assign(rt=valid_rts), config)["excluded"] == ""
    column = config.columns.rt or "rt"

    def describe_trials(mask: pd.Series, problem: str, fix: str) -> Iterator[str]:
        if len(found := trials[mask & is_scored]):
            values = format_values(map(_format_number, found[RAW_RT].unique()))
            message = (
                f"{len(found)} answered trials have {problem} ({values.replace("'", '')}). {fix}"
            )
            for file, lines in found.groupby("file", sort=False)["line"]:
                yield f"{format_location(file, lines.unique(), column)}: {message}"

    def format_codes(mask: pd.Series) -> str:
        codes = sorted(trials[RAW_RT][mask & is_scored].unique())
        return f"`missing_rts: [{', '.join(map(_format_number, [*config.missing_rts, *codes]))}]`"

    has_few_values = trials[RAW_RT][is_negative & is_scored].nunique() <= 3
    missing_fix = format_codes(is_negative) if has_few_values else "`negative_rts: missing`"
    yield from describe_trials(
        is_negative,
        "a negative RT",
        f"If it is a code for no RT, set {missing_fix}. "
        "If the sign marks errors, as in HDDM, set `negative_rts: absolute`. If the answers came "
        "before the stimulus, set `negative_rts: exclude`.",
    )
    yield from describe_trials(
        is_code,
        "an RT that looks like a code for no RT",
        f"Set {format_codes(is_code)}, or `allow: [rt_codes]` if the RTs are real.",
    )
    scored = trials[is_scored & (rts > 0) & ~is_code]
    is_mixed = _find_mixed_units(scored, config).reindex(trials.index, fill_value=False)
    problem = f"an RT that fits the others only if it is not in {config.rt_unit}"
    yield from describe_trials(is_mixed & is_outlier, problem, MIXED_UNIT_FIX)


def _format_number(value: float) -> str:
    return f"{value:.12g}"


def _find_codes(raw: pd.Series, rts: pd.Series) -> pd.Series:
    """Mark values like `_CODE` that are too frequent for the density of the RTs around them."""
    values = raw.dropna().unique()
    candidates = values[values.round(3) == values]
    ticks = (1000 * rts[rts.between(0, _CERTAIN_CODE_RT, inclusive="neither")]).round().astype(int)
    tick_counts, resolution = ticks.value_counts(), max(np.gcd.reduce(ticks.unique(), initial=0), 1)
    codes = []
    for value in (value for value in candidates if _CODE.fullmatch(_format_number(value))):
        if (rt := rts[raw == value].iloc[0]) < _CERTAIN_CODE_RT:
            tick = round(1000 * rt)
            distances = abs(tick_counts.index - tick)
            neighbours = tick_counts[(distances > 0) & (distances <= tick / 4)].to_numpy()
            rate = (neighbours.sum() + 0.5) * resolution / max(tick / 2, 1)
            # A keyboard or display that is polled makes some values frequent and others absent.
            rate += 2 * (neighbours.max(initial=1) - 1)
            if pdtrc(tick_counts.get(tick, 0) - 1, rate) > 1e-3:
                continue
        codes.append(value)
    return raw.isin(codes)


def _find_mixed_units(trials: pd.DataFrame, config: IngestConfig) -> pd.Series:
    """Mark outliers that, scaled by 1000, have the typical RT of their session or study.

    Pauses are rare, and shorter: ten minutes would be an RT of 600 ms. Fast guesses spread up to
    ``min_rt``, and have the precision of the other RTs.
    """
    rts, (lower, upper) = trials["rt"], PLAUSIBLE_RT_RANGE
    is_long, is_short, is_whole = rts >= upper, rts <= lower, trials[RAW_RT] % 1 == 0
    is_plausible = ~is_long & ~is_short
    # A fraction of a millisecond, where the clock gives whole ones, is a time in seconds.
    is_mixed = is_short & ~is_whole & (config.rt_unit == "ms") & is_whole[is_plausible].all()
    has_deadline = config.deadline_seconds is not None
    table = pd.DataFrame(
        {
            "rt": rts.where(is_plausible),
            "long": rts.where(is_long) / 1000,
            "short": rts.where(is_short & ~is_whole) * 1000,
            "whole_long": is_long & is_whole,
            "guess": is_plausible & (rts < config.min_rt),
        }
    )
    sessions = trials.groupby(SESSION_KEY_COLUMNS, sort=False).ngroup()
    for group_ids, min_share in ((sessions, 0.01), (0 * sessions, 0.005)):
        groups = table.groupby(group_ids)
        medians = groups[["rt", "long", "short"]].transform("median")
        counts = groups[["long", "short"]].transform("count")
        sums, sizes = groups[["whole_long", "guess"]].transform("sum"), groups.transform("size")
        is_frequent = counts.ge(np.maximum(3, min_share * sizes), axis=0)
        is_frequent["long"] |= (
            sums["whole_long"] >= np.maximum(2, min_share * sizes)
        ) | has_deadline
        is_typical = medians.div(medians["rt"], axis=0) >= 0.6
        is_mixed |= is_long & (
            is_frequent["long"] & is_typical["long"] | (counts["long"] > 0.1 * sizes)
        )
        is_mixed |= (
            is_short
            & is_frequent["short"]
            & is_typical["short"]
            & (counts["short"] > sums["guess"])
            & (medians["short"] < 2 * medians["rt"])
        )
    return is_mixed
