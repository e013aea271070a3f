"""Run a Stan program for its generated quantities, with outputs too wide for cmdstanpy."""

import json
import subprocess
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np


def generate_variable(
    executable: Path, data: Mapping[str, Any], name: str, raw: np.ndarray | None = None
) -> np.ndarray:
    """Generate the vector ``name``, which must be the last output, shape (draw, element).

    Parameters
    ----------
    raw
        Draws of the parameter ``raw``, shape (draw, element). None runs a program that has no
        parameters, once.
    """
    with TemporaryDirectory() as directory:
        data_path, raw_path, output = (Path(directory, n) for n in ("d.json", "r.csv", "o.csv"))
        data_path.write_text(json.dumps(data, default=lambda array: array.tolist()))
        method = ["sample", "num_samples=1", "num_warmup=0", "algorithm=fixed_param"]
        if raw is not None:
            header = ",".join(["lp__", *(f"raw.{i + 1}" for i in range(raw.shape[1]))])
            np.savetxt(
                raw_path, np.pad(raw, ((0, 0), (1, 0))), "%.7g", ",", header=header, comments=""
            )
            method = ["generate_quantities", f"fitted_params={raw_path}"]
        command = [str(executable), *method, "data", f"file={data_path}"]
        command += ["output", f"file={output}", "sig_figs=8"]
        process = subprocess.run(command, capture_output=True, text=True, check=False)
        if process.returncode:
            raise RuntimeError(
                f"{executable.name} failed: {(process.stdout + process.stderr)[-2000:]}"
            )
        with output.open() as file:
            lines = (line for line in file if not line.startswith("#"))
            header = "," + next(lines)
            start = header.count(",", 0, header.index(f",{name}."))
            return np.array([np.fromstring(line, sep=",")[start:] for line in lines])
