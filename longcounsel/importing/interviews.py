"""Finds the transcripts and labels of a corpus of real interviews, and joins them."""

import contextlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from longcounsel.edition.split import Split, split_cases
from longcounsel.errors import InputError
from longcounsel.hashing import compute_checksum
from longcounsel.importing import daic
from longcounsel.importing.archives import ARCHIVE_SUFFIXES
from longcounsel.importing.labels import ClientLabels, LabelRow, SessionLabel, merge_labels, read_label_file
from longcounsel.importing.records import Interview, InterviewCorpus, Participant, TranscriptSet
from longcounsel.importing.turn_tables import TABLE_SUFFIXES, read_turn_tables
from longcounsel.importing.write import LICENCE, SPLIT_SEED
from longcounsel.parsing.files import compute_files_sha256, find_input_files
from longcounsel.parsing.tabular import MissingTableError
from longcounsel.release.format import CorpusName
from longcounsel.sources.provenance import join_names
from longcounsel.sources.types import Provenance

SpeakerSelection = Literal["client", "both"]
_CORPUS_TITLES: dict[CorpusName, str] = {"daic-woz": "DAIC-WOZ", "e-daic": "E-DAIC", "table": "the user's table"}


def read_interviews(
    source: Path, label_paths: Sequence[Path], speakers: SpeakerSelection | None, split: Split | None
) -> InterviewCorpus:
    """Return the labelled sessions in the file or directory `source`.

    Args:
        source: DAIC-WOZ, E-DAIC, or turn tables.
        label_paths: Label files, or directories of them. If it is empty, the labels are those in `source`.
        speakers: Whose turns to keep. None is `both` for a table, and otherwise `client`.
        split: The split of every person, instead of those in the labels.
    """
    files = find_input_files(source, (*TABLE_SUFFIXES, *ARCHIVE_SUFFIXES))
    participant_files = list(filter(daic.is_participant_file, files))
    is_table = not participant_files
    table_files = [path for path in files if not path.name.lower().endswith(ARCHIVE_SUFFIXES)]
    if is_table and not table_files:
        raise InputError(f"{source} has no table, and no archive named like 300_P.zip: extract it, and give the result")
    # Archives take minutes to read, so an error in their labels is raised first.
    table_transcripts = read_turn_tables(table_files) if is_table else None
    label_files = _read_label_files(label_paths or [source], is_table, are_named=bool(label_paths))
    labels, label_notes = merge_labels([row for rows in label_files.values() for row in rows], is_strict=is_table)
    transcripts = table_transcripts or daic.read_daic_transcripts(participant_files)

    keeps_counselor = speakers == "both" or (speakers is None and is_table)
    interviews, omissions = _join_sessions(transcripts, labels, keeps_counselor)
    notes = [*transcripts.notes, *label_notes]
    if transcripts.corpus == "daic-woz" and keeps_counselor:
        notes.append("The interviewer's follow-up questions depend on the answers, so her turns leak the label.")
    splits: Mapping[str, Split | None] = {client_id: split or labels[client_id].split for client_id in interviews}
    if not any(splits.values()):
        splits = split_cases(interviews, SPLIT_SEED)
        notes.append("The labels give no split, so people were assigned to train, val and test at 7:1:2.")
    omissions["no split"] = [client_id for client_id in interviews if not splits[client_id]]
    omission_notes = [
        f"Left out, with {reason} ({len(names):,}): {join_names(names)}."
        for reason, names in omissions.items()
        if names
    ]
    if not interviews:
        raise InputError(
            "\n  ".join([f"{source} has no session with a label and a client's turn: check the ids", *omission_notes])
        )
    case_prefix = "" if is_table else daic.CASE_PREFIX
    participants = [
        Participant(client_id, case_prefix + client_id, client_split, sessions, labels[client_id].attributes)
        for client_id, sessions in interviews.items()
        if (client_split := splits[client_id])
    ]
    digests = {
        "transcripts": compute_checksum("\n".join(transcripts.checksums).encode()),
        "labels": compute_files_sha256(list(label_files)),
    }
    sources = [
        Provenance(role=role, name=_CORPUS_TITLES[transcripts.corpus], sha256=digest, licence=LICENCE, is_builtin=False)
        for role, digest in digests.items()
    ]
    return InterviewCorpus(transcripts.corpus, participants, sources, notes + omission_notes)


def _read_label_files(paths: Sequence[Path], is_table: bool, are_named: bool) -> dict[Path, list[LabelRow]]:
    """Return the rows of each label file at `paths`. If `are_named`, a file in `paths` must have labels.

    In a directory, any table with labels is read if `is_table`, and otherwise only the official files.
    """
    rows_by_file = {}
    for path in paths:
        if are_named and path.is_file():
            rows_by_file[path] = read_label_file(path)
            continue
        for file in find_input_files(path, (*TABLE_SUFFIXES, *ARCHIVE_SUFFIXES)):
            if not file.name.lower().endswith(ARCHIVE_SUFFIXES) and (is_table or daic.is_official_label_file(file)):
                with contextlib.suppress(MissingTableError):  # such as DAIC-WOZ's list of test ids
                    rows_by_file[file] = read_label_file(file)
    if not rows_by_file:
        expected_files = "a table with client_id and phq8_total" if is_table else "files named like train_split.csv"
        raise InputError(f"{', '.join(map(str, paths))} has no labels ({expected_files}): name them with --labels")
    return rows_by_file


def _join_sessions(
    transcripts: TranscriptSet, labels: Mapping[str, ClientLabels], keeps_counselor: bool
) -> tuple[dict[str, list[Interview]], dict[str, list[str]]]:
    """Return the usable sessions by client id, and the names of the others by what they lack."""
    interviews: dict[str, list[Interview]] = defaultdict(list)
    omissions: dict[str, list[str]] = defaultdict(list)
    visit_offset = any(0 in sessions for sessions in transcripts.turns.values())  # Visits are numbered from 1.
    for client_id in sorted(transcripts.turns.keys() | labels.keys()):
        turns_by_session = transcripts.turns.get(client_id, {})
        labels_by_session = _align_labels(client_id, list(turns_by_session), labels.get(client_id, ClientLabels()))
        for session in sorted(turns_by_session.keys() | labels_by_session.keys(), key=lambda session: session or 0):
            name = client_id if session is None else f"{client_id} session {session}"
            turns = [turn for turn in turns_by_session.get(session, ()) if keeps_counselor or turn[0] == "Client"]
            if not (label := labels_by_session.get(session)):
                omissions["no PHQ-8 total"].append(name)
            elif session not in turns_by_session:
                omissions["a label but no transcript"].append(name)
            elif all(speaker != "Client" for speaker, _ in turns):
                omissions["no turn of the client"].append(name)
            else:
                visit = 1 if session is None else session + visit_offset
                interviews[client_id].append(Interview(visit, turns, label.total, label.items))
    return interviews, omissions


def _align_labels(client_id: str, sessions: list[int | None], client: ClientLabels) -> dict[int | None, SessionLabel]:
    """Return the labels of `client` under the keys of `sessions`. Without session numbers, there must be only one."""
    if not (sessions and client.sessions and (None in sessions or None in client.sessions)):
        return client.sessions
    if len(sessions) > 1 or len(client.sessions) > 1:
        raise InputError(
            f"{client_id} has several sessions, but a file does not number them: add a column called session to both "
            "the turns and the labels"
        )
    return {sessions[0]: next(iter(client.sessions.values()))}
