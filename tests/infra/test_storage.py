"""Stores, locks, the journal and the snapshot, in a directory and on S3."""

import asyncio
import json
import pickle
from dataclasses import replace

import pytest

from longcounsel.config.loader import load_config
from longcounsel.edition.layout import SNAPSHOT_KEY, get_journal_key
from longcounsel.edition.snapshot import save_snapshot, start_edition
from longcounsel.errors import InputError, LockLostError, RunError, StoreLockedError
from longcounsel.infra.storage import lease
from longcounsel.infra.storage.journal import open_journal
from longcounsel.infra.storage.lock import is_store_locked, lock_store
from longcounsel.infra.storage.s3 import get_s3_client
from longcounsel.infra.stores import open_store
from longcounsel.llm.protocol import Reply, Request, Usage
from longcounsel.store import DirectoryStore
from tests.support.harness import wait_until
from tests.support.s3_proxy import serve_s3_proxy


@pytest.fixture(params=["directory", pytest.param("s3", marks=pytest.mark.slow)])
def store(request, tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "_RENEW_SECONDS", 0.2)
    return open_store(tmp_path / "out" if request.param == "directory" else request.getfixturevalue("s3_url"))


def test_get_put_list_and_delete(store):
    for key in ("a/b/c", "a/d", "ab"):
        store.put(key, key.encode())
    assert sorted(store.list("a")) == ["a/b/c", "a/d"]
    assert pickle.loads(pickle.dumps(store)).get_child("a").get("b/c") == b"a/b/c"
    store.delete("a/d")
    store.delete("a/d")
    assert (store.get("a/d"), store.list("none"), sorted(store.list())) == (None, [], ["a/b/c", "ab"])
    with pytest.raises(InputError, match="outside"):
        store.put("../escape", b"")


def test_a_second_run_is_refused_only_while_the_first_holds_the_lock(store):
    with lock_store(store):
        assert is_store_locked(store)
        with pytest.raises(StoreLockedError), lock_store(store):
            pass
    assert not is_store_locked(store)
    with lock_store(store) as check_lock:
        check_lock()


@pytest.mark.slow
def test_a_dead_runs_lease_is_taken_over_and_a_lost_one_is_noticed(s3_url, monkeypatch):
    monkeypatch.setattr(lease, "_RENEW_SECONDS", 0.2)
    monkeypatch.setattr(lease, "_LEASE_SECONDS", 3)
    store = open_store(s3_url)
    store.put("lock", b"a run that was killed")
    with lock_store(store) as check_lock:
        check_lock()

        def is_lock_loss_detected():
            store.put("lock", b"a run that took over")
            try:
                check_lock()
            except RunError:
                return True

        wait_until(is_lock_loss_detected)
    assert store.get("lock") == b"a run that took over"


def test_a_deleted_lock_is_taken_again_unless_another_run_has_it(store):
    with lock_store(store) as check_first_lock:
        store.delete("lock")
        check_first_lock()
        assert is_store_locked(store)
        store.delete("lock")
        with lock_store(store) as check_second_lock:
            with pytest.raises(LockLostError):
                check_first_lock()
            check_second_lock()


@pytest.mark.slow
def test_store_operations_wait_out_an_outage_and_repeat_a_broken_body(s3_url, monkeypatch, request):
    store = open_store(s3_url, outage_timeout=2)
    with serve_s3_proxy() as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.url)
        get_s3_client.cache_clear()
        request.addfinalizer(get_s3_client.cache_clear)
        proxy.start_outage(1)
        store.put("key", b"value")
        proxy.remaining_truncation_count = 1
        assert (store.get("key"), proxy.remaining_truncation_count) == (b"value", 0)

        proxy.start_outage(60)
        with pytest.raises(RunError, match="SlowDown"):
            store.list()
        refused_count = proxy.refused_count
        with pytest.raises(RunError, match="SlowDown"):
            store.delete("key")
        assert proxy.refused_count == refused_count + 1, "a cleanup operation after an outage must not retry"


