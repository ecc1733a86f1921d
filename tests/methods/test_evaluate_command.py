"""Tests of `longcounsel evaluate` with real Prefect and Ray, against the simulated server."""

import csv
from pathlib import Path
from types import SimpleNamespace

import orjson
import pytest
from typer.testing import CliRunner

import longcounsel
from benchmarks.evaluation import compute_prefills_per_transcript, write_synthetic_release
from benchmarks.simulator.server import run_simulated_server
from benchmarks.synthetic_edition import write_edition
from longcounsel.edition.accounting.ledger import read_ledger
from longcounsel.errors import InputError
from longcounsel.flows.cli.application import app
from longcounsel.infra.stores import open_store
from longcounsel.scoring.leaderboard import read_leaderboard
from tests.support.harness import PROBE_CALLS, wait_until, write_config
from tests.support.prefect_history import PrefectHistoryClient
from tests.support.signal_release import generate_signal_rows, write_authors_layout

FAILED_QUALITY = {"passed": False, "verdict": "Failed its quality gates: unfit for research use."}


@pytest.fixture(scope="module")
def evaluation(cli, tmp_path_factory):
    """The results of one evaluation, with CSV and LaTeX exports, of a release that failed its gates."""
    directory = tmp_path_factory.mktemp("evaluated")
    release = directory / "data"
    write_synthetic_release(release, 6, 6)
    manifest_path = release / "manifest.json"
    manifest_path.write_bytes(orjson.dumps(orjson.loads(manifest_path.read_bytes()) | {"quality": FAILED_QUALITY}))
    files_before = sorted(release.iterdir())
    with run_simulated_server(record=True, cache_tokens=24_000, time_scale=0.02) as server:
        arguments = ["--method=aida", "--method=lmiq,trees=[5]", "--history=0", "--seeds=1"]
        arguments += [f"--csv={directory}/evaluate.csv", f"--latex={directory}/evaluate.tex"]
        output = cli("evaluate", release, *arguments, "--config", write_config(directory, server)).stdout
        call_count = server.get_stats()["calls"]
        prefill_count = compute_prefills_per_transcript(server, release)
    return SimpleNamespace(
        release=release, files_before=files_before, output=output, call_count=call_count, prefill_count=prefill_count
    )


@pytest.mark.slow
def test_each_transcript_is_prefilled_about_once_however_many_questions_follow(evaluation):
    assert evaluation.call_count == PROBE_CALLS + 30 * (1 + 5)
    assert 1 <= evaluation.prefill_count <= 1.2
    expected_parts = ("aida: features from simulated", "no_change", "Does history help?")
    assert all(part in evaluation.output for part in expected_parts)
    assert sorted(evaluation.release.iterdir()) == evaluation.files_before
    assert read_leaderboard(open_store(f"{evaluation.release}-evaluation")).content_id == "made-up"
    assert read_ledger(open_store(f"{evaluation.release}-evaluation")).sum_usage().calls == PROBE_CALLS + 30 * (1 + 5)


@pytest.mark.slow
def test_every_output_says_that_the_release_failed_its_gates(evaluation, monkeypatch):
    monkeypatch.chdir(evaluation.release.parent)

    def check_outputs(command, terminal_output, json_output):
        assert FAILED_QUALITY["verdict"] in terminal_output
        assert "(n=5)" in terminal_output
        assert orjson.loads(json_output)["quality"] == FAILED_QUALITY
        rows = csv.DictReader(Path(f"{command}.csv").read_text().splitlines())
        assert {(row["quality_passed"], row["quality_verdict"]) for row in rows} == {
            ("false", FAILED_QUALITY["verdict"])
        }
        assert f"{{Release verdict: {FAILED_QUALITY['verdict']}}}" in Path(f"{command}.tex").read_text()

    check_outputs("evaluate", evaluation.output, Path("data-evaluation/leaderboard.json").read_bytes())
    predictions_path = next(Path("data-evaluation/predictions").rglob("*.csv"))
    arguments = ["score", "data", str(predictions_path), "--csv=score.csv", "--latex=score.tex"]
    check_outputs(
        "score", *(CliRunner().invoke(app, arguments + extra_arguments).stdout for extra_arguments in ([], ["--json"]))
    )


