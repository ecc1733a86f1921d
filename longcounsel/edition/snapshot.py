"""The snapshot of an edition's inputs, and the checks that prevent mixing two editions in one store."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import orjson
from pydantic import BaseModel

from longcounsel.config import Config, ModelSettings
from longcounsel.config.roles import ROLES, SPEAKER_ROLES
from longcounsel.config.schema import STUDY_KEYS
from longcounsel.config.source_settings import SMALL_PROMPTS, SOURCE_ROLES
from longcounsel.edition.accounting.progress import read_progress
from longcounsel.edition.checkpoints import Edition
from longcounsel.edition.generated_files import write_generated_files
from longcounsel.edition.latest import list_scheduled_editions
from longcounsel.edition.layout import (
    LAST_CONFIG_KEY,
    LATEST_POINTER_KEY,
    PROBED_BANK_KEY,
    RESERVED_DIRECTORIES,
    RESERVED_KEYS,
    SESSION_JOURNAL_DIRECTORY,
    SNAPSHOT_KEY,
)
from longcounsel.edition.split import SplitAssignment, assign_cases, check_inheritable
from longcounsel.errors import InputError
from longcounsel.hashing import compute_digest
from longcounsel.parsing.files import compute_files_sha256, find_input_files
from longcounsel.parsing.versioned import read_versioned
from longcounsel.serialization import define_stored_keys
from longcounsel.sources.cue_bank import CueBank
from longcounsel.sources.load import load_sources, read_role
from longcounsel.sources.provenance import SourceLoadReport
from longcounsel.sources.public import resolve_source_path
from longcounsel.sources.types import Provenance, Sources
from longcounsel.store import Store

SNAPSHOT_FORMAT = 1
_READER_VERSION = 2
_FORMAT_1_SUFFIXES = {
    "courses": (".csv", ".tsv", ".jsonl", "parquet"),
    "symptoms": (".xpt", ".csv", ".tsv", ".jsonl", ".parquet"),
}
"""The file suffixes that 0.1.0 read from a directory. A JSON table in that directory does not change its edition."""
_IMPLIED_RECIPE = {"dataset.thinking": "turn"}
"""The values under which an edition was begun if its recipe lacks their keys. They differ from the defaults."""


class Snapshot(BaseModel):
    model_config = define_stored_keys(
        format="format",
        fingerprint="fingerprint",
        recipe="recipe",
        explicit_keys="chosen",
        paths="paths",
        sources="sources",
        assignment="assignment",
        reader_version="reader_version",
    )

    format: int = SNAPSHOT_FORMAT
    fingerprint: str
    recipe: dict[str, Any]
    """The settings that affect a session's content, by dotted key."""
    explicit_keys: list[str]
    """The keys that the user set. The others held defaults, which a later version may change."""
    paths: dict[str, list[str]]
    sources: Sources
    assignment: SplitAssignment | None = None
    """None in a 0.1.0 snapshot, whose split follows from `split.seed` and its profiles."""
    reader_version: int = 1
    """Version 1 read no workbook, no profile table and no `client` column, so these do not change its edition."""


def build_recipe(config: Config) -> dict[str, Any]:
    """Return the settings of `config` that affect a session's content, by dotted key."""
    model_recipe = _build_model_recipe(config.model)
    sections = {
        "dataset": config.dataset.model_dump(mode="json", exclude={"trajectories", *STUDY_KEYS})
        | config.dataset.model_dump(mode="json", include=set(STUDY_KEYS), exclude_defaults=True),
        "model": model_recipe,
        "sources": {"min_age": config.sources.min_age}
        | config.sources.model_dump(include={"course_scale"}, exclude_defaults=True),
        "cues": config.cues.model_dump(mode="json", include=None if config.cues.probe else {"probe"}),
    }
    # The judge is left out, so that a finished edition can be audited by another.
    for role in SPEAKER_ROLES:
        role_recipe = {"extra_body": {}} | _build_model_recipe(config.resolve_role(role).model)
        sections[f"roles.{role}"] = {
            key: value for key, value in role_recipe.items() if value != model_recipe.get(key, {})
        }
    return {f"{section}.{key}": value for section, values in sections.items() for key, value in values.items()}


