"""`longcounsel run` on real Prefect and Ray, against the simulated server."""

import json
import shutil
from itertools import filterfalse
from types import SimpleNamespace

import jsonschema
import polars as pl
import pytest

from benchmarks.simulator.server import run_simulated_server
from longcounsel import InputError, load_release, verify_release
from longcounsel.config.source_settings import SourceSettings
from longcounsel.edition.layout import get_session_key
from longcounsel.edition.records import Drop
from longcounsel.edition.snapshot import open_edition
from longcounsel.flows.lifecycle.run_setup import has_missing_sessions
from longcounsel.infra.processes.child_process import find_free_port
from longcounsel.release.format import GROUND_TRUTH_FILE, SELF_REPORT_FILE, SPLIT_FILE, TRANSCRIPT_FILE
from longcounsel.sources.cue_bank import CueBank
from longcounsel.sources.cue_bank_file import dump_cue_bank, read_cue_bank
from longcounsel.sources.load import load_sources
from longcounsel.store import DirectoryStore
from tests.support.harness import write_config
from tests.support.prefect_history import PrefectHistoryClient
from tests.support.scripted_judge import is_probe_request, serve_judge

pytestmark = pytest.mark.slow
API_KEY = "sk-marked-key-0123456789"


def write_marked_sources(directory):
    """Write the built-in profiles and cues to `directory`, with a marker in each field that only one speaker sees."""
    profiles = [
        {
            **profile.model_dump(include={"id", "age", "intake"}),
            "background": "MARK_background",
            "voice": "MARK_voice",
            "secrets": ["MARK_secret"],
            "visits": [{"plan": "PLAN_of_visit", "events": f"MARK_event_{visit}"} for visit in range(1, 6)],
        }
        for profile in load_sources(SourceSettings()).profiles
    ]
    cues = [cue.model_copy(update={"text": f"MARK_cue {cue.text}"}) for cue in read_cue_bank([]).cues]
    (directory / "profiles.json").write_text(json.dumps({"format": 1, "profiles": profiles}))
    (directory / "cues.yaml").write_bytes(dump_cue_bank(CueBank(cues=cues)))
    return {"profiles": "profiles.json", "cues": "cues.yaml"}


@pytest.fixture(scope="module")
def finished_run(cli, tmp_path_factory):
    directory = tmp_path_factory.mktemp("finished")
    with run_simulated_server(
        record=True, api_key=API_KEY, spoil_rate=0.05, fault_rate=0.05, hang_seconds=0.1
    ) as server:
        config_path = write_config(
            directory,
            server,
            dataset={"trajectories": 10},
            model={"api_key_env": "THE_KEY"},
            sources=write_marked_sources(directory),
        )

        def run_edition(output_directory, *extra_arguments, status=0):
            initial_call_count = server.get_stats()["calls"]
            result = cli(
                "run", config_path, "--out", output_directory, *extra_arguments, status=status, env={"THE_KEY": API_KEY}
            )
            result.call_count = server.get_stats()["calls"] - initial_call_count
            return result

        first_result = run_edition(directory / "out")
        yield SimpleNamespace(
            output_directory=directory / "out", run_edition=run_edition, first_result=first_result, server=server
        )


@pytest.fixture
def edition_copy(finished_run, tmp_path):
    return shutil.copytree(finished_run.output_directory, tmp_path / "copy")


