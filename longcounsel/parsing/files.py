"""Finds and opens the files that a user names, within the size limits."""

import hashlib
import io
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import orjson

from longcounsel.errors import InputError
from longcounsel.parsing.urls import format_path
from longcounsel.parsing.yaml_loader import load_yaml

MAX_FILE_BYTES = 500_000_000
MAX_YAML_BYTES = 50_000_000
MAX_DOCUMENT_ALIASED_VALUES = 1_000_000
MAX_FILE_COUNT = 20_000
DOCUMENT_FORMAT = 1
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


def find_input_files(path: str | Path, suffixes: tuple[str, ...]) -> list[Path]:
    """Return `path` if it is a file, or else the non-hidden files below it whose names end in one of `suffixes`."""
    path = Path(path)
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise InputError(f"{format_path(path)} is neither a file nor a directory: check the path")
    entries = list_entries(path)
    if len(entries) > MAX_FILE_COUNT:
        raise InputError(f"{path} contains over {MAX_FILE_COUNT:,} files: name the directory of the source itself")
    if not (matching_files := [file for file in entries if file.name.lower().endswith(suffixes) and file.is_file()]):
        raise InputError(f"{path} contains no file that ends in {', '.join(suffixes)}: check the path")
    return matching_files


def list_entries(directory: Path) -> list[Path]:
    """Return the visible files under `directory`, and the linked or unreadable directories, which are not entered.

    The search stops once it has more than `MAX_FILE_COUNT` entries.
    """
    entries: list[Path] = []
    errors: list[OSError] = []
    for parent, subdirectories, file_names in os.walk(directory, onerror=errors.append):
        subdirectories[:] = [name for name in subdirectories if not name.startswith(".")]
        link_names = [name for name in subdirectories if Path(parent, name).is_symlink()]
        entries += [Path(parent, name) for name in (*file_names, *link_names) if not name.startswith(".")]
        if len(entries) > MAX_FILE_COUNT:
            break
    return sorted([*entries, *(Path(error.filename) for error in errors)], key=Path.as_posix)


def read_bytes(path: Path, max_bytes: int = MAX_FILE_BYTES) -> bytes:
    """Return the content of `path`. Raise `InputError` if it is unreadable or larger than `max_bytes`."""
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(
                f"{path} is over the limit of {max_bytes // 1_000_000} MB: check the path, or split the file"
            )
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}): check the path") from None


def decode_utf8(content: bytes, location: str | Path) -> str:
    """Return `content` as text, without a BOM and with newlines normalized. `location` names it in an error."""
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line_number = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{location}, line {line_number}: this is not UTF-8 text; save the file as UTF-8") from None


def read_document(path: Path) -> Any:
    """Return the document at `path`, parsed as JSON if its suffix is `.json` and otherwise as YAML.

    Raise `InputError` if it is invalid, or if its `format` is not `DOCUMENT_FORMAT`.
    """
    is_json = path.suffix.lower() == ".json"
    text = decode_utf8(read_bytes(path, MAX_FILE_BYTES if is_json else MAX_YAML_BYTES), path)
    if is_json:
        try:
            document = orjson.loads(text)
        except orjson.JSONDecodeError as error:
            raise InputError(f"{path} is not valid JSON: {error}") from None
    else:
        document = load_yaml(text, str(path), scalars_as_text=True, max_aliased_values=MAX_DOCUMENT_ALIASED_VALUES)
    version = (
        normalize_keys(document, path).get("format", DOCUMENT_FORMAT) if isinstance(document, dict) else DOCUMENT_FORMAT
    )
    if str(version) not in (f"{DOCUMENT_FORMAT}", f"{DOCUMENT_FORMAT}.0"):
        raise InputError(
            f"{path} has format {version!r:.20}, and this version reads {DOCUMENT_FORMAT}: upgrade longcounsel"
        )
    return document


def normalize_keys(mapping: dict[Any, Any], location: str | Path) -> dict[str, Any]:
    """Return `mapping` with keys in snake case (`Case ID` becomes `case_id`), and without keys whose value is None.

    Raise an `InputError` that names `location` if two keys become equal.
    """
    normalized = {re.sub(r"[\s-]+", "_", str(key).strip().lower()): value for key, value in mapping.items()}
    if len(normalized) < len(mapping):
        raise InputError(f"{location}: two keys differ only in letter case or spacing; merge them")
    return {key: value for key, value in normalized.items() if value is not None}


def convert_to_snake_case(name: str) -> str:
    """Return the words of `name` in lower case, joined by underscores: `Age (group)` becomes `age_group`."""
    return "_".join(re.findall(r"[^\W_]+", name.lower()))


def compute_files_sha256(files: Sequence[Path]) -> str:
    """Return the SHA-256 of the one file in `files`, or for several files that of their hashes joined by newlines."""
    hashes = [hashlib.sha256(read_bytes(file)).hexdigest() for file in files]
    return hashes[0] if len(hashes) == 1 else hashlib.sha256("\n".join(hashes).encode()).hexdigest()
