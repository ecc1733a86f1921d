"""Measures whether the judge can distinguish short excerpts of a release from excerpts of real counseling."""

import polars as pl

from longcounsel.audits.base import AuditResult
from longcounsel.audits.measures import NORMALIZED_TEXT
from longcounsel.bootstrap import Estimate
from longcounsel.hashing import derive_random
from longcounsel.judge.annotator import ModelAnnotator
from longcounsel.llm.questionnaire import Question
from longcounsel.llm.templates import read_builtin_template, render_template
from longcounsel.scoring.uncertainty.resampling import ClusterBootstrap

EXCERPT_TURN_COUNT = 6
_QUESTION = Question(
    "origin", "Where does this excerpt come from?", ("A language model wrote it", "A recording of people talking")
)


class DiscriminationAudit(AuditResult, frozen=True):
    """The shares of excerpts classified as recordings. They are equal if the judge cannot distinguish the corpora."""

    reference: str
    release_judged_real: Estimate
    reference_judged_real: Estimate


def judge_excerpts(
    release_turns: pl.DataFrame,
    reference_turns: pl.DataFrame,
    reference_name: str,
    annotator: ModelAnnotator,
    excerpt_count: int,
    seed: int,
) -> DiscriminationAudit:
    """Classify up to `excerpt_count` excerpts of each corpus as generated or recorded, with `annotator`.

    `release_turns` and `reference_turns` have the columns `dialogue`, `speaker` and `text`. `reference_name` is stored
    in the result, and `seed` determines the excerpts and the bootstrap resamples.
    """
    samples = [
        draw_excerpts(turns, excerpt_count, seed).with_columns(is_reference=is_reference)
        for is_reference, turns in ((False, release_turns), (True, reference_turns))
    ]
    # Shuffled, so that the order of requests does not reveal the origin.
    excerpts = pl.concat(samples).sample(fraction=1, shuffle=True, seed=seed)
    answers = annotator.ask_questions(excerpts["prompt"].to_list(), [_QUESTION], "Choose the likelier origin.")
    judged_excerpts = excerpts.with_columns(
        real=pl.Series([answer and answer[_QUESTION.key].score for answer in answers], dtype=pl.Float64)
    )

    def estimate_share(is_reference: bool) -> Estimate:
        rows = judged_excerpts.filter(is_reference=is_reference)
        return (
            ClusterBootstrap(rows["dialogue"], seed=seed)
            .resample_means(rows, {"real": pl.col("real")})["real"]
            .compute_estimate()
        )

    return DiscriminationAudit(
        reference=reference_name, release_judged_real=estimate_share(False), reference_judged_real=estimate_share(True)
    )


def draw_excerpts(turns: pl.DataFrame, excerpt_count: int, seed: int) -> pl.DataFrame:
    """Return `dialogue` and `prompt` for up to `excerpt_count` non-overlapping excerpts of `turns`.

    `seed` selects the excerpts, spread evenly over the dialogues. Case, punctuation and bracketed notes are removed,
    since they reflect the transcriber rather than the speakers.
    """
    plain_text = (
        NORMALIZED_TEXT.str.replace_all(r"\[[^\[\]]*\]|[^\w']", " ").str.replace_all(r"\s+", " ").str.strip_chars()
    )
    rng = derive_random(seed, "excerpts")
    candidates = []
    for (dialogue_index,), rows in (
        turns.with_columns(plain_text).filter(pl.col("text") != "").group_by("dialogue", maintain_order=True)
    ):
        dialogue_turns = rows.select("speaker", "text").rows()
        offset = rng.randint(0, len(dialogue_turns) % EXCERPT_TURN_COUNT)
        start_indices = list(range(offset, len(dialogue_turns) - EXCERPT_TURN_COUNT + 1, EXCERPT_TURN_COUNT))
        rng.shuffle(start_indices)
        candidates += [
            (rank + rng.random(), dialogue_index, dialogue_turns[start_index : start_index + EXCERPT_TURN_COUNT])
            for rank, start_index in enumerate(start_indices)
        ]
    template = read_builtin_template("excerpt.j2")
    prompts = [
        (dialogue_index, render_template(template, turns=excerpt))
        for _, dialogue_index, excerpt in sorted(candidates)[:excerpt_count]
    ]
    return pl.DataFrame(prompts, {"dialogue": int, "prompt": str}, orient="row")
