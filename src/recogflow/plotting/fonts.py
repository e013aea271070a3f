"""Installed fonts for the scripts that matplotlib's DejaVu Sans lacks."""

import logging
import re
from contextlib import suppress

from matplotlib.font_manager import findSystemFonts, fontManager

# Of Linux, macOS and Windows, in order of preference.
_FAMILIES = (
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "Droid Sans Fallback", "WenQuanYi Zen Hei"),
    *("Noto Sans Devanagari", "Noto Sans Bengali", "Noto Sans Tamil", "Noto Sans Thai"),
    *("Arial Unicode MS", "Hiragino Sans", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI"),
)
_LINUX_FILES = re.compile(
    "DroidSansFallback|wqy-zenhei|NotoSans(CJK|Devanagari|Bengali|Tamil|Thai)-"
)

# Most fallback fonts have one weight, which matplotlib would report for every bold text.
logging.getLogger("matplotlib.font_manager").addFilter(
    lambda record: "Failed to find font weight" not in record.getMessage()
)


def find_fallback_fonts() -> list[str]:
    """Return the installed `_FAMILIES`, with those that are newer than matplotlib's font cache."""
    cached_paths = {font.fname for font in fontManager.ttflist}
    for path in sorted(set(filter(_LINUX_FILES.search, findSystemFonts())) - cached_paths):
        with suppress(OSError, RuntimeError):
            fontManager.addfont(path)
    installed = set(fontManager.get_font_names())
    return [family for family in _FAMILIES if family in installed]
