"""Tests of `longcounsel score` on prediction files in common export formats."""

import csv
import subprocess
import sys

import orjson
import polars as pl
import pytest
from typer.testing import CliRunner

from longcounsel.errors import InputError
from longcounsel.flows.cli.application import app
from tests.support.signal_release import generate_signal_rows, write_authors_layout

ROWS = generate_signal_rows(cases=10)
ALL_PREDICTIONS = pl.DataFrame(ROWS).select("run_id", "session_id", "split", prediction=pl.col("state_total") + 1.5)
TEST_PREDICTIONS = ALL_PREDICTIONS.filter(split="test").drop("split")


@pytest.fixture(scope="module")
def release_directory(tmp_path_factory):
    return write_authors_layout(ROWS, tmp_path_factory.mktemp("release"))


@pytest.fixture
def run_score(release_directory, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TEST_PREDICTIONS.write_csv("p.csv")

    def invoke_score(*arguments):
        output = CliRunner().invoke(app, ["score", str(release_directory), *arguments], catch_exceptions=False).stdout
        return orjson.loads(output) if "--json" in arguments else output

    return invoke_score


@pytest.mark.parametrize(
    ("name", "write_predictions"),
    [
        ("a.parquet", TEST_PREDICTIONS.reverse().write_parquet),
        ("a.jsonl", TEST_PREDICTIONS.write_ndjson),
        ("a.csv", lambda name: TEST_PREDICTIONS.write_csv(name, separator=";", decimal_comma=True, include_bom=True)),
        ("a.csv", lambda name: TEST_PREDICTIONS.to_pandas().astype({"session_id": float}).to_csv(name)),
    ],
)
def test_every_file_format_gives_the_same_scores(run_score, name, write_predictions):
    write_predictions(name)
    scores = run_score(name, "--json")
    assert (scores["mae"], scores["change_mae"], scores["direction_accuracy"]) == (1.5, 0, 1)


def test_rows_of_other_splits_are_ignored_and_counted_even_if_blank(run_score):
    ALL_PREDICTIONS.with_columns(pl.when(pl.col("split") != "train").then("prediction")).write_csv("all.csv")
    assert run_score("all.csv", "--json")["ignored_rows"] == 24
    scores = run_score("all.csv", "--split", "val", "--sessions", "2-3", "--json")
    assert (scores["sessions"], scores["ignored_rows"]) == (2, 28)


def test_all_invalid_rows_are_reported_in_one_error(run_score, tmp_path):
    first_run_id, second_run_id = TEST_PREDICTIONS["run_id"].unique(maintain_order=True)
    lines = [
        f"{first_run_id},1,3",
        f"{first_run_id},1,3",
        f"{first_run_id},2,high",
        f"{first_run_id},3,inf",
        f"{second_run_id},1,",
        f"{second_run_id},2,4",
    ]
    (tmp_path / "bad.csv").write_text(
        "\n".join(["run_id,session_id,prediction", *lines, "who,1,3", f"{first_run_id},0,3"])
    )
    with pytest.raises(InputError) as error_info:
        run_score("bad.csv")
    for expected_text in (
        "2 rows are unknown",
        "row 8: 'who', session 1",
        f"row 9: '{first_run_id}', session 0",
        "2 rows are duplicate",
        f"row 3: '{first_run_id}', session 1",
        "3 rows are non-numeric",
        f"row 4: '{first_run_id}', session 2 has 'high'",
        "1 row is missing",
        f"'{second_run_id}', session 3",
    ):
        assert expected_text in str(error_info.value)


def test_files_are_methods_unless_named_or_marked_as_seeds(run_score):
    TEST_PREDICTIONS.with_columns(pl.col("prediction") + 1).write_csv("lr=1.csv")
    file_scores = run_score("p.csv", "lr=1.csv", "--json")
    assert [
        (comparison["label"], comparison["differences"]["mae"]["value"]) for comparison in file_scores["comparisons"]
    ] == [("p - lr=1", -1)]
    assert run_score("p.csv", "lr=1.csv", "--seeds", "--json")["mae"] == 2
    named_scores = run_score("a=p.csv", "a=lr=1.csv", "b=p.csv", "--json")
    assert [(method["name"], method["seeds"]) for method in named_scores["methods"]] == [("a", 2), ("b", 1)]


def test_a_name_stays_text_in_the_terminal_the_spreadsheet_and_latex(run_score, tmp_path):
    output = run_score("@[bold]a_b\\input{x}\x1b[2J=p.csv", "--csv", "t.csv", "--latex", "t.tex")
    assert "@[bold]a_b" in output
    assert "\x1b" not in output
    assert "1.500 (n=6)" in output
    row = next(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))
    assert (row["method"][:2], row["group"], row["mae"], row["mae_n"]) == ("'@", "all", "1.5", "6")
    assert r"a\_b\textbackslash{}input\{x\}" in (tmp_path / "t.tex").read_text()


def test_control_characters_in_a_name_reach_no_export(run_score, tmp_path):
    run_score("\x1b@a\x1b[2J\x9b\r\n\nb=p.csv", "other=p.csv", "--csv", "t.csv", "--latex", "t.tex")
    exported_csv, exported_latex = ((tmp_path / name).read_bytes().decode() for name in ("t.csv", "t.tex"))
    assert (exported_csv + exported_latex).replace("\n", "").isprintable()
    assert "\n'@a[2J b - other,difference," in exported_csv
    assert "\n@a[2J b & 1.500 (n=6) & " in exported_latex


@pytest.mark.parametrize(("option", "expected"), [("--csv", "method,group"), ("--latex", r"\toprule")])
def test_an_export_writes_through_a_symlink(run_score, tmp_path, option, expected):
    (tmp_path / "target").write_text("old")
    (tmp_path / "link").symlink_to("target")
    run_score("p.csv", option, "link")
    assert (tmp_path / "link").is_symlink()
    assert expected in (tmp_path / "target").read_text()


def test_an_export_never_overwrites_predictions(run_score):
    with pytest.raises(InputError, match="would be overwritten"):
        run_score("p.csv", "--csv", "./p.csv")


def test_scoring_imports_nothing_heavy(run_score, release_directory):
    program = (
        "import sys; from longcounsel.flows.cli.application import app; app(sys.argv[1:], standalone_mode=False);"
        "assert not {'torch', 'ray', 'prefect', 'sklearn', 'scipy'} & set(sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", program, "score", release_directory, "p.csv"], check=True, capture_output=True
    )
