"""What a model family supplies to the hierarchy, and the calls of its Stan program.

The program includes the files of inference/stan/, and has the one parameter ``raw``. It generates
``population_draw``, ``effect_draw``, and for each participant ``approximation_error``: the sampled
minus the exact log likelihood.
"""

import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from cmdstanpy import write_stan_json
from scipy import sparse

from recogflow.inference.hierarchy.pilot import GradientFunction
from recogflow.inference.hierarchy.structure import Hierarchy


@dataclass(frozen=True)
class HierarchicalPosterior:
    """What to sample.

    Attributes
    ----------
    build_likelihood_data
        Returns the family's part of the data block, given each participant's level of
        approximation. The levels count from 0, and ``exact_level`` is the exact likelihood.
    units
        ``participant`` and the within-participant levels of each set of trials that share latents.
    predictor_units, predictor_weights, predictor_offsets
        The likelihood's linear predictor p is the latents of the unit ``predictor_units[p]`` times
        ``predictor_weights[p]``, plus ``predictor_offsets[p]``.
    initial_latents
        Values with a finite likelihood, shape (participant, latent).
    """

    hierarchy: Hierarchy
    build_likelihood_data: Callable[[np.ndarray], dict[str, Any]]
    exact_level: int
    units: pd.DataFrame
    predictor_units: np.ndarray
    predictor_weights: np.ndarray
    predictor_offsets: np.ndarray
    initial_latents: np.ndarray

    def build_stan_data(self, levels: np.ndarray) -> dict[str, Any]:
        """Build the data that neither the population nor the transform supplies."""
        hierarchy, units = self.hierarchy, self.predictor_units
        participant_count, effect_count = hierarchy.population.shape
        codes = hierarchy.build_effect_weights(self.units).sum(axis=1)
        latents = [effect.latent for effect in hierarchy.effects]
        entries = sparse.csr_array(self.predictor_weights[:, latents] * codes[units])
        participants = hierarchy.participants.index.get_indexer(self.units["participant"])
        offsets = np.repeat(effect_count * participants[units], np.diff(entries.indptr))
        return self.build_likelihood_data(levels) | {
            "effect_count": effect_count,
            "participant_count": participant_count,
            "predictor_count": len(units),
            "entry_count": entries.nnz,
            "entry_value": entries.data,
            "entry_column": offsets + entries.indices + 1,
            "row_start": entries.indptr + 1,
            "predictor_offset": self.predictor_offsets,
        }

    def build_unpooled_data(self, levels: np.ndarray) -> dict[str, Any]:
        """Build the data under which ``raw`` is the effects, and the target only the likelihood."""
        sizes = (n for n in self.hierarchy.population.build_stan_data() if n.endswith("_count"))
        return self.build_stan_data(levels) | dict.fromkeys(sizes, 0)

    @contextmanager
    def open_gradient_function(
        self, executable: Path, levels: np.ndarray
    ) -> Iterator[GradientFunction]:
        """Evaluate many gradients of the likelihood in each process, which cmdstanpy cannot."""
        with TemporaryDirectory() as directory:
            data, points, output = (Path(directory, n) for n in ("d.json", "p.json", "o.csv"))
            write_stan_json(str(data), self.build_unpooled_data(levels))
            command = [str(executable), "log_prob", f"unconstrained_params={points}"]
            command += ["data", f"file={data}", "output", f"file={output}"]

            def compute_gradients(effects: np.ndarray) -> np.ndarray:
                rows = effects.reshape(len(effects), -1).round(7).tolist()
                points.write_text(json.dumps({"params_r": rows}))
                subprocess.run(command, check=True, capture_output=True)
                lines = [line for line in output.read_text().splitlines() if line[:1] != "#"]
                return np.loadtxt(lines[1:], delimiter=",")[:, 1:].reshape(effects.shape)

            yield compute_gradients
