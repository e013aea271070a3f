"""Find the files that match a pattern such as ``data/{participant}_test_*.csv``."""

import glob
import os
import re
from functools import lru_cache

from recogflow.config.choices import FORMAT_GLOBS

WILDCARD = re.compile(r"(\{[^\W\d]\w*\}|\*\*/|\*|\?)")
_WILDCARD_REGEXES = {"**/": "(?:[^/]+/)*", "*": "[^/]*", "?": "[^/]"}


def get_natural_sort_key(text: str) -> tuple[list[int | str], str]:
    """Return a sort key under which run-2 comes before run-10."""
    parts = re.split(r"([0-9]{1,18})", text)
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], text


def normalize_pattern(pattern: str) -> str:
    """Expand ``~``, and remove redundant separators."""
    return os.path.normpath(os.path.expanduser(pattern))


def list_variables(pattern: str) -> list[str]:
    """Return the distinct names of the variables in ``pattern``, in order."""
    return list(dict.fromkeys(part[1:-1] for part in WILDCARD.findall(pattern) if part[0] == "{"))


def find_files(pattern: str, format: str = "table") -> list[str]:
    """Find the files that match ``pattern``, or a directory's of ``format``, in natural order.

    The letter case of the extension is ignored.
    """
    pattern = normalize_pattern(pattern)
    if os.path.isfile(pattern):
        return [pattern]
    if os.path.isdir(pattern):
        globs = [f"{glob.escape(pattern)}/{suffix}" for suffix in FORMAT_GLOBS[format]]
    else:
        parts = enumerate(WILDCARD.split(pattern))
        globs = ["".join(re.sub(r"\{.*", "?*", p) if i % 2 else glob.escape(p) for i, p in parts)]
    globs = [_ignore_extension_case(pathname) for pathname in globs]
    paths = {path for pathname in globs for path in glob.glob(pathname, recursive=True)}
    # Excel keeps a lock file, ~$name.xlsx, beside an open workbook.
    files = (path for path in paths if os.path.isfile(path) and "~$" not in path)
    return sorted(files, key=get_natural_sort_key)


def _ignore_extension_case(pattern: str) -> str:
    """Replace each letter of the extension by a character class, in a glob or a regex."""
    match = re.search(r"(?<=\.)[A-Za-z]+\*?$", pattern)
    stem, extension = (pattern[: match.start()], match[0]) if match else (pattern, "")
    return stem + "".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in extension)


@lru_cache
def translate_pattern(pattern: str) -> str:
    """Return a regex for ``pattern``, with a named group for each variable."""
    regex = ""
    for i, part in enumerate(WILDCARD.split(normalize_pattern(pattern))):
        if i % 2 == 0:
            regex += re.escape(part)
        elif part in _WILDCARD_REGEXES:
            regex += _WILDCARD_REGEXES[part]
        else:
            name = part.strip("{}")
            regex += f"(?P={name})" if f"(?P<{name}>" in regex else f"(?P<{name}>[^/]+?)"
    return _ignore_extension_case(regex)


def parse_path_fields(
    pattern: str, path: str, *, is_anchored: bool = False
) -> dict[str, str] | None:
    """Return the values of ``pattern``'s variables, or None if it does not match ``path``.

    Unless ``is_anchored``, it need match only the end of ``path``.

    >>> parse_path_fields("data/{participant}_test_*.csv", "data/007_test_May.CSV")
    {'participant': '007'}
    """
    regex, path = translate_pattern(pattern), os.path.normpath(path)
    match = re.fullmatch(regex, path) or (not is_anchored and re.search(f"/{regex}$", path))
    return match.groupdict() if match else None
