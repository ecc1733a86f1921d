"""The viewer's HTTP interface, its catalog of a changing store, and the effect of flags on a run."""

import json
import re
import shutil
import socket
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil
import pytest

import longcounsel
from benchmarks.synthetic_edition import copy_in_authors_layout, write_edition
from longcounsel.edition.accounting.progress import Progress
from longcounsel.edition.layout import get_session_key
from longcounsel.edition.records import Drop
from longcounsel.edition.retained_settings import retain_settings
from longcounsel.edition.review import regeneration
from longcounsel.edition.review.flags import FlagEvent, FlagLog
from longcounsel.edition.snapshot import open_edition
from longcounsel.errors import InputError
from longcounsel.flows.lifecycle.run_setup import open_run
from longcounsel.infra.stores import open_store
from longcounsel.reporting.browsing.catalog import EditionCatalog
from longcounsel.reporting.browsing.search import SearchRequest
from longcounsel.store import DirectoryStore
from tests.support.harness import Cli, wait_until
from tests.support.paths import TESTS_DIRECTORY


@pytest.fixture(scope="module")
def original_edition(tmp_path_factory):
    return write_edition(tmp_path_factory.mktemp("original"), {"trajectories": 4, "sessions": 2, "exchanges": 2}, 5)


@pytest.fixture
def edition(original_edition, tmp_path):
    shutil.copytree(original_edition.store.root, tmp_path / "out")
    return open_edition(DirectoryStore(tmp_path / "out"))


def create_client(url, password):
    return httpx.Client(base_url=f"{url}api/", headers={"Authorization": f"Bearer {password}"}, trust_env=False)


def get_statuses(catalog):
    catalog.read_changes()
    return dict(catalog.build_index()["statuses"])


def start_run(edition, overrides=(), regenerated_run_ids=(), **dataset_changes):
    """Set up a run on `edition` as `longcounsel run` does, and return its excluded run ids."""
    config = edition.config.model_copy(update={"dataset": edition.config.dataset.model_copy(update=dataset_changes)})
    retained = retain_settings(config, overrides, edition.store, regenerated_run_ids)
    with open_run(retained.config, edition.store, regenerated_run_ids=regenerated_run_ids) as run:
        retained.overridden.save(edition.store)
        assert not {entry.run_id for entry in run.edition.included_plan} & set(retained.config.filter.exclude)
        return list(retained.config.filter.exclude)


def test_nothing_is_read_or_written_without_the_password(edition):
    run_id = edition.plan[0].run_id
    event = {"run_id": run_id, "action": "flag", "note": "n"}
    with longcounsel.view(str(edition.store)) as viewer, create_client(viewer.url, viewer.password) as client:
        for password in ("wrong", viewer.password[:-1]):
            with create_client(viewer.url, password) as stranger:
                for path in ("status", "summary", "releases/0/index", f"releases/0/trajectory?run={run_id}"):
                    assert stranger.get(path).status_code == 401
                for path in ("releases/0/flags", "releases/0/search"):
                    assert stranger.post(path, json=event).status_code == 401
        page = httpx.get(viewer.url, trust_env=False)
        assert run_id not in page.text and viewer.password not in page.text + repr(viewer)
        assert page.headers["Content-Security-Policy"] == "frame-ancestors 'none'"
        assert client.get("status", headers={"Host": "rebound.example"}).status_code == 403
        preflight = httpx.options(f"{viewer.url}api/status", headers={"Origin": "null"}, trust_env=False)
        assert "Access-Control-Allow-Origin" not in preflight.headers
        assert longcounsel.read_flags(str(edition.store)) == []
        assert client.get("status").status_code == 200


