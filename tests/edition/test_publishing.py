"""Publishing is atomic, verifies the release and preserves the user's files and edits."""

import contextlib
import ctypes
import hashlib
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import count

import pytest

from benchmarks.synthetic_edition import write_edition
from longcounsel import QualityWarning, load_release, verify_release
from longcounsel.edition.checkpoints import Edition
from longcounsel.edition.generated_files import write_generated_files
from longcounsel.edition.selection import Selection, compute_content_digest
from longcounsel.edition.snapshot import open_edition
from longcounsel.errors import RunError
from longcounsel.infra.storage.s3 import S3Store
from longcounsel.infra.stores import open_store
from longcounsel.publishing.card import build_manifest, render_dataset_card
from longcounsel.release.format import GROUND_TRUTH_FILE, TRANSCRIPT_FILE
from longcounsel.release.read import Release
from longcounsel.release.tables import build_session_rows, build_session_table
from longcounsel.release.write import write_release
from longcounsel.store import DirectoryStore
from tests.support.harness import Cli

FAILED_QUALITY = {
    "passed": False,
    "verdict": "Unfit.",
    "gates": [{"name": "total_mae", "passed": False, "advisory": False}],
}


class SimulatedKill(BaseException):
    """Simulates SIGKILL: no `except Exception` handler in the product catches it."""


@pytest.fixture(scope="module")
def edition(tmp_path_factory):
    return write_edition(tmp_path_factory.mktemp("edition"), {"trajectories": 3, "sessions": 2, "exchanges": 2})


def publish_trajectories(edition, output_location, indexes, quality=None, transform_record=lambda record: record):
    records = list(edition.read_records(edition.plan[index] for index in indexes))
    table = build_session_table(row for record in records for row in build_session_rows(record, "train"))
    release = Release.from_table(table, content_id=f"of-{'-'.join(map(str, indexes))}")
    manifest = build_manifest(edition, release, {}, quality or {}, [])
    write_release(
        open_store(output_location), table, map(transform_record, records), manifest, render_dataset_card(manifest, "")
    )


def read_files(store):
    return {key: store.get(key) for key in store.list()}


@pytest.fixture(params=["exchange", "copy", pytest.param("s3", marks=pytest.mark.slow)])
def output_location(request, tmp_path, monkeypatch):
    if request.param == "copy":  # a file system that cannot exchange directories
        monkeypatch.setattr(ctypes, "CDLL", lambda _: None)
    return request.getfixturevalue("s3_url") if request.param == "s3" else str(tmp_path / "out")


def test_a_kill_at_any_write_leaves_the_old_release_or_the_new_one(edition, output_location, monkeypatch):
    is_s3 = output_location.startswith("s3://")
    seen_ids = set()
    # Writes to S3 are slower, so only every 17th write is tested there.
    for kill_index in count(0, 17 if is_s3 else 1):
        publish_trajectories(edition, output_location, [0, 1])
        open_store(output_location).put("release/NOTES.txt", b"mine")
        write_indexes = count()

        def wrap_write(write, write_indexes=write_indexes, kill_index=kill_index):
            def write_or_raise(*arguments):
                if next(write_indexes) >= kill_index:
                    raise SimulatedKill
                write(*arguments)

            return write_or_raise

        with monkeypatch.context() as patch, contextlib.suppress(SimulatedKill):
            for name in ("put", "delete"):
                store_class = S3Store if is_s3 else DirectoryStore
                patch.setattr(store_class, name, wrap_write(getattr(store_class, name)))
            publish_trajectories(edition, output_location, [1, 2])
            break
        assert verify_release(open_store(f"{output_location}/release")) == []
        seen_ids.add(load_release(open_store(output_location)).content_id)
    assert seen_ids == {"of-0-1", "of-1-2"}
    assert sorted(open_store(output_location).list_directories()) == ["release", "release.originals"]
    assert sorted(open_store(f"{output_location}/release").list_directories()) == sorted(
        trajectory.run_id for trajectory in edition.plan[1:]
    )
    assert open_store(output_location).get("release/NOTES.txt") == b"mine"


def test_an_incomplete_release_is_not_published_and_the_old_one_stays(edition, tmp_path):
    publish_trajectories(edition, tmp_path, [0])
    files_before = read_files(DirectoryStore(tmp_path))
    with pytest.raises(RunError, match="different turns"):
        publish_trajectories(
            edition, tmp_path, [0, 1], transform_record=lambda record: replace(record, sessions=record.sessions[:1])
        )
    assert read_files(DirectoryStore(tmp_path)) == files_before


def test_a_checkpoint_that_is_lost_after_the_selection_stops_the_run(edition, tmp_path):
    edition_copy = open_edition(DirectoryStore(shutil.copytree(edition.store.root, tmp_path / "out")))
    content_digests = {
        record.trajectory.run_id: compute_content_digest(record)
        for record in edition_copy.read_records(edition_copy.plan)
    }
    selection = Selection(edition_copy, content_digests, {})
    edition_copy.store.put(max(edition_copy.store.list("sessions")), b"")
    with pytest.raises(RunError, match="changed or removed during this run"):
        list(selection.read_records(selection.trajectories))


