"""Reads and writes cue bank files: this project's YAML, and (read only) the JSON of the paper's authors."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import orjson
import yaml

from longcounsel.errors import InputError
from longcounsel.hashing import compute_digest
from longcounsel.parsing.files import DOCUMENT_FORMAT, normalize_keys, read_document
from longcounsel.paths import get_builtin_path, get_cache_directory
from longcounsel.phq8 import DIRECTED_ITEMS, DIRECTIONS, ITEMS, SCORES
from longcounsel.sources.cue_bank import Cue, CueBank
from longcounsel.sources.provenance import SourceCredit, SourceLoadReport, build_builtin_credit
from longcounsel.store import DirectoryStore

EITHER_DIRECTION_KEY = "either"
"""The key of the cues without a direction, in a cell that also has cues with one."""
MAX_CUE_CHARACTERS = 2_000


def read_cue_bank(paths: Sequence[str | Path], load_report: SourceLoadReport | None = None) -> CueBank:
    """Merge the cue banks at `paths`, or read the built-in bank if `paths` is empty.

    Provenance and counts are recorded in `load_report`. Raise `InputError` if any cell has no cue.
    """
    load_report = load_report or SourceLoadReport("cues")
    cues: list[Cue] = []
    for path in paths or [get_builtin_path("cues.yaml")]:
        files = load_report.find_files(path, (".yaml", ".yml", ".json"))
        notes = set()
        for file in files:
            document = _parse_mapping(read_document(file), str(file))
            cues += _read_cues(document, file)
            if "mapping" not in document:
                load_report.record_unread_keys(file, document, ("format", "provenance", "cues", "evidence"))
            notes.add(str(document.get("provenance", SourceCredit.note)))
        note = "; ".join(sorted(notes))
        load_report.record_provenance(
            SourceCredit(Path(path).name, note=note) if paths else build_builtin_credit("cue bank", note), files
        )
    bank = CueBank(cues=tuple({(cue.id, cue.direction): cue for cue in cues}.values()))
    load_report.used_count = len(bank.cues)
    if len(cues) > load_report.used_count:
        load_report.excluded_counts["repeated in their cell"] = len(cues) - load_report.used_count
    empty_cells = [
        " ".join(str(part) for part in cell if part is not None)
        for cell, cell_cues in bank.cells.items()
        if not cell_cues
    ]
    if empty_cells:
        raise InputError(
            f"{', '.join(map(str, paths))}: no cue for {', '.join(empty_cells)}; add at least one for each"
        )
    return bank


def dump_cue_bank(
    bank: CueBank, evidence: Mapping[str, Mapping[str, Any]] | None = None, provenance: str = "not stated"
) -> bytes:
    """Serialize `bank` as YAML that `read_cue_bank` accepts, with `provenance` as the note on its origin.

    `evidence` is keyed by cue id, and may include cues that were removed from `bank`.
    """
    cells_by_item: dict[str, dict[int, Any]] = {}
    for cue in sorted(bank.cues, key=lambda cue: (ITEMS.index(cue.item), cue.score)):
        cell = cells_by_item.setdefault(cue.item, {}).setdefault(cue.score, {})
        cell.setdefault(cue.direction or EITHER_DIRECTION_KEY, []).append(cue.text)
    for cells_by_score in cells_by_item.values():
        cells_by_score.update(
            {
                score: cell[EITHER_DIRECTION_KEY]
                for score, cell in cells_by_score.items()
                if list(cell) == [EITHER_DIRECTION_KEY]
            }
        )
    document = {"format": DOCUMENT_FORMAT, "provenance": provenance, "cues": cells_by_item}
    if evidence:
        # A JSON round trip converts tuples and numpy scalars to plain lists and numbers.
        options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS
        document["evidence"] = orjson.loads(orjson.dumps(evidence, default=dict, option=options))
    return yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True, width=10_000).encode()


def cache_cue_bank(content: bytes, file_name: str) -> Path:
    """Write the cue bank `content` to the local cache as `file_name`, and return its path for `sources.cues`.

    The directory is named by a digest of `content`, which may come from any store.
    """
    cache_store = DirectoryStore(
        get_cache_directory("cue-banks") / compute_digest(content.decode(errors="replace"))[:16]
    )
    cache_store.put(file_name, content)
    return cache_store.get_path(file_name)


def _parse_mapping(value: Any, location: str, allowed_keys: Sequence[str] = ()) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(
            f"{location} should hold keys such as {', '.join(allowed_keys) or 'cues'}; see `longcounsel init`"
        )
    value = normalize_keys(value, location)
    if allowed_keys and (unknown_keys := [key for key in value if key not in allowed_keys]):
        raise InputError(f"{location}: {unknown_keys[0]!r:.60} is unknown; use {', '.join(allowed_keys)}")
    return value


def _read_cues(document: dict[str, Any], file: Path) -> Iterator[Cue]:
    is_authors_format = "mapping" in document
    location = f"{file}, {'mapping.phq8' if is_authors_format else 'cues'}"
    raw_items = _parse_mapping(document["mapping"], location).get("phq8") if is_authors_format else document.get("cues")
    items = _parse_mapping(raw_items, location, ITEMS)
    for item in ITEMS:
        raw_scores = items.get(item, {})
        if is_authors_format:
            raw_scores = _parse_mapping(raw_scores, f"{location}.{item}").get("severity_levels", {})
        cells_by_score = _parse_mapping(raw_scores, f"{location}.{item}", [str(score) for score in SCORES])
        for score in SCORES:
            cell_location = f"{location}.{item}.{score}"
            cell = cells_by_score.get(str(score), [])
            has_directions = isinstance(cell, dict) and item in DIRECTED_ITEMS and score > 0
            texts_by_direction = (
                _parse_mapping(cell, cell_location, (EITHER_DIRECTION_KEY, *DIRECTIONS))
                if has_directions
                else {EITHER_DIRECTION_KEY: cell}
            )
            for direction in (None, *DIRECTIONS):
                for text in _parse_cue_texts(
                    texts_by_direction.get(direction or EITHER_DIRECTION_KEY, []), cell_location
                ):
                    yield Cue(item=item, score=score, direction=direction, text=text)


def _parse_cue_texts(cell: Any, location: str) -> Iterator[str]:
    if not isinstance(cell, list):
        raise InputError(
            f"{location} should be a list of cues; only {', '.join(DIRECTED_ITEMS)} above 0 have directions"
        )
    for cue_number, text in enumerate(cell, 1):
        if not isinstance(text, str) or not 0 < len(text.strip()) <= MAX_CUE_CHARACTERS:
            raise InputError(
                f"{location}, cue {cue_number} should be text of 1 to {MAX_CUE_CHARACTERS:,} characters; "
                "put it in quotes if it holds a colon"
            )
        yield " ".join(text.split())
