"""Read the MST's lure-bin files, such as ``Set1 bins.txt``: an image number and a bin a row."""

import re
from pathlib import Path

from recogflow.errors import InputError
from recogflow.io.files import read_text

_INTEGER = re.compile(r"\d{1,9}(\.0*)?")


def read_bin_file(path: str) -> dict[int, int]:
    """Return each image number's bin. The file may have a header, and any common separator."""
    bins: dict[int, int] = {}
    for line_number, line in enumerate(read_text(Path(path)).split("\n"), 1):
        cells = re.findall(r"""[^\s,;"']+""", line)
        is_header = not bins and not any(map(_INTEGER.fullmatch, cells[-1:]))
        if not cells or (is_header and not _INTEGER.fullmatch(cells[0])):
            continue
        location = f"{path}, row {line_number}"
        if len(cells) != 2 or not all(map(_INTEGER.fullmatch, cells)):
            raise InputError(
                f"{location}: {line[:60]!r} is not an image number and a bin. Correct the row, or "
                "name the original file in `lure_bins`."
            )
        number, lure_bin = (int(float(cell)) for cell in cells)
        if bins.setdefault(number, lure_bin) != lure_bin:
            raise InputError(
                f"{location}: image {number} has the bins {bins[number]} and {lure_bin}. Give each "
                "set its own file in `lure_bins`, with the image number in the first column."
            )
    if not bins:
        raise InputError(f"{path}: no row has an image number and a bin. Correct `lure_bins`.")
    return bins
