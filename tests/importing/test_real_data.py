"""The mark on real people's data, and the commands and audits that read an imported release."""

import json
import os
import shutil
import zipfile

import polars as pl
import pytest
from typer.testing import CliRunner

from benchmarks.interview_corpora import write_daic_woz
from longcounsel import InputError, load_release
from longcounsel.audits.runner import audit_release
from longcounsel.config import Config
from longcounsel.config.audit_settings import AuditSettings
from longcounsel.flows.cli.application import app
from longcounsel.release.format import RELEASE_FORMAT
from longcounsel.release.real_data import REAL_DATA_NOTICE, check_remote_model
from tests.support.imported_release import write_imported_release
from tests.support.scripted_judge import ScriptedJudgeRunner
from tests.support.synthetic_release import build_release, generate_synthetic_rows

REAL_PHRASE = "um it has been"
"""Each client turn of `write_imported_release` starts with it."""


def run_command(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def release_path(tmp_path_factory):
    """One session a person, with only the client's turns and the total."""
    return write_imported_release(tmp_path_factory.mktemp("real") / "release", client_count=10)


@pytest.fixture(scope="module")
def full_release_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("real") / "release"
    return write_imported_release(path, client_count=10, session_count=2, has_items=True, has_counselor=True)


def test_the_command_writes_a_private_release_that_stays_marked_in_a_copy(tmp_path):
    write_daic_woz(tmp_path / "daic", {"train": [300]}, row_count=3)
    assert REAL_DATA_NOTICE in run_command("import", tmp_path / "daic", "--out", tmp_path / "out")
    copy = shutil.copytree(tmp_path / "out", tmp_path / "copy")
    assert [path for path in (copy, *copy.rglob("*")) if path.stat().st_mode & 0o077] == []
    release = load_release(copy)
    assert release.is_real
    assert release.manifest.format > RELEASE_FORMAT  # so a version that does not know the mark refuses it
    assert pl.read_parquet(copy / "train.parquet")["real_people"].to_list() == [True]
    card = (copy / "README.md").read_text()
    assert (REAL_DATA_NOTICE in card, "synthetic" in card.lower(), str(tmp_path) in card) == (True, False, False)
    (copy / "manifest.json").unlink()
    with pytest.raises(InputError, match=r"manifest\.json is missing"):
        load_release(copy)


def test_verify_status_and_show_read_it(release_path):
    outputs = [run_command(*command) for command in (["verify", release_path], ["status", release_path])]
    outputs.append(run_command("show", release_path, "300"))
    assert all(REAL_DATA_NOTICE in output for output in outputs)
    assert ("anhedonia unknown" in outputs[2], "None" in outputs[2]) == (True, False)
    status = json.loads(run_command("status", release_path, "--json"))
    assert (status["state"], status["real_people"], status["counts"]["sessions"]) == ("imported", True, 10)


def test_exports_are_private_and_marked(release_path, full_release_path, tmp_path):
    original_umask = os.umask(0o022)
    run_command("export", release_path, "--format", "csv", "--out", tmp_path / "turns.csv")
    run_command("export", release_path, "--format", "chat", "--role", "client", "--out", tmp_path / "client.jsonl")
    run_command("export", full_release_path, "--format", "chat", "--out", tmp_path / "counselor.jsonl")
    run_command("export", release_path, "--format", "ratings", "--out", tmp_path / "sheet.xlsx")
    assert os.umask(original_umask) == 0o022
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}
    assert pl.read_csv(tmp_path / "turns.csv")["real_people"].all()
    client, counselor = (pl.read_ndjson(tmp_path / f"{role}.jsonl") for role in ("client", "counselor"))
    assert client["real_people"].all() and counselor["real_people"].all()
    assert (
        f"total: {load_release(release_path).sessions['state_total'][0]} of 24" in client["messages"][0][0]["content"]
    )
    assert counselor["messages"][1][0]["content"].endswith("This is session 2.")  # The interval is unknown.
    sheet_text = zipfile.ZipFile(tmp_path / "sheet.xlsx").read("xl/sharedStrings.xml").decode()
    assert (REAL_DATA_NOTICE in sheet_text, "simulated" in sheet_text) == (True, False)
    with pytest.raises(InputError, match="the counselor has no turn"):
        run_command("export", release_path, "--format", "chat", "--out", tmp_path / "empty.jsonl")


