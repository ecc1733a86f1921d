"""Tests of the settings that a rerun retains, and the stored files that it refuses to overwrite or regenerate."""

import hashlib
import json
import shutil
import zlib

import pytest

from longcounsel.audits.result import read_audit
from longcounsel.config.loader import load_config
from longcounsel.edition.accounting.progress import read_progress
from longcounsel.edition.retained_settings import retain_settings
from longcounsel.edition.snapshot import open_edition, save_snapshot, start_edition
from longcounsel.errors import InputError
from longcounsel.infra.storage.journal import Journal
from longcounsel.store import DirectoryStore
from tests.support.harness import Cli
from tests.support.paths import TESTS_DIRECTORY


@pytest.fixture
def store(tmp_path):
    return DirectoryStore(shutil.copytree(TESTS_DIRECTORY / "format1", tmp_path / "out"))


def read_stored_state(store):
    edition = open_edition(store)
    return list(edition.read_records(edition.plan)), edition.read_drops(), read_audit(store), read_progress(store)


@pytest.mark.parametrize(
    ("key", "data", "expected_cause"),
    [
        ("cues/in_use.json", b'{"cues": [{"item": "sl', "damaged"),
        ("cues/in_use.json", b'{"cues": [{"item": "pain"}]}', "not understood"),
        ("audit.json", b'{"format": 1}', "not understood"),
        ("audit.json", b'{"format": 2}', "newer longcounsel"),
        ("progress.json", b'{"format": 2}', "newer longcounsel"),
    ],
)
def test_a_stored_file_that_is_not_understood_is_an_error(store, key, data, expected_cause):
    store.put(key, data)
    with pytest.raises(InputError, match=f"{key} .*{expected_cause}"):
        read_stored_state(store)


@pytest.mark.parametrize("directory", ["sessions", "dropped"])
@pytest.mark.parametrize("changed_part", ["body", "fingerprint"])
def test_an_intact_but_incompatible_checkpoint_is_an_error(store, directory, changed_part):
    key = min(store.list(directory))
    first_line, _, body = store.get(key).partition(b"\n")
    header = json.loads(first_line)
    if changed_part == "body":
        body = body.replace(b'"rejections"', b'"renamed"')
    else:
        header["fingerprint"] = "of other inputs"
    store.put(key, json.dumps(header | {"sha256": hashlib.sha256(body).hexdigest()}).encode() + b"\n" + body)
    with pytest.raises(InputError, match=key):
        read_stored_state(store)


@pytest.mark.parametrize("line", [b'[2,"place","request",{"text":""}]', b'[1,"place","request",{"words":""}]'])
def test_an_intact_journal_line_that_is_not_understood_is_an_error(store, line):
    with pytest.raises(InputError, match="journal/job"):
        Journal(None, store, "journal/job", "", b"%08x %s" % (zlib.crc32(line), line))


def test_a_new_edition_refuses_a_directory_with_a_users_config(tmp_path):
    (tmp_path / "config.json").write_text('{"mine": true}')
    assert "has config.json" in Cli()("run", "--out", tmp_path, status=2).stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("config.json", '{"mine": true}')]


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        ([("{trajectories: 5}", "dataset.trajectories=20"), ("{trajectories: 5}",), ("{trajectories: 5}",)], (20, 0)),
        ([("{trajectories: 5}", "dataset.trajectories=2"), ("{trajectories: 5}",)], (5, 0)),
        ([("{}", "dataset.trajectories=2", "split.seed=3"), ("{}",)], (2, 3)),
        ([("{}", "dataset.trajectories=20", "split.seed=3"), ("{}", "dataset.trajectories=4", "split.seed=1")], (4, 1)),
        ([("{trajectories: 20}",), ("{trajectories: 5}",)], (5, 0)),
    ],
)
def test_size_and_split_are_retained_unless_they_are_set(tmp_path, commands, expected):
    store = DirectoryStore(tmp_path / "out")
    path = tmp_path / "config.yaml"
    for dataset, *overrides in commands:
        path.write_text(f"dataset: {dataset}")
        retained = retain_settings(load_config(str(path), overrides), overrides, store)
        edition, snapshot = start_edition(retained.config, store)
        save_snapshot(edition, snapshot)
        retained.overridden.save(store)
    assert (len(edition.plan), edition.assignment.seed) == expected