@pytest.mark.optin
def test_a_saved_tracker_asks_the_feature_model_only_about_uncached_sessions(evaluation, cli, server, tmp_path):
    evaluation_directory = Path(f"{evaluation.release}-evaluation")
    entry = next(entry for entry in read_leaderboard(open_store(evaluation_directory)).entries if entry.label == "aida")
    tracker = evaluation_directory / entry.trackers[0]
    config = write_config(tmp_path, server)
    predictions = longcounsel.predict(tracker, evaluation.release, split="test", config=config)
    assert predictions[:, :3].write_csv() == (evaluation_directory / entry.predictions[0]).read_text()
    assert server.get_stats()["calls"] == 0
    other_release = write_authors_layout(generate_signal_rows(cases=3), tmp_path / "other")
    result = cli("predict", tracker, other_release, "--config", config, "--out", tmp_path / "p.csv")
    assert "For research only" in result.stderr
    assert server.get_stats()["calls"] == PROBE_CALLS + 9
    assert longcounsel.score(other_release, tmp_path / "p.csv", split="all").sessions == 9


@pytest.mark.slow
def test_a_run_across_releases_prints_and_exports_the_matrix_and_has_readable_names(cli, prefect_api, tmp_path):
    releases = [
        write_authors_layout(generate_signal_rows(cases=10, seed=seed), tmp_path / name / "release")
        for seed, name in enumerate(["source", "target"])
    ]
    output = cli("evaluate", releases[0], "--test", releases[1], "--history=0", f"--csv={tmp_path}/m.csv").stdout
    assert ["scored", "(left", "out)", "source", "2", "(0)", "2", "(0)"] in map(str.split, output.splitlines())
    tables = tmp_path / "source/evaluation/tables"
    assert (tmp_path / "m.csv").read_text() == (tables / "transfer.csv").read_text()
    assert {path.stem for path in tables.glob("*.tex")} == {"main", "by_type", "by_history", "monitoring", "transfer"}
    history = PrefectHistoryClient(prefect_api)
    (run,) = history.list_runs("tfidf-ridge on source, tested on target")
    expected_names = {"tfidf-ridge, history 0, seed 0, on source", "rank methods on source", "score across releases"}
    wait_until(lambda: {task["name"] for task in history.list_run_objects(run, "task_runs")} >= expected_names, 60)


@pytest.mark.optin
def test_an_edition_on_s3_is_evaluated_with_its_own_model_and_a_rerun_needs_none(cli, server, s3_url, tmp_path):
    cli("run", write_config(tmp_path, server, dataset={"trajectories": 10}), "--out", s3_url)
    store = open_store(s3_url)
    generation_call_count = server.get_stats()["calls"]
    release_keys = sorted(store.list("release"))
    arguments = ["--method=aida", "--seeds=2", "--set=model.questions_per_call=12", "--json"]
    first_result = cli("evaluate", s3_url, *arguments)
    assert server.get_stats()["calls"] - generation_call_count == 10 * 6 * 2
    assert read_ledger(store).sum_usage().calls == server.get_stats()["calls"]
    server.kill()
    rerun_result = cli("evaluate", f"{s3_url}/release", *arguments)
    assert "Fit 4 of 4" in first_result.stderr
    assert "Fit" not in rerun_result.stderr
    assert (
        orjson.loads(rerun_result.stdout)
        == orjson.loads(first_result.stdout)
        == orjson.loads(store.get("evaluation/leaderboard.json"))
    )
    assert sorted(store.list("release")) == release_keys
    assert not store.list("evaluation/journal")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--method=aida"], "name the feature model with --config"),
        (["--history=3"], "list some of 0, 1, 2, all"),
        (["--out=data/../data/results"], "lies inside the release"),
        (["--test=./data"], "is listed twice"),
        (["--test-split=all"], "add --test RELEASE"),
        (["--set=model.nmae=x"], "did you mean name"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_written(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_authors_layout(generate_signal_rows(cases=3), tmp_path / "data")
    with pytest.raises(InputError, match=message):
        CliRunner().invoke(app, ["evaluate", "data", *arguments], catch_exceptions=False)
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


def test_an_override_in_an_unset_section_is_checked_as_in_a_run(tmp_path):
    write_edition(tmp_path, {"trajectories": 3, "sessions": 1, "exchanges": 1})
    for command in (["run", "--out", str(tmp_path)], ["evaluate", str(tmp_path)]):
        with pytest.raises(InputError, match=r"prices\.output: is missing"):
            CliRunner().invoke(app, [*command, "--set=prices.input=1"], catch_exceptions=False)
