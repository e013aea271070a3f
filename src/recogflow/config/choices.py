"""Values of config keys that jobs need too. This module spares them the import of pydantic."""

FLAGS = ("chance", "swapped_keys", "fast_guessing", "many_misses", "trial_count")

# Each `format`, with the globs that a directory expands to. Its reader is in io/mst/readers.py.
FORMAT_GLOBS = {
    "table": ["*.csv", "*.tsv", "*.txt", "*.xls*"],
    "bids": ["sub-*/**/*_events.tsv", "sub-*/**/*_beh.tsv"],
    "mst-standalone": ["**/MSTlog_*.txt"],
    "mst-psychopy": ["**/MST_*.txt"],
    "mst-jspsych": ["**/*.txt", "**/*.json", "*.csv", "**/*.zip", "**/*.jrzip"],
}
# The formats that state their own timing.
LOG_FORMATS = tuple(name for name in FORMAT_GLOBS if name.startswith("mst-"))
# For each format that a program writes, a regex that identifies its logs.
LOG_SIGNATURES = {
    "mst-standalone": r"MST version \d",
    "mst-psychopy": r"MST Task\n",
    "mst-jspsych": r'"task": ?"(mst[st]|[a-z]*mstcont|contmst)"|sid.task.subtask.orderf',
}

# The checks of an MST study that `allow` can skip.
MST_CHECKS = (
    *("duplicate_files", "duplicate_rows", "id_mismatch", "unmatched_files", "level_case"),
    *("practice", "study_phase", "first_showings", "swapped_keys", "unused_response"),
    *("rt_units", "rt_codes", "rt_limit"),
)
# The same for a ranking study.
RANKING_CHECKS = ("level_case", "percentages")
