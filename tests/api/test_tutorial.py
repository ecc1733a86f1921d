"""Runs the commands of docs/tutorial.md, and the notebook, on the simulated server."""

import csv
import json
import os
import re
import subprocess

import nbclient
import nbformat
import polars as pl
import pytest
import yaml

from longcounsel import load_release
from longcounsel.parsing.tabular import read_table
from tests.support.harness import BIN_DIRECTORY
from tests.support.hub_server import serve_hub
from tests.support.paths import REPOSITORY_ROOT

pytestmark = pytest.mark.slow


def use_simulated_model(config_path, server):
    """Replace the `model` section, as the tutorial tells its reader to."""
    config = yaml.safe_load(config_path.read_text())
    config["model"] = {"engine": "endpoint", "name": server.model, "urls": [server.url]}
    config_path.write_text(yaml.safe_dump(config))


def fill_sheets(directory):
    """Save the ratings of two raters, who give totals that differ by one."""
    sheet = read_table(directory / "sheet.xlsx", ("id", "total"))
    for name, offset in (("kim", 0), ("lee", 1)):
        sheet.select("id", total=pl.int_range(pl.len()) + offset).write_excel(directory / f"{name}.xlsx")


def test_the_tutorial_runs_from_a_spreadsheet_to_a_pushed_dataset(cli, server, tmp_path):
    blocks = re.findall(r"```sh\n(.*?)```", (REPOSITORY_ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    commands = [command for block in blocks for command in re.findall(r"cat .*?\nEND|[^\n]+", block, re.DOTALL)]
    directory = tmp_path
    run_ids = []
    outputs = {}
    with serve_hub("my-lab") as hub:
        environment = os.environ | cli.env | hub.environment
        environment |= {"PATH": f"{BIN_DIRECTORY}:{os.environ['PATH']}", "HF_HOME": str(tmp_path / "hub")}
        for command in commands:
            if command.startswith("cd "):
                directory /= command.removeprefix("cd ")
                use_simulated_model(directory / "study.yaml", server)
                continue
            if "RUN_1" in command and not run_ids:
                rows = list(
                    csv.DictReader((directory / "sessions.csv").read_text("utf-8-sig").splitlines(keepends=True))
                )
                run_ids = list(dict.fromkeys(row["run_id"] for row in sorted(rows, key=lambda row: row["split"])))[::5]
                first_turns = load_release(directory / "out/study").turns
            if command.startswith("longcounsel ratings"):
                fill_sheets(directory)
            if command.startswith("cat "):
                call_count = server.get_stats()["calls"]
            command = re.sub(r"RUN_(\d)", lambda match, run_ids=run_ids: run_ids[int(match[1]) - 1], command)
            process = subprocess.run(
                command, shell=True, cwd=directory, env=environment, capture_output=True, text=True
            )
            assert process.returncode == 0, command + process.stdout + process.stderr
            outputs[command.split()[1]] = process.stdout
        repository = hub.repositories["my-lab/weekly-study"]

    release = load_release(directory / "out/study")
    assert (len(release.runs), server.get_stats()["calls"]) == (27, call_count)
    totals = release.sessions.filter(trend_name="missed_visit").select("visit", "state_total").unique().sort("visit")
    assert totals.rows() == [(1, 12), (2, 11), (3, 9), (5, 8), (6, 6), (7, 4), (8, 3)]
    assert set(release.runs["attribute_gender"]) == {"female", "male"}
    review = release.manifest.review
    assert (set(review.excluded), list(review.regenerated)) == (set(run_ids[:3]), [run_ids[3]])
    changed_turns = release.turns.join(first_turns, on=release.turns.columns, how="anti")
    assert set(changed_turns["run_id"]) == {run_ids[3]}
    assert ("gender" in outputs["evaluate"], "lee" in outputs["ratings"]) == (True, True)
    assert len((directory / "counselor.jsonl").read_text().splitlines()) == len(release.sessions.filter(split="train"))
    assert (repository.is_private, json.loads(repository.files["manifest.json"])["content_id"]) == (
        True,
        release.content_id,
    )
    assert b"matched by gender" in repository.files["README.md"]


@pytest.mark.optin
def test_the_notebook_runs_in_a_kernel(server, tmp_path):
    notebook = nbformat.read(REPOSITORY_ROOT / "docs/study.ipynb", as_version=4)
    (settings_cell,) = [cell for cell in notebook.cells if cell.source.startswith("overrides = ")]
    model = {"engine": "endpoint", "name": server.model, "urls": [server.url]}
    settings_cell.source += f"\noverrides |= {{'model': {model}}}"
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": str(tmp_path)}}).execute()
    assert len(load_release(tmp_path / "out/study").manifest.review.excluded) == 3
