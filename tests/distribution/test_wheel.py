"""The wheel, installed outside the checkout, against the imports and commands in the docs of version 0.1.0."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.support.harness import write_config
from tests.support.paths import REPOSITORY_ROOT

pytestmark = pytest.mark.slow

PACKAGE_DIRECTORIES = ("longcounsel", "flows", "tasks", "infra", "configs")
DOCUMENTED_IMPORTS = """
import longcounsel, longcounsel.configs, longcounsel.flows, longcounsel.infra, longcounsel.tasks
import longcounsel.audits.corpora
from longcounsel import InputError, Release, load_release, score, verify_release
from longcounsel.flows.schedule import scheduled_edition
from longcounsel.infra.stores import open_store
from longcounsel.methods.method import Context, Labelled, Method, Predictor
print(longcounsel.__file__, longcounsel.flows.__file__, sep="\\n")
"""
DOCUMENTED_COMMANDS = """
plan one-gpu --json
run one-gpu --out editions/a --set dataset.seed=1 --retry-dropped
status editions/a --json
ui --port 4200 --no-browser
init mine
verify RELEASE
show RELEASE RUN_ID --session 1
report june/release theirs --out both --config other.yaml --reference realcbt/ --corpus cactus.json
score out/release p.csv --seeds --split val --sessions 2-5 --csv all.csv --latex table.tex --json --resample case
evaluate out --method aida --method lmiq --config lc8-qwen --history 0,all --seeds 3 --out results
schedule my.yaml --cron 0 --out editions --now --carry-cues --timezone UTC --retries 1 --retry-delay 1
cues prune my.yaml --out DIR --set cues.repeats=2
cues propose my.yaml --out DIR --per-cell 8
sources check mine/config.yaml --courses totals.csv --profiles DIR --json
sources fetch nhanes --mirror URL --force
sources build --nhanes nhanes --annomi AnnoMI-simple.csv
"""


@pytest.fixture(scope="module")
def bin_directory(tmp_path_factory):
    """The `bin` of an environment that has the wheel, and sees this environment's dependencies but not its checkout."""
    root = tmp_path_factory.mktemp("wheel")
    for name in PACKAGE_DIRECTORIES:
        shutil.copytree(REPOSITORY_ROOT / name, root / "source" / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY_ROOT / name, root / "source")
    run_command(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", root, root / "source", cwd=root)
    venv.create(root / "environment", symlinks=True)
    (site_packages,) = root.glob("environment/lib/*/site-packages")
    pip = [sys.executable, "-m", "pip", "--python", root / "environment/bin/python"]
    run_command(*pip, "install", "--no-index", "--no-deps", "--no-compile", *root.glob("*.whl"), cwd=root)
    (site_packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return root / "environment/bin"


def run_command(*command, cwd):
    process = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    return process


def list_files(directory):
    return {path.relative_to(directory) for path in directory.rglob("*") if path.is_file() and path.suffix != ".pyc"}


def test_the_wheel_has_every_file(bin_directory):
    (package,) = bin_directory.parent.glob("lib/*/site-packages/longcounsel")
    expected = list_files(REPOSITORY_ROOT / "longcounsel")
    expected |= {
        name / path for name in map(Path, PACKAGE_DIRECTORIES[1:]) for path in list_files(REPOSITORY_ROOT / name)
    }
    assert list_files(package) == expected


def test_the_documented_imports_work(bin_directory, tmp_path):
    paths = run_command(bin_directory / "python", "-c", DOCUMENTED_IMPORTS, cwd=tmp_path).stdout.splitlines()
    assert [Path(path).is_relative_to(bin_directory.parent) for path in paths] == [True, True]


def test_the_documented_commands_and_options_exist(bin_directory, tmp_path):
    """An unknown option is an error even beside `--help`."""
    for line in DOCUMENTED_COMMANDS.strip().splitlines():
        output = run_command(bin_directory / "longcounsel", *line.split(), "--verbose", "--help", cwd=tmp_path).stdout
        assert output.startswith(f"Usage: longcounsel {line.split()[0]}")
    output = run_command(bin_directory / "longcounsel", "--version", cwd=tmp_path).stdout
    assert output == f"longcounsel {version('longcounsel')}\n"


@pytest.mark.long
def test_a_verbose_run_works_after_prefect_and_ray_were_imported(bin_directory, server, tmp_path):
    """The working directory has a package of the same name, as a checkout does. Workers must not import that."""
    (tmp_path / "longcounsel").mkdir()
    (tmp_path / "longcounsel/__init__.py").touch()
    config = write_config(tmp_path, server, dataset={"sessions": 1})
    code = "import prefect, ray; from longcounsel.flows.cli import main; main()"
    command = [bin_directory / "python", "-P", "-c", code, "run", config, "--out", "out", "--verbose"]
    process = run_command(*command, cwd=tmp_path)
    assert json.loads((tmp_path / "out/release/manifest.json").read_text())["counts"]["sessions"] == 4
    assert "debug: Connected to Ray at 127.0.0.1:" in process.stderr
    log_path = Path(re.search("^Log: (.*)", process.stderr, re.MULTILINE)[1])
    assert "INFO longcounsel.tasks.generate: Making 4 trajectories" in log_path.read_text()
