"""The quality gates. They pass or fail a whole edition, and never select among its trajectories."""

import operator

from longcounsel.audits.base import AuditResult, UnavailableAudit
from longcounsel.audits.integrity.checks import IntegrityAudit
from longcounsel.audits.judging import JudgeAudits, JudgeCheck
from longcounsel.audits.labels.blind_reader import BlindReaderAudit
from longcounsel.audits.labels.fidelity import FidelityAudit
from longcounsel.audits.labels.leakage import LabelLeakageAudit
from longcounsel.config.audit_settings import AuditSettings
from longcounsel.edition.selection import DropLimitResult

# Maps each gate's name to its title and the format spec of its value and limit.
GATES = {
    "total_mae": ("Self-report against state, total MAE", ".2f"),
    "change_mae": ("Self-report against state, change MAE", ".2f"),
    "frequency_statements": ("Frequency statements in 20 client turns", ".2f"),
    "judge": ("Planted controls that the judge got wrong", ".0f"),
    "reader_shuffled": ("Blind reader against shuffled states, p", ".3f"),
    "reader_counselor": ("Blind reader's lead in MAE over counselor turns alone, lower bound", ".2f"),
    "questionnaire_talk": ("Sessions with questionnaire wording", ".2%"),
    "recited_cues": ("Sessions that paraphrase a cue", ".2%"),
    "dropped": ("Trajectories dropped", ".1%"),
    "shared_cases": ("Cases in more than one split", ".0f"),
    "near_duplicates": ("Sessions nearly repeated in another split", ".3%"),
    "blind_reader": ("Blind reader's correlation with the state", ".2f"),
}
MAX_PERMUTATION_P_VALUE = 0.05
_DEFAULT_COMPARISON = ("at most", operator.le)
_COMPARISONS_BY_GATE = {"blind_reader": ("at least", operator.ge), "reader_counselor": ("above", operator.gt)}


class Gate(AuditResult, frozen=True):
    name: str
    passed: bool
    value: float
    limit: float
    advisory: bool = False
    """If True, a failure is only a warning and does not affect the verdict."""

    @property
    def cells(self) -> tuple[str, str, str, str]:
        """The title, value, limit and outcome, formatted as table cells."""
        title, format_spec = GATES[self.name]
        limit = f"{_COMPARISONS_BY_GATE.get(self.name, _DEFAULT_COMPARISON)[0]} {self.limit:{format_spec}}"
        outcome = "passed" if self.passed else "warning" if self.advisory else "FAILED"
        return f"{title}{' (advisory)' * self.advisory}", f"{self.value:{format_spec}}", limit, outcome

    def __str__(self) -> str:
        return "{}: {}, should be {}".format(*self.cells)


def evaluate_gate(name: str, value: float, limit: float, advisory: bool = False) -> Gate:
    """Return the result of the gate `name` for `value` and `limit`. An `advisory` gate only warns."""
    is_within_limit = _COMPARISONS_BY_GATE.get(name, _DEFAULT_COMPARISON)[1]
    return Gate(name=name, passed=is_within_limit(value, limit), value=value, limit=limit, advisory=advisory)


def evaluate_gates(
    fidelity: FidelityAudit,
    integrity: IntegrityAudit,
    leakage: LabelLeakageAudit | UnavailableAudit,
    judge_audits: JudgeAudits,
    settings: AuditSettings,
    *,
    recited_share: float | None,
    drop_limit_result: DropLimitResult | None,
    split_by_case: bool,
) -> list[Gate]:
    """Evaluate each gate against its limit in `settings`, and omit the gates whose value is unavailable.

    Args:
        fidelity: Supplies the total MAE and the change MAE.
        integrity: Supplies questionnaire wording, shared cases and near-duplicates.
        leakage: Supplies the rate of frequency statements that patterns detect.
        judge_audits: Supplies the judge's controls and the blind reader's results.
        settings: The limits.
        recited_share: The share of sessions that paraphrase a cue, or None without the private state.
        drop_limit_result: The result of the drop limit, or None if the number of drops is unknown.
        split_by_case: If False, the gate on shared cases is advisory.
    """
    candidates = [
        ("total_mae", fidelity.overall.total_mae.value, settings.max_total_mae, False),
        ("change_mae", fidelity.overall.change_mae.value, settings.max_change_mae, False),
        (
            "frequency_statements",
            _count_frequency_statements(leakage, judge_audits),
            settings.max_frequency_statements,
            False,
        ),
        *_list_reader_candidates(judge_audits, settings),
        ("questionnaire_talk", integrity.questionnaire_talk.share, settings.max_questionnaire_talk, False),
        ("recited_cues", recited_share, settings.max_recited_cues, False),
    ]
    gates = [
        evaluate_gate(name, value, limit, advisory) for name, value, limit, advisory in candidates if value is not None
    ]
    if drop_limit_result is not None:
        gates.append(
            Gate(
                name="dropped",
                passed=drop_limit_result.passed,
                value=drop_limit_result.share,
                limit=settings.max_dropped,
            )
        )
    return [
        *gates,
        evaluate_gate("shared_cases", integrity.shared_cases, 0, advisory=not split_by_case),
        evaluate_gate("near_duplicates", integrity.near_duplicates.share or 0, 0, advisory=True),
    ]


def _count_frequency_statements(
    leakage: LabelLeakageAudit | UnavailableAudit, judge_audits: JudgeAudits
) -> float | None:
    """Return the larger of the pattern-based rate and the judge's rate, since each misses what the other detects."""
    rates = [leakage.frequency_statements.value] if isinstance(leakage, LabelLeakageAudit) else []
    if isinstance(judge_audits.blind_reader, BlindReaderAudit) and judge_audits.blind_reader.evidence:
        rates.append(judge_audits.blind_reader.evidence.frequency_statements.value)
    return max((rate for rate in rates if rate is not None), default=None)


def _list_reader_candidates(judge_audits: JudgeAudits, settings: AuditSettings) -> list[tuple[str, float, float, bool]]:
    """Return the name, value, limit and advisory flag of each gate that depends on the judge.

    A blind reader with no parsable rating, or with constant totals, fails against both of its controls.
    """
    if not isinstance(judge_audits.judge, JudgeCheck):
        return []
    failure_count = len(judge_audits.judge.failures)
    if failure_count:
        return [("judge", failure_count, 0, False)]
    blind_reader = judge_audits.blind_reader if isinstance(judge_audits.blind_reader, BlindReaderAudit) else None
    permutation_baseline = blind_reader and blind_reader.shuffled
    evidence = blind_reader and blind_reader.evidence
    return [
        ("judge", 0, 0, False),
        ("reader_shuffled", permutation_baseline.p if permutation_baseline else 1, MAX_PERMUTATION_P_VALUE, False),
        ("reader_counselor", (evidence.counselor_margin.low or 0) if evidence else 0, 0, False),
        (
            "blind_reader",
            (blind_reader.transcript.correlation.value or 0) if blind_reader else 0,
            settings.min_reader_correlation,
            True,
        ),
    ]