def _build_model_recipe(model: ModelSettings) -> dict[str, Any]:
    return model.identity | {"questions_per_call": model.form_size}


def start_edition(config: Config, store: Store, parent: SplitAssignment | None = None) -> tuple[Edition, Snapshot]:
    """Return a new edition for `config`, or the existing one in `store`, with its snapshot. Nothing is written.

    A new edition inherits the split assignment `parent`. Raise `InputError` if an existing one conflicts with `config`
    or `parent`. One that failed before it generated anything is replaced instead, so that its config can be corrected.
    """
    snapshot = _read_snapshot(store)
    if snapshot is None:
        _check_unused(store)
        snapshot = _create_snapshot(config, parent)
    elif changes := list(_describe_changes(snapshot, config)):
        if not has_failed_before_generation(store):
            raise InputError(
                f"{store} holds an edition that was made differently:\n  " + "\n  ".join(changes) + "\n"
                "Undo these changes to resume it, or choose another --out for a new edition."
            )
        is_inherited = snapshot.assignment is not None and snapshot.assignment.is_inherited
        snapshot = _create_snapshot(config, parent or (snapshot.assignment if is_inherited else None))
    edition = _build_edition(store, snapshot, config)
    if parent:
        check_inheritable(parent, config.split)
        if moved_case_ids := [
            case_id for case_id, split in edition.assignment.cases.items() if parent.cases.get(case_id, split) != split
        ]:
            raise InputError(
                f"{store} was begun with another split, in which {len(moved_case_ids)} cases are assigned differently: "
                "leave out --from to resume it, or choose another --out"
            )
    edition.plan  # noqa: B018 - an impossible plan is invalid input, so it must raise before the run starts
    return edition, snapshot


def save_snapshot(edition: Edition, snapshot: Snapshot) -> None:
    """Write `snapshot`, unless it is already stored, and the config of `edition`. The caller must hold the lock."""
    stored_snapshot = _read_snapshot(edition.store)
    is_other_edition = stored_snapshot is not None and stored_snapshot.fingerprint != snapshot.fingerprint
    if stored_snapshot is None or (is_other_edition and has_failed_before_generation(edition.store)):
        edition.store.put(SNAPSHOT_KEY, snapshot.model_dump_json().encode())
    elif is_other_edition:
        raise InputError(f"another run has just started a different edition in {edition.store}: choose another --out")
    # These settings may contain secrets, and affect only how the run executes.
    vllm_fields = {"vllm": {"command", "flags"}}
    secret_fields = {"run": {"notify_url", "ray_address"}, "roles": dict.fromkeys(ROLES, vllm_fields), **vllm_fields}
    write_generated_files(
        edition.store, {LAST_CONFIG_KEY: edition.config.model_dump_json(exclude=secret_fields, indent=2).encode()}
    )


def open_edition(store: Store) -> Edition:
    """Return the edition in `store`, with the config of its last run. Raise `InputError` if there is none."""
    snapshot = _read_snapshot(store)
    if snapshot is None:
        raise InputError(f"{store} holds no edition ({SNAPSHOT_KEY} is missing): give the --out of a run")
    return _build_edition(store, snapshot, require_last_config(store))


def require_last_config(store: Store) -> Config:
    """Return the config of the last run in `store`. Raise `InputError` if it is missing or damaged."""
    if config := read_last_config(store):
        return config
    raise InputError(f"{store} holds no run ({LAST_CONFIG_KEY} is missing or damaged): check the path")


def read_last_config(store: Store) -> Config | None:
    """Return the config of the last run in `store`, or None if it is missing or damaged."""
    return read_versioned(store, LAST_CONFIG_KEY, Config, "move it away, then run again to rewrite it", is_derived=True)


