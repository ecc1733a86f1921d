"""Compares counselor behaviour between corpora, from a model-labelled sample of turns."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from longcounsel.audits.base import AuditResult, UnavailableAudit
from longcounsel.audits.corpora import MeasuredCorpus
from longcounsel.audits.realism.comparison import MeasureComparison, assign_family_verdicts
from longcounsel.audits.realism.equivalence import estimate_effect
from longcounsel.judge.annotator import ModelAnnotator
from longcounsel.llm.questionnaire import Question
from longcounsel.llm.templates import read_builtin_template, render_template

BEHAVIOURS = {
    "question": "A question: asks the client for information, a view or a feeling",
    "reflection": "A reflection: says back, or sums up, what the client said, meant or felt",
    "input": "Input: gives information, advice or options, or sets a goal",
    "other": "Something else, such as a greeting, thanks or encouragement to go on",
}
_QUESTION = Question("behaviour", "What does the counselor mainly do in this turn?", tuple(BEHAVIOURS.values()))


class AnnotatorAgreement(AuditResult, frozen=True):
    """The agreement between the model's labels and the reference corpus's labels, on the same turns."""

    turns: int
    accuracy: float
    kappa: float


class BehaviourAudit(AuditResult, frozen=True):
    model: str
    reference: str
    same_labeller: bool
    """False if the reference has no text, so that the model's labels are compared with the corpus's labels."""
    trust: AnnotatorAgreement | UnavailableAudit
    corpora: list[tuple[str, list[MeasureComparison]]]


def label_behaviour(
    corpora: Sequence[MeasuredCorpus], reference: MeasuredCorpus, annotator: ModelAnnotator, sample_size: int, seed: int
) -> BehaviourAudit:
    """Label counselor turns with `annotator`, and compare the label shares of each of `corpora` with `reference`.

    `seed` selects up to `sample_size` turns of each corpus.
    """
    from sklearn.metrics import cohen_kappa_score  # slow to import

    agreement = UnavailableAudit(unavailable="It takes labelled text: set audit.reference to AnnoMI's CSV.")
    if reference.passages is None:
        reference_labels = reference.labels.select("dialogue", label=pl.col("behaviour").repeat_by("count")).explode(
            "label"
        )
    else:
        reference_labels = _label_passages(reference.passages, annotator, sample_size, seed)
        paired_labels = reference_labels.drop_nulls("behaviour")
        if paired_labels["behaviour"].n_unique() > 1:
            accuracy = float(np.mean((paired_labels["label"] == paired_labels["behaviour"]).to_numpy()))
            agreement = AnnotatorAgreement(
                turns=len(paired_labels),
                accuracy=accuracy,
                kappa=cohen_kappa_score(paired_labels["label"], paired_labels["behaviour"]),
            )

    def compare_behaviour(passages: pl.DataFrame) -> list[MeasureComparison]:
        indicators = {name: pl.col("label") == name for name in BEHAVIOURS}
        samples = [
            labels.with_columns(**indicators)
            for labels in (_label_passages(passages, annotator, sample_size, seed), reference_labels)
        ]
        return assign_family_verdicts(
            MeasureComparison(
                measure=name,
                family="behaviour",
                speaker="Counselor",
                scope=None,
                effect=estimate_effect(*samples, column=name),
            )
            for name in BEHAVIOURS
        )

    return BehaviourAudit(
        model=annotator.model_name,
        reference=reference.name,
        same_labeller=reference.passages is not None,
        trust=agreement,
        corpora=[
            (corpus.name, compare_behaviour(corpus.passages)) for corpus in corpora if corpus.passages is not None
        ],
    )


def _label_passages(passages: pl.DataFrame, annotator: ModelAnnotator, sample_size: int, seed: int) -> pl.DataFrame:
    sample = passages[np.random.default_rng(seed).permutation(len(passages))[:sample_size]]
    template = read_builtin_template("behaviour.j2")
    behaviour_names = list(BEHAVIOURS)
    prompts = [
        render_template(template, before=previous_text, text=text)
        for previous_text, text in sample.select("before", "text").rows()
    ]
    answers = annotator.ask_questions(prompts, [_QUESTION], "Choose the one description that fits best.")
    labels = [behaviour_names[answer[_QUESTION.key].score] if answer else None for answer in answers]
    return sample.with_columns(label=pl.Series(labels, dtype=pl.String)).drop_nulls("label")
