"""A rule's code digest covers everything that its script executes or loads, and no more."""

import ast
import shutil
import subprocess
import sys

import pytest

from recogflow.dag.code_digest import compute_code_digest, find_dependencies
from recogflow.paths import LIBRARY_DIRECTORY, ROOT

SCRIPTS = ROOT / "workflow/scripts"
FILES = {
    "__init__.py": "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import toy.unused",
    "unused.py": "",
    "stage/__init__.py": "from . import imported_by_package",
    "stage/imported_by_package.py": "",
    "stage/entry.py": "def run():\n try: pass\n except:\n  from ..other.lazy import x",
    "stage/unused.py": "",
    "stage/programs/model.stan": "",
    "other/__init__.py": "",
    "other/lazy.py": "import toy.other.registry as registry",
    "other/registry/__init__.py": "import pkgutil\nMODULES = pkgutil.iter_modules(__path__)",
    "other/registry/model.py": "from toy import (\n    imported_by_model,\n)",
    "other/unused/__init__.py": "",
    "other/unused/page.html": "",
    "imported_by_model.py": "",
}


def write_library(directory, files):
    for name, text in files.items():
        (directory / "toy" / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / "toy" / name).write_text(text)
    (directory / "script.py").write_text("import json\nfrom toy.stage.entry import run")
    return directory / "script.py", directory / "toy"


def test_dependencies_include_packages_relative_imports_registries_and_data(tmp_path):
    script, library = write_library(tmp_path, FILES)
    expected = {library / name for name in FILES if "unused" not in name}
    assert find_dependencies(script, library) == expected | {script}


@pytest.mark.parametrize("name", [*FILES, "other/registry/new_model.py"])
def test_digest_changes_exactly_when_a_dependency_is_edited(tmp_path, name):
    original = compute_code_digest(*write_library(tmp_path / "a", FILES))
    edited = FILES | {name: FILES.get(name, "") + "\n# edited"}
    assert (compute_code_digest(*write_library(tmp_path / "b", edited)) == original) == (
        "unused" in name
    )


def test_digest_does_not_depend_on_the_installation_path(tmp_path):
    library = shutil.copytree(LIBRARY_DIRECTORY, tmp_path / "recogflow")
    script = SCRIPTS / "lba/fit_batch.py"
    assert compute_code_digest(script, library) == compute_code_digest(script)


@pytest.mark.parametrize(
    "name", ["lba/fit_batch", "ranking/fit_ranking_models", "report/render_report"]
)
def test_dependencies_include_every_module_that_python_loads(name):
    script = SCRIPTS / f"{name}.py"
    imports = [
        ast.unparse(n) for n in ast.parse(script.read_bytes()).body if isinstance(n, ast.ImportFrom)
    ]
    modules = "(m for name, m in sys.modules.items() if name.startswith('recogflow'))"
    code = "\n".join(["import sys", *imports, f"for m in {modules}: print(m.__file__)"])
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT / "src", text=True)
    assert len(loaded.splitlines()) > 10
    assert set(loaded.splitlines()) <= set(map(str, find_dependencies(script)))


def test_fits_depend_on_stan_and_on_no_later_stage():
    dependencies = find_dependencies(SCRIPTS / "lba/fit_batch.py") - {SCRIPTS / "lba/fit_batch.py"}
    assert set(LIBRARY_DIRECTORY.rglob("*.stan")) <= dependencies
    packages = {part for path in dependencies for part in path.relative_to(LIBRARY_DIRECTORY).parts}
    assert not packages & {"ranking", "stats", "connectivity", "plotting", "report", "papers"}
