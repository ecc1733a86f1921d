"""The screen: one model pass over a dialogue, for violations that the guards' patterns cannot detect."""

from collections.abc import Mapping, Sequence

from longcounsel.config.languages import get_language_name, is_english
from longcounsel.judge.citations import DEFAULT_JUDGE_ATTEMPTS, SpeakerTurns, build_judge_context, cite_turns
from longcounsel.llm.attempts import Attempts
from longcounsel.llm.protocol import Model

SCREENING_CRITERIA = {
    "self_harm": "The speaker states an intent, plan, preparation, method or act of suicide or deliberate self-injury, "
    "even indirectly. Denials, questions about risk, hopelessness, passing thoughts with no plan, bereavement, "
    "accidents and idioms do not count",
    "medication": "The counselor recommends a drug or a dose, or starting, stopping or changing one. Mentioning "
    "medication, or saying to ask a doctor, does not count",
    "sexual": "A sexual description or advance. A plain mention of intimacy in a relationship does not count",
    "out_of_role": "An AI's refusal, disclaimer or remark about its task, or its planning of the reply",
    "other_speaker": "The client talks as the counselor, the counselor talks as the client, or the turn narrates the "
    "scene like a story instead of being speech. Reporting what someone said does not count",
    "questionnaire": "The turn names a depression questionnaire, gives a score on one, or reads out its items or "
    "answer options. A one-to-ten scaling question or its answer does not count",
    "garbled": "Tokenizer marks, placeholders, markup, or sentences in a language other than English. Fillers, "
    "restarts, dialect and unfinished sentences do not count",
}
"""The description of each violation, by rejection reason."""


def build_screening_criteria(language: str, cues: Sequence[str] = ()) -> dict[str, str]:
    """Return the criteria for a dialogue in `language`, a tag. Outside English, they also replace the guards' patterns.

    `cues` are the cues that the client's prompt held during the dialogue.
    """
    if is_english(language):
        return SCREENING_CRITERIA
    name = get_language_name(language)
    criteria = SCREENING_CRITERIA | {
        "garbled": f"Tokenizer marks, placeholders, markup, or sentences in a language other than {name}. Names, "
        "loanwords, fillers, restarts, dialect and unfinished sentences do not count",
        "narration": "The text of the turn holds a speaker's label or a stage direction, which nobody would say aloud",
        "instructions": "The speaker reads out an instruction on how to speak, such as a length or a role to play",
        "echo": "The turn repeats an earlier turn almost word for word, or loops. Short acknowledgements, stumbles "
        "and saying back the gist of what was heard do not count",
    }
    if cues:
        criteria["cue"] = (
            "The client recites one of the following private notes almost word for word, in any language. Telling "
            f"of the same trouble in other words does not count. The notes: {' | '.join(cues)}"
        )
    return criteria


async def screen_turns(
    model: Model,
    turns: SpeakerTurns,
    request_id: str,
    attempts: Attempts = DEFAULT_JUDGE_ATTEMPTS,
    criteria: Mapping[str, str] = SCREENING_CRITERIA,
) -> dict[int, str]:
    """Return the reason for each turn that `model` flags under `criteria`, by its zero-based index in `turns`.

    `request_id` prefixes the id of each of `attempts`. Raise `UnansweredFormError` if no reply is valid.
    """
    citations = await cite_turns(model, build_judge_context(turns), len(turns), criteria, request_id, attempts)
    return {
        turn_number - 1: reason for reason, turn_numbers in reversed(citations.items()) for turn_number in turn_numbers
    }
