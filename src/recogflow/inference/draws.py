"""Store a fit's draws in a NetCDF file that ArviZ opens."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from recogflow.digest import compute_digest
from recogflow.io.atomic import write_file_atomically


def build_file_name(participant: str, session: str) -> str:
    """Build a file name that shows the id, and is path-safe and unique for any id."""
    readable = re.sub(r"[^A-Za-z0-9]+", "_", f"{participant} {session}".strip())[:40]
    return f"{readable}-{compute_digest(participant, session)[:8]}.nc"


def write_draws(path: Path, posterior: dict, sample_stats: dict, **attributes: str) -> None:
    """Write a NetCDF file atomically.

    Parameters
    ----------
    posterior, sample_stats
        Arrays by name, each of shape (chain, draw).
    attributes
        Stored with every group.
    """
    groups = {
        group: {name: (("chain", "draw"), values) for name, values in arrays.items()}
        for group, arrays in {"posterior": posterior, "sample_stats": sample_stats}.items()
    }
    write_groups(path, groups, {}, attributes)


def write_groups(path: Path, groups: dict[str, dict], coordinates: dict, attributes: dict) -> None:
    """Write groups of variables, each a pair of its dimensions and its array, atomically.

    A dimension that is not in ``coordinates`` is numbered from 0.
    """
    import xarray as xr

    tree = xr.DataTree()
    for group, variables in groups.items():
        dataset = xr.Dataset(variables, attrs=attributes)
        labels = {name: coordinates.get(name, np.arange(n)) for name, n in dataset.sizes.items()}
        tree[group] = dataset.assign_coords(labels)
    with write_file_atomically(path) as temporary_path:
        tree.to_netcdf(temporary_path, engine="h5netcdf")


def read_draws(path: Path, names: Iterable[str]) -> np.ndarray:
    """Read the posterior draws of the parameters ``names``, shape (chain, draw, parameter)."""
    import h5py

    with h5py.File(path) as file:
        return np.stack([file["posterior"][name][()] for name in names], axis=-1)
