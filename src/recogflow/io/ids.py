"""Compare the spellings of participant ids."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

# The words and numbers of an id or a file name. Numbers have no leading zeros.
type Tokens = tuple[str, ...]

_GENERIC_PREFIXES = ("sub", "subj", "subject", "participant")


@lru_cache(maxsize=2**16)
def tokenize_id(id: str) -> Tokens:
    """Remove what does not distinguish ids: case, separators, zero padding, "sub-" and ".0".

    >>> tokenize_id("sub-007"), tokenize_id("7.0"), tokenize_id("P_07-b")
    (('7',), ('7',), ('p', '7', 'b'))
    """
    text = re.sub(r"^(\d+)[.,]0+$", r"\1", id.casefold())
    tokens = [re.sub(r"^0+(?=\d)", "", token) for token in re.findall(r"\d+|[^\d\s_.'-]+", text)]
    return tuple(tokens[1:] if tokens[1:] and tokens[0] in _GENERIC_PREFIXES else tokens) or (id,)


def find_id_suffix(id: str, longer_id: str) -> Tokens | None:
    """Return what follows ``id`` in ``longer_id``, in which only words may precede it, or None.

    >>> find_id_suffix("1", "p01"), find_id_suffix("p1", "p01 (2)"), find_id_suffix("1", "2_1")
    ((), ('(', '2', ')'), None)
    """
    index, tokens = locate_id(longer_id, id), tokenize_id(longer_id)
    if index is None or any(token.isdecimal() for token in tokens[:index]):
        return None
    return tokens[index + len(tokenize_id(id)) :]


def locate_id(name: str, id: str) -> int | None:
    """Return the first index of the tokens of ``id`` among those of a file's ``name``, or None."""
    tokens, name_tokens = tokenize_id(id), tokenize_id(name)
    indices = range(len(name_tokens))
    return next((i for i in indices if name_tokens[i : i + len(tokens)] == tokens), None)


def group_similar_ids(ids: Iterable[str]) -> list[list[str]]:
    """Group the distinct ``ids`` that have the same `tokenize_id`."""
    spellings = defaultdict(list)
    for id in dict.fromkeys(ids):
        spellings[tokenize_id(id)].append(id)
    return list(spellings.values())