def needs_probe(edition: Edition) -> bool:
    """Return True if `cues.probe` is enabled for `edition` and no probed bank is stored yet."""
    return edition.config.cues.probe and _read_probed_bank(edition.store) is None


def save_probed_bank(edition: Edition, bank: CueBank) -> Edition:
    """Store `bank`, the result of the probe, and return `edition` with it. Call this before generating a session."""
    edition.store.put(PROBED_BANK_KEY, bank.model_dump_json().encode())
    return reload_cue_bank(edition)


def reload_cue_bank(edition: Edition) -> Edition:
    """Return `edition` with the cue bank in its store, which a probe may have pruned since it was opened."""
    if not edition.config.cues.probe:
        return edition
    stored_edition = open_edition(edition.store)
    return Edition(
        edition.store, edition.config, stored_edition.sources, stored_edition.fingerprint, stored_edition.assignment
    )


def has_failed_before_generation(store: Store) -> bool:
    """Return True if the last run in `store` failed and nothing is generated, so that its edition may be replaced."""
    progress = read_progress(store)
    return (
        progress is not None
        and progress.state == "failed"
        and not progress.sessions_done
        and store.get(PROBED_BANK_KEY) is None
        and not any(map(store.list, (SESSION_JOURNAL_DIRECTORY, *RESERVED_DIRECTORIES)))
    )


def _check_unused(store: Store) -> None:
    """Raise `InputError` if a new edition in `store` would overwrite or mix with existing files."""
    if store.get(LATEST_POINTER_KEY) is not None or list_scheduled_editions(store):
        raise InputError(f"{store} is the root of a schedule: choose another --out, and add --from to keep its split")
    existing_paths = [key for key in RESERVED_KEYS if store.get(key) is not None]
    existing_paths += [f"{directory}/" for directory in RESERVED_DIRECTORIES if store.list(directory)]
    if existing_paths:
        raise InputError(
            f"{store} has {existing_paths[-1]}, which a run writes, but no {SNAPSHOT_KEY}: "
            "restore that file or choose another --out"
        )


def _create_snapshot(config: Config, parent: SplitAssignment | None) -> Snapshot:
    recipe = build_recipe(config)
    sources = load_sources(config.sources, config.dataset)
    return Snapshot(
        fingerprint=compute_digest([recipe, sources.model_dump(mode="json", exclude={"provenance"})]),
        recipe=recipe,
        explicit_keys=[key for key in recipe if _is_explicitly_set(config, key)],
        paths={role: list(getattr(config.sources, role)) for role in SOURCE_ROLES},
        sources=sources,
        assignment=assign_cases(sources.profiles, config.split, parent),
        reader_version=_READER_VERSION,
    )


def _read_snapshot(store: Store) -> Snapshot | None:
    remedy = (
        "restore it. A new run of the same config into an empty directory writes the same file within seconds, "
        "and checkpoints that match it are kept"
    )
    snapshot = read_versioned(store, SNAPSHOT_KEY, Snapshot, remedy)
    return snapshot and snapshot.model_copy(update={"recipe": _IMPLIED_RECIPE | snapshot.recipe})


def _get_assignment(snapshot: Snapshot, config: Config) -> SplitAssignment:
    """Return the stored assignment, or a new one if `split.seed` changed. An inherited one is never redrawn."""
    stored_assignment = snapshot.assignment
    if stored_assignment and stored_assignment.is_inherited:
        check_inheritable(stored_assignment, config.split)
    elif not stored_assignment or stored_assignment.seed != config.split.seed:
        return assign_cases(snapshot.sources.profiles, config.split)
    return stored_assignment


def _is_explicitly_set(config: Config, key: str) -> bool:
    section, _, field_name = key.partition(".")
    return _is_optional_key(key) or field_name in getattr(config, section).model_fields_set