def test_ratings_are_compared_with_totals_when_items_are_unknown(release_path, tmp_path):
    run_command("export", release_path, "--format", "ratings", "--out", tmp_path / "sheet.xlsx")
    ids = pl.read_excel(tmp_path / "sheet.xlsx", columns=["id"])
    ids.with_columns(total=0, sleep=0).write_csv(tmp_path / "rater.csv")
    report = json.loads(run_command("ratings", release_path, tmp_path / "rater.csv", "--json"))
    assert report["overall"]["mae"]["value"] == pytest.approx(load_release(release_path).sessions["state_total"].mean())
    assert report["overall"]["item_mae"]["value"] is None
    assert "lack item scores" in report["notes"][-1]


@pytest.mark.parametrize(
    ("sections", "is_remote"),
    [
        ({}, False),
        ({"model": {"engine": "endpoint", "urls": ["http://localhost:8000/v1"]}}, False),
        ({"model": {"engine": "endpoint", "urls": ["http://127.0.0.1:8000/v1", "https://example.invalid/v1"]}}, True),
        ({"roles": {"judge": {"urls": ["https://example.invalid/v1"]}}}, True),
        ({"run": {"ray_address": "127.0.0.1:6379"}}, True),
    ],
)
def test_a_remote_model_takes_an_explicit_option(release_path, sections, is_remote):
    """The check reads the config only: no connection is made."""
    config = Config.model_validate(sections)
    synthetic_release = build_release(generate_synthetic_rows(cases=1, courses=1, sessions=1))
    releases = [synthetic_release, load_release(release_path)]
    check_remote_model([synthetic_release], config, allow_remote_model=False)
    check_remote_model(releases, config, allow_remote_model=True)
    if is_remote:
        with pytest.raises(InputError, match="--allow-remote-model"):
            check_remote_model(releases, config, allow_remote_model=False)
    else:
        check_remote_model(releases, config, allow_remote_model=False)


def test_the_audit_of_a_real_release_invents_no_result(release_path):
    release = load_release(release_path)
    judge = ScriptedJudgeRunner()
    with pytest.raises(InputError, match="real people's data"):
        audit_release(release, AuditSettings(), job_runner=judge)
    assert judge.prompts == []
    audit = audit_release(release, AuditSettings(), job_runner=judge, allow_real_data=True)
    assert (audit.gates, audit.fidelity.overall.total_mae.value, "do not apply" in audit.verdict) == ([], None, True)
    reader = audit.blind_reader
    assert (reader.transcript.mae.rows, reader.counselor_only.mae.value, reader.unanswered) == (10, None, 0)
    assert reader.evidence.unmentioned_mae.value is None
    assert "counselor turns" in audit.behaviour.unavailable
    client_lengths = audit.realism.corpora[0].lengths["Client"]
    assert client_lengths[1] == 1  # Each turn has 8 words, so consecutive turns were not joined.


@pytest.mark.parametrize("allow_real_data", [False, True])
def test_the_judge_reads_a_real_reference_only_if_allowed(full_release_path, allow_real_data):
    paths = (str(full_release_path),)
    settings = AuditSettings(reference=paths, corpora=paths, reader_sessions=2, labelled_turns=5, excerpts=5)
    judge = ScriptedJudgeRunner()
    release = build_release(generate_synthetic_rows(cases=4, courses=1, sessions=2))
    audit = audit_release(release, settings, job_runner=judge, allow_real_data=allow_real_data)
    assert audit.realism.reference.dialogues == 20
    assert any(REAL_PHRASE in prompt for prompt in judge.prompts) == allow_real_data
