"""The conventions of CONTRIBUTING.md that import-linter does not check."""

import ast
import re
import sys
import tomllib
from collections import Counter, defaultdict
from importlib.metadata import packages_distributions
from importlib.util import resolve_name

from tests.support.paths import REPOSITORY_ROOT

MAX_MODULE_COUNT = 12
PROJECT = tomllib.loads((REPOSITORY_ROOT / "pyproject.toml").read_text())
USED_WITHOUT_IMPORT = {"uvicorn", "uvloop"}
"""The private Prefect server runs as `python -m uvicorn`, and Ray's actors use uvloop if it is installed."""


def list_modules(*directories):
    return [
        path.relative_to(REPOSITORY_ROOT) for name in directories for path in (REPOSITORY_ROOT / name).rglob("*.py")
    ]


SOURCE_TREES = {
    path: ast.parse((REPOSITORY_ROOT / path).read_text())
    for path in list_modules("flows", "tasks", "infra", "longcounsel")
}


def get_package_name(path):
    return ".".join(path.parent.parts if path.parts[0] == "longcounsel" else ("longcounsel", *path.parent.parts))


def list_imports(path):
    """Return the absolute dotted name of everything that the module at `path` imports."""
    names = []
    for node in ast.walk(SOURCE_TREES[path]):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), get_package_name(path))
            names += [f"{module}.{alias.name}" for alias in node.names]
    return names


def read_exports(tree):
    assignments = [node for node in tree.body if isinstance(node, ast.Assign)]
    return next(ast.literal_eval(node.value) for node in assignments if ast.unparse(node.targets[0]) == "__all__")


def normalize_requirement(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def test_no_directory_has_too_many_modules():
    paths = [*SOURCE_TREES, *list_modules("tests", "benchmarks")]
    counts = Counter(path.parent for path in paths if path.stem != "__init__")
    assert {directory: count for directory, count in counts.items() if count > MAX_MODULE_COUNT} == {}


def test_every_package_is_described_and_installed():
    packages = {get_package_name(path): tree for path, tree in SOURCE_TREES.items() if path.stem == "__init__"}
    assert {get_package_name(path) for path in SOURCE_TREES} == packages.keys()
    assert packages.keys() | {"longcounsel.configs"} == set(PROJECT["tool"]["setuptools"]["packages"])
    assert [name for name, tree in packages.items() if not ast.get_docstring(tree)] == []


def test_other_packages_import_only_what_a_package_exports():
    exports = {
        get_package_name(path): read_exports(tree) for path, tree in SOURCE_TREES.items() if path.stem == "__init__"
    }
    del exports["longcounsel"]  # its `__all__` is the API for users
    violations = [
        (str(path), name)
        for path in SOURCE_TREES
        for name in list_imports(path)
        for package, exported in exports.items()
        if name.startswith(f"{package}.")
        and not f"{get_package_name(path)}.".startswith(f"{package}.")
        and name.removeprefix(f"{package}.").partition(".")[0] not in exported
    ]
    assert violations == []


def test_no_two_public_types_share_a_name():
    definitions = defaultdict(list)
    for path, tree in SOURCE_TREES.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef):
                definitions[node.name].append(str(path))
            elif isinstance(node, ast.Assign) and "TypeVar" not in ast.unparse(node.value):
                definitions[ast.unparse(node.targets[0])].append(str(path))
    duplicates = {name: paths for name, paths in definitions.items() if len(paths) > 1}
    assert {name: paths for name, paths in duplicates.items() if re.fullmatch(r"[A-Z][a-z]\w*", name)} == {}


def test_one_module_sets_environment_variables():
    pattern = re.compile(r"os\.environ(\[[^\]]*\] *=[^=]|\.(update|setdefault|pop)| \|)|os\.putenv")
    writers = [str(path) for path, tree in SOURCE_TREES.items() if pattern.search(ast.unparse(tree))]
    assert writers == ["infra/environment.py"]


def test_the_declared_dependencies_are_the_imported_ones():
    modules = {name.partition(".")[0] for path in SOURCE_TREES for name in list_imports(path)}
    modules -= {*sys.stdlib_module_names, "longcounsel", "mypy_boto3_s3"}  # the last is only for type checking
    distributions = packages_distributions()
    imported = {normalize_requirement(distributions[module][0]) for module in modules}
    requirements = PROJECT["project"]["dependencies"] + PROJECT["project"]["optional-dependencies"]["neural"]
    assert imported | USED_WITHOUT_IMPORT == set(map(normalize_requirement, requirements))


def test_the_docs_name_only_files_that_exist():
    pages = [*REPOSITORY_ROOT.glob("docs/*.md"), REPOSITORY_ROOT / "README.md", REPOSITORY_ROOT / "CONTRIBUTING.md"]
    pattern = re.compile(r"(?<![\w/.])(?:flows|tasks|infra|longcounsel|tests|benchmarks)/[\w/]+\.py")
    paths = {path for page in pages for path in pattern.findall(page.read_text())}
    assert len(paths) > 20
    assert [path for path in paths if not (REPOSITORY_ROOT / path).is_file()] == []