def _is_optional_key(key: str) -> bool:
    """Return True if a recipe has `key` only when it is set. Any other key that it lacks is from a later version."""
    optional_keys = ("model.extra_body", "sources.course_scale", *(f"dataset.{name}" for name in STUDY_KEYS))
    return key.startswith("roles.") or key in optional_keys


def _describe_changes(snapshot: Snapshot, config: Config) -> Iterator[str]:
    recipe = build_recipe(config)
    for key in recipe | snapshot.recipe:
        old_text, new_text = (
            orjson.dumps(values[key], option=orjson.OPT_SORT_KEYS).decode() if key in values else "unset"
            for values in (snapshot.recipe, recipe)
        )
        is_comparable = _is_optional_key(key) or (key in recipe and key in snapshot.recipe)
        is_changed = is_comparable and snapshot.recipe.get(key, ...) != recipe.get(key, ...)
        if is_changed and (key in snapshot.explicit_keys or _is_explicitly_set(config, key)):
            yield f"{key} was {old_text} and is now {new_text}"
    for role in SOURCE_ROLES:
        if _has_source_changed(snapshot, config, role):
            yield f"sources.{role} has other content than before ({', '.join(snapshot.paths[role]) or 'built-in'})"


def _has_source_changed(snapshot: Snapshot, config: Config, role: str) -> bool:
    """Return True if the sources of `role` in `config` differ from those in `snapshot`.

    Built-in data that an upgrade changed, and files that exist only on another machine, count as unchanged: the
    snapshot's copy is used.
    """
    paths = list(getattr(config.sources, role))
    if (SMALL_PROMPTS in paths) != (SMALL_PROMPTS in snapshot.paths[role]):
        return True
    if paths == snapshot.paths[role]:
        try:
            if not [resolve_source_path(path, role) for path in paths]:
                return False
        except InputError:
            return False

    def list_user_checksums(sources: Iterable[Provenance]) -> list[str]:
        return [source.sha256 for source in sources if source.role == role and not source.is_builtin]

    # An unchanged file is not parsed again, so that a stricter reader cannot prevent a resume.
    files = [Path(resolve_source_path(path, role)) for path in paths if path != SMALL_PROMPTS]
    if files and all(file.is_file() for file in files):
        checksums = [compute_files_sha256([file]) for file in files]
        if checksums == list_user_checksums(snapshot.sources.provenance):
            return False
    if snapshot.assignment is None and role in _FORMAT_1_SUFFIXES and paths == snapshot.paths[role]:
        checksums = [
            compute_files_sha256(find_input_files(resolve_source_path(path, role), _FORMAT_1_SUFFIXES[role]))
            for path in paths
        ]
        if checksums == list_user_checksums(snapshot.sources.provenance):
            return False
    load_report = SourceLoadReport(role, is_legacy=snapshot.reader_version == 1)
    is_content_changed = read_role(config.sources, load_report, config.dataset) != getattr(snapshot.sources, role)
    return is_content_changed and list_user_checksums(load_report.provenance) != list_user_checksums(
        snapshot.sources.provenance
    )


def _read_probed_bank(store: Store) -> CueBank | None:
    remedy = "restore it, or delete it to repeat the probe from its journal"
    return read_versioned(store, PROBED_BANK_KEY, CueBank, remedy)


def _build_edition(store: Store, snapshot: Snapshot, config: Config) -> Edition:
    config_values = config.model_dump()
    for key, value in snapshot.recipe.items():
        section, _, field_name = key.partition(".")
        if section != "roles":  # a role's keys are explicit, so `config` has them too
            config_values[section][field_name] = value
    sources = snapshot.sources
    fingerprint = snapshot.fingerprint
    if bank := _read_probed_bank(store):
        sources = sources.model_copy(update={"cues": bank})
        fingerprint = compute_digest([fingerprint, bank.model_dump()])
    assignment = _get_assignment(snapshot, config)
    config_values["split"]["seed"] = assignment.seed
    return Edition(store, Config.model_validate(config_values), sources, fingerprint, assignment)
