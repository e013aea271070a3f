"""Compile a Stan program once per machine, and store it in the cache."""

import platform
import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import cmdstanpy

from recogflow.digest import compute_digest
from recogflow.io.atomic import write_file_atomically
from recogflow.locks import acquire_lock
from recogflow.paths import get_cache_directory

_SHARED_DIRECTORY = Path(__file__).with_name("stan")


def compile_program(stan_file: Path) -> Path:
    """Compile a program, unless the cache has a build of these sources by this CmdStan version.

    Parameters
    ----------
    stan_file
        The main file. Each included file is in its directory, or in this package's stan/.

    Returns
    -------
    Path
        The executable, in the cache.
    """
    # As a make variable, STAN_NO_RANGE_CHECKS would rebuild CmdStan's own object files, which takes
    # minutes and conflicts with concurrent builds. As a compiler flag it does not.
    cpp_options = {"CXXFLAGS_OPTIM": "-DSTAN_NO_RANGE_CHECKS"}
    options: dict = {"stanc_options": {"O1": True}, "cpp_options": cpp_options}
    sources = _read_sources(stan_file)
    digest = compute_digest(sources, options, cmdstanpy.cmdstan_version(), platform.machine())
    executable = get_cache_directory() / "stan" / digest / stan_file.stem
    if _is_runnable(executable):
        return executable
    with acquire_lock(executable.with_name("compiling.lock")), TemporaryDirectory() as directory:
        if not _is_runnable(executable):
            for name, source in sources.items():
                Path(directory, name).write_text(source, "utf-8")
            program = cmdstanpy.CmdStanModel(stan_file=Path(directory, stan_file.name), **options)
            with write_file_atomically(executable) as temporary_path:
                shutil.copy(str(program.exe_file), temporary_path)
    return executable


def _is_runnable(executable: Path) -> bool:
    """A build links the libraries of the environment that compiled it, which may be deleted."""
    command = [str(executable), "info"]
    return executable.exists() and not subprocess.run(command, capture_output=True).returncode


def _read_sources(path: Path) -> dict[str, str]:
    """Read a Stan file and those that it includes, directly or not, by file name."""
    sources = {path.name: path.read_text("utf-8")}
    for name in re.findall(r"^ *#include (\S+)", sources[path.name], re.M):
        is_local = path.with_name(name).exists()
        sources |= _read_sources(path.with_name(name) if is_local else _SHARED_DIRECTORY / name)
    return sources
