"""Digests the source code of a user's method, so that an edit invalidates its cached predictions."""

import ast
import site
import sysconfig
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from longcounsel.hashing import compute_checksum, compute_digest
from longcounsel.methods.method import Method

_LIBRARY_DIRECTORIES = [
    Path(directory).resolve()
    for directory in (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
]


def is_built_in(method_class: type) -> bool:
    """Return True if `method_class` is defined in `longcounsel.methods`."""
    return method_class.__module__.startswith("longcounsel.methods.")


def compute_source_digest(method_class: type[Method]) -> str | None:
    """Return a digest of the files that define `method_class` and its bases, and of the local code that they import.

    Return None if one of these classes has no source file, as in a notebook.
    """
    pending_paths: list[Path] = []
    for base in method_class.__mro__:
        if issubclass(base, Method) and not is_built_in(base):
            if base.__source_file__ is None or not base.__source_file__.is_file():
                return None
            pending_paths += [base.__source_file__, *_find_package_files(base.__module__)]
    checksums: dict[Path, str] = {}
    visited_packages: set[str] = set()
    while pending_paths:
        path = pending_paths.pop()
        if path not in checksums:
            source = path.read_bytes()
            checksums[path] = compute_checksum(source)
            for package in {name.partition(".")[0] for name in _find_imports(source)} - visited_packages:
                visited_packages.add(package)
                pending_paths += _find_package_files(package, skip_installed=True)
    return compute_digest([method_class.__qualname__, sorted(checksums.values())])


def _find_imports(source: bytes) -> Iterator[str]:
    """Yield the module of each absolute import in `source`. Relative imports are covered by their package's digest."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return  # a file that does not parse imports nothing
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module


def _find_package_files(module_name: str, *, skip_installed: bool = False) -> list[Path]:
    """Return the Python files of the top-level module or package of `module_name`, without importing it."""
    top_level_name = module_name.partition(".")[0]
    try:
        spec = None if top_level_name in ("longcounsel", "__main__") else find_spec(top_level_name)
    except ValueError:  # the module was created at run time, and has no spec
        spec = None
    if spec is None:
        return []
    files = []
    for location in spec.submodule_search_locations or [spec.origin or ""]:
        path = Path(location).resolve()
        # Only the parent is resolved, since an installed package may be a symbolic link out of site-packages.
        is_installed = any(map(Path(location).parent.resolve().is_relative_to, _LIBRARY_DIRECTORIES))
        if not (skip_installed and is_installed):
            files += path.rglob("*.py") if spec.submodule_search_locations else [path]
    return [path for path in files if path.suffix == ".py" and path.is_file()]
