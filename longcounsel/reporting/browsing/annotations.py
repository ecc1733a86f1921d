"""Collects what an audit says about single sessions: the blind reader's evidence, and other audits' findings."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from longcounsel.audits.base import UnavailableAudit
from longcounsel.audits.labels.blind_reader import SessionEvidence
from longcounsel.audits.result import Audit

SessionKey = tuple[str, int]
"""A run id and a session id."""
SessionFinding = tuple[str, int | None]
"""A title, and a turn number unless the finding is about the whole session."""


@dataclass(frozen=True)
class AuditAnnotations:
    reader_model: str | None = None
    reader_unavailable: str | None = "No stored audit describes these sessions."
    """The reason why `readings` is empty."""
    readings: dict[SessionKey, SessionEvidence] = field(default_factory=dict)
    findings: dict[SessionKey, list[SessionFinding]] = field(default_factory=dict)

    @classmethod
    def from_audit(cls, audit: Audit) -> "AuditAnnotations":
        """Return the annotations in `audit`."""
        reader = audit.blind_reader
        if isinstance(reader, UnavailableAudit):
            model, reason, readings = None, reader.unavailable, []
        elif reader.evidence is None:
            reason = "Its audit was stored without evidence: run `longcounsel report` with --config."
            model, readings = reader.model, []
        else:
            model, reason, readings = reader.model, None, reader.evidence.sessions
        findings = defaultdict(list)
        for title, run_id, session_id, turn_number in _iter_findings(audit, readings):
            findings[run_id, session_id].append((title, turn_number))
        readings_by_session = {(reading.run_id, reading.session_id): reading for reading in readings}
        return cls(model, reason, readings_by_session, dict(findings))


def _iter_findings(audit: Audit, readings: list[SessionEvidence]) -> Iterator[tuple[str, str, int, int | None]]:
    flagged_sessions = {
        "Nearly repeated in another split": audit.integrity.near_duplicates,
        "Questionnaire wording": audit.integrity.questionnaire_talk,
    }
    if not isinstance(audit.generation, UnavailableAudit):
        flagged_sessions["Paraphrases a cue"] = audit.generation.recited_cues
    for title, flagged in flagged_sessions.items():
        yield from ((title, run_id, session_id, None) for run_id, session_id in flagged.examples)
    if not isinstance(consistency := audit.consistency, UnavailableAudit):
        yield from (("Contradicts an earlier session", *turn) for turn in consistency.contradictions.turns)
        yield from (("Same image as another client", *turn) for turn in consistency.shared_images.turns)
    for reading in readings:
        for title, numbers in (("States a frequency", reading.frequency), ("Unprompted symptom", reading.unprompted)):
            yield from ((title, reading.run_id, reading.session_id, number) for number in numbers)
