"""Audits that need the private state: recited cues, rejections and drops by band, and compliance with turn cards."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import get_args

import polars as pl
from pydantic import Field

from longcounsel.audits.base import AuditResult
from longcounsel.audits.integrity.checks import FlaggedSessions, skip_flagging, summarize_flagged_sessions
from longcounsel.audits.integrity.paraphrases import has_paraphrase
from longcounsel.dialogue.language import ENGLISH, DialogueLanguage
from longcounsel.edition.checkpoints import Edition
from longcounsel.edition.planning import Trajectory
from longcounsel.edition.records import Rejection, Session, Turn
from longcounsel.phq8 import BANDS, Band, get_severity_band
from longcounsel.release.tables import get_attribute_column
from longcounsel.scoring.subgroups.attributes import group_by_attributes
from longcounsel.sources.types import Speaker

CARD_SAMPLE_TURN_COUNT = 50_000
"""The plan is in random order, so the turns of its first trajectories are an unbiased sample."""


class BandAttrition(AuditResult, frozen=True):
    sessions: int
    """The number of attempted sessions, including those of dropped trajectories."""
    rejections: dict[str, int]
    """The number of replies that a guard rejected, by reason."""
    rejections_per_session: float | None
    dropped: int
    """The number of trajectories that exhausted their attempts in a session of this band or attribute value."""


class TurnCardCompliance(AuditResult, frozen=True):
    turns: int
    sentences: float | None
    """The share of turns with the card's sentence count, among those whose card specifies one."""
    length: float | None
    """The share of turns with between half and twice the card's word count."""
    question: float | None
    opener: float | None
    """The share of turns that start with the card's opener, among those whose card specifies one."""


class GenerationAudit(AuditResult, frozen=True):
    recited_cues: FlaggedSessions
    """Sessions that closely paraphrase one of their cues. Other cues are ignored, since they may match by chance."""
    by_band: dict[Band, BandAttrition]
    cards: dict[Speaker, TurnCardCompliance]
    screened_sessions: int = 0
    """The number of sessions in the release that the judge screened."""
    sessions_with_experiences: int = 0
    by_attribute: dict[str, dict[str, BandAttrition]] = Field(default_factory=dict)
    """The rejections and drops for each attribute's name and value."""


class _AttritionTally:
    def __init__(self) -> None:
        self._session_count = 0
        self._drop_count = 0
        self._reason_counts: Counter[str] = Counter()

    def add_session(self, rejections: Iterable[Rejection], is_dropped: bool) -> None:
        self._session_count += 1
        self._drop_count += is_dropped
        self._reason_counts.update(rejection.reason for rejection in rejections)

    def to_attrition(self) -> BandAttrition:
        return BandAttrition(
            sessions=self._session_count,
            rejections=dict(self._reason_counts.most_common()),
            rejections_per_session=self._reason_counts.total() / self._session_count if self._session_count else None,
            dropped=self._drop_count,
        )


def _create_attribute_tallies(
    plan: Sequence[Trajectory],
) -> tuple[dict[str, dict[str, _AttritionTally]], dict[str, list[_AttritionTally]]]:
    """Return a tally for each attribute group of `plan`, by name and label, and the tallies of each run id."""
    rows = [
        {"run_id": entry.run_id} | {get_attribute_column(name): value for name, value in entry.attributes.items()}
        for entry in plan
    ]
    runs = pl.DataFrame(rows, infer_schema_length=None)
    tallies_by_run = defaultdict(list)

    def create_tally(is_member: pl.Expr) -> _AttritionTally:
        tally = _AttritionTally()
        for run_id in runs.filter(is_member)["run_id"]:
            tallies_by_run[run_id].append(tally)
        return tally

    return group_by_attributes(runs).measure_groups(create_tally), tallies_by_run