@pytest.mark.parametrize(
    ("file_name", "transform_data", "expected_problem"),
    [
        (TRANSCRIPT_FILE, lambda _: b"", "different turns"),
        (TRANSCRIPT_FILE, lambda data: data.replace(b'"text":"', b'"text":"No. ', 1), "different turns"),
        (GROUND_TRUTH_FILE, lambda data: data.replace(b'"sleep": 0', b'"sleep": 3'), "different labels"),
    ],
)
def test_verify_compares_run_files_with_the_parquet_even_if_checksums_match(
    edition, tmp_path, file_name, transform_data, expected_problem
):
    release_directory = shutil.copytree(edition.store.get_path("release"), tmp_path / "release")
    manifest = json.loads((release_directory / "manifest.json").read_text())
    for key in [key for key in manifest["checksums"] if key.endswith(file_name)]:
        (release_directory / key).write_bytes(data := transform_data((release_directory / key).read_bytes()))
        manifest["checksums"][key] = hashlib.sha256(data).hexdigest()
    (release_directory / "manifest.json").write_text(json.dumps(manifest))
    assert expected_problem in verify_release(release_directory)[0]


def test_edits_of_the_card_carry_over_and_other_edits_are_backed_up(edition, output_location):
    store = open_store(output_location)
    publish_trajectories(edition, output_location, [0, 1])
    card = store.get("release/README.md").replace(b"## Labels", b"## Our labels") + b"\nPlease cite our paper."
    user_files = {".git/HEAD": b"ref", "notes.partial": b"draft", f"{edition.plan[0].run_id}/common/notes.txt": b"odd"}
    edited_key = f"{edition.plan[0].run_id}/{TRANSCRIPT_FILE}"
    for key, data in (user_files | {"README.md": card.replace(b"\n", b"\r\n")}).items():
        store.put(f"release/{key}", data)
    assert verify_release(store) == []
    store.put(f"release/{edited_key}", b"my corrections")

    for indexes in ([1], [1, 2]):
        publish_trajectories(edition, output_location, indexes)
    files = read_files(store.get_child("release"))
    assert user_files.items() <= files.items()
    card_texts = (b"## Our labels", b"cite our", b"of-1-2", b"of-0")
    assert [files["README.md"].count(text) for text in card_texts] == [1, 1, 2, 0]
    assert b"my corrections" in read_files(store.get_child("backups")).values()
    assert verify_release(store) == []


def test_a_linked_release_directory_and_links_inside_a_release_stay_links(edition, tmp_path):
    (tmp_path / "repository").mkdir()
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked/release").symlink_to(tmp_path / "repository")
    publish_trajectories(edition, tmp_path / "linked", [0])
    assert load_release(tmp_path / "repository").content_id == "of-0"

    publish_trajectories(edition, tmp_path / "plain", [0])
    (tmp_path / "plain/release/code").symlink_to(tmp_path / "repository")
    (tmp_path / "plain/release/empty").mkdir(mode=0o700)
    publish_trajectories(edition, tmp_path / "plain", [1])
    assert (tmp_path / "plain/release/code").readlink() == tmp_path / "repository"
    assert (tmp_path / "plain/release/empty").stat().st_mode & 0o777 == 0o700


def test_a_generated_file_is_backed_up_only_if_it_is_not_as_it_was_written(tmp_path, package_log):
    store = DirectoryStore(tmp_path)
    for data in (b"first", b"second"):
        write_generated_files(store, {"cues/pruned.yaml": data})
    assert store.list("backups") == []
    store.put("cues/pruned.yaml", b"edited")
    write_generated_files(store, {"cues/pruned.yaml": b"third"})
    assert list(read_files(store.get_child("backups")).values()) == [b"edited"]
    assert store.list("backups")[0] in package_log.text


@pytest.mark.slow
def test_hugging_face_datasets_gives_each_release_its_own_rows(edition, tmp_path):
    publish_trajectories(edition, tmp_path / "a", [0])
    publish_trajectories(edition, tmp_path / "b", [1])
    code = "import datasets; print(*(datasets.load_dataset(f'{n}/release')['train'][0]['run_id'] for n in 'ab'))"
    environment = os.environ | {"HF_HOME": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True)
    assert output.split() == [trajectory.run_id for trajectory in edition.plan[:2]]


def test_readers_warn_that_an_edition_failed_its_gates(edition, tmp_path):
    output_directory = shutil.copytree(edition.store.root, tmp_path / "out")
    publish_trajectories(edition, output_directory, [0], FAILED_QUALITY)
    with pytest.warns(QualityWarning, match="Unfit. Failed gates: total_mae"):
        load_release(output_directory)
    for command in ("verify", "status"):
        assert "Failed gates: total_mae" in Cli()(command, output_directory).stdout
    assert Cli()("show", output_directory, edition.plan[0].run_id).stderr.startswith(
        f"warning: {output_directory}/release: Unfit."
    )


def test_control_characters_in_a_name_do_not_reach_the_card(edition):
    model = edition.config.model.model_copy(update={"name": "red\x1b[31m"})
    renamed_edition = Edition(
        edition.store,
        edition.config.model_copy(update={"model": model}),
        edition.sources,
        edition.fingerprint,
        edition.assignment,
    )
    manifest = build_manifest(renamed_edition, load_release(edition.store), {}, {}, [])
    manifest.sources[0] = manifest.sources[0].model_copy(update={"name": "bell\x07"})
    assert all(line.isprintable() for line in render_dataset_card(manifest, "").split("\n"))
