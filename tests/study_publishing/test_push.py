"""`longcounsel push`, with the real `huggingface_hub` client and a stand-in Hub on loopback."""

import hashlib
import json
import random
import socket
from itertools import count

import pytest
from huggingface_hub import constants
from typer.testing import CliRunner

from longcounsel import load_release, verify_release
from longcounsel.edition.latest import advance_latest_pointer
from longcounsel.edition.review.flags import FlagEvent, FlagLog
from longcounsel.errors import InputError, RunError
from longcounsel.flows.cli.application import app
from longcounsel.infra.processes.child_process import find_free_port
from longcounsel.infra.storage import hub as hub_module
from longcounsel.infra.storage import hub_client
from longcounsel.infra.storage.hub import upload_release
from longcounsel.publishing import hub_layout
from longcounsel.publishing.hub_layout import build_hub_layout
from longcounsel.release.format import RUN_FILES
from longcounsel.store import DirectoryStore
from tests.study_publishing.releases import build_draft, publish_release
from tests.support.hub_server import HubRepository, HubResponseError, count_largest_directory, serve_hub
from tests.support.imported_release import write_imported_release
from tests.support.paths import TESTS_DIRECTORY

REPOSITORY_ID = "lab/study"


@pytest.fixture
def hub(monkeypatch, tmp_path):
    resolve_address = socket.getaddrinfo

    def resolve_loopback_address(host, *arguments, **options):
        if host != "127.0.0.1":
            pytest.fail(f"a request was addressed to {host}, not to loopback")
        return resolve_address(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback_address)
    with serve_hub() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.delenv("HUGGING_FACE_HUB_TOKEN", raising=False)
        # The library has read these variables at import.
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path / "token"))
        monkeypatch.setattr(hub_client, "RETRY_DELAYS", (0,))
        monkeypatch.setattr(hub_client, "RATE_LIMIT_DELAYS", (0,))
        yield server


@pytest.fixture
def release_store(edition, tmp_path):
    return publish_release(build_draft(edition, tmp_path / "out"))


def read_files(store):
    return {key: store.get(key) for key in store.list()}


def get_pushed_files(hub):
    return {path: data for path, data in hub.repositories[REPOSITORY_ID].files.items() if path != ".gitattributes"}


def test_the_command_uploads_only_the_release_to_a_private_repository(hub, release_store, tmp_path, monkeypatch):
    monkeypatch.setattr("longcounsel.flows.cli.application.configure_orchestration", lambda: None)
    monkeypatch.setattr("longcounsel.flows.cli.application.configure_logging", lambda verbose: None)
    expected_files = read_files(release_store)
    release_store.put("notes.txt", b"private")
    result = CliRunner().invoke(app, ["push", str(tmp_path / "out"), REPOSITORY_ID], catch_exceptions=False)
    assert f"{hub.url}/datasets/{REPOSITORY_ID} (private)" in result.output
    assert hub.token not in result.output
    assert not any("agent/" in user_agent or "torch/" in user_agent for user_agent in hub.user_agents)
    repository = hub.repositories[REPOSITORY_ID]
    assert (repository.is_private, len(repository.commits), get_pushed_files(hub)) == (True, 1, expected_files)
    assert verify_release(repository.write_files(tmp_path / "download")) == []
    assert upload_release(release_store, REPOSITORY_ID).commit_count == 0


def test_a_schedule_root_is_resolved_to_its_latest_edition(hub, edition, tmp_path):
    store = publish_release(build_draft(edition, tmp_path / "root/first"))
    advance_latest_pointer(DirectoryStore(tmp_path / "root"), "first", "id")
    upload_release(DirectoryStore(tmp_path / "root"), REPOSITORY_ID)
    assert get_pushed_files(hub) == read_files(store)


@pytest.mark.slow
def test_a_release_on_s3_is_uploaded(hub, edition, s3_url):
    store = publish_release(build_draft(edition, s3_url))
    upload_release(store.get_parent(), REPOSITORY_ID)
    assert get_pushed_files(hub) == read_files(store)


def test_a_format_1_release_is_uploaded(hub, tmp_path):
    upload_release(DirectoryStore(TESTS_DIRECTORY / "format1"), REPOSITORY_ID)
    assert verify_release(hub.repositories[REPOSITORY_ID].write_files(tmp_path / "download")) == []


def test_a_public_repository_requires_the_option(hub, release_store):
    assert upload_release(release_store, REPOSITORY_ID, public=True).is_public
    repository = hub.repositories[REPOSITORY_ID]
    release_store.put("README.md", b"Unpublished results")
    with pytest.raises(InputError, match=r"is public.*--public"):
        upload_release(release_store, REPOSITORY_ID)
    assert (repository.is_private, len(repository.commits)) == (False, 1)


