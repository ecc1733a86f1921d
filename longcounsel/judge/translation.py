"""Has the judge translate the turns of a planted control."""

from collections.abc import Sequence

import orjson

from longcounsel.config.languages import get_language_name
from longcounsel.hashing import derive_seed
from longcounsel.judge.citations import DEFAULT_JUDGE_ATTEMPTS
from longcounsel.llm.protocol import Model, Reply, Request
from longcounsel.llm.questionnaire import UnansweredFormError, find_last_object
from longcounsel.llm.templates import read_builtin_template, render_template

_MAX_TOKENS_PER_TEXT = 150


async def translate_texts(model: Model, texts: Sequence[str], language: str) -> list[str]:
    """Return the translation of each of `texts` by `model` into `language`, a tag.

    Raise `UnansweredFormError` if no reply has a translation of every text.
    """
    texts_by_key = {f"t{number}": text for number, text in enumerate(texts, 1)}
    reply = Reply("")
    for attempt_number, retry_count in DEFAULT_JUDGE_ATTEMPTS:
        prompt = render_template(
            read_builtin_template("translation.j2"),
            language=get_language_name(language),
            turns_json=orjson.dumps(texts_by_key).decode(),
            retry_count=retry_count,
        )
        request_id = f"translation/a{attempt_number}"
        max_tokens = _MAX_TOKENS_PER_TEXT * len(texts)
        reply = await model(
            Request(request_id, "judge", [{"role": "user", "content": prompt}], derive_seed(request_id), max_tokens)
        )
        reply_object = find_last_object(reply.text)
        translations = [text for key in texts_by_key if isinstance(text := reply_object.get(key), str) and text.strip()]
        if len(translations) == len(texts):
            return [" ".join(text.split()) for text in translations]
    raise UnansweredFormError(reply)
