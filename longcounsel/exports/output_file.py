"""Creates an export's file atomically, outside any release, and never in place of another file."""

import contextlib
import filecmp
import tempfile
from collections.abc import Iterator
from pathlib import Path

from longcounsel.errors import InputError
from longcounsel.parsing.urls import check_not_url
from longcounsel.release.format import SPLIT_FILE


@contextlib.contextmanager
def create_output_file(location: str | Path) -> Iterator[Path]:
    """Yield a temporary path, whose file is renamed to `location` on exit.

    Raise `InputError` if `location` is inside a release, cannot be written, or exists with other content: it may be a
    sheet that a rater has filled.
    """
    check_not_url(str(location), "--out")
    try:
        path = Path(location).expanduser().resolve()
        if path.exists() and not path.is_file():
            raise InputError(f"--out {location} is a directory or a device: give the path of a new file")
        if release_directory := next((parent for parent in path.parents if (parent / SPLIT_FILE).exists()), None):
            raise InputError(f"--out {location} is inside the release {release_directory}: give a path outside it")
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".export-", dir=path.parent) as directory:
            temporary_path = Path(directory, path.name)
            yield temporary_path
            if not path.exists():
                temporary_path.rename(path)
            elif not filecmp.cmp(temporary_path, path, shallow=False):
                raise InputError(
                    f"{location} exists with other content, and is never overwritten: give another --out, or move it"
                )
    except OSError as error:
        raise InputError(f"cannot write {location} ({error.strerror}): give another --out") from None
