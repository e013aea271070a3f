"""The schemas of the connectivity tables."""

ORIENTATIONS = ("signed", "aligned")

# scans.tsv: a row for each matrix of matrices.npz. `problem` is "" for a usable one.
SCAN_COLUMNS = dict.fromkeys(["participant", "session", "files", "problem", "empty_regions"], str)

# regions.tsv: each network's regions in order, with their axis labels.
REGION_COLUMNS = {"network": str, "region": str, "block": str, "label": str}

# people.tsv: every participant with behaviour or a scan. `left_out` is "" for an analysed one.
JOINED_COLUMNS = {"participant": str, "session": str, "left_out": str}

_EDGE_COLUMNS = {"session": str, "region_a": str, "region_b": str, "n": int}
CORRELATION_COLUMNS = _EDGE_COLUMNS | {"measure": str, "n_tau": int}
CORRELATION_COLUMNS |= dict.fromkeys(["r", "p", "p_fwe", "tau", "p_tau"], float)
DIFFERENCE_COLUMNS = _EDGE_COLUMNS | {"difference": float, "q": float}
DIFFERENCE_COLUMNS |= dict.fromkeys(["measure_x", "measure_y", "orientation", "flipped"], str)
DIFFERENCE_COLUMNS |= {"significant": bool, "significant_paper": bool}