@pytest.mark.parametrize(
    ("path", "public", "expected_message"),
    [
        ("patients.csv", True, "would expose"),
        ("train.parquet", False, "overwrite"),
        ("manifest.json", False, "overwrite"),
    ],
)
def test_other_files_are_neither_exposed_nor_overwritten(hub, release_store, path, public, expected_message):
    hub.repositories[REPOSITORY_ID] = HubRepository(True, {path: b"7"})
    with pytest.raises(InputError, match=f"{expected_message}.*{path}"):
        upload_release(release_store, REPOSITORY_ID, public=public)
    assert hub.repositories[REPOSITORY_ID] == HubRepository(True, {path: b"7"})


def test_a_release_that_failed_its_gates_requires_force(hub, edition, tmp_path):
    store = publish_release(build_draft(edition, tmp_path), {"passed": False, "verdict": "Unfit."})
    with pytest.raises(InputError, match=r"Unfit\. Add --force"):
        upload_release(store, REPOSITORY_ID)
    assert hub.repositories == {}
    upload_release(store, REPOSITORY_ID, force=True)
    assert b"Unfit." in get_pushed_files(hub)["croissant.json"]


def test_a_flagged_trajectory_requires_force_while_it_is_in_the_release(hub, edition, tmp_path):
    store = publish_release(build_draft(edition, tmp_path))
    run_id = edition.plan[0].run_id
    FlagLog(DirectoryStore(tmp_path)).append_event(FlagEvent(run_id=run_id, action="flag"))
    with pytest.raises(InputError, match=f"flagged trajectories .1, such as {run_id}.*--force"):
        upload_release(store, REPOSITORY_ID)
    assert hub.repositories == {}
    upload_release(store, REPOSITORY_ID, force=True)
    publish_release(build_draft(edition, tmp_path, [1, 2]))
    assert upload_release(store, REPOSITORY_ID).deleted_count == 3


def test_a_damaged_release_is_refused_even_with_force(hub, release_store):
    release_store.put("train.parquet", b"")
    with pytest.raises(InputError, match=r"train\.parquet does not match its checksum"):
        upload_release(release_store, REPOSITORY_ID, force=True)
    assert hub.repositories == {}


def test_an_update_deletes_stale_runs_and_keeps_other_files(hub, edition, release_store, tmp_path):
    upload_release(release_store, REPOSITORY_ID)
    other_files = {"LICENSE": b"terms", f"{edition.plan[0].run_id}/notes.txt": b"mine", ".gitignore": b"*.jsonl"}
    hub.repositories[REPOSITORY_ID].files |= other_files
    publish_release(build_draft(edition, tmp_path / "out", [1, 2, 3]))
    assert upload_release(release_store, REPOSITORY_ID).deleted_count == 3
    assert get_pushed_files(hub) == read_files(release_store) | other_files


def test_a_card_edited_on_the_hub_stays_until_the_local_card_changes(hub, release_store, package_log):
    upload_release(release_store, REPOSITORY_ID)
    repository = hub.repositories[REPOSITORY_ID]
    repository.files["README.md"] = b"Edited on the Hub"
    assert upload_release(release_store, REPOSITORY_ID).commit_count == 0
    previous_revision = repository.revision
    release_store.put("README.md", b"Edited locally")
    upload_release(release_store, REPOSITORY_ID)
    assert repository.files["README.md"] == b"Edited locally"
    assert previous_revision in package_log.text


def test_a_push_interrupted_at_any_commit_resumes_and_has_no_wrong_manifest(hub, edition, tmp_path, monkeypatch):
    monkeypatch.setattr(hub_module, "MAX_COMMIT_OPERATIONS", 8)
    first_store, second_store, third_store = (
        publish_release(build_draft(edition, tmp_path / str(start), range(start, start + 4))) for start in (0, 3, 5)
    )
    upload_release(first_store, REPOSITORY_ID)
    initial_files = hub.repositories[REPOSITORY_ID].files
    for failure_index in count():
        repository = hub.repositories[REPOSITORY_ID] = HubRepository(True, initial_files)

        def reject_commit(repository, failure_index=failure_index):
            if len(repository.commits) == failure_index:
                raise HubResponseError(503, "Unavailable")

        hub.before_commit = reject_commit
        try:
            upload_release(second_store, REPOSITORY_ID)
            break
        except RunError as error:
            assert "push again to resume" in str(error)
        for path, checksum in json.loads(repository.files.get("manifest.json", "{}")).get("checksums", {}).items():
            assert hashlib.sha256(repository.files[path]).hexdigest() == checksum
        hub.before_commit = lambda repository: None
        # Odd iterations continue with another release, which must also delete the runs of the interrupted one.
        next_store = third_store if failure_index % 2 else second_store
        upload_release(next_store, REPOSITORY_ID)
        assert get_pushed_files(hub) == read_files(next_store)
        if next_store is second_store:
            run_paths = [path for paths in repository.commits for path in paths if "/" in path]
            assert len(run_paths) == len(set(run_paths))
    assert failure_index == 6


