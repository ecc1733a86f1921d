"""The interface of a method, and all its inputs: transcripts, and the training and validation self-reports."""

import sys
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import ArrayLike

from longcounsel.config.base import Section
from longcounsel.llm.questionnaire import Question
from longcounsel.llm.templates import read_builtin_template, render_template
from longcounsel.scoring.leaderboard import HISTORY_WINDOWS, HistoryWindow
from longcounsel.serialization import stored_as
from longcounsel.sources.types import Speaker

EARLIER_SESSION_HEADER = "Earlier session"
CURRENT_SESSION_HEADER = "Current session"
INTERVAL_LEVEL = 0.9


@stored_as(speaker="speaker", text="text")
@dataclass(frozen=True, slots=True)
class ExampleTurn:
    speaker: Speaker
    text: str


Transcript = tuple[ExampleTurn, ...]


@stored_as(transcripts="transcripts")
@dataclass(frozen=True, slots=True)
class Example:
    """A session to rate. It has no field for a label, a state or a run id, which would identify the course."""

    transcripts: tuple[Transcript, ...]
    """Oldest first. The last is the current session, and any others are its history."""

    @property
    def text(self) -> str:
        """The transcripts as one text. The current session is marked last, so that windows share a cached prefix."""
        return render_template(read_builtin_template("method_record.j2"), transcripts=self.transcripts)

    def passages(self, divide: Callable[[Transcript], list[str]]) -> list[str]:
        """Return the passages into which `divide` splits each transcript, oldest first.

        If the example has history, a header precedes the passages of each session.
        """
        *earlier_sessions, current_session = map(divide, self.transcripts)
        history = [passage for passages in earlier_sessions for passage in (EARLIER_SESSION_HEADER, *passages)]
        return [*history, CURRENT_SESSION_HEADER, *current_session] if earlier_sessions else current_session


@dataclass(frozen=True, slots=True)
class Labelled:
    """Examples with their self-reports."""

    examples: Sequence[Example]
    items: np.ndarray
    """The mean self-report, from 0 to 3: a row for each example and a column for each of `phq8.ITEMS`.

    An item that the release lacks is NaN.
    """
    previous_indices: np.ndarray | None = None
    """For each example, the index of the preceding session of its trajectory, or -1. None means -1 for all."""
    reported_totals: np.ndarray | None = None
    """The total of each example, if `items` has a NaN."""

    @property
    def totals(self) -> np.ndarray:
        """The self-reported PHQ-8 total of each example."""
        return self.items.sum(axis=1) if self.reported_totals is None else self.reported_totals

    def list_trajectories(self) -> list[list[int]]:
        """Return the example indices of each run of adjacent sessions, oldest first. Every example is in one."""
        previous_indices = [-1] * len(self.examples) if self.previous_indices is None else self.previous_indices
        next_indices = {int(previous): index for index, previous in enumerate(previous_indices)}
        trajectories = [[index] for index, previous in enumerate(previous_indices) if previous < 0]
        for trajectory in trajectories:
            while trajectory[-1] in next_indices:
                trajectory.append(next_indices[trajectory[-1]])
        return trajectories


@stored_as(instruction="instruction", questions="questions")
@dataclass(frozen=True)
class Questionnaire:
    """Questions that the feature model answers about each example. They share one scale of options."""

    instruction: str
    questions: tuple[Question, ...]


@dataclass(frozen=True, slots=True)
class Answers:
    """A row for each example and a column for each question. NaN where the model's reply could not be parsed."""

    chosen: np.ndarray
    """The zero-based index of the chosen option."""
    expected: np.ndarray
    """The mean index under the model's probabilities, or the chosen index if the engine returns no probabilities."""


class AnswerSource(Protocol):
    def __call__(self, examples: Sequence[Example], questionnaire: Questionnaire | None = None, /) -> Answers:
        """Return the answers about `examples` to `questionnaire`, by default the method's `questionnaire()`."""
        ...


