"""Find the files that a pattern misses only by letter case, depth or extension.

Snakemake's process imports this, so it uses no pandas.
"""

import glob
import os
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path

from recogflow.config.choices import FORMAT_GLOBS
from recogflow.io.archives import is_archive, list_members
from recogflow.io.patterns import WILDCARD, normalize_pattern, parse_path_fields, translate_pattern

EXTENSION = r"(?i:\.[a-z0-9]+(?:\.gz)?$)"
_INTERCHANGEABLE_EXTENSIONS = (
    (".csv", ".tsv", ".txt", ".dat", ".xlsx", ".xlsm"),
    (".nii", ".nii.gz"),
)
# The number of bytes that `read_head` reads.
HEAD_SIZE = 2**17


def find_similar_files(pattern: str, format: str, skipped: Collection[str]) -> Iterator[str]:
    """Yield the files that match ``pattern`` loosely, which includes those that match it exactly.

    ``skipped`` holds the absolute paths and the names of directories not to search.
    """
    pattern = normalize_pattern(pattern)
    if os.path.isfile(pattern):
        return
    if os.path.isdir(pattern):
        root, regex = pattern, ".*"
        names = [Path(glob).name.lower().rpartition(".") for glob in FORMAT_GLOBS[format]]
        stems = [f"{'sub-' * (format == 'bids')}{stem}.*" for stem, _, _ in names]
        extensions = {*_INTERCHANGEABLE_EXTENSIONS[0], *(f".{suffix}" for *_, suffix in names)}
    else:
        root = os.path.dirname(WILDCARD.split(pattern)[0])
        *directories, name = pattern.removeprefix(root).lstrip("/").split("/")
        stem = re.sub(EXTENSION, "", name)
        extension, stems = name.removeprefix(stem).lower(), ["*"]
        groups = (group for group in _INTERCHANGEABLE_EXTENSIONS if extension in group)
        extensions = {*next(groups, [extension])}
        parts = [d for d in directories if not re.fullmatch(r"\*+|\{(?!participant\})\w+\}", d)]
        loose = "".join(f"**/{part}/" for part in parts) + f"**/{stem}" + ".*" * bool(extension)
        regex = translate_pattern(loose)
    for path, relative_path in _walk_files(root, skipped):
        name = os.path.basename(path).lower()
        is_alike = name.endswith(tuple(extensions)) and any(fnmatch(name, s) for s in stems)
        if is_alike and re.fullmatch(regex, relative_path, re.I):
            yield path


def _walk_files(root: str, skipped: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield each visible file under ``root`` in any letter case, and its path relative to that."""
    anchor = Path(Path(root).anchor)
    roots, relative_root = {Path(root)}, Path(root).relative_to(anchor)
    if relative_root.parts:
        roots.update(anchor.glob(glob.escape(str(relative_root)), case_sensitive=False))
    # A file system that ignores case has each directory under several names.
    for top in (path for path in sorted(roots) if path == Path(root) or not _is_same(path, root)):
        for directory, subdirectories, names in os.walk(top):
            subdirectories[:] = sorted(
                name
                for name in subdirectories
                if not name.startswith(".") and name not in skipped
                if os.path.abspath(os.path.join(directory, name)) not in skipped
            )
            prefix = os.path.relpath(directory, top)
            for name in sorted(name for name in names if not name.startswith((".", "~$"))):
                yield os.path.normpath(f"{directory}/{name}"), os.path.normpath(f"{prefix}/{name}")


def _is_same(path: Path, other: str) -> bool:
    return os.path.exists(other) and path.samefile(other)


def read_head(path: str) -> str:
    """Return the ASCII characters at the start of a file, a workbook or an archive, else ""."""
    try:
        if is_archive(path):
            with zipfile.ZipFile(path) as archive:
                heads = (archive.open(m).read(HEAD_SIZE) for m in list_members(archive)[:50])
                return b"\n".join(heads).decode("ascii", "ignore")
        if not path.lower().endswith((".xlsx", ".xlsm")):
            with open(path, "rb") as file:
                head = file.read(HEAD_SIZE)
            return head.replace(b"\0", b"").replace(b"\r\n", b"\n").decode("ascii", "ignore")
        with zipfile.ZipFile(path) as archive:
            names = [n for n in archive.namelist() if re.search(r"(Strings|sheet\d+)\.xml$", n)]
            xml = b"".join(archive.open(name).read(HEAD_SIZE) for name in names)
        return b",".join(re.findall(rb">([^<>\n]+)</t>", xml)).decode("ascii", "ignore")
    except OSError, RuntimeError, zipfile.BadZipFile, zlib.error:
        return ""


def widen_pattern(pattern: str, paths: Sequence[str]) -> str | None:
    """Return a variant of ``pattern`` that matches all of ``paths``, if there is a simple one.

    >>> widen_pattern("data/{participant}_test.csv", ["data/1_test.csv", "data/new/2_Test.csv"])
    'data/**/{participant}_????.csv'
    """
    pattern = normalize_pattern(pattern)
    if os.path.isdir(pattern):
        reversed_names = [Path(path).name[::-1] for path in paths]
        name = os.path.commonprefix(reversed_names)[::-1]  # noqa: RUF071
        pattern = os.path.normpath(f"{pattern}/*{re.sub(r'^[^_.]*', '', name)}")
    stem = re.sub(EXTENSION, "", pattern)
    if not all(path.lower().endswith(pattern.removeprefix(stem).lower()) for path in paths):
        pattern = f"{stem}.*"

    def mask_word(match: re.Match[str]) -> str:
        is_literal = not match[0].startswith("{") and match.start() < len(stem)
        return (
            "?" * len(match[0])
            if is_literal and any(match[0] not in p for p in paths)
            else match[0]
        )

    pattern = re.sub(r"\{\w+\}|[^\W\d_]+", mask_word, pattern)
    parts = ["**" if part == "*" else part for part in pattern.split("/")[:-1]]
    parts.append(os.path.basename(pattern))
    variants = ("/".join([*parts[:i], "**", *parts[i:]]) for i in reversed(range(len(parts))))
    for variant in (pattern, "/".join(parts), *variants):
        if all(parse_path_fields(variant, path, is_anchored=True) is not None for path in paths):
            return variant
    return None
