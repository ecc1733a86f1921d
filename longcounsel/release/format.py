"""The schema of a release, from which its writer, reader, verifier and JSON Schemas are all derived.

The name, docstring and field order of each class in `FILE_SCHEMAS`, nested ones included, are written to the release.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import BaseModel, Field, SerializerFunctionWrapHandler, model_serializer, model_validator
from typing_extensions import TypedDict

from longcounsel.config.languages import DEFAULT_LANGUAGE
from longcounsel.edition.planning import Trajectory
from longcounsel.edition.records import Session
from longcounsel.edition.split import SPLITS, Split
from longcounsel.phq8 import ITEMS, MAX_PHQ8_TOTAL, PAPER_INTERVAL_DAYS, Band, Item, get_severity_band
from longcounsel.serialization import define_stored_keys
from longcounsel.sources.types import ATTRIBUTE_PREFIX, Provenance, Speaker

ScoreT = TypeVar("ScoreT", int, float)

RELEASE_FORMAT = 1
IMPORTED_RELEASE_FORMAT = 2
"""A version that predates `Manifest.imported` refuses this format, and so cannot treat real data as synthetic."""
MANIFEST_FILE = "manifest.json"
CARD_FILE = "README.md"
SPLIT_FILE = "train_val_test_split.json"
TRANSCRIPT_FILE = "common/transcript.jsonl"
GROUND_TRUTH_FILE = "common/ground_truth.json"
SELF_REPORT_FILE = "common/self_report.json"
RUN_FILES = (TRANSCRIPT_FILE, GROUND_TRUTH_FILE, SELF_REPORT_FILE)
PARQUET_FILES: dict[Split, str] = {split: f"{split}.parquet" for split in SPLITS}
AUTHORS_ARCHIVE_SUFFIX = ".tar.zst"
GENERATOR_NAME = "longcounsel"
SCALE_NAME = "PHQ-8"
REAL_DATA_FIELD = "real_people"
"""The column or key that is true in each record of an imported release's Parquet files and exports."""

CorpusName = Literal["daic-woz", "e-daic", "table"]
ItemScoreMapping = Annotated[dict[Item, Annotated[int, Field(ge=0, le=3)]], Field(min_length=8)]
ItemMeanMapping = Annotated[dict[Item, Annotated[float, Field(ge=0, le=3)]], Field(min_length=8)]


def is_run_file(key: str) -> bool:
    """Return True if other tools would treat `key` as part of a run. They skip hidden directories."""
    return key.endswith(tuple(f"/{name}" for name in RUN_FILES)) and "/." not in f"/{key}"


def compute_total(scores: Sequence[ScoreT]) -> ScoreT:
    """Return the sum of the item `scores`, rounded to remove floating-point error."""
    return round(sum(scores), 9)  # pyright: ignore[reportReturnType]


def _map_item_scores(scores: Sequence[ScoreT]) -> dict[Item, ScoreT]:
    return dict(zip(ITEMS, scores, strict=True))


# Turns are typed dictionaries, because a release has millions and orjson and pyarrow take them without conversion.
class TranscriptTurn(TypedDict):
    turn_id: Annotated[int, Field(ge=1)]
    speaker: Speaker
    text: Annotated[str, Field(min_length=1)]


class _SessionKey(TypedDict):
    session_id: Annotated[int, Field(ge=1)]


class TranscriptLine(_SessionKey, TranscriptTurn):
    message_id: str


