"""Has the model answer PHQ-8 items as a respondent who is described only by cues."""

from collections.abc import Sequence

from longcounsel.llm.protocol import Model
from longcounsel.llm.questionnaire import Question, QuestionnaireReader, UnansweredFormError


async def request_item_scores(
    model: Model,
    reader: QuestionnaireReader,
    cues: str,
    questions: Sequence[Question],
    request_id: str,
    seed: int,
    shuffle: bool,
) -> list[float]:
    """Return a score for each question, or an empty list if no reply is readable.

    Each score is the expected score if the engine returns probabilities.

    Args:
        model: The respondent.
        reader: Renders the forms and parses the replies.
        cues: The cue text, which is passed as the form's instruction.
        questions: The items to answer.
        request_id: The prefix of each request id.
        seed: The value from which request seeds and option orders derive.
        shuffle: Passed to `reader.ask_questions`, to randomize the form's order.
    """
    try:
        answers = await reader.ask_questions(
            model, [], questions, instruction=cues, request_id=request_id, seed=seed, shuffle=shuffle
        )
    except UnansweredFormError:
        return []
    return [answer.estimate for answer in answers.values()]
