"""Chooses the SQLite file for the history of local runs, and creates a replacement if it is damaged."""

import contextlib
import re
import sqlite3
from importlib.metadata import version
from pathlib import Path

from longcounsel.logs import get_logger

logger = get_logger(__name__)


def choose_database(home: Path) -> Path:
    """Return the newest database in `home`, or a new one if that is damaged.

    A damaged file keeps its name: other servers may have it open, and SQLite finds its journal by that name.
    """
    generation = _find_newest_generation(home)
    database = get_newest_database(home)
    if database.exists() and (damage := _find_damage(database)):
        replacement = home / f"prefect-{generation + 1}.db"
        logger.warning(
            "%s is damaged (%s). It is left as it is, and a new history starts in %s.",
            database,
            damage,
            replacement.name,
        )
        database = replacement
    if not database.exists():
        get_migration_marker(database).unlink(missing_ok=True)
    database.touch(mode=0o600)
    database.open("r+b").close()  # SQLite would open a read-only file, and fail at the first write
    return database


def get_newest_database(home: Path) -> Path:
    """Return the path of the highest-numbered database in `home`, which may not exist yet."""
    generation = _find_newest_generation(home)
    return home / ("prefect.db" if generation == 1 else f"prefect-{generation}.db")


def _find_newest_generation(home: Path) -> int:
    matches = (re.fullmatch(r"prefect-(\d+)\.db", path.name) for path in home.glob("*.db"))
    return max((int(match[1]) for match in matches if match), default=1)


def get_migration_marker(database: Path) -> Path:
    """Return the path of the file that marks `database` as migrated for the installed version of Prefect."""
    return database.with_name(f"{database.name}.migrated-{version('prefect')}")


def _find_damage(database: Path) -> str | None:
    """Return a description of the damage to `database`, or None. Every page is read, and none is written.

    Raise `sqlite3.Error` if the file is only inaccessible.
    """
    if not database.stat().st_size:  # SQLite treats an empty file as a new database
        return "it is empty" if get_migration_marker(database).exists() else None
    try:
        with contextlib.closing(
            sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro", uri=True, timeout=60)
        ) as connection:
            [result] = connection.execute("PRAGMA integrity_check(1)").fetchone()
    except UnicodeDecodeError:
        return "its schema is unreadable"
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise
        result = str(error)
    return None if result == "ok" else result.splitlines()[-1]
