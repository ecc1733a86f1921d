"""Sources in the form that generation uses. An edition stores them in full, so these are a stored format."""

from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from longcounsel.config.base import Section
from longcounsel.config.source_settings import TotalScale
from longcounsel.phq8 import MAX_VISITS, State
from longcounsel.serialization import define_stored_keys
from longcounsel.sources.cue_bank import CueBank
from longcounsel.text import strip_control_characters

Speaker = Literal["Counselor", "Client"]
DialogueStage = Literal["opening", "middle", "closing"]
ProfileDisclosureStyle = Literal["direct", "reserved", "minimising", "somatic", "rambling", "agreeable", "wary"]
SourceOrigin = Literal["psycheval", "psyche-d", "nhanes", "annomi"]
CourseScale = Literal[TotalScale, "items"]
VisitScore = int | State
"""A total, or eight item scores."""
ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,79}$"
"""Restricts ids to characters that are safe in a path component."""
ATTRIBUTE_PREFIX = "attribute_"
"""The prefix of an attribute's column in the session table. It is optional in a profiles table."""
UNSTATED_LICENCE = "not stated"
"""The licence of a user's own file."""
_FORMAT_1_ORIGINS: dict[str, SourceOrigin] = {
    "PsychEval": "psycheval",
    "PSYCHE-D": "psyche-d",
    "NHANES depression screener": "nhanes",
    "built-in NHANES counts": "nhanes",
    "built-in AnnoMI counts": "annomi",
}
"""The origin for each name prefix that 0.1.0 gave to a published source."""


class Visit(Section):
    plan: str
    """Visible to the counselor only."""
    events: str = ""
    """Visible to the client only: what has happened before this visit."""


class Profile(Section):
    model_config = define_stored_keys(
        id="id",
        case_id="case_id",
        age="age",
        intake="intake",
        background="background",
        voice="voice",
        secrets="secrets",
        disclosure="disclosure",
        approach="approach",
        visits="visits",
        attributes="attributes",
    )

    id: str = Field(pattern=ID_PATTERN)
    case_id: str
    """Shared by all profiles that describe the same client."""
    age: int | None = None
    intake: str
    """Visible to both the counselor and the client."""
    background: str = ""
    """Visible to the client only, like `voice` and `secrets`."""
    voice: str = ""
    secrets: tuple[str, ...] = ()
    disclosure: ProfileDisclosureStyle | None = None
    """How the client discloses problems. If None, a style is drawn with `case_id` as the seed."""
    approach: str = ""
    """Visible to the counselor only."""
    visits: tuple[Visit, ...] = Field(min_length=1, max_length=MAX_VISITS)
    """Session k uses entry k. There may be fewer entries than sessions."""
    attributes: dict[str, str] = Field(default_factory=dict, exclude_if=lambda attributes: not attributes)
    """Labels such as gender, by snake_case name. They are published, and no prompt contains them."""


class Course(Section):
    """The scores of a course, and the clients to whom it is assigned."""

    model_config = define_stored_keys(scale="scale", scores="scores", clients="clients")

    scale: CourseScale
    scores: tuple[VisitScore | None, ...]
    """One for each scheduled visit. None is a skipped visit."""
    clients: tuple[str, ...] = ()
    """Profile ids or case ids. If it is empty, any client may get the course."""

    def get_attended_scores(self, visit_count: int) -> dict[int, VisitScore]:
        """Return the score of each visit, numbered from 1, that is not skipped among the first `visit_count`."""
        return {visit: score for visit, score in enumerate(self.scores[:visit_count], 1) if score is not None}


StoredCourse = tuple[int, ...] | Course
"""A tuple stands for an unassigned course of PHQ-9 totals that skips no visit."""


class TurnForm(Section):
    """A turn shape, its position in a dialogue, and the number of corpus turns that have both."""

    speaker: Speaker
    stage: DialogueStage
    after_question: bool
    sentences: int
    words: int
    question: bool
    opener: str = ""
    count: int


class Provenance(Section):
    """Published in the manifest, so it holds no path."""

    role: str
    """The config key, such as `profiles`."""
    name: str
    sha256: str
    licence: str
    note: str = ""
    """Credit, and whether the source is model-written or simulated."""
    is_builtin: bool = False
    """True if the source ships with longcounsel."""
    origin: SourceOrigin | None = None
    """The published dataset that the source is, or was counted from."""
    is_noncommercial: bool = False
    """True if the source's licence puts a release under CC BY-NC 4.0."""

    @model_validator(mode="before")
    @classmethod
    def _migrate_text_fields(cls, record: Any) -> Any:
        """Derive `is_builtin`, `origin` and `is_noncommercial` for a record that was stored without them."""
        if not isinstance(record, dict) or "is_builtin" in record:
            return record
        name = str(record.get("name"))
        licence = str(record.get("licence"))
        if licence == UNSTATED_LICENCE:  # `name` is the user's file name, which implies nothing.
            return record
        origin = next((origin for prefix, origin in _FORMAT_1_ORIGINS.items() if name.startswith(prefix)), None)
        derived_fields = {
            "is_builtin": name.startswith("built-in"),
            "origin": origin,
            "is_noncommercial": "CC BY-NC" in licence,
        }
        return derived_fields | record

    @field_validator("name", "licence", "note")
    @classmethod
    def _strip_control_characters(cls, text: str) -> str:
        """Clean `text`, also when it is read from a snapshot. That is safe because no fingerprint covers provenance."""
        return strip_control_characters(text)


class Sources(Section):
    model_config = define_stored_keys(
        profiles="profiles",
        courses="courses",
        symptoms="symptoms",
        turn_forms="turn_forms",
        cues="cues",
        prompts="prompts",
        provenance="provenance",
        uses_courses_evenly="uses_courses_evenly",
        excluded_client_ids="excluded_client_ids",
    )

    profiles: tuple[Profile, ...]
    courses: dict[str, StoredCourse]
    symptoms: dict[str, int]
    """The respondent count for each PHQ-9 answer vector, which is written as nine digits."""
    turn_forms: tuple[TurnForm, ...]
    cues: CueBank
    prompts: dict[str, str]
    """Template text by file name."""
    provenance: tuple[Provenance, ...]
    uses_courses_evenly: bool = Field(default=False, exclude_if=lambda is_even: not is_even)
    """If False, courses are drawn at random: the built-in ones, PSYCHE-D, and any in an edition that lacks this key."""
    excluded_client_ids: tuple[str, ...] = Field(default=(), exclude_if=lambda client_ids: not client_ids)
    """The clients, in lower case, that a course is assigned to but `sources.min_age` excludes."""

    def get_course(self, course_id: str) -> Course:
        """Return the course with `course_id`, whichever form it is stored in."""
        course = self.courses[course_id]
        return course if isinstance(course, Course) else Course.model_construct(scale="phq9", scores=course, clients=())


def get_dialogue_stage(turn_index: int, turn_count: int) -> DialogueStage:
    """Return the stage of the 0-based `turn_index` in a dialogue of `turn_count` turns.

    The first 15% of the turns are the opening, and the last 15% are the closing.
    """
    relative_position = (turn_index + 0.5) / turn_count
    return "opening" if relative_position < 0.15 else "closing" if relative_position > 0.85 else "middle"
