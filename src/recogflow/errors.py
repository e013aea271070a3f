"""The error for invalid user input, and the formatting of values in its messages."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """One or more problems in a config or data file, each with its location and its fix."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


class EmptyTableError(InputError):
    """A file is empty, or has a header and no rows."""


@contextmanager
def prefix_input_errors(prefix: str) -> Iterator[None]:
    """Start each problem of an `InputError` with ``prefix``, which says where it arose."""
    try:
        yield
    except InputError as error:
        raise InputError(*(prefix + problem for problem in error.problems)) from None


def format_yaml(value: object) -> str:
    """Format a value as one line of YAML that parses back to it."""
    text = json.dumps(value, ensure_ascii=False)
    # YAML has more line breaks and forbidden characters than JSON escapes.
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in text)


def format_values(values: Iterable[object], limit: int = 5) -> str:
    """List the first ``limit`` values. Text is quoted, and its control characters are escaped."""
    texts = [repr(value[:60]) if isinstance(value, str) else str(value) for value in values]
    remainder = f" and {len(texts) - limit} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + remainder
