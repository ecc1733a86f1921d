"""The check of a store's permissions and free space."""

import errno
import socket
import tempfile
import time

import pytest

from longcounsel.infra.diagnostics import store_checks
from longcounsel.infra.diagnostics.store_checks import check_store
from longcounsel.infra.storage.lock import is_store_locked, lock_store
from longcounsel.infra.storage.s3 import get_s3_client
from longcounsel.infra.stores import open_store
from tests.diagnostics.machine_support import GIB, run_http_server, set_free_space


@pytest.fixture
def set_s3_endpoint(monkeypatch):
    def set_endpoint(url):
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        get_s3_client.cache_clear()
        get_s3_client()

    yield set_endpoint
    get_s3_client.cache_clear()


def test_a_new_directory_is_not_created(tmp_path, monkeypatch):
    set_free_space(monkeypatch, 2)
    store = open_store(tmp_path / "editions/first")
    assert [result.status for result in check_store(store, GIB)] == ["ok", "ok"]
    assert [result.status for result in check_store(store, 3 * GIB)] == ["ok", "warning"]
    assert [result.status for result in check_store(store, 5 * GIB)] == ["ok", "failed"]
    assert list(tmp_path.iterdir()) == []


def test_a_running_edition_keeps_its_lock(tmp_path):
    store = open_store(tmp_path)
    with lock_store(store) as check_ownership:
        assert check_store(store, 0)[0].status == "ok"
        assert is_store_locked(store)
        check_ownership()
        assert [path.name for path in tmp_path.iterdir()] == ["lock"]


def test_an_unusable_directory_fails(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    assert "Not a directory" in check_store(open_store(tmp_path / "file/out"), 0)[0].detail

    def refuse_directory(*_):  # permission bits do not restrict root
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(tempfile, "mkdtemp", refuse_directory)
    result = check_store(open_store(tmp_path), 0)[0]
    assert (result.status, result.detail) == ("failed", f"cannot use {tmp_path}: Permission denied")
    assert "permissions" in result.remedy


def test_a_bucket_is_left_empty(s3_url):
    store = open_store(s3_url)
    assert [result.status for result in check_store(store, GIB)] == ["ok"]
    assert store.get_parent().get_parent().list() == []
    (result,) = check_store(open_store("s3://no-such-bucket/out"), 0)
    assert (result.status, "s3://no-such-bucket/out answered NoSuchBucket" in result.detail) == ("failed", True)


@pytest.mark.parametrize(("denied_method", "expected_text"), [("DELETE", "cannot delete"), ("PUT", "cannot write")])
def test_a_denied_operation_is_named(set_s3_endpoint, denied_method, expected_text):
    allowed_methods = []

    def respond(method, _):
        if method == denied_method:
            return 403, {}, b"<Error><Code>AccessDenied</Code></Error>"
        allowed_methods.append(method)
        return 200, {}, b"<ListBucketResult/>"

    with run_http_server(respond) as url:
        set_s3_endpoint(url)
        (result,) = check_store(open_store("s3://bucket/out"), 0)
    assert (result.status, expected_text in result.detail, "AccessDenied" in result.detail) == ("failed", True, True)
    assert "PUT" not in allowed_methods


def test_an_unresponsive_endpoint_times_out(set_s3_endpoint, monkeypatch):
    monkeypatch.setattr(store_checks, "_TIMEOUT_SECONDS", 0.2)
    monkeypatch.setattr(store_checks, "_OUTAGE_TIMEOUT_SECONDS", 0)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        set_s3_endpoint(f"http://127.0.0.1:{listener.getsockname()[1]}")
        start_time = time.monotonic()
        (result,) = check_store(open_store("s3://bucket/out"), 0)
    assert time.monotonic() - start_time < 5
    assert (result.status, "did not respond" in result.detail) == ("failed", True)