def test_the_journal_answers_only_the_same_request_of_the_same_model(store):
    first_request, second_request = (
        Request(f"t{index}", "client", [{"role": "user", "content": "Hi"}], index, 9) for index in (1, 2)
    )
    received_requests = []

    async def call_model(request):
        received_requests.append(request)
        return Reply(f"reply {len(received_requests)}", usage=Usage(1, 2, 0, 3))

    def send_requests(*requests, identity="m"):
        async def send_through_journal():
            async with open_journal(call_model, store, "job", identity) as journal:
                return [(await journal(request)).text for request in requests]

        return asyncio.run(send_through_journal())

    assert (
        send_requests(first_request, second_request)
        == send_requests(first_request, second_request)
        == ["reply 1", "reply 2"]
    )
    store.put(get_journal_key("job"), store.get(get_journal_key("job"))[:-5])
    assert (
        send_requests(first_request, second_request)
        == send_requests(first_request, second_request)
        == ["reply 1", "reply 3"]
    )
    assert send_requests(replace(first_request, seed=9)) + send_requests(first_request, identity="other") == [
        "reply 4",
        "reply 5",
    ]


def start_quickstart_edition(store, *overrides):
    edition, snapshot = start_edition(load_config("quickstart", overrides, is_general=True), store)
    save_snapshot(edition, snapshot)
    return edition


def test_changed_sources_are_refused_but_absent_ones_come_from_the_snapshot(tmp_path):
    store = open_store(tmp_path / "out")
    courses_path = tmp_path / "courses.csv"
    header = "id,visit_1,visit_2,visit_3,visit_4,visit_5\n"
    courses_override = f"sources.courses={courses_path}"
    courses_path.write_text(header + "a,1,2,3,4,5\n")
    first_edition = start_quickstart_edition(store, courses_override)
    courses_path.write_text((header + "a,1,2,3,4,5\n").replace(",", ";"))
    assert start_quickstart_edition(store, courses_override).fingerprint == first_edition.fingerprint
    courses_path.write_text(header + "a,1,2,3,4,6\n")
    for overrides in ([courses_override], []):
        with pytest.raises(InputError, match=r"sources\.courses has other content"):
            start_quickstart_edition(store, *overrides)
    courses_path.unlink()
    assert start_quickstart_edition(store, courses_override).plan == first_edition.plan


def test_a_json_table_that_a_released_edition_skipped_does_not_prevent_resuming_it(tmp_path):
    store = open_store(tmp_path / "out")
    courses_store = DirectoryStore(tmp_path / "courses")
    courses_store.put("a.csv", b"id,visit_1,visit_2,visit_3,visit_4,visit_5\na,1,2,3,4,5\n")
    first_edition = start_quickstart_edition(store, f"sources.courses={courses_store}")
    courses_store.put("b.json", json.dumps([{"id": "b"} | {f"visit_{visit}": 9 for visit in range(1, 6)}]).encode())
    with pytest.raises(InputError, match="has other content"):
        start_quickstart_edition(store, f"sources.courses={courses_store}")
    store.put(SNAPSHOT_KEY, json.dumps(json.loads(store.get(SNAPSHOT_KEY)) | {"assignment": None}).encode())
    assert start_quickstart_edition(store, f"sources.courses={courses_store}").plan == first_edition.plan


def test_an_upgrade_that_changes_prompts_or_defaults_does_not_prevent_resuming_a_run(tmp_path):
    store = open_store(tmp_path)
    start_quickstart_edition(store)
    old_snapshot = json.loads(store.get(SNAPSHOT_KEY))
    old_snapshot["sources"]["prompts"]["client.j2"] = "An older prompt."
    old_snapshot["recipe"]["model.top_p"] = 0.5
    store.put(SNAPSHOT_KEY, json.dumps(old_snapshot).encode())
    edition = start_quickstart_edition(store)
    assert (edition.sources.prompts["client.j2"], edition.config.model.top_p) == ("An older prompt.", 0.5)
    store.put(SNAPSHOT_KEY, json.dumps(old_snapshot | {"format": 99}).encode())
    with pytest.raises(InputError, match="newer longcounsel"):
        start_quickstart_edition(store)
