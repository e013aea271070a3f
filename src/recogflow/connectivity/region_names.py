"""Number the region names that repeat, and match a network's names against a study's."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase

from recogflow.connectivity.problems import format_allow, raise_errors
from recogflow.connectivity.stack import normalize_region
from recogflow.errors import InputError, format_values


def number_repeated_regions(names: Sequence[str]) -> list[str]:
    """Append its occurrence number to each name that repeats.

    >>> number_repeated_regions(["A", "B", "B"])
    ['A', 'B (1)', 'B (2)']
    """
    keys = list(map(normalize_region, names))
    totals, counts, numbered = Counter(keys), Counter[str](), []
    for name, key in zip(names, keys, strict=True):
        counts[key] += 1
        numbered.append(f"{name} ({counts[key]})" if key and totals[key] > 1 else name)
    return numbered


def check_repeated_regions(headers: Mapping[str, Sequence[str]], allow: Collection[str]) -> None:
    """Reject headers, keyed by path, that differ while a name repeats in one of them.

    Only its position identifies a region whose name repeats.
    """
    keys = {path: list(map(normalize_region, names)) for path, names in headers.items()}
    reference = next((path for path in keys if len(set(keys[path])) < len(keys[path])), None)
    if reference is None or "repeated_regions" in allow:
        return
    counts = Counter(keys[reference])
    repeated = dict.fromkeys(n for n in headers[reference] if counts[normalize_region(n)] > 1)
    raise_errors(
        f"{path}: the regions or their order differ from those of {reference}, where more than "
        f"one region is named {format_values(repeated)}. Make each name unique, unless the "
        f"repeats have the same order in every file. {format_allow('repeated_regions')}"
        for path in keys
        if keys[path] != keys[reference]
    )


def match_regions(pattern: str, regions: Sequence[str]) -> list[str]:
    """Return the regions that a name or a glob pattern selects, by their aliases if none directly.

    Raises
    ------
    InputError
        If a name is an alias of regions of several atlases.
    """
    key = normalize_region(pattern)
    keys = {region: normalize_region(region) for region in regions}
    matches = [region for region in regions if keys[region] == key]
    if matches := matches or [region for region in regions if fnmatchcase(keys[region], key)]:
        return matches
    key, aliases = _update_schaefer_name(key), {r: _list_aliases(keys[r]) for r in regions}
    matches = [region for region in regions if key in aliases[region]]
    if len({_remove_suffix(keys[region]) for region in matches}) > 1:
        raise InputError(
            f"The name '{pattern}' matches {format_values(matches)}. List the regions by their "
            "full names in `networks` under `connectivity`."
        )
    return matches or [r for r in regions if any(fnmatchcase(a, key) for a in aliases[r])]


def _list_aliases(key: str) -> set[str]:
    """List a normalized name with and without its suffix and CONN's prefix, as in "atlas.name"."""
    names = {key, _remove_suffix(key)}
    # A dot before a digit is no prefix: pandas renames a repeated column to "name.1".
    names |= {name[dot.end() :] for name in names for dot in re.finditer(r"\.(?!\d+\b)", name)}
    return names | set(map(_update_schaefer_name, names))


def _remove_suffix(key: str) -> str:
    """Remove an occurrence number, or the coordinates that CONN appends."""
    return re.sub(r" ?\([-\d, ]+\)$", "", key)


def _update_schaefer_name(key: str) -> str:
    """Rename the default network's PCC, which TemplateFlow has, to the later name pCunPCC."""
    return re.sub(r"(_default[abc]?_)pcc(?=_)", r"\1pcunpcc", key).removeprefix("17networks_")
