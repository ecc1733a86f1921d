"""Extracts the authors' packaging, and refuses damaged, oversized and unsafe archives."""

import tarfile

import pytest

from benchmarks.interview_corpora import write_authors_package, write_tar
from longcounsel import InputError, import_release, load_release, verify_release
from longcounsel.importing import archives

MEMBER_NAME = "edition/run/common/transcript.jsonl"


@pytest.fixture
def package(tmp_path):
    write_authors_package(tmp_path / "package", ["first", "second"], run_count=3, exchange_count=2)
    return tmp_path / "package"


def test_an_edition_is_extracted_as_a_synthetic_release(package, tmp_path):
    for directory in (package, package / "first"):
        with pytest.raises(InputError, match="longcounsel import"):
            load_release(directory)
    with pytest.raises(InputError, match=r"(?s)several editions.*first/data\.tar\.zst.*second/data\.tar\.zst"):
        import_release(package, out=tmp_path / "out")
    (package / "second/data.tar.zst").unlink()
    (package / "LICENSE").write_text("CC BY-NC 4.0")
    for index, source in enumerate((package, package / "first", package / "first/data.tar.zst")):
        result = import_release(source, out=tmp_path / str(index))
        release = result.load_release()
        assert (result.is_real, release.is_real, len(release.sessions), len(release.turns)) == (False, False, 15, 60)
        assert (result.summary[1], verify_release(result.release)) == ("The checksums match.", [])
    assert (tmp_path / "0/LICENSE").read_text() == "CC BY-NC 4.0"


def test_files_may_be_links_as_in_the_cache_of_the_hub(package, tmp_path):
    for index, path in enumerate([path for path in package.rglob("*") if path.is_file()]):
        path.symlink_to(path.rename(tmp_path / f"blob{index}"))
    assert import_release(package / "first", out=tmp_path / "out").summary[1] == "The checksums match."


def test_a_changed_file_or_a_newer_manifest_is_refused(package, tmp_path):
    with (package / "first/train_val_test_split.json").open("a") as file:
        file.write(" ")
    with pytest.raises(InputError, match="does not match its checksum"):
        import_release(package / "first", out=tmp_path / "out")
    (package / "manifest.json").write_text('{"schema_version": 4, "datasets": []}')
    with pytest.raises(InputError, match="schema_version 4"):
        import_release(package / "second", out=tmp_path / "out")


def test_a_truncated_archive_without_a_manifest_leaves_no_file(package, tmp_path):
    (package / "manifest.json").unlink()
    archive = package / "first/data.tar.zst"
    archive.write_bytes(archive.read_bytes()[:-300])
    with pytest.raises(InputError, match="cannot be read"):
        import_release(archive, out=tmp_path / "out")
    assert list(tmp_path.iterdir()) == [package]
    assert "no checksum" in import_release(package / "second", out=tmp_path / "out").summary[1]


@pytest.mark.parametrize(
    ("files", "limits", "message"),
    [
        ([(f"../{MEMBER_NAME}", b"")], {}, "points outside"),
        ([(MEMBER_NAME, b""), (MEMBER_NAME, b"")], {}, "twice"),
        ([("x" * 2_000_000, b"")], {}, "a header is over the limit"),
        ([(MEMBER_NAME, bytes(101))], {"MAX_MEMBER_BYTES": 100}, "over the limit"),
        ([("video", bytes(2000))], {"MAX_ARCHIVE_BYTES": 1000}, "over the limit"),
        ([("a", b""), ("b", b"")], {"MAX_MEMBER_COUNT": 1}, "over the limit"),
    ],
)
def test_unsafe_and_oversized_members_are_refused(tmp_path, monkeypatch, files, limits, message):
    for name, limit in limits.items():
        monkeypatch.setattr(archives, name, limit)
    write_tar(tmp_path / "data.tar.zst", files)
    with pytest.raises(InputError, match=message):
        import_release(tmp_path / "data.tar.zst", out=tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["data.tar.zst"]


def test_a_link_is_not_followed(tmp_path):
    link = tarfile.TarInfo(MEMBER_NAME)
    link.type, link.linkname = tarfile.SYMTYPE, "target"
    with tarfile.open(tmp_path / "data.tar", "w") as archive:
        archive.addfile(link)
    with pytest.raises(InputError, match="is a link"):
        list(archives.iter_members(tmp_path / "data.tar", lambda name: True))
