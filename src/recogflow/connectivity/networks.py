"""Select each network's regions by name, and assign them to the blocks that figures show."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from recogflow.connectivity.columns import REGION_COLUMNS
from recogflow.connectivity.region_names import match_regions
from recogflow.errors import InputError, format_values
from recogflow.io.sheet import normalize_header
from recogflow.io.tables import read_table

# The region names of Schaefer's and CONN's atlases include their block.
_ATLAS_PATTERNS = (
    r"(?:.+\.)?\d+Networks_(?P<side>[LR]H)_(?P<block>[A-Za-z]+)_(?P<name>.+)",
    r"networks\.(?P<block>[A-Za-z]+)\.(?P<side>)(?P<name>.+?)(\s*\([-\d, ]+\))?",
)


def load_blocks(network: Any, networks_path: str | Path) -> dict[str, list[str | int]]:
    """Convert a config's network (a name in ``networks_path``, a list or blocks) to blocks."""
    if isinstance(network, str):
        return yaml.safe_load(Path(networks_path).read_bytes())[network]
    return network if isinstance(network, dict) else {"": network}


def read_regions(path: str, network: str) -> pd.DataFrame:
    """Read one network's rows of regions.tsv."""
    return read_table(path, REGION_COLUMNS).loc[lambda table: table["network"] == network]


def resolve_networks(
    networks: Mapping[str, Any], regions: Sequence[str], networks_path: str | Path
) -> pd.DataFrame:
    """Match the networks' names and glob patterns against ``regions``.

    Parameters
    ----------
    networks
        The config's ``networks``. A region belongs to the first block that matches it.
    networks_path
        The YAML file of the shipped networks.

    Returns
    -------
    DataFrame
        regions.tsv, with the regions of each block adjacent.
    """
    rows, errors = [], []
    for network, definition in networks.items():
        members, unmatched = dict[str, tuple[str, str]](), []
        for block, patterns in load_blocks(definition, networks_path).items():
            for pattern in map(str, patterns):
                if not (matches := match_regions(pattern, regions)):
                    unmatched.append(pattern)
                members |= {r: _label_region(r, block) for r in matches if r not in members}
        if unmatched:
            errors.append(
                f"Network '{network}': no region matches {format_values(unmatched)}. The regions "
                f"are {format_values(regions, 12)}. Correct `networks` under `connectivity`."
            )
        elif len(members) < 2:
            errors.append(f"Network '{network}' has one region, and an edge needs two.")
        rows += [(network, region, *members[region]) for region in members]
    if errors:
        raise InputError(*errors)
    table = pd.DataFrame(rows, columns=list(REGION_COLUMNS))
    block_index = table.groupby(["network", "block"], sort=False).ngroup()
    table = table.iloc[block_index.argsort(stable=True)]
    is_ambiguous = table.duplicated(["network", "block", "label"], keep=False)
    return table.assign(label=table["label"].mask(is_ambiguous, table["region"]))


def _label_region(region: str, block: str) -> tuple[str, str]:
    """Return a region's block, by default its atlas's, and a label that omits the block's name."""
    if not (match := next(filter(None, (re.fullmatch(p, region) for p in _ATLAS_PATTERNS)), None)):
        return block, region
    label = f"{match['side']} {match['name']}".replace("_", " ").strip()
    if block and normalize_header(block) != normalize_header(match["block"]):
        label = f"{match['block']} {label}"
    return block or match["block"], label
