"""The digest of everything that a script executes or loads, so that an edit reruns its rule.

A script depends on the library modules that it imports, directly or not, and on the packages that
contain them. A package's ``__init__.py`` stands for the package's data files too, and for all of
its modules if it reads ``__path__``, as a model registry does.
"""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from recogflow.digest import compute_digest, compute_file_digest
from recogflow.paths import LIBRARY_DIRECTORY

_compute_cached_file_digest = cache(compute_file_digest)


def compute_code_digest(script: Path, library: Path = LIBRARY_DIRECTORY) -> str:
    """Hash the contents of a script and of its dependencies, wherever they are installed."""
    return compute_digest(
        sorted(map(_compute_cached_file_digest, find_dependencies(script, library)))
    )


def find_dependencies(script: Path, library: Path = LIBRARY_DIRECTORY) -> set[Path]:
    """Return the script, and every file of the package at ``library`` that it depends on."""
    dependencies, pending = {script}, [script]
    while pending:
        new_paths = _find_direct_dependencies(pending.pop(), library) - dependencies
        dependencies |= new_paths
        pending += (path for path in new_paths if path.suffix == ".py")
    return dependencies


@cache
def _find_direct_dependencies(path: Path, library: Path) -> frozenset[Path]:
    source = path.read_bytes()
    paths: set[Path] = set()
    for target in _find_import_targets(ast.parse(source, path).body, path, library.parent):
        paths |= _find_module_files(target, library)
    if path.name == "__init__.py" and path.parent != library:
        modules = path.parent.glob("*.py") if b"__path__" in source else ()
        paths |= {*_find_data_files(path.parent), *filter(Path.is_file, modules)}
    return frozenset(paths)


@cache
def _find_module_files(target: Path, library: Path) -> frozenset[Path]:
    """Return the files in ``library`` that an import of ``target`` executes."""
    if target.parts[: len(library.parts)] != library.parts:
        return frozenset()
    paths = filter(Path.is_file, (target.with_suffix(".py"), target / "__init__.py"))
    return _find_module_files(target.parent, library).union(paths)


def _find_import_targets(nodes: Iterable[ast.AST], path: Path, root: Path) -> Iterator[Path]:
    """Yield each imported name as a path with no suffix. Type-only imports are skipped."""
    for node in nodes:
        match node:
            case ast.Import(names=names):
                yield from (root.joinpath(*alias.name.split(".")) for alias in names)
            case ast.ImportFrom(module=module, names=names, level=level):
                base = path.parents[level - 1] if level else root
                base = base.joinpath(*(module or "").split("."))
                yield from (base, *(base / alias.name for alias in names))
            case ast.If(test=ast.Name(id="TYPE_CHECKING"), orelse=runtime_branch):
                yield from _find_import_targets(runtime_branch, path, root)
            case ast.stmt() | ast.excepthandler() | ast.match_case():
                yield from _find_import_targets(ast.iter_child_nodes(node), path, root)


def _find_data_files(directory: Path) -> Iterator[Path]:
    """Yield a package's non-Python files, but not its subpackages' or an editor's."""
    for path in directory.iterdir():
        if path.name.startswith((".", "__")) or path.name.endswith((".py", "~")):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not (path / "__init__.py").exists():
            yield from _find_data_files(path)
