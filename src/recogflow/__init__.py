"""Models of recognition-memory data: ranking tasks and the Mnemonic Similarity Task."""

import gc
import sys
from importlib import import_module
from typing import TYPE_CHECKING

from recogflow.errors import InputError

if TYPE_CHECKING:
    from recogflow.api import correlate_with_ldi, fit_lba, fit_ranking, score_trials

__version__ = "0.1.0"
__all__ = ["InputError", "correlate_with_ldi", "fit_lba", "fit_ranking", "score_trials"]

# In a Snakemake job, garbage collection at the default threshold takes a sixth of the import time.
if hasattr(sys.modules.get("__main__"), "snakemake"):
    gc.set_threshold(100_000)


def __getattr__(name: str) -> object:
    # Imported on first use: Snakemake's process has no pandas, and no rule depends on `api`.
    if name in __all__:
        return getattr(import_module("recogflow.api"), name)
    raise AttributeError(f"module 'recogflow' has no attribute {name!r}")