def test_bad_requests_get_a_reason_and_store_nothing(edition):
    run_id = edition.plan[0].run_id
    locations = (edition.store.root, edition.store.root / "release")
    with longcounsel.view(*locations) as viewer, create_client(viewer.url, viewer.password) as client:
        for path, body, message in (
            ("0/flags", {"run_id": "../absent", "action": "flag"}, "has no trajectory"),
            ("0/flags", {"run_id": run_id, "action": "delete"}, "action"),
            ("0/flags", {"run_id": run_id, "action": "flag", "format": 2}, "format"),
            ("0/flags", {"run_id": run_id, "action": "flag", "note": "n" * 10_001}, "note"),
            ("1/flags", {"run_id": run_id, "action": "flag"}, "must not change"),
            ("0/search", {"pattern": "(", "run_ids": [run_id]}, "regular expression"),
        ):
            response = client.post(f"releases/{path}", json=body)
            assert (response.status_code, message in response.text) == (400, True), response.text
        assert client.get("releases/0/trajectory?run=absent").status_code == 400
        assert client.get("releases/2/index").status_code == 404
    assert edition.store.list("flags") == []


def test_bad_arguments_are_refused(edition, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        for locations, options, message in (
            ([], {}, "at least one"),
            ([tmp_path / "absent"], {}, "holds no release"),
            ([edition.store.root], {"report": tmp_path}, "has no report.json"),
            ([edition.store.root], {"port": listener.getsockname()[1]}, "cannot be used"),
        ):
            with pytest.raises(InputError, match=message):
                longcounsel.view(*locations, **options)
    with pytest.raises(InputError, match="holds no run"):
        longcounsel.read_flags(tmp_path / "absent")


@pytest.mark.slow
def test_the_command_serves_s3_on_loopback_and_keeps_its_password_out_of_logs(edition, s3_url):
    store = open_store(s3_url)
    for key in edition.store.list():
        store.put(key, edition.store.get(key))
    record = edition.read_record(edition.plan[1])
    run_id = record.trajectory.run_id
    with Cli().start_process("view", s3_url) as process:
        try:
            output = process.stdout.readline() + process.stdout.readline()
            url, password_path = re.search(r"(http://\S+/)#.*password in (\S+)", output, re.DOTALL).groups()
            password = Path(password_path).read_text().strip()
            assert stat.S_IMODE(Path(password_path).parent.stat().st_mode) == 0o700
            connections = psutil.Process(process.pid).net_connections()
            assert [entry.laddr.ip for entry in connections if entry.status == "LISTEN"] == ["127.0.0.1"]
            with create_client(url, password) as client:
                sessions = client.get("releases/0/trajectory", params={"run": run_id}).json()["sessions"]
                assert sessions[1]["turns"] == [[turn.speaker, turn.text] for turn in record.sessions[1].turns]
                client.post("releases/0/flags", json={"run_id": run_id, "action": "flag", "note": "On S3."})
        finally:
            process.terminate()
        output += "".join(process.communicate())
    assert (process.returncode, password in output, Path(password_path).exists()) == (0, False, False)
    assert [flag.events[0].note for flag in longcounsel.read_flags(s3_url)] == ["On S3."]


def test_the_catalog_follows_a_run_from_its_first_checkpoint_to_a_regeneration(edition, tmp_path):
    store = edition.store
    run_ids = [trajectory.run_id for trajectory in edition.plan]
    for name in ("release", "sessions"):
        shutil.move(store.root / name, tmp_path / name)
    catalog = EditionCatalog("out", store)
    assert (get_statuses(catalog), catalog.build_index()["rows"], catalog.ensure_audited()) == ({}, [], None)
    assert catalog.search_turns(SearchRequest(pattern="a", run_ids=[]))["turnCount"] == 0

    shutil.copytree(tmp_path / "sessions", store.root / "sessions")
    for run_id in run_ids[:2]:
        store.delete(get_session_key(run_id, 2))
    store.put(get_session_key(run_ids[3], 1), b"damaged")
    edition.save_drop(Drop(run_ids[1], 2, "client/t1: empty", ()))
    Progress().save(store)
    assert get_statuses(catalog).items() >= {run_ids[0]: "unfinished", run_ids[1]: "dropped"}.items()
    assert sorted(row[0] for row in catalog.build_index()["rows"]) == sorted(run_ids[:3])
    assert catalog.search_turns(SearchRequest(pattern=".", run_ids=run_ids))["turnCount"] == (1 + 1 + 2) * 4
    unpublished_trajectory = catalog.build_trajectory(run_ids[2])

    shutil.move(tmp_path / "release", store.root / "release")
    store.put("published", b"stamp")
    assert (get_statuses(catalog), catalog.build_trajectory(run_ids[2])) == ({}, unpublished_trajectory)

    regeneration.start_regenerations(edition, [edition.plan[2]], lambda: None)
    key = get_session_key(run_ids[2], 1)
    store.put(key, (tmp_path / key).read_bytes())
    assert get_statuses(catalog) == {run_ids[2]: "unfinished"}
    assert catalog.build_trajectory(run_ids[2])["regenerationCount"] == 1
    assert catalog.search_turns(SearchRequest(pattern=".", run_ids=[run_ids[2]]))["turnCount"] == 4


def test_stored_editions_and_the_authors_layout_open(edition, tmp_path):
    copy_in_authors_layout(edition.store.root / "release", tmp_path / "theirs")
    stored_names = ("format1", "format1_half_made", "format1_schedule/root")
    locations = [tmp_path / "theirs", *(TESTS_DIRECTORY / name for name in stored_names)]
    with longcounsel.view(*locations) as viewer, create_client(viewer.url, viewer.password) as client:
        wait_until(lambda: not any(entry["isLoading"] for entry in client.get("status").json()["releases"]))
        assert [entry["error"] for entry in client.get("status").json()["releases"]] == [None] * 4
        for number in range(4):
            index = client.get(f"releases/{number}/index").json()
            trajectory = client.get(f"releases/{number}/trajectory", params={"run": index["rows"][0][0]}).json()
            assert trajectory["sessions"][0]["turns"] and trajectory["sessions"][0]["reading"] is None
    assert "stored without evidence" in index["reader"]["unavailable"]


def test_a_flag_excludes_until_it_is_cleared_or_its_version_is_regenerated(edition):
    first_id, second_id, _, last_id = (trajectory.run_id for trajectory in edition.plan)
    log = FlagLog(edition.store)
    for run_id in (first_id, second_id):
        log.append_event(FlagEvent(run_id=run_id, action="flag", note="Out of character."))
    assert start_run(edition) == [first_id, second_id]
    assert start_run(edition, ["filter.exclude=[]"]) == [first_id, second_id]
    log.append_event(FlagEvent(run_id=first_id, action="clear"))
    assert start_run(edition) == [second_id]
    assert start_run(edition, regenerated_run_ids=[second_id.upper()]) == []
    assert start_run(edition) == []
    assert [(flag.status, flag.events[0].note) for flag in log.read_flags()] == [
        ("cleared", "Out of character."),
        ("regenerated", "Out of character."),
    ]

    log.append_event(FlagEvent(run_id=second_id, action="flag", regeneration_count=1))
    log.append_event(FlagEvent(run_id=second_id, action="clear", regeneration_count=0))
    log.append_event(FlagEvent(run_id=last_id, action="flag"))
    assert start_run(edition, ["dataset.trajectories=3"], trajectories=3) == [second_id, last_id]


def test_concurrent_reviewers_lose_no_note_and_a_damaged_one_stops_a_run(edition):
    def append_note(number):
        FlagLog(edition.store).append_event(FlagEvent(run_id=edition.plan[0].run_id, action="flag", note=str(number)))

    with ThreadPoolExecutor(8) as executor:
        list(executor.map(append_note, range(40)))
    edition.store.put("flags/notes.txt", b"A user's own file.")
    (flag,) = longcounsel.read_flags(edition.store.root)
    assert sorted(int(event.note) for event in flag.events) == list(range(40))
    key = min(edition.store.list("flags"))
    stored_fields = ["format", "run_id", "action", "note", "session", "turn", "regeneration_count", "time"]
    assert list(json.loads(edition.store.get(key))) == stored_fields
    edition.store.put(key, b"{")
    with pytest.raises(InputError, match=f"{key} is damaged"):
        start_run(edition)
