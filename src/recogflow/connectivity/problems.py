"""Collect and word the problems of a study's connectivity files."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from recogflow.errors import InputError
from recogflow.progress import track_progress

MAX_ERROR_COUNT = 20


def format_allow(check: str) -> str:
    """Return the sentence that gives the config line which skips ``check``."""
    return f"If the data are right, set `allow: [{check}]` under `connectivity`."


def format_paths(paths: Iterable[str], limit: int = 3) -> str:
    """List the first ``limit`` distinct paths in full, since they differ only near their ends."""
    paths = list(dict.fromkeys(paths))
    return ", ".join(paths[:limit]) + f" and {len(paths) - limit} more" * (len(paths) > limit)


def read_items[T, R](items: Sequence[T], read_item: Callable[[T], R]) -> list[R]:
    """Call ``read_item`` on every item, and then raise their `InputError`s as one."""
    results, errors = [], list[str]()
    for item in track_progress(items, "Reading connectivity"):
        try:
            results.append(read_item(item))
        except InputError as error:
            errors += error.problems
    raise_errors(errors)
    return results


def raise_errors(errors: Iterable[str]) -> None:
    """Raise any errors, each "location: problem". A problem of several locations is given once."""
    locations = defaultdict(list)
    for location, separator, problem in (error.partition(": ") for error in errors):
        locations[separator + problem].append(location)
    merged = [format_paths(locations[problem]) + problem for problem in locations]
    if len(merged) > MAX_ERROR_COUNT:
        merged[MAX_ERROR_COUNT:] = [f"There are {len(merged) - MAX_ERROR_COUNT} more problems."]
    if merged:
        raise InputError(*merged)
