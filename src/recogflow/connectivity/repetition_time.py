"""Determine the repetition time of BOLD runs from the config, the sidecars or the headers."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from recogflow.config.scans import MAX_REPETITION_TIME, MIN_REPETITION_TIME, BoldConfig
from recogflow.connectivity.bids import read_json
from recogflow.connectivity.problems import format_allow, format_paths
from recogflow.errors import InputError, format_values

logger = logging.getLogger(__name__)

_SECONDS_PER_UNIT = {"sec": 1.0, "unknown": 1.0, "msec": 1e-3, "usec": 1e-6}
# The relative difference between two values that rounding explains.
_TOLERANCE = 0.01
_FIX = "set `repetition_time: SECONDS` under `connectivity`."


@dataclass
class RepetitionTime:
    """A run's repetition time.

    Attributes
    ----------
    seconds
        NaN if it is unknown and no filter needs it.
    source
        "config", "header", or the path of a sidecar.
    sidecar_seconds
        The sidecar's value, or NaN.
    """

    seconds: float
    source: str
    sidecar_seconds: float


def read_repetition_time(
    path: str, header: Any, sidecar_paths: Sequence[str], config: BoldConfig
) -> RepetitionTime:
    """Take the config's value, else that of the last sidecar with one, else the NIfTI header's."""
    values = {p: read_json(p).get("RepetitionTime") for p in sidecar_paths}
    sidecar = next((p for p in reversed(values) if values[p] is not None), None)
    sidecar_seconds = _convert_to_seconds(values[sidecar]) if sidecar else math.nan
    if config.repetition_time:
        return RepetitionTime(config.repetition_time, "config", sidecar_seconds)
    if sidecar:
        seconds = sidecar_seconds
        problem = f"{sidecar}: RepetitionTime is {values[sidecar]!r}. Correct it, or {_FIX}"
    else:
        step, unit = float(header.get_zooms()[3]), header.get_xyzt_units()[1]
        # fMRIPrep 23.2.0, XCP-D 0.5 and nibabel's default header all give 1, whatever the truth.
        scaled = math.nan if step == 1 else step * _SECONDS_PER_UNIT.get(unit, math.nan)
        seconds = _convert_to_seconds(scaled)
        problem = (
            f"{path}: the filter needs the repetition time, but no JSON sidecar gives it, and the "
            f"header's {step:g} ({unit}) is a placeholder or out of range. Add the sidecar, or "
            + _FIX
        )
    if math.isnan(seconds) and config.is_filtered:
        raise InputError(problem)
    return RepetitionTime(seconds, sidecar or "header", sidecar_seconds)


def check_override(times: dict[str, RepetitionTime], config: BoldConfig) -> None:
    """Reject one ``repetition_time`` for runs, keyed by path, whose sidecars differ."""
    if not (config.repetition_time and config.is_filtered):
        return
    stated = {p: t.sidecar_seconds for p, t in times.items() if not math.isnan(t.sidecar_seconds)}
    paths = [p for p in stated if abs(stated[p] / config.repetition_time - 1) > _TOLERANCE]
    if not paths:
        return
    values = sorted(set(stated.values()))
    problem = (
        f"{format_paths(paths)}: `repetition_time: {config.repetition_time:g}` overrides the "
        f"sidecars, which give {format_values(values)} s."
    )
    if values[-1] / values[0] - 1 > _TOLERANCE and "repetition_time" not in config.allow:
        fix = f"Remove the key, so that each run has its own. {format_allow('repetition_time')}"
        raise InputError(f"{problem} {fix}")
    logger.warning("%s", problem)


def _convert_to_seconds(value: Any) -> float:
    """Convert seconds or milliseconds, whose valid ranges do not overlap. Otherwise return NaN."""
    try:
        candidates = (float(value), float(value) / 1000)
    except TypeError, ValueError:
        return math.nan
    return next(
        (s for s in candidates if MIN_REPETITION_TIME <= s <= MAX_REPETITION_TIME), math.nan
    )