def build_transcript_turns(session: Session) -> list[TranscriptTurn]:
    """Return the turns of `session`. Both turns of an exchange have the same `turn_id`."""
    return [
        {"turn_id": index // 2 + 1, "speaker": turn.speaker, "text": turn.text}
        for index, turn in enumerate(session.turns)
    ]


@cache
def _format_turn_suffix(turn_id: int, speaker: Speaker) -> str:
    return f"_t{turn_id:03}_{speaker.lower()}"


def build_transcript_lines(run_id: str, session_id: int, turns: Sequence[TranscriptTurn]) -> list[TranscriptLine]:
    """Return the lines for the `turns` of session `session_id` in the transcript file of `run_id`."""
    prefix = f"{run_id}_s{session_id:03}"
    return [
        {
            "session_id": session_id,
            **turn,
            "message_id": prefix + _format_turn_suffix(turn["turn_id"], turn["speaker"]),
        }
        for turn in turns
    ]


class StateScore(BaseModel):
    symptom_scores: ItemScoreMapping
    overall_score: int
    severity_band: Band

    @classmethod
    def from_state(cls, state: Sequence[int]) -> Self:
        """Return the scores, total and severity band of `state`, which is in the order of `ITEMS`."""
        total = compute_total(state)
        return cls(symptom_scores=_map_item_scores(state), overall_score=total, severity_band=get_severity_band(total))


class StateSession(BaseModel):
    session_id: int
    ground_truth_score: StateScore
    visit: Annotated[int, Field(ge=1)] | None = None
    """The scheduled visit. None if the trajectory skips no visit, so that it equals `session_id`."""


class GroundTruth(BaseModel):
    sessions: list[StateSession]
    attributes: dict[str, str] | None = None

    @classmethod
    def from_trajectory(cls, trajectory: Trajectory) -> Self:
        """Return the hidden state of each session of `trajectory`, with session ids from 1."""
        sessions = [
            StateSession(
                session_id=session_id,
                ground_truth_score=StateScore.from_state(state),
                visit=visit if trajectory.visits else None,
            )
            for session_id, (state, visit) in enumerate(
                zip(trajectory.states, trajectory.visit_numbers, strict=True), 1
            )
        ]
        return cls(sessions=sessions, attributes=dict(sorted(trajectory.attributes.items())) or None)


class ImportedScore(BaseModel):
    """A person's own PHQ-8. `symptom_scores` has only the items that are known."""

    symptom_scores: dict[Item, Annotated[int, Field(ge=0, le=3)]]
    overall_score: Annotated[int, Field(ge=0, le=MAX_PHQ8_TOTAL)]
    severity_band: Band


class ImportedSession(BaseModel):
    session_id: int
    ground_truth_score: ImportedScore
    visit: Annotated[int, Field(ge=1)] | None = None


class ImportedLabels(BaseModel):
    """The ground truth file of an imported run, which has no self-report file."""

    real_people: Literal[True] = True
    sessions: list[ImportedSession]


class Sample(BaseModel):
    sample_index: int
    symptom_scores: ItemScoreMapping
    overall_score: int


class ReportScore(BaseModel):
    symptom_scores: ItemMeanMapping
    overall_score: float
    sample_count: int
    samples: list[Sample]
    expected_symptom_scores: ItemMeanMapping | None = None

    @classmethod
    def from_session(cls, session: Session) -> Self:
        """Return the self-report samples of `session` and their mean scores."""
        label = session.label
        expected_label = session.expected_label
        samples = [
            Sample(
                sample_index=index,
                symptom_scores=_map_item_scores(report.scores),
                overall_score=compute_total(report.scores),
            )
            for index, report in enumerate(session.self_reports)
        ]
        return cls(
            symptom_scores=_map_item_scores(label),
            overall_score=compute_total(label),
            sample_count=len(samples),
            samples=samples,
            expected_symptom_scores=_map_item_scores(expected_label) if expected_label else None,
        )


class ReportSession(BaseModel):
    session_id: int
    self_report_score: ReportScore


class SelfReports(BaseModel):
    run_id: str
    scale: str
    sessions: list[ReportSession]

    @classmethod
    def from_sessions(cls, run_id: str, sessions: Sequence[Session]) -> Self:
        """Return the content of the self-report file for the `sessions` of `run_id`."""
        reports = [
            ReportSession(session_id=session.number, self_report_score=ReportScore.from_session(session))
            for session in sessions
        ]
        return cls(run_id=run_id, scale=SCALE_NAME, sessions=reports)


class RunEntry(BaseModel, coerce_numbers_to_str=True):
    run_id: str
    profile_id: str
    trend_name: str
    split: Split
    case_id: str | None = None
    attributes: dict[str, str] | None = None

    @model_validator(mode="before")
    @classmethod
    def _collect_attribute_columns(cls, fields: Any) -> Any:
        """Accept a row of `Release.runs`, which has a nullable column for each attribute."""
        if not isinstance(fields, dict):
            return fields
        attributes = {
            key.removeprefix(ATTRIBUTE_PREFIX): value
            for key, value in fields.items()
            if key.startswith(ATTRIBUTE_PREFIX) and value is not None
        }
        return {"attributes": attributes or None} | fields

    @classmethod
    def from_trajectory(cls, trajectory: Trajectory, split: Split) -> Self:
        """Return the split file's entry for `trajectory` in `split`. Its course id becomes `trend_name`."""
        return cls(
            run_id=trajectory.run_id,
            profile_id=trajectory.profile_id,
            trend_name=trajectory.course_id,
            split=split,
            case_id=trajectory.case_id,
            attributes=trajectory.attributes or None,
        )

    @model_serializer(mode="wrap")
    def _serialize_ids_first(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Keep the key order of format 1, in which the split file lists `case_id` third and its JSON Schema last."""
        fields = serialize(self)
        return {name: fields[name] for name in ("run_id", "profile_id", "case_id") if name in fields} | fields


class SplitFile(BaseModel):
    generator: str | None = None
    """`GENERATOR_NAME` in our releases, which are complete only with their manifest."""
    runs: list[RunEntry]


class ModelEntry(BaseModel):
    """The model of one role."""

    name: str
    revision: str | None
    served_name: str | None
    engine: str
    engine_version: str | None
    api: str | None
    settings: dict[str, Any]
    unapplied_settings: dict[str, str]
    """The reason for each setting that had no effect on at least one of the servers."""
    form_format: str | None
    has_logprobs: bool | None
    always_thinks: bool | None
    precision_flags: list[str] = []
    """The options that changed the model's arithmetic in at least one run of the `vllm` engine."""


class ReviewedRun(BaseModel):
    split: Split
    regeneration_count: int = 0


class ManualReview(BaseModel):
    """What the publisher changed by hand, by run id."""

    excluded: dict[str, ReviewedRun] = {}
    regenerated: dict[str, ReviewedRun] = {}


class ImportDetails(BaseModel):
    """Marks a release as real people's data."""

    corpus: CorpusName
    is_client_only: bool
    """True if no session has a counselor's turn."""
    notes: list[str] = []
    """What the import left out, and why."""


class Manifest(BaseModel):
    newest_format: ClassVar[int] = IMPORTED_RELEASE_FORMAT
    model_config = define_stored_keys(
        format="format",
        content_id="content_id",
        recipe="recipe",
        sources="sources",
        licence="licence",
        versions="versions",
        gpus="gpus",
        counts="counts",
        dropped="dropped",
        quality="quality",
        checksums="checksums",
        models="models",
        review="review",
        imported="imported",
    )

    format: int = RELEASE_FORMAT
    content_id: str
    """A digest of the transcripts, labels and split, which every score and report quotes."""
    recipe: dict[str, Any]
    sources: list[Provenance]
    licence: str
    versions: dict[str, str]
    gpus: list[str]
    counts: dict[str, int]
    dropped: dict[str, str]
    """The reason for each trajectory that was left out."""
    quality: dict[str, Any]
    """The verdict of the gates and the figures behind it."""
    checksums: dict[str, str]
    models: dict[str, ModelEntry] = {}
    """The model of the counselor, the client and the judge."""
    review: ManualReview = ManualReview()
    imported: ImportDetails | None = None
    """None for a generated release."""

    @property
    def resolved_recipe(self) -> dict[str, Any]:
        """`recipe`, with the values that an older release implies for the keys that it lacks."""
        return {"dataset.interval_days": PAPER_INTERVAL_DAYS, "dataset.language": DEFAULT_LANGUAGE} | self.recipe

    @property
    def interval_days(self) -> int | None:
        """The days between two scheduled visits, or None for an imported release, where they are unknown."""
        return self.resolved_recipe["dataset.interval_days"]

    @property
    def language(self) -> str:
        """The language tag of the dialogue."""
        return self.resolved_recipe["dataset.language"]

    def describe_failure(self) -> str | None:
        """Return the verdict and the failed gates if the edition failed its quality gates, and otherwise None."""
        return format_gate_failure(self.quality) or None


def format_gate_failure(quality: Mapping[str, Any]) -> str:
    """Return the verdict in `quality` and the failed gates that it lists, or an empty string if it passed."""
    if quality.get("passed", True):
        return ""
    verdict = quality.get("verdict") or "Failed its quality gates."
    failed_gate_names = [gate["name"] for gate in quality.get("gates", ()) if not (gate["passed"] or gate["advisory"])]
    return f"{verdict} Failed gates: {', '.join(failed_gate_names)}." if failed_gate_names else verdict


FILE_SCHEMAS: dict[str, type] = {
    "transcript": TranscriptLine,
    "ground_truth": GroundTruth,
    "self_report": SelfReports,
    "train_val_test_split": SplitFile,
    "manifest": Manifest,
}
IMPORTED_FILE_SCHEMAS: dict[str, type] = {
    name: schema for name, schema in FILE_SCHEMAS.items() if schema is not SelfReports
} | {"ground_truth": ImportedLabels}
