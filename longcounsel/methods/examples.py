"""Converts a release into the examples that methods receive, which exclude run ids and hidden states."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from longcounsel.edition.split import Split
from longcounsel.errors import InputError
from longcounsel.hashing import compute_digest
from longcounsel.methods.method import Example, ExampleTurn, Labelled, Transcript
from longcounsel.phq8 import ITEMS
from longcounsel.release.read import Release
from longcounsel.release.tables import SESSION_KEY_COLUMNS
from longcounsel.scoring.leaderboard import HistoryWindow
from longcounsel.scoring.score import select_sessions

_LABEL_COLUMNS = [f"self_report_{item}" for item in ITEMS]
_HAS_ALL_ITEMS = pl.all_horizontal(pl.col(_LABEL_COLUMNS).is_not_null())


@dataclass(frozen=True)
class ExampleSplits:
    """The training, validation and test examples for one history window. Test examples have no labels."""

    train: Labelled
    val: Labelled
    test: tuple[Example, ...]
    test_keys: pl.DataFrame
    """The run id and session id of each test example."""

    @property
    def examples(self) -> list[Example]:
        """The examples of all three splits."""
        return [*self.train.examples, *self.val.examples, *self.test]


@dataclass(frozen=True)
class UnlabelledExamples:
    examples: tuple[Example, ...]
    keys: pl.DataFrame
    """The run id and session id of each example."""


class ExampleBuilder:
    """Builds the examples of `release`. Raises `InputError` if a session has no client turn."""

    def __init__(self, release: Release) -> None:
        self.release = release
        session_turns = release.turns.group_by(SESSION_KEY_COLUMNS, maintain_order=True).agg("speaker", "text")
        self._transcripts: dict[tuple[str, int], Transcript] = {
            (run_id, session_id): tuple(map(ExampleTurn, speakers, texts))
            for run_id, session_id, speakers, texts in session_turns.iter_rows()
        }
        self.transcript_digests = {key: compute_digest(transcript) for key, transcript in self._transcripts.items()}
        for key in release.sessions.select(SESSION_KEY_COLUMNS).iter_rows():
            if not any(turn.speaker == "Client" for turn in self._transcripts.get(key, ())):
                raise InputError(f"{release.location}: {key[0]} has no client turn in session {key[1]}: copy it again")
        labelled_sessions = release.sessions.filter(pl.col("split") != "test")
        complete_sessions = labelled_sessions.filter(_HAS_ALL_ITEMS)
        self.has_items = set(complete_sessions["split"]) == {"train", "val"}
        """True if both the training and the validation split have a session with all eight item scores."""
        self.incomplete_session_count = labelled_sessions.height - complete_sessions.height
        """The number of training and validation sessions that lack an item score."""
        label_columns = [*_LABEL_COLUMNS, *["self_report_total"] * bool(self.incomplete_session_count)]
        label_rows = release.sessions.select(*SESSION_KEY_COLUMNS, "split", *label_columns).rows()
        self.content_digest = compute_digest([label_rows, list(self.transcript_digests.values())])
        """A digest of all the data that a fit depends on. The content id of an authors' release omits transcripts."""

    def has_counselor_text(self, sessions: pl.DataFrame) -> bool:
        """Return True if one of `sessions` has a counselor turn that is not blank."""
        keys = sessions.select(SESSION_KEY_COLUMNS).iter_rows()
        return any(turn.speaker == "Counselor" and turn.text.strip() for key in keys for turn in self._transcripts[key])

    def build_splits(self, window: HistoryWindow, *, require_items: bool = False) -> ExampleSplits:
        """Return the examples of each split, with as many earlier sessions as `window` specifies.

        With `require_items`, training and validation sessions that lack an item score are omitted.
        """

        def build_labelled_split(split: Split) -> Labelled:
            rows = self._sort_rows(
                select_sessions(self.release, split).filter(_HAS_ALL_ITEMS if require_items else True)
            )
            items = rows.select(_LABEL_COLUMNS).to_numpy()
            indices_by_key = {key: index for index, key in enumerate(rows.select(SESSION_KEY_COLUMNS).iter_rows())}
            previous_indices = np.array(
                [indices_by_key.get((run_id, session_id - 1), -1) for run_id, session_id in indices_by_key]
            )
            totals = rows["self_report_total"].to_numpy() if np.isnan(items).any() else None
            for array in (items, previous_indices):
                array.setflags(write=False)  # all methods share these arrays
            return Labelled(self._build_examples(rows, window), items, previous_indices, totals)

        test = self.build_unlabelled(select_sessions(self.release, "test"), window)
        return ExampleSplits(build_labelled_split("train"), build_labelled_split("val"), test.examples, test.keys)

    def build_unlabelled(self, sessions: pl.DataFrame, window: HistoryWindow) -> UnlabelledExamples:
        """Return an example for each row of `sessions`, with as many earlier sessions as `window` specifies."""
        rows = self._sort_rows(sessions)
        return UnlabelledExamples(self._build_examples(rows, window), rows.select(SESSION_KEY_COLUMNS))

    def _sort_rows(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return `rows` sorted by transcript digest: sorting by run id would group them by course."""
        digests = pl.Series([self.transcript_digests[key] for key in rows.select(SESSION_KEY_COLUMNS).iter_rows()])
        return rows.sort(digests, maintain_order=True)

    def _build_examples(self, rows: pl.DataFrame, window: HistoryWindow) -> tuple[Example, ...]:
        def build_example(run_id: str, session_id: int) -> Example:
            first_session_id = 1 if window == "all" else session_id - int(window)
            keys = [(run_id, included_id) for included_id in range(first_session_id, session_id + 1)]
            return Example(tuple(self._transcripts[key] for key in keys if key in self._transcripts))

        return tuple(build_example(*key) for key in rows.select(SESSION_KEY_COLUMNS).iter_rows())


@dataclass(frozen=True)
class SessionSet:
    """The rows `sessions` of the release of `builder`, which a tracker is to predict."""

    builder: ExampleBuilder
    sessions: pl.DataFrame
    _examples_by_window: dict[HistoryWindow, UnlabelledExamples] = field(default_factory=dict)

    @cached_property
    def digest(self) -> str:
        return compute_digest([self.builder.content_digest, self.sessions.select(SESSION_KEY_COLUMNS).rows()])

    def get_examples(self, window: HistoryWindow) -> UnlabelledExamples:
        """Return the examples for `window`, which are built once."""
        if window not in self._examples_by_window:
            self._examples_by_window[window] = self.builder.build_unlabelled(self.sessions, window)
        return self._examples_by_window[window]
