"""Checks a run's first trajectories, so that a failing edition stops before its full cost is spent."""

from scipy.stats import binomtest

from longcounsel.audits.gates import evaluate_gate
from longcounsel.audits.integrity.checks import find_questionnaire_wording
from longcounsel.audits.labels.fidelity import measure_fidelity
from longcounsel.audits.labels.leakage import measure_label_leakage
from longcounsel.config.audit_settings import AuditSettings
from longcounsel.config.languages import DEFAULT_LANGUAGE, is_english
from longcounsel.edition.selection import evaluate_drop_limit
from longcounsel.logs import get_logger
from longcounsel.release.read import Release

MIN_CASE_COUNT = 5
"""With fewer cases, the bootstrap gives no reliable estimate of the uncertainty."""
logger = get_logger(__name__)


def find_significant_failures(
    release: Release, dropped_count: int, settings: AuditSettings, language: str = DEFAULT_LANGUAGE
) -> list[str]:
    """Describe each gate that exceeds its limit in `settings` even at the lower end of its 95% interval.

    `release` holds the completed trajectories and may be empty. `dropped_count` is the number of dropped trajectories.
    The gates on wording are checked only if the tag `language` is English.
    """
    trajectory_count = len(release.runs) + dropped_count
    dropped_share = evaluate_drop_limit(dropped_count, trajectory_count, settings.max_dropped).share
    candidates = [
        ("dropped", dropped_share, _compute_lower_bound(dropped_count, trajectory_count), settings.max_dropped)
    ]
    if session_count := len(release.sessions):
        agreement = measure_fidelity(release.sessions, settings.seed).overall
        estimates = [
            ("total_mae", agreement.total_mae, settings.max_total_mae),
            ("change_mae", agreement.change_mae, settings.max_change_mae),
        ]
        if is_english(language):
            flagged_count = find_questionnaire_wording(release).sessions or 0
            lower_bound = _compute_lower_bound(flagged_count, session_count)
            share = flagged_count / session_count
            candidates.append(("questionnaire_talk", share, lower_bound, settings.max_questionnaire_talk))
            frequency_rate = measure_label_leakage(release, settings.seed).frequency_statements
            estimates.append(("frequency_statements", frequency_rate, settings.max_frequency_statements))
        else:
            logger.info("The early check skips questionnaire wording and frequency statements: they need English.")
        for name, estimate, limit in estimates:
            if estimate.value is not None and estimate.low is not None and estimate.clusters >= MIN_CASE_COUNT:
                candidates.append((name, estimate.value, estimate.low, limit))
    return [str(evaluate_gate(name, value, limit)) for name, value, low, limit in candidates if low > limit]


def _compute_lower_bound(count: int, total: int) -> float:
    """Return the lower end of the exact 95% binomial interval of `count / total`."""
    return binomtest(count, max(total, 1)).proportion_ci().low