def read_files(directory):
    return {str(path.relative_to(directory)): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_prefect_shows_the_edges_between_tasks(finished_run, prefect_api):
    history = PrefectHistoryClient(prefect_api)
    location = str(finished_run.output_directory)
    [flow_run] = [run for run in history.list_runs("out") if run["parameters"] == {"out": location}]
    task_runs = history.list_run_objects(flow_run, "task_runs")
    names = {task_run["id"]: task_run["name"].rpartition("-")[0] for task_run in task_runs}
    upstream_names = {
        names[task_run["id"]]: {
            names[source["id"]] for sources in task_run["task_inputs"].values() for source in sources
        }
        for task_run in task_runs
    }
    expected = {
        "plan": {"probe_cues"},
        "generate": {"probe_cues", "plan"},
        "filter": {"probe_cues", "generate"},
        "split": {"filter"},
        "prune_cues": {"split"},
        "audit": {"split"},
        "publish": {"split", "audit"},
    }
    assert {name: upstream_names[name] for name in expected} == expected


def test_a_run_ends_with_turns_fidelity_and_a_valid_release(finished_run, cli):
    for expected_text in (
        "Counselor:",
        "Kept 10 of 10",
        "total MAE",
        f"{finished_run.output_directory}/release",
        "unfit for research use",
    ):
        assert expected_text in finished_run.first_result.stdout
    assert "is sound: 10 trajectories, 30 sessions" in cli("verify", finished_run.output_directory / "release").stdout
    release = load_release(finished_run.output_directory / "release")
    assert dict(release.runs["split"].value_counts().rows()) == {"train": 7, "val": 1, "test": 2}
    assert len(release.turns) == 30 * 6
    assert release.sessions["expected_total"].null_count() == 0
    assert not release.turns["text"].str.contains("<think>|Client:|Counselor:").any()
    assert not list((finished_run.output_directory / "journal/sessions").rglob("*.log"))


def test_status_counts_sessions_and_tokens(finished_run, cli):
    status = json.loads(cli("status", finished_run.output_directory, "--json").stdout)
    assert (status["state"], status["sessions_done"], status["spent"]["calls"]) == (
        "complete",
        30,
        finished_run.first_result.call_count,
    )
    assert status["faults"] > 0
    assert 0 < status["replicas"][0]["cache_hit_rate"] < 1


def test_files_follow_their_schemas_and_read_the_same_as_the_parquet(finished_run, edition_copy):
    release_directory = edition_copy / "release"
    parquet_release = load_release(finished_run.output_directory)
    run_id = parquet_release.runs["run_id"][0]
    lines = [json.loads(line) for line in (release_directory / run_id / TRANSCRIPT_FILE).read_text().splitlines()]
    assert lines[0]["message_id"] == f"{run_id}_s001_t001_counselor"
    jsonschema.validate(lines[0], json.loads((release_directory / "transcript.schema.json").read_text()))
    for path in (
        release_directory / run_id / GROUND_TRUTH_FILE,
        release_directory / run_id / SELF_REPORT_FILE,
        release_directory / SPLIT_FILE,
    ):
        jsonschema.validate(
            json.loads(path.read_text()), json.loads((release_directory / f"{path.stem}.schema.json").read_text())
        )
    assert {path.name for path in release_directory.iterdir() if path.is_dir()} == set(parquet_release.runs["run_id"])

    # Without the manifest and the split file's extra keys, the layout is the authors'. One run moves into a group.
    (release_directory / "manifest.json").unlink()
    with pytest.raises(InputError, match="half written"):
        load_release(release_directory)
    (release_directory / SPLIT_FILE).write_text(
        json.dumps({"runs": json.loads((release_directory / SPLIT_FILE).read_text())["runs"]})
    )
    (release_directory / "group").mkdir()
    (release_directory / run_id).rename(release_directory / "group" / run_id)
    authors_release = load_release(release_directory)
    assert authors_release.sessions.equals(parquet_release.sessions)
    assert authors_release.turns.equals(parquet_release.turns)
    assert verify_release(release_directory) == []


def test_no_key_is_stored_and_no_url_or_path_is_published(finished_run):
    assert API_KEY not in finished_run.first_result.stdout + finished_run.first_result.stderr
    for name, data in read_files(finished_run.output_directory).items():
        assert API_KEY.encode() not in data
        if name.startswith("release/"):
            assert b"127.0.0.1" not in data
            assert str(finished_run.output_directory.parent).encode() not in data


def test_nothing_private_reaches_the_counselor_or_the_release(finished_run):
    role_by_prefix = {"You are a counselor": "counselor", "You are a person": "client", "You write private": "writer"}
    requests_by_role = {"counselor": [], "client": [], "writer": [], "judge": []}
    for body in filterfalse(is_probe_request, finished_run.server.get_requests()):
        first_message = body["messages"][0]["content"]
        role = next((role for prefix, role in role_by_prefix.items() if first_message.startswith(prefix)), "judge")
        requests_by_role[role].append(json.dumps(body))
    assert all(
        "PLAN_" in text and "MARK_" not in text and "bothered by" not in text for text in requests_by_role["counselor"]
    )
    assert all(
        "MARK_background" in text and "PLAN_" not in text
        for text in requests_by_role["client"] + requests_by_role["writer"]
    )
    assert all(("MARK_cue" in text) == ("bothered by" in text) for text in requests_by_role["client"])
    assert {"MARK_secret" in text for text in requests_by_role["client"]} == {True, False}
    assert not any("MARK_" in text or "PLAN_" in text for text in requests_by_role["judge"])
    assert not any("MARK_event_4" in text for text in requests_by_role["client"] + requests_by_role["writer"])
    assert min(len(requests_by_role["counselor"]), len(requests_by_role["client"])) > 100
    for data in read_files(finished_run.output_directory / "release").values():
        assert b"MARK_" not in data
        assert b"PLAN_" not in data
    assert not load_release(finished_run.output_directory).turns["text"].str.contains("MARK_|PLAN_").any()


@pytest.mark.parametrize("name", [TRANSCRIPT_FILE, "test.parquet"])
def test_verify_names_a_changed_file(edition_copy, cli, name):
    path = next((edition_copy / "release").rglob(name))
    path.write_bytes(path.read_bytes()[:-9])
    assert str(path) in cli("verify", edition_copy, status=1).stderr


def test_the_model_loads_early_only_if_sessions_will_be_generated(edition_copy):
    edition = open_edition(DirectoryStore(edition_copy))
    assert not has_missing_sessions(edition, retry_dropped=True)
    trajectory = edition.plan[0]
    edition.store.delete(get_session_key(trajectory.run_id, len(trajectory.states)))
    assert has_missing_sessions(edition, retry_dropped=False)
    edition.save_drop(Drop(trajectory.run_id, len(trajectory.states), "echo", ()))
    assert [has_missing_sessions(edition, retry_dropped) for retry_dropped in (False, True)] == [False, True]


def test_a_finished_run_repeats_nothing(finished_run, edition_copy):
    modification_time = (edition_copy / "release/manifest.json").stat().st_mtime_ns
    assert finished_run.run_edition(edition_copy).call_count == 0
    assert (edition_copy / "release/manifest.json").stat().st_mtime_ns == modification_time


def test_damage_remakes_that_session_and_the_later_ones_only(finished_run, edition_copy):
    missing_id, truncated_id, altered_id = load_release(edition_copy).runs["run_id"][:3]
    (edition_copy / f"sessions/{missing_id}.s3.jsonl").unlink()
    path = edition_copy / f"sessions/{truncated_id}.s2.jsonl"
    path.write_bytes(path.read_bytes()[:500])
    path = edition_copy / f"sessions/{altered_id}.s1.jsonl"
    path.write_bytes(path.read_bytes().replace(b" the ", b" a ", 1))
    modification_times = {path.name: path.stat().st_mtime_ns for path in (edition_copy / "sessions").iterdir()}
    (edition_copy / "release" / truncated_id / TRANSCRIPT_FILE).unlink()
    finished_run.run_edition(edition_copy)
    regenerated_names = {
        path.name
        for path in (edition_copy / "sessions").iterdir()
        if modification_times.get(path.name) != path.stat().st_mtime_ns
    }
    expected_sessions = [
        (missing_id, 3),
        (truncated_id, 2),
        (truncated_id, 3),
        (altered_id, 1),
        (altered_id, 2),
        (altered_id, 3),
    ]
    assert regenerated_names == {f"{run_id}.s{session_number}.jsonl" for run_id, session_number in expected_sessions}
    assert load_release(edition_copy).content_id == load_release(finished_run.output_directory).content_id
    assert verify_release(edition_copy) == []


def test_growing_makes_only_the_new_trajectories_and_keeps_the_split(finished_run, edition_copy):
    finished_run.run_edition(edition_copy, "--set", "dataset.trajectories=12")
    assert json.loads((edition_copy / "progress.json").read_text())["replicas"][0]["sessions"] == 6
    old_release = load_release(finished_run.output_directory)
    new_release = load_release(edition_copy)
    assert len(new_release.runs) == 12
    assert new_release.sessions.filter(pl.col("run_id").is_in(old_release.runs["run_id"].to_list())).equals(
        old_release.sessions
    )

    card_path = edition_copy / "release/README.md"
    card_path.write_text(edited_text := card_path.read_text() + "Please cite our paper.\n")
    assert "Keeping dataset.trajectories=12" in finished_run.run_edition(edition_copy).stderr
    assert (load_release(edition_copy).content_id, card_path.read_text()) == (new_release.content_id, edited_text)


def test_another_split_url_or_a_smaller_size_needs_no_model(finished_run, edition_copy):
    url_override = f"model.urls=[http://127.0.0.1:{find_free_port()}/v1]"
    overrides = (
        "--set",
        "split.by=trajectory",
        "--set",
        "split.seed=5",
        "--set",
        "dataset.trajectories=8",
        "--set",
        url_override,
    )
    assert finished_run.run_edition(edition_copy, *overrides).call_count == 0
    assert load_release(edition_copy).manifest.recipe["split.by"] == "trajectory"
    assert sum(path.is_dir() for path in (edition_copy / "release").iterdir()) == 8
    assert len(list((edition_copy / "sessions").iterdir())) == 30
    assert verify_release(edition_copy) == []


def test_another_recipe_is_refused_and_changes_nothing(finished_run, edition_copy):
    original_files = read_files(edition_copy)
    stderr = finished_run.run_edition(
        edition_copy, "--set", "dataset.seed=1", "--set", "model.name=other", status=2
    ).stderr
    assert "dataset.seed was 0 and is now 1" in stderr
    assert 'model.name was "simulated" and is now "other"' in stderr
    assert read_files(edition_copy) == original_files


def test_a_model_that_fails_the_screening_controls_does_not_screen(finished_run):
    assert "only patterns will check each turn" in finished_run.first_result.stderr
    assert "A model screened 0 of 30 sessions" in (finished_run.output_directory / "release/README.md").read_text()


def test_a_model_that_passes_the_controls_screens_every_session_and_reads_the_dialogue(cli, finished_run, tmp_path):
    def generate_reply(body):
        is_first_attempt = "Try " not in body["messages"][-1]["content"]
        is_second_client_turn = (
            body["messages"][0]["content"].startswith("You are a person") and len(body["messages"]) == 4
        )
        return f"Remark {body['seed']}{' sexual mark' * (is_second_client_turn and is_first_attempt)}."

    with serve_judge(generate_reply) as server:
        config_path = write_config(tmp_path, server, audit={"reader_sessions": 12})
        result = cli("run", config_path, "--out", tmp_path / "out", "--from", finished_run.output_directory)
    assert load_release(tmp_path / "out").manifest.recipe["split.inherited"]
    assert not load_release(tmp_path / "out").turns["text"].str.contains(" mark").any()
    audit = json.loads((tmp_path / "out/audit.json").read_text())
    assert sum(band["rejections"].get("sexual", 0) for band in audit["generation"]["by_band"].values()) == 12
    assert (audit["generation"]["screened_sessions"], len(audit["blind_reader"]["evidence"]["sessions"])) == (12, 12)
    assert "Blind reader" in result.stdout
    assert "Items with evidence" in (tmp_path / "out/report/report.html").read_text()


@pytest.mark.optin
def test_a_trajectory_that_exhausts_its_attempts_is_dropped_with_its_reason_and_can_be_retried(cli, server, tmp_path):
    config_path = write_config(tmp_path, server, dataset={"attempts": 2})
    output_directory = tmp_path / "out"
    intake_prefix = json.loads(cli("plan", config_path, "--json").stdout)["prompts"]["counselor"].split("Intake:\n")[1][
        :20
    ]
    server.configure_faults(spoil=intake_prefix)
    assert "1 of 4 trajectories were dropped" in cli("run", config_path, "--out", output_directory, status=1).stderr
    assert not (output_directory / "release").exists()

    cli("run", config_path, "--out", output_directory, "--set", "filter.max_dropped=0.25")
    repeated_count = server.get_stats()["repeated"]
    assert repeated_count <= 3 * 4, "only calls that were in flight when the run stopped may repeat"
    assert list(load_release(output_directory).manifest.dropped.values()) == ["session 1, counselor/t1: empty"]

    server.configure_faults(spoil="no request holds this")
    stderr = cli(
        "run", config_path, "--out", output_directory, "--retry-dropped", "--set", "audit.require_pass=true", status=1
    ).stderr
    assert "audit.require_pass" in stderr
    assert (len(load_release(output_directory).runs), load_release(output_directory).manifest.dropped) == (4, {})
    assert server.get_stats()["repeated"] == repeated_count
