"""Read the data files of a zip archive in memory. Nothing is extracted to disk."""

import math
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from recogflow.errors import InputError
from recogflow.io.patterns import get_natural_sort_key

ARCHIVE_SUFFIXES = (".zip", ".jrzip")
MEMBER_SUFFIXES = (".txt", ".json", ".csv", *ARCHIVE_SUFFIXES)


def is_archive(path: str | Path) -> bool:
    """Return whether ``path`` has the extension of an archive."""
    return str(path).lower().endswith(ARCHIVE_SUFFIXES)


def list_members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """List the members that may hold data, in natural order. macOS adds hidden ones."""
    members = (
        member
        for member in archive.infolist()
        if member.filename.lower().endswith(MEMBER_SUFFIXES)
        and not PurePosixPath(member.filename).name.startswith(".")
    )
    return sorted(members, key=lambda member: get_natural_sort_key(member.filename))


def read_members(path: Path, max_unpacked_mb: float) -> Iterator[tuple[str, bytes]]:
    """Yield the name and contents of each of `list_members`, one at a time."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = list_members(archive)
            megabytes = sum(member.file_size for member in members) / 1e6
            if megabytes > max_unpacked_mb:
                raise InputError(
                    f"{path}: it unpacks to {megabytes:.4g} MB, over the limit of "
                    f"{max_unpacked_mb:g} MB. Set `max_unpacked_mb: {math.ceil(megabytes)}`."
                )
            for member in members:
                if is_archive(member.filename):
                    raise InputError(
                        f"{path}: it holds the archive {member.filename!r}. Unpack the outer "
                        "one, and name the directory in `trials`."
                    )
                with archive.open(member) as file:
                    # The size bounds decompression, even if the archive understates it.
                    yield member.filename, file.read(member.file_size + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise InputError(
            f"{path}: the archive is damaged or encrypted ({error}). Export it again, or narrow "
            "`trials` to leave it out."
        ) from None
