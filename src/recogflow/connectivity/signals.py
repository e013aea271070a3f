"""Tell regions and their measurements from the other columns, rows and codes in a table."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from recogflow.config.scans import ScanConfig
from recogflow.connectivity.problems import format_allow
from recogflow.connectivity.stack import normalize_region
from recogflow.connectivity.volumes import count_transient_volumes
from recogflow.errors import format_values
from recogflow.io.files import read_sheet, read_text
from recogflow.io.missing_codes import is_numeric_code
from recogflow.io.sheet import Sheet, format_location

# These match names in lower case, without punctuation or spaces.
_NUISANCE_NAME = re.compile(
    r"((mean)?glob(al)?(sig(nal)?|mean)?|wholebrain(mean|signal)?|(grand)?total|sum|mean|average"
    r"|background|csf|csfwm|wmcsf|whitematter|gr[ae]ymatter|(trans|rot)[xyz]|framewisedisplacement"
    r"|(std)?dvars|rmsd|[atcw]compcor\d+|cosine\d+)(derivative1)?(power2)?"
)
# WM is also the working-memory network.
_AMBIGUOUS_NAME = re.compile(r"wm|gm|gs|fd")
# The probability below which a coincidence is not a plausible explanation.
MAX_CHANCE = 1e-3


def is_region(name: str, config: ScanConfig) -> bool:
    """Whether a column is neither in ``ignore`` nor named as a nuisance signal or a total."""
    if normalize_region(name) in map(normalize_region, config.ignore):
        return False
    return "region_columns" in config.allow or not _NUISANCE_NAME.fullmatch(simplify_name(name))


def simplify_name(name: str) -> str:
    """Remove a name's case, punctuation and spaces."""
    return re.sub(r"[\W_]", "", name.casefold())


def find_filler_rows(series: pd.DataFrame) -> np.ndarray:
    """Mask the rows with one code, such as 0, in every region: censored volumes of some tools."""
    values = series.loc[:, series.max() > series.min()].to_numpy()
    if values.shape[1] < 2:
        return np.zeros(len(series), bool)
    is_filler = (values == values[:, :1]).all(axis=1) & _mask_codes(values[:, 0])
    if is_filler.any():
        # Coarsely rounded signals of a few regions can coincide.
        distinct_count = len(np.unique(values[~is_filler]))
        is_filler &= len(values) * (2 / max(distinct_count, 2)) ** values.shape[1] < MAX_CHANCE
    return is_filler


def check_columns(series: pd.DataFrame, path: str) -> Iterator[str]:
    """Yield an error for each column that its name or its values show not to be a region."""
    causes = {
        str(name): "its name is that of a nuisance signal"
        for name in series
        if _AMBIGUOUS_NAME.fullmatch(simplify_name(str(name)))
    }
    varying = series.loc[:, series.max() > series.min()].dropna(axis=1)
    if len(varying) > 10 and varying.shape[1]:
        values = varying.to_numpy()
        steps = np.diff(values, axis=0)
        is_regular = np.isclose(steps, np.median(steps, axis=0), 1e-3, 0).mean(axis=0) > 0.9
        is_counter = is_regular | (steps > 0).all(axis=0) | np.isin(values, [0, 1]).all(axis=0)
        causes |= dict.fromkeys(varying.columns[is_counter], "it is a counter or a flag")
        summaries = _find_summary_columns(varying.loc[:, ~is_counter])
        causes |= dict.fromkeys(summaries, "it is the mean or the sum of the other columns")
    for name, cause in causes.items():
        yield (
            f"{path}: the column {name!r} is not a region, since {cause}. Add it to `ignore` "
            f"under `connectivity`, as in `ignore: [{name!r}]`. {format_allow('region_columns')}"
        )


def check_rows(series: pd.DataFrame, labels: pd.Series | None, path: str) -> Iterator[str]:
    """Yield an error if rows are not volumes. ``labels`` is the table's index column, if any."""
    lines = series.index[:0]
    if labels is not None and len(series):
        forms = labels[series.index].str.replace(r"[-+\d.,]+", "#", regex=True)
        is_name = forms.str.contains("roi|region|parcel|node", case=False)
        lines = series.index[(forms != forms.mode()[0]) | is_name]
    if lines.empty and len(series) > 10:
        values = series.dropna(axis=1).to_numpy()
        is_sum = np.abs(values[-1] - values[:-1].sum(axis=0)) < 0.01 * values[:-1].std(axis=0)
        # Demeaned signals sum to 0, so that their last row is minus the sum of the others.
        count = count_transient_volumes(series[::-1], 10) or int(is_sum.size > 1 and is_sum.all())
        lines = series.index[len(series) - count :]
    if not lines.empty:
        yield (
            f"{path}, row {format_values(lines)}: these are totals or regions, to judge by their "
            "labels or values. A time series has a row for each volume and a column for each "
            f"region: delete the rows, or transpose the table. {format_allow('volume_rows')}"
        )


def check_codes(series: pd.DataFrame, path: str) -> Iterator[str]:
    """Yield an error for the first column with a code, such as -999, far from its other values."""
    is_code = _mask_codes(series.to_numpy())
    for index in np.flatnonzero(is_code.any(axis=0) & ((~is_code).sum(axis=0) > 10)):
        codes, others = (
            series.iloc[is_code[:, index], index],
            series.iloc[~is_code[:, index], index],
        )
        codes = codes[(codes - others.mean()).abs() > 6 * others.std()]
        if others.std() > 0 and not codes.empty:
            yield (
                f"{format_location(path, codes.index, str(codes.name))}: {codes.iloc[0]:g} is far "
                f"from the region's other values. {format_code_fix(codes.iloc[0])} "
                + format_allow("extreme_values")
            )
            return


def format_code_fix(code: float) -> str:
    """Return the sentence that gives the config line which declares ``code`` missing."""
    return f"If it marks a missing value, set `missing_values: [{code:g}]` under `connectivity`."


def _mask_codes(values: np.ndarray) -> np.ndarray:
    """Mask 0 and the integers that are used for a missing value."""
    integers = np.unique(values[values == values.round()])
    # Signals that are rounded to integers have -1 to -8 among their ordinary values.
    if np.count_nonzero((integers > -9) & (integers < 0)) > 1:
        integers = integers[np.abs(integers) >= 9]
    return np.isin(values, [0, *filter(is_numeric_code, integers)])


def _find_summary_columns(series: pd.DataFrame) -> list[str]:
    values = series.to_numpy()
    if values.shape[1] < 3:
        return []
    sums = values.sum(axis=1, keepdims=True) - values
    residual_sd = np.minimum((values - sums).std(0), (values - sums / (values.shape[1] - 1)).std(0))
    return list(series.columns[residual_sd < 0.01 * np.median(residual_sd)])


def read_region_table(path: str, config: ScanConfig) -> Sheet:
    """Read a matrix or time series as text, in ``config.encoding`` unless it is Unicode."""
    labels = config.list_non_ascii_words("ignore")
    return read_sheet(path, read=lambda file: read_text(file, config.encoding, labels))
