"""The audits that depend on the judge. They run only if it answers every planted control correctly."""

from typing import NamedTuple

from longcounsel.audits.base import AuditResult, UnavailableAudit, describe_disabled_audit
from longcounsel.audits.corpora import MeasuredCorpus
from longcounsel.audits.integrity.language import explain_skipped_audit
from longcounsel.audits.labels.blind_reader import BlindReaderAudit, run_blind_reader, sample_sessions
from longcounsel.audits.realism.consistency import ConsistencyAudit, check_consistency
from longcounsel.audits.realism.discrimination import DiscriminationAudit, judge_excerpts
from longcounsel.config.audit_settings import AuditSettings
from longcounsel.config.languages import DEFAULT_LANGUAGE, is_english
from longcounsel.judge.annotator import ModelAnnotator
from longcounsel.judge.controls import READING_CONTROL_TYPES, run_controls
from longcounsel.release.read import Release


class JudgeCheck(AuditResult, frozen=True):
    model: str
    controls: dict[str, bool]
    """For each planted control's name, whether the judge answered it correctly."""

    @property
    def failures(self) -> list[str]:
        return [name for name, is_correct in self.controls.items() if not is_correct]

    def describe_failures(self) -> str:
        """Return a message that lists the failed controls and gives the remedy."""
        return (
            f"The judge got {len(self.failures)} of {len(self.controls)} planted controls wrong "
            f"({'; '.join(self.failures)}). Run again with a stronger model as roles.judge."
        )


class JudgeAudits(NamedTuple):
    judge: JudgeCheck | UnavailableAudit
    blind_reader: BlindReaderAudit | UnavailableAudit
    consistency: ConsistencyAudit | UnavailableAudit
    discrimination: DiscriminationAudit | UnavailableAudit


def skip_judging(reason: UnavailableAudit) -> JudgeAudits:
    """Return `JudgeAudits` in which every audit is unavailable for `reason`."""
    return JudgeAudits(reason, reason, reason, reason)


def judge_dialogue(
    release: Release,
    corpus: MeasuredCorpus | None,
    reference: MeasuredCorpus,
    annotator: ModelAnnotator,
    settings: AuditSettings,
    language: str = DEFAULT_LANGUAGE,
) -> JudgeAudits:
    """Run the planted controls on `annotator` and, if it passes, the audits in which it reads `release`.

    `corpus` is the measured sample of `release`, whose excerpts are compared with those of `reference`. `settings`
    gives the sample sizes and the seed. Unless the tag `language` is English, no excerpts are compared.
    """
    if not settings.reader_sessions:
        return skip_judging(describe_disabled_audit("reader_sessions"))
    judge_check = JudgeCheck(
        model=annotator.model_name, controls=run_controls(annotator, READING_CONTROL_TYPES, language)
    )
    if judge_check.failures:
        return skip_judging(UnavailableAudit(unavailable=judge_check.describe_failures()))._replace(judge=judge_check)
    sample = sample_sessions(release, settings.reader_sessions, settings.seed)
    blind_reader = run_blind_reader(sample, annotator, settings.seed)
    evidence = (
        blind_reader.evidence.sessions if isinstance(blind_reader, BlindReaderAudit) and blind_reader.evidence else []
    )
    if not is_english(language):
        discrimination = UnavailableAudit(unavailable=explain_skipped_audit("realism", language))
    elif not settings.excerpts:
        discrimination = describe_disabled_audit("excerpts")
    elif release.is_real:
        discrimination = UnavailableAudit(unavailable="It tells generated text from real text, and this is real.")
    elif reference.is_real and reference.turns is None:
        discrimination = UnavailableAudit(
            unavailable="It takes a reference with both speakers that the judge may read."
        )
    elif reference.turns is None or corpus is None or corpus.turns is None:
        discrimination = UnavailableAudit(unavailable="It takes real text: set audit.reference to a corpus.")
    else:
        discrimination = judge_excerpts(
            corpus.turns, reference.turns, reference.name, annotator, settings.excerpts, settings.seed
        )
    return JudgeAudits(judge_check, blind_reader, check_consistency(sample, evidence, annotator), discrimination)
