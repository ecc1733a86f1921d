"""Has the model draft cues for cells with too few, and accepts the drafts that pass the lint and the probe."""

from collections.abc import Sequence
from functools import partial

from longcounsel.config import Config
from longcounsel.cues.lint import lint_cues
from longcounsel.cues.probe import measure_cue_readings
from longcounsel.cues.pruning import (
    build_pruning_result,
    drop_faulty_cues,
    find_shortfalls,
    fit_reading_scales,
    prune_cue_entries,
)
from longcounsel.cues.result import CueEvidence, CueShortfall, PruningResult
from longcounsel.hashing import derive_seed
from longcounsel.llm.protocol import Job, JobRunner, Message, Model, Request
from longcounsel.llm.templates import render_template
from longcounsel.phq8 import OPTIONS, WORDING
from longcounsel.sources.cue_bank import Cue
from longcounsel.sources.types import Sources

CUE_WORD_COUNT_RANGE = range(12, 31)
DRAFTS_PER_MISSING_CUE = 2
"""Greater than 1, because some drafts are rejected."""
MAX_DRAFT_EXAMPLE_COUNT = 12


def propose_cues(sources: Sources, config: Config, job_runner: JobRunner, cues_per_cell: int) -> PruningResult:
    """Prune `sources.cues`, and add drafted cues to the cells with fewer than `cues_per_cell` usable ones.

    `cues_per_cell` is raised to at least `config.cues.min_per_cell`. The model runs on `job_runner`.
    """
    settings = config.cues
    cues_per_cell = max(cues_per_cell, settings.min_per_cell)
    measured_entries = measure_cue_readings(lint_cues(sources.cues.cues), sources, settings.repeats, job_runner)
    # The scales are fitted without the drafts, so that bad drafts cannot shift the scale that classifies them.
    scales = fit_reading_scales(measured_entries, settings)
    pruning = prune_cue_entries(measured_entries, settings, "probe")
    shortfalls = [shortfall for shortfall in find_shortfalls(pruning.cues, cues_per_cell) if shortfall.item in scales]
    jobs = [
        _build_draft_job(shortfall, pruning.cues, sources.prompts["cue_draft.j2"], config.dataset.seed)
        for shortfall in shortfalls
    ]
    drafts = [cue for cues in job_runner.run_jobs(jobs) for cue in cues]
    linted_drafts = [
        _lint_word_count(entry) for entry in lint_cues([*sources.cues.cues, *drafts])[len(sources.cues.cues) :]
    ]
    classified_drafts = [
        scales[entry.cue.item].classify_cue(entry, settings)
        for entry in measure_cue_readings(linted_drafts, sources, settings.repeats, job_runner)
    ]
    accepted_drafts = [entry for entry in classified_drafts if entry.verdict == "sound"]
    rejected_drafts = [
        entry.model_copy(update={"kept": False}) for entry in classified_drafts if entry.verdict != "sound"
    ]
    # A faulty cue that was kept only to fill its cell can be dropped once accepted drafts fill it.
    retained_entries = drop_faulty_cues(
        [entry for entry in pruning.cues if entry.kept] + accepted_drafts, settings.min_per_cell
    )
    dropped_entries = [entry for entry in pruning.cues if not entry.kept]
    note = (
        f"Thin cells: {len(shortfalls)}. Drafts: {len(drafts)}, "
        f"of which {len(accepted_drafts)} passed; these are model-written."
    )
    return build_pruning_result(
        [*retained_entries, *dropped_entries, *rejected_drafts], cues_per_cell, "proposal", [*pruning.notes, note]
    )


def _build_draft_job(
    shortfall: CueShortfall, entries: Sequence[CueEvidence], template: str, seed: int
) -> Job[list[Cue]]:
    examples = [
        entry.cue.text
        for entry in entries
        if not entry.is_faulty and (entry.cue.item, entry.cue.score, entry.cue.direction) == shortfall.cell
    ][:MAX_DRAFT_EXAMPLE_COUNT]
    call_count = DRAFTS_PER_MISSING_CUE * (shortfall.required_count - shortfall.usable_count)
    key = f"draft/{shortfall.item}-{shortfall.score}-{shortfall.direction or 'either'}"
    return Job(
        key, partial(_draft_cues, shortfall, examples, template, call_count, derive_seed(seed, key)), calls=call_count
    )


async def _draft_cues(
    shortfall: CueShortfall, examples: list[str], template: str, call_count: int, seed: int, model: Model
) -> list[Cue]:
    """Draft cues sequentially. Each prompt includes the earlier drafts, so that the drafts differ."""
    texts: list[str] = []
    for draft_index in range(call_count):
        prompt = render_template(
            template,
            item=shortfall.item,
            symptom=WORDING[shortfall.item],
            score=shortfall.score,
            direction=shortfall.direction,
            options=OPTIONS,
            words=CUE_WORD_COUNT_RANGE,
            examples=[*examples, *texts],
        )
        messages: list[Message] = [{"role": "user", "content": prompt}]
        reply = await model(
            Request(f"d{draft_index}", "draft", messages, derive_seed(seed, draft_index), 128, sample=True)
        )
        text = " ".join(reply.text.split()).strip('-*"“” ')
        if text and not reply.cut_off:
            texts.append(text)
    return [Cue(item=shortfall.item, score=shortfall.score, direction=shortfall.direction, text=text) for text in texts]


def _lint_word_count(entry: CueEvidence) -> CueEvidence:
    if entry.is_faulty or (word_count := len(entry.cue.text.split())) in CUE_WORD_COUNT_RANGE:
        return entry
    return CueEvidence(
        cue=entry.cue,
        verdict="wording",
        reason=f"has {word_count} words, not {CUE_WORD_COUNT_RANGE[0]} to {CUE_WORD_COUNT_RANGE[-1]}",
    )