@pytest.mark.parametrize("status", [429, 502])
def test_a_transient_failure_is_retried(hub, release_store, status):
    def reject_once(_repository):
        hub.before_commit = lambda repository: None
        raise HubResponseError(status, "Try later")

    hub.before_commit = reject_once
    upload_release(release_store, REPOSITORY_ID)
    assert get_pushed_files(hub) == read_files(release_store)


def test_a_concurrent_commit_stops_the_push(hub, release_store):
    hub.before_commit = lambda repository: repository.commits.append([])
    with pytest.raises(RunError, match="changed during the push"):
        upload_release(release_store, REPOSITORY_ID, public=True)
    assert (get_pushed_files(hub), hub.repositories[REPOSITORY_ID].is_private) == ({}, True)


def test_errors_name_their_cause_without_the_token(hub, release_store, monkeypatch):
    cases = [
        ({"HF_TOKEN": ""}, REPOSITORY_ID, InputError, "no Hugging Face token"),
        ({"HF_TOKEN": "hf_expired"}, REPOSITORY_ID, RunError, "rejected the token"),
        ({"HF_TOKEN": hub.read_only_token}, REPOSITORY_ID, RunError, "no permission"),
        ({}, "other/study", RunError, "no permission"),
        ({}, hub.token, InputError, "OWNER/NAME"),
        ({}, "lab/a/b", InputError, "OWNER/NAME"),
        ({"HF_ENDPOINT": f"http://127.0.0.1:{find_free_port()}"}, REPOSITORY_ID, RunError, "cannot reach"),
    ]
    for variables, repository_id, error_type, expected_message in cases:
        for name, value in (hub.environment | variables).items():
            monkeypatch.setenv(name, value)
        with pytest.raises(error_type, match=expected_message) as raised:
            upload_release(release_store, repository_id)
        assert "hf_" not in str(raised.value)
    assert hub.repositories == {}


def test_invalid_front_matter_is_reported(hub, release_store):
    release_store.put("README.md", b"---\nlicense: [\n---\n")
    with pytest.raises(RunError, match=r"Invalid metadata in README\.md"):
        upload_release(release_store, REPOSITORY_ID)


@pytest.mark.parametrize(("run_count", "expected_run_files"), [(3_690, 11_070), (20_000, 60_000), (34_000, 0)])
def test_the_layout_is_within_the_limits_of_the_hub(release_store, run_count, expected_run_files):
    manifest = load_release(release_store).manifest
    run_ids = random.Random(0).sample(range(10**6), run_count)
    manifest.checksums = {f"{run_id}/{name}": "" for run_id in run_ids for name in RUN_FILES}
    manifest.counts["trajectories"] = run_count
    release_store.put("manifest.json", manifest.model_dump_json().encode())
    layout = build_hub_layout(release_store, manifest)
    assert len(layout.store_keys) == expected_run_files
    assert count_largest_directory(layout.checksums) < 10_000


@pytest.mark.parametrize(("max_grouped_runs", "expected_depths"), [(3, {0, 3}), (2, {0})])
def test_the_download_of_a_large_release_is_valid(
    hub, release_store, tmp_path, monkeypatch, max_grouped_runs, expected_depths
):
    upload_release(release_store, REPOSITORY_ID)
    monkeypatch.setattr(hub_layout, "MAX_UNGROUPED_RUNS", 1)
    monkeypatch.setattr(hub_layout, "MAX_GROUPED_RUNS", max_grouped_runs)
    upload_release(release_store, REPOSITORY_ID)
    assert {path.count("/") for path in get_pushed_files(hub)} == expected_depths
    download_directory = hub.repositories[REPOSITORY_ID].write_files(tmp_path / "download")
    assert verify_release(download_directory) == []
    assert load_release(download_directory).turns.equals(load_release(release_store).turns)
    assert upload_release(DirectoryStore(download_directory), REPOSITORY_ID).commit_count == 0


def test_real_data_is_refused_before_any_request(hub, tmp_path):
    store = DirectoryStore(write_imported_release(tmp_path / "real", client_count=3))
    with pytest.raises(InputError, match="real people's data"):
        upload_release(store, REPOSITORY_ID, force=True)
    assert (hub.user_agents, hub.repositories) == (set(), {})
