"""Directories that only their owner can open, and temporary ones for when the user's home is full or read-only."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from longcounsel.errors import RunError
from longcounsel.logs import get_logger
from longcounsel.paths import get_data_directory

from ..environment import use_data_directory

_HISTORY_BYTES = 8 * 2**20
_DATA_DIRECTORIES = {"prefect": _HISTORY_BYTES, "claims": 4096, "logs": 4096}
"""The names that `get_data_directory` is called with, and the free bytes that each needs."""
_TEMPORARY_ROOTS = ("/tmp", "/var/tmp", "/dev/shm")
logger = get_logger(__name__)


def check_writable(directory: Path, byte_count: int = 4096) -> None:
    """Raise `OSError` unless `byte_count` bytes fit in `directory`. A real write also detects an exceeded quota."""
    with tempfile.TemporaryFile(dir=directory) as probe_file:
        probe_file.write(bytes(byte_count))


def make_private_directory(directory: Path, byte_count: int = 4096) -> None:
    """Create `directory`, or restrict it to its owner. Raise `OSError` unless `byte_count` bytes fit in it."""
    directory.mkdir(parents=True, exist_ok=True, mode=0o700)
    if directory.stat().st_mode & 0o077:
        directory.chmod(0o700)
    check_writable(directory, byte_count)


def find_temporary_root() -> Path:
    """Return the first writable system temporary directory, or raise `RunError`.

    `TMPDIR` is ignored: Ray's socket paths must be short, and it may be on the file system that is full.
    """
    for root in map(Path, _TEMPORARY_ROOTS):
        with contextlib.suppress(OSError):
            check_writable(root, _HISTORY_BYTES)
            return root
    raise RunError(f"each of {', '.join(_TEMPORARY_ROOTS)} is full or read-only: free some space")


@contextlib.contextmanager
def create_temporary_directory() -> Iterator[Path]:
    """Yield a new directory with mode 0700, which is removed on exit."""
    with tempfile.TemporaryDirectory(prefix="lc-", dir=find_temporary_root(), ignore_cleanup_errors=True) as directory:
        yield Path(directory)


@contextlib.contextmanager
def use_temporary_home() -> Iterator[None]:
    """Point `get_data_directory` at a temporary directory, for this process and its children, until exit."""
    with create_temporary_directory() as home, use_data_directory(home):
        for name in _DATA_DIRECTORIES:
            make_private_directory(get_data_directory(name))
        yield


def ensure_writable_home() -> contextlib.AbstractContextManager[None]:
    """Make the data directories private. Return a context manager that replaces all of them if one is unwritable."""
    failures = []
    for name, byte_count in _DATA_DIRECTORIES.items():
        try:
            make_private_directory(get_data_directory(name), byte_count)
        except OSError as error:
            failures.append(f"cannot write to {get_data_directory(name)} ({error.strerror})")
    if not failures:
        return contextlib.nullcontext()
    warn_of_temporary_home(f"{failures[0]}: free some space, or set LONGCOUNSEL_HOME to a writable directory")
    return use_temporary_home()


def warn_of_temporary_home(cause: str) -> None:
    """Log a warning that a temporary home is in use because of `cause`."""
    logger.warning("%s. This command's local history and server logs are deleted on exit.", cause)