def audit_generation(edition: Edition, sessions: pl.DataFrame) -> GenerationAudit:
    """Audit the checkpoints and drops of `edition`. `sessions` is the session table of its release."""
    drops = {run_id: drop for run_id, drop in edition.read_drops().items() if not drop.retrying}
    language = DialogueLanguage(edition.config.dataset.language)
    tallies_by_band: dict[Band, _AttritionTally] = {band: _AttritionTally() for band in BANDS}
    tallies_by_attribute, tallies_by_run = _create_attribute_tallies(edition.included_plan)
    sampled_turns: list[Turn] = []
    cue_texts = {cue.id: cue.text for cue in edition.sources.cues.cues}
    flagged_keys = []
    screened_count = 0
    experience_count = 0
    for record in edition.read_records(edition.included_plan):
        bands: list[Band] = [get_severity_band(sum(state)) for state in record.trajectory.states]
        rejections_by_session = {session.number: session.rejections for session in record.sessions}
        if drop := drops.get(record.trajectory.run_id):
            rejections_by_session[drop.session] = drop.rejections
        elif len(sampled_turns) < CARD_SAMPLE_TURN_COUNT:
            sampled_turns += (turn for session in record.sessions for turn in session.turns)
        if record.is_complete:
            screened_count += sum(session.screened for session in record.sessions)
            experience_count += sum(bool(session.experiences) for session in record.sessions)
        flagged_keys += [
            (record.trajectory.run_id, session.number)
            for session in record.sessions
            if language.is_english and _has_cue_paraphrase(session, cue_texts)
        ]
        for session_number, rejections in rejections_by_session.items():
            for tally in (tallies_by_band[bands[session_number - 1]], *tallies_by_run[record.trajectory.run_id]):
                tally.add_session(rejections, is_dropped=drop is not None and drop.session == session_number)
    flagged_sessions = pl.DataFrame(flagged_keys, {"run_id": str, "session_id": int}, orient="row")
    return GenerationAudit(
        recited_cues=summarize_flagged_sessions(flagged_sessions, sessions)
        if language.is_english
        else skip_flagging("recited_cues", language.tag),
        by_band={band: tally.to_attrition() for band, tally in tallies_by_band.items()},
        by_attribute={
            name: {label: tally.to_attrition() for label, tally in tallies.items()}
            for name, tallies in tallies_by_attribute.items()
        },
        cards={
            speaker: measure_card_compliance([turn for turn in sampled_turns if turn.speaker == speaker], language)
            for speaker in get_args(Speaker)
        },
        screened_sessions=screened_count,
        sessions_with_experiences=experience_count,
    )


def _has_cue_paraphrase(session: Session, cue_texts: dict[str, str]) -> bool:
    client_texts = [turn.text for turn in session.turns if turn.speaker == "Client"]
    return has_paraphrase(client_texts, [cue_texts[cue_id] for cue_id in session.cue_ids])


def measure_card_compliance(turns: list[Turn], language: DialogueLanguage = ENGLISH) -> TurnCardCompliance:
    """Return the share of `turns`, which are in `language`, that comply with each constraint of their turn cards."""
    frame = pl.DataFrame(
        [
            (
                turn.text,
                turn.card.sentences,
                language.count_words(turn.text) / max(turn.card.words, 1),
                turn.card.question,
                turn.card.opener,
            )
            for turn in turns
        ],
        schema={"text": str, "sentences": int, "length_ratio": float, "question": bool, "opener": str},
        orient="row",
    )
    text = pl.col("text")
    opener = pl.col("opener").str.to_lowercase()
    sentence_count = pl.col("sentences")
    shares = frame.select(
        sentences=pl.when(sentence_count > 0).then(
            text.str.count_matches(r"[^.?!。？！]*\w[^.?!。？！]*") == sentence_count
        ),
        length=pl.col("length_ratio").is_between(0.5, 2),
        question=text.str.contains_any(list(language.question_marks)) == pl.col("question"),
        opener=pl.when(opener != "").then(text.str.to_lowercase().str.extract(r"\w+", 0) == opener),
    ).mean()
    return TurnCardCompliance(turns=len(turns), **shares.row(0, named=True))
