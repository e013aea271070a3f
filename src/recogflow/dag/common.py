"""Paths, outputs and resources that the rules of every stage declare."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from recogflow.errors import InputError
from recogflow.paths import ROOT

# The class of Snakemake's wildcards has moved between its versions, so it is not imported.
type Wildcards = Any

FIGURE_SUFFIXES = ("pdf", "png", "tsv")


@contextmanager
def exit_on_input_error() -> Iterator[None]:
    """End Snakemake with the message of an `InputError`, and no traceback."""
    try:
        yield
    except InputError as error:
        sys.exit(str(error))


def resolve_path(path: str) -> str:
    """Expand the prefix ``resource:`` or ``download:`` of a path in the config."""
    prefix, _, name = path.partition(":")
    directories = {"resource": ROOT / "resources", "download": "<results>/downloads"}
    return f"{directories[prefix]}/{name}" if prefix in directories else path


def match_names(names: Iterable[str]) -> str:
    """Create a wildcard constraint that matches exactly these names."""
    return "|".join(map(re.escape, names)) or "(?!)"


def declare_tables(directory: str, *names: str) -> dict[str, str]:
    """Name the paths of tables in ``directory``."""
    return {name: f"{directory}/{name}.tsv" for name in names}


def declare_figure(stem: str) -> dict[str, str]:
    """Name the files of one figure: its PDF, its PNG and the plotted numbers."""
    return {suffix: f"{stem}.{suffix}" for suffix in FIGURE_SUFFIXES}


def declare_figures(directory: str, *names: str) -> dict[str, list[str]]:
    """Name the files of several figures, with a list for each suffix."""
    return {suffix: [f"{directory}/{n}.{suffix}" for n in names] for suffix in FIGURE_SUFFIXES}


def estimate_resources(
    mem_mb: float = 1000, runtime: float = 10, mem_per_mb: float = 0, runtime_per_mb: float = 0
) -> dict[str, Callable[..., int]]:
    """Create resources that grow with the megabytes of a job's input and double on each retry.

    ``runtime`` and ``runtime_per_mb`` are in minutes.
    """

    def create_resource(base: float, slope: float) -> Callable[..., int]:
        def compute_resource(wildcards: Wildcards, input: Any, attempt: int) -> int:
            return int((base + (slope * input.size_mb if slope else 0)) * 2 ** (attempt - 1))

        return compute_resource

    return {
        "mem_mb": create_resource(mem_mb, mem_per_mb),
        "runtime": create_resource(runtime, runtime_per_mb),
    }
