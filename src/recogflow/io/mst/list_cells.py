"""Unwrap the lists that PsychoPy Builder writes for a component that stores all keys or clicks."""

import re

import numpy as np

_ELEMENT = r"""u?'([^']*)'|"([^"]*)"|(-?\d+(?:\.\d+)?(?:e-?\d+)?)"""
_LIST = re.compile(rf"\[\s*(?:{_ELEMENT})(?:\s*,\s*(?:{_ELEMENT}))*\s*\]")


def parse_list(text: str) -> list[str]:
    """Return the elements of a list of strings or numbers, or any other cell as one element.

    >>> parse_list("['v', ',']"), parse_list("[0.75]"), parse_list("[none]")
    (['v', ','], ['0.75'], ['[none]'])
    """
    if not _LIST.fullmatch(text):
        return [text]
    return ["".join(groups) for groups in re.findall(_ELEMENT, text)]


def unwrap_lists(responses: np.ndarray, rts: np.ndarray | None, policy: str) -> None:
    """Replace each list by one element, in place. Both arrays are text, shape (row_count,).

    ``policy`` is the config's ``multiple_responses``. With "stop", a list of different keys stays,
    so that it is an unknown label unless its row is ignored.
    """
    rts = np.full(len(responses), "", object) if rts is None else rts
    for row, (response, rt) in enumerate(zip(responses, rts, strict=True)):
        if response.startswith("[") or rt.startswith("["):
            keys, times = parse_list(response), parse_list(rt)
            index = -1 if policy == "last" else 0
            if policy != "stop" or len(set(keys)) == 1:
                responses[row] = keys[index]
            if len(times) in (1, len(keys)):
                rts[row] = times[index]
