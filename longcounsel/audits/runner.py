"""Runs every audit for which the release, the private state and the available model are sufficient."""

from pathlib import Path

from longcounsel.audits.base import UnavailableAudit, describe_disabled_audit
from longcounsel.audits.corpora import (
    MeasuredCorpus,
    load_measured_corpus,
    load_reference_corpus,
    measure_release_corpus,
)
from longcounsel.audits.gates import GATES, Gate, evaluate_gates
from longcounsel.audits.integrity.checks import check_integrity
from longcounsel.audits.integrity.generation import GenerationAudit, audit_generation
from longcounsel.audits.integrity.language import explain_skipped_audit
from longcounsel.audits.judging import JudgeAudits, judge_dialogue, skip_judging
from longcounsel.audits.labels.controls import score_controls
from longcounsel.audits.labels.fidelity import measure_fidelity
from longcounsel.audits.labels.leakage import measure_label_leakage
from longcounsel.audits.realism.behaviour import label_behaviour
from longcounsel.audits.realism.comparison import measure_realism
from longcounsel.audits.realism.diversity import measure_diversity
from longcounsel.audits.result import Audit
from longcounsel.config.audit_settings import AuditSettings
from longcounsel.config.languages import DEFAULT_LANGUAGE, is_english
from longcounsel.edition.checkpoints import Edition
from longcounsel.edition.selection import DropLimitResult, evaluate_drop_limit
from longcounsel.errors import InputError
from longcounsel.judge.annotator import ModelAnnotator
from longcounsel.llm.protocol import JobRunner
from longcounsel.logs import get_logger
from longcounsel.release.read import Release

_UNAVAILABLE_WITHOUT_MODEL = UnavailableAudit(unavailable="It takes a model: run `longcounsel report` with --config.")
_UNAVAILABLE_WITHOUT_EDITION = UnavailableAudit(
    unavailable="It takes the edition's private state: run `longcounsel report` on its OUT."
)
_UNAVAILABLE_WITHOUT_GENERATION = UnavailableAudit(unavailable="The interviews are real, so nothing was generated.")
_UNAVAILABLE_WITHOUT_COUNSELOR = UnavailableAudit(
    unavailable="It takes counselor turns that the judge may read, in both the release and the reference."
)
logger = get_logger(__name__)


