"""The result of all audits. This is a stored format."""

from typing import Any, Literal

from longcounsel.audits.base import AuditResult, UnavailableAudit, format_estimate
from longcounsel.audits.gates import Gate
from longcounsel.audits.integrity.checks import IntegrityAudit
from longcounsel.audits.integrity.generation import GenerationAudit
from longcounsel.audits.integrity.language import list_skipped_audits
from longcounsel.audits.judging import JudgeCheck
from longcounsel.audits.labels.blind_reader import BlindReaderAudit
from longcounsel.audits.labels.controls import ControlScore
from longcounsel.audits.labels.fidelity import FidelityAudit
from longcounsel.audits.labels.leakage import LabelLeakageAudit
from longcounsel.audits.realism.behaviour import BehaviourAudit
from longcounsel.audits.realism.comparison import RealismAudit
from longcounsel.audits.realism.consistency import ConsistencyAudit
from longcounsel.audits.realism.discrimination import DiscriminationAudit
from longcounsel.audits.realism.diversity import DiversityAudit
from longcounsel.config.languages import DEFAULT_LANGUAGE, get_language_name, is_english
from longcounsel.edition.layout import AUDIT_KEY
from longcounsel.parsing.versioned import read_versioned
from longcounsel.serialization import define_stored_keys
from longcounsel.store import Store

_NOT_STORED = UnavailableAudit(unavailable="The stored audit lacks it: run `longcounsel report` with --config.")


class Audit(AuditResult, frozen=True):
    model_config = define_stored_keys(
        format="format",
        content_id="content_id",
        gates="gates",
        fidelity="fidelity",
        blind_reader="blind_reader",
        controls="controls",
        integrity="integrity",
        generation="generation",
        diversity="diversity",
        realism="realism",
        behaviour="behaviour",
        giveaways="giveaways",
        judge="judge",
        consistency="consistency",
        discrimination="discrimination",
        language="language",
        is_real="is_real",
    )

    format: Literal[1] = 1
    content_id: str
    gates: list[Gate]
    fidelity: FidelityAudit
    blind_reader: BlindReaderAudit | UnavailableAudit
    controls: list[ControlScore] | UnavailableAudit
    integrity: IntegrityAudit
    generation: GenerationAudit | UnavailableAudit
    diversity: DiversityAudit
    realism: RealismAudit
    behaviour: BehaviourAudit | UnavailableAudit
    giveaways: LabelLeakageAudit | UnavailableAudit = _NOT_STORED
    judge: JudgeCheck | UnavailableAudit = _NOT_STORED
    consistency: ConsistencyAudit | UnavailableAudit = _NOT_STORED
    discrimination: DiscriminationAudit | UnavailableAudit = _NOT_STORED
    language: str = DEFAULT_LANGUAGE
    is_real: bool = False
    """True for an imported release, which has no gates and only empty estimates in `fidelity`."""

    @property
    def passed(self) -> bool:
        return all(gate.passed or gate.advisory for gate in self.gates)

    @property
    def dialogue_checked(self) -> bool:
        """True if a judge that passed its controls has read the dialogue."""
        return any(gate.name == "judge" and gate.passed for gate in self.gates)

    @property
    def verdict(self) -> str:
        if self.is_real:
            return "Real people's interviews: the quality gates of generated data do not apply."
        failures = {gate.name for gate in self.gates if not (gate.passed or gate.advisory)}
        if failures == {"judge"}:
            return "Not passed: the judge failed its planted controls, so the dialogue could not be checked."
        if failures:
            return "Failed its quality gates: unfit for research use."
        if not self.dialogue_checked:
            return "Passed the gates that were run, but the dialogue was not checked."
        if not is_english(self.language):
            return f"Passed the gates that apply to {get_language_name(self.language)} dialogue."
        return "Passed its quality gates."

    def format_summary(self) -> str:
        """Return terminal text: the verdict, each gate that did not pass, and why any audit was skipped."""
        lines = [self.verdict, *(f"  {gate}" for gate in self.gates if not gate.passed)]
        if not self.dialogue_checked and isinstance(self.blind_reader, UnavailableAudit):
            lines.append(f"  Blind reader: unavailable. {self.blind_reader.unavailable}")
        lines += [f"  Skipped. {description}" for description in list_skipped_audits(self.language)]
        return "\n".join(lines)

    def to_manifest_quality(self) -> dict[str, Any]:
        """Return the `quality` section of the release manifest."""
        fidelity = self.fidelity.model_dump(mode="json")
        severe_agreement = fidelity["by_band"]["severe"]
        return {
            "passed": self.passed,
            "verdict": self.verdict,
            "dialogue_checked": self.dialogue_checked,
            "gates": [gate.model_dump() for gate in self.gates],
            "total_mae": fidelity["overall"]["total_mae"],
            "severe_sessions": {"total_mae": severe_agreement["total_mae"], "bias": severe_agreement["bias"]},
        }

    def format_markdown(self) -> str:
        """Return the quality section of the dataset card, without a heading."""
        severe = self.fidelity.by_band["severe"]
        severe_sentence = (
            f"In severe sessions ({severe.bias.rows:,}) it is {format_estimate(severe.total_mae)}, and the bias "
            f"(self-report minus state) is {format_estimate(severe.bias, '+.2f')}."
            if severe.bias.rows
            else "The edition has no severe sessions."
        )
        lines = [
            f"**{self.verdict}**",
            "",
            "| Gate | Value | Limit | Outcome |",
            "|---|---|---|---|",
            *(f"| {' | '.join(gate.cells)} |" for gate in self.gates),
            "",
            f"The MAE of self-reported totals is {format_estimate(self.fidelity.overall.total_mae)}. {severe_sentence} "
            "Intervals are 95%, from resampling cases.",
        ]
        if isinstance(blind_reader := self.blind_reader, BlindReaderAudit):
            lines += [
                "",
                f"A model that read {len(blind_reader.totals):,} transcripts and nothing else gave totals that "
                f"correlate {format_estimate(blind_reader.transcript.correlation)} with the state; "
                f"from the counselor's turns alone, {format_estimate(blind_reader.counselor_only.correlation)}.",
            ]
            if blind_reader.evidence:
                lines[-1] += (
                    f" It found evidence for {format_estimate(blind_reader.evidence.coverage, '.0%')} of the items. "
                    f"Its MAE for an item is {format_estimate(blind_reader.evidence.mentioned_mae)} with evidence, "
                    f"and {format_estimate(blind_reader.evidence.unmentioned_mae)} without."
                )
        elif not self.dialogue_checked:
            lines += ["", f"The dialogue was not checked. {blind_reader.unavailable}"]
        if isinstance(self.generation, GenerationAudit):
            lines += [
                "",
                f"A model screened {self.generation.screened_sessions:,} of {self.fidelity.overall.bias.rows:,} "
                "sessions for unsafe content, refusals and broken roles.",
            ]
            if is_english(self.language):
                lines[-1] += " Patterns, which miss indirect wording, checked every turn."
        if skipped_audits := list_skipped_audits(self.language):
            introduction = f"The dialogue is in {get_language_name(self.language)}, so these audits were skipped:"
            lines += ["", introduction, "", *(f"- {description}" for description in skipped_audits)]
        return "\n".join(lines) + "\n"


def read_audit(store: Store) -> Audit | None:
    """Return the audit in `store`, or None if it is missing or damaged, since it can be rebuilt from the journal."""
    return read_versioned(store, AUDIT_KEY, Audit, "delete it, then run again", is_derived=True)