@dataclass(frozen=True, slots=True)
class Context:
    """The seed and the cached features that `Method.fit` can use."""

    seed: int
    answers: AnswerSource
    """Returns the feature model's answers, for the inputs that `Method.list_feature_inputs` declares."""
    embed: Callable[[str, Sequence[str]], np.ndarray]
    """Takes the name of a sentence encoder and texts, and returns an embedding for each text. Results are cached."""


@dataclass(frozen=True, slots=True)
class Predictions:
    """Predicted totals with their uncertainty. Each field has a value for each example."""

    totals: ArrayLike
    low: ArrayLike | None = None
    """The lower bound of an interval that should contain the true total with the probability `INTERVAL_LEVEL`."""
    high: ArrayLike | None = None
    worsening_probability: ArrayLike | None = None
    """The probability that the total rose by 5 or more since the previous session. Ignored for a first session."""


Predictor = Callable[[Sequence[Example]], ArrayLike | Predictions]
"""Returns a PHQ-8 total for each example, or `Predictions`. A result must not depend on the other examples."""
Weights = Mapping[str, np.ndarray]
"""Everything that a method learned, as named arrays of numbers, booleans or strings."""


class Method(Section):
    """The base class of depression trackers. A subclass implements `fit`, and its fields are the method's options."""

    version: ClassVar[int | None] = None
    """If set or inherited, later runs reuse a fit until it or the source code of a user's class changes.

    A tracker that was saved under another version is not loaded, so raising it for a built-in method needs a migration.
    """
    seeded: ClassVar[bool] = True
    """False for a deterministic method, which is then fitted once rather than for every seed."""
    min_history: ClassVar[HistoryWindow] = "0"
    """The shortest history window that the method can use. It replaces a shorter requested window."""
    max_history: ClassVar[HistoryWindow] = "all"
    """The longest history window that the method reads. It replaces a longer requested window."""
    needs_items: ClassVar[bool] = False
    """True if the method is fitted on item scores. It then receives only the sessions that have all eight."""
    __source_file__: ClassVar[Path | None] = None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        """Record the defining file at class creation, since `runpy` removes its module from `sys.modules` later."""
        super().__init_subclass__(**kwargs)
        source_file = getattr(sys.modules.get(cls.__module__), "__file__", None)
        cls.__source_file__ = Path(source_file).resolve() if source_file else None

    def select_window(self, requested_window: HistoryWindow) -> HistoryWindow:
        """Return the window at which to fit the method: `requested_window`, clamped to the range that it supports."""
        indices = sorted(map(HISTORY_WINDOWS.index, (self.min_history, requested_window, self.max_history)))
        return HISTORY_WINDOWS[indices[1]]

    def questionnaire(self) -> Questionnaire | None:
        """Return the questions whose answers `Context.answers` provides, or None if the method needs none."""
        return None

    def list_feature_inputs(self, examples: Sequence[Example]) -> Mapping[Questionnaire, Sequence[Example]]:
        """Return each questionnaire with the inputs about which it must be answered, to fit on or predict `examples`.

        Override it to use several questionnaires, or inputs derived from `examples`, such as single sessions. The keys
        must not depend on `examples`, which may be empty.
        """
        questionnaire = self.questionnaire()
        return {questionnaire: examples} if questionnaire else {}

    @abstractmethod
    def fit(self, train: Labelled, val: Labelled, context: Context) -> Predictor:
        """Return a predictor trained on `train` and tuned on `val`. `context` has the seed and cached features."""


class SavableMethod(Method):
    """A method whose fits can be saved as arrays. A subclass implements `fit_weights` and `build_predictor`."""

    def fit(self, train: Labelled, val: Labelled, context: Context) -> Predictor:
        """Return the predictor for the weights that `train`, `val` and `context` give."""
        return self.build_predictor(self.fit_weights(train, val, context), context)

    @abstractmethod
    def fit_weights(self, train: Labelled, val: Labelled, context: Context) -> Weights:
        """Return the weights trained on `train` and tuned on `val`. `context` has the seed and cached features."""

    @abstractmethod
    def build_predictor(self, weights: Weights, context: Context) -> Predictor:
        """Return the predictor for `weights`, a result of `fit_weights`. It reads features from `context`."""