def audit_release(
    release: Release,
    settings: AuditSettings,
    *,
    edition: Edition | None = None,
    job_runner: JobRunner | None = None,
    form_size: int = 32,
    model: str | None = None,
    previous_audit: Audit | None = None,
    allow_real_data: bool = False,
) -> Audit:
    """Run the audits of `release`, and evaluate its quality gates.

    Args:
        release: The release to audit.
        settings: The sample sizes, seed and gate limits.
        edition: The private state. Without it, the generation audit is unavailable.
        job_runner: Runs the judge. Without it, the audits that need a model are unavailable.
        form_size: The maximum number of questions in one request to the judge.
        model: The name of the model that `job_runner` serves, if it is not the edition's model.
        previous_audit: Supplies the audits that need a model, if it has the same content id and `job_runner` is None.
        allow_real_data: `job_runner` may receive real people's text. Otherwise a real `release` raises `InputError`,
            and a real corpus is compared by its statistics only.
    """
    withholds_real_text = job_runner is not None and not allow_real_data
    if withholds_real_text and release.is_real:
        raise InputError(f"{release.location} holds real people's data, so nothing was sent: add --allow-remote-model")

    def restrict_corpus(corpus: MeasuredCorpus) -> MeasuredCorpus:
        if not (withholds_real_text and corpus.is_real):
            return corpus
        logger.warning(
            "%s holds real people's data, so the remote judge does not read it. If your data agreement permits that, "
            "run `longcounsel report` with --allow-remote-model.",
            corpus.name,
        )
        return corpus.drop_text()

    reference = restrict_corpus(load_reference_corpus(settings))
    language = _get_language(release, edition)
    corpora = []
    realism_reason = None
    if is_english(language):
        corpora = [
            measure_release_corpus(release, settings),
            *(restrict_corpus(load_measured_corpus([path], settings)) for path in settings.corpora),
        ]
        leakage = measure_label_leakage(release, settings.seed)
    else:
        realism_reason = explain_skipped_audit("realism", language)
        leakage = UnavailableAudit(unavailable=explain_skipped_audit("frequency_statements", language))
    judge_audits = skip_judging(_UNAVAILABLE_WITHOUT_MODEL)
    behaviour = _UNAVAILABLE_WITHOUT_MODEL
    if previous_audit and previous_audit.content_id == release.content_id:
        judge_audits = JudgeAudits(
            previous_audit.judge, previous_audit.blind_reader, previous_audit.consistency, previous_audit.discrimination
        )
        behaviour = previous_audit.behaviour
    if job_runner:
        model_path = Path(model or (edition.config.model.name if edition else "unnamed"))
        annotator = ModelAnnotator(
            job_runner, model_path.name if model_path.is_absolute() else str(model_path), form_size
        )
        judge_audits = judge_dialogue(release, next(iter(corpora), None), reference, annotator, settings, language)
        if not settings.labelled_turns:
            behaviour = describe_disabled_audit("labelled_turns")
        elif corpora and (corpora[0].passages is None or (reference.passages is None and reference.labels.is_empty())):
            behaviour = _UNAVAILABLE_WITHOUT_COUNSELOR
        elif corpora:
            behaviour = label_behaviour(corpora, reference, annotator, settings.labelled_turns, settings.seed)
    if realism_reason:
        behaviour = UnavailableAudit(unavailable=realism_reason)
    # A real release has one label, whose agreement with itself is no result: every estimate is left empty.
    fidelity = measure_fidelity(release.sessions.clear() if release.is_real else release.sessions, settings.seed)
    integrity = check_integrity(release, language)
    generation = _UNAVAILABLE_WITHOUT_GENERATION if release.is_real else _UNAVAILABLE_WITHOUT_EDITION
    generation = audit_generation(edition, release.sessions) if edition else generation
    gates = evaluate_gates(
        fidelity,
        integrity,
        leakage,
        judge_audits,
        settings,
        recited_share=generation.recited_cues.share if isinstance(generation, GenerationAudit) else None,
        drop_limit_result=_evaluate_drops(release, generation, settings.max_dropped),
        split_by_case=_get_split_rule(release, edition) == "case",
    )
    return Audit(
        content_id=release.content_id,
        gates=[] if release.is_real else gates + _get_published_gates(release, gates),
        fidelity=fidelity,
        giveaways=leakage,
        **judge_audits._asdict(),
        controls=score_controls(release.sessions),
        integrity=integrity,
        generation=generation,
        diversity=measure_diversity(release, settings.seed, language),
        realism=measure_realism(corpora, reference).model_copy(update={"unavailable": realism_reason}),
        behaviour=behaviour,
        language=language,
        is_real=release.is_real,
    )


def _get_published_gates(release: Release, evaluated_gates: list[Gate]) -> list[Gate]:
    """Return the manifest's results for the gates that could not be evaluated without private state or a model."""
    missing_names = GATES.keys() - {gate.name for gate in evaluated_gates}
    if "judge" not in missing_names:  # do not combine one judge's readings with another's controls
        missing_names -= {"reader_shuffled", "reader_counselor", "blind_reader"}
    published_gates = release.manifest.quality.get("gates", []) if release.manifest else []
    return [Gate.model_validate(gate) for gate in published_gates if gate["name"] in missing_names]


def _evaluate_drops(
    release: Release, generation: GenerationAudit | UnavailableAudit, max_dropped: float
) -> DropLimitResult | None:
    if isinstance(generation, GenerationAudit):
        dropped_count = sum(attrition.dropped for attrition in generation.by_band.values())
    elif release.manifest:
        dropped_count = len(release.manifest.dropped)
    else:
        return None
    return evaluate_drop_limit(dropped_count, dropped_count + len(release.runs), max_dropped)


def _get_language(release: Release, edition: Edition | None) -> str:
    if edition:
        return edition.config.dataset.language
    return release.manifest.language if release.manifest else DEFAULT_LANGUAGE


def _get_split_rule(release: Release, edition: Edition | None) -> str | None:
    if edition:
        return edition.config.split.by
    return release.manifest.recipe.get("split.by") if release.manifest else None
