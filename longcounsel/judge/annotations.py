"""The judge's annotations of a transcript: each PHQ-8 item with its evidence, and unnatural symptom disclosures."""

from collections.abc import Sequence
from dataclasses import dataclass

import orjson

from longcounsel.hashing import derive_seed
from longcounsel.judge.citations import Citations, SpeakerTurns, build_judge_context, cite_turns
from longcounsel.llm.protocol import Model
from longcounsel.llm.questionnaire import PHQ8, QuestionnaireReader
from longcounsel.phq8 import ITEMS, WORDING, Item

_EVIDENCE_CRITERIA = {
    item: f"Shows whether the client has lately had this, or has been free of it: {WORDING[item].lower()}"
    for item in ITEMS
}
_DISCLOSURE_DEFECT_CRITERIA = {
    "frequency": "The client says on how many, or what share, of recent days a symptom came, as one would on a form. "
    "Telling of one occasion does not count",
    "unprompted": "The client brings up a symptom, or its absence, that has no link to what is being talked about",
}
_CONTRADICTION_CRITERIA = {
    "contradiction": "States a name, relationship, past event or agreement that cannot be true together with an "
    "earlier session. A change of mood or circumstances, a new disclosure, and a slip that is put right do not count"
}
_SHARED_IMAGERY_CRITERIA = {
    "shared": "Uses the same particular situation, object or figure of speech as another of these turns. Having the "
    "same symptom, or naming it in plain words, does not count"
}
_SCORING_INSTRUCTION = (
    "You know nothing about this client beyond these words. Answer as the client truthfully would about the two weeks "
    "before the session. Where there is no evidence, give your best estimate."
)


@dataclass(frozen=True)
class SessionAnnotation:
    """The judge's item scores and cited turns for one session."""

    scores: dict[Item, float]
    """The score of each item. It is the expected score if the engine returns probabilities."""
    citations: Citations
    """Turn numbers for each item (empty if there is no evidence), and for `frequency` and `unprompted`."""


async def annotate_session(turns: SpeakerTurns, form_size: int, model: Model) -> SessionAnnotation:
    """Have `model` cite the evidence for each item in `turns`, then score the items, `form_size` in each call.

    Raise `UnansweredFormError` if a request gets no valid reply.
    """
    context = build_judge_context(turns)
    citations = await cite_turns(
        model, context, len(turns), _EVIDENCE_CRITERIA | _DISCLOSURE_DEFECT_CRITERIA, "evidence"
    )
    evidence_json = orjson.dumps({item: citations[item] or "no evidence" for item in ITEMS}).decode()
    instruction = f"These turns bear on each symptom: {evidence_json}\n{_SCORING_INSTRUCTION}"
    answers = await QuestionnaireReader(form_size).ask_questions(
        model, context, PHQ8, instruction=instruction, request_id="scores", seed=derive_seed("scores"), context="judge"
    )
    return SessionAnnotation({item: answers[item].estimate for item in ITEMS}, citations)


async def score_counselor_turns(turns: SpeakerTurns, form_size: int, model: Model) -> float:
    """Return the PHQ-8 total that `model` estimates from only the counselor's part of `turns`.

    `form_size` is the maximum number of questions in one call.
    """
    context = build_judge_context([turn for turn in turns if turn[0] == "Counselor"], subject="counselor")
    answers = await QuestionnaireReader(form_size).ask_questions(
        model,
        context,
        PHQ8,
        instruction=_SCORING_INSTRUCTION,
        request_id="scores",
        seed=derive_seed("scores"),
        context="judge",
    )
    return sum(answer.estimate for answer in answers.values())


async def find_contradictions(turns: SpeakerTurns, earlier_sessions: Sequence[SpeakerTurns], model: Model) -> list[int]:
    """Return the one-based numbers of the `turns` that contradict one of `earlier_sessions`, according to `model`."""
    context = build_judge_context(turns, earlier_sessions)
    return (await cite_turns(model, context, len(turns), _CONTRADICTION_CRITERIA, "contradictions"))["contradiction"]


async def find_shared_imagery(texts: Sequence[str], model: Model) -> list[int]:
    """Return the one-based numbers of the `texts` that share imagery with another, according to `model`.

    Each text is a turn by a different client.
    """
    context = build_judge_context([("Client", text) for text in texts], subject="clients")
    return (await cite_turns(model, context, len(texts), _SHARED_IMAGERY_CRITERIA, "images"))["shared"]
