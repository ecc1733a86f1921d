"""`longcounsel.preview`, which generates in this process and saves nothing."""

import asyncio
from collections.abc import Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from longcounsel.config import Config
from longcounsel.config.roles import SPEAKER_ROLES
from longcounsel.dialogue.preview import choose_trajectory
from longcounsel.dialogue.requester import AttemptsExhaustedError
from longcounsel.dialogue.resources import SessionResources
from longcounsel.dialogue.session import generate_session
from longcounsel.dialogue.template_check import check_templates
from longcounsel.edition.planning import Trajectory
from longcounsel.edition.records import Session, TrajectoryRecord, Turn, create_placeholder_record
from longcounsel.errors import RunError
from longcounsel.llm.protocol import Model, Usage, sum_usage
from longcounsel.phq8 import State
from longcounsel.sources.load import load_sources
from longcounsel.sources.provenance import SourceLoadReport
from longcounsel.sources.readers.prompts import read_prompts

from ...infra.direct_model import open_model
from .arguments import ConfigSource, Overrides, resolve_config

T = TypeVar("T")
BUILT_IN = "built-in"


@dataclass(frozen=True)
class PreviewResult:
    """One generated session. `print` shows its transcript."""

    profile_id: str
    visit: int
    prompts: str
    """The name of the templates."""
    state: State
    session: Session
    usage: Usage
    """It includes any earlier visits."""
    comparison: "PreviewResult | None" = None
    """The same session under the templates of `compare`."""

    def __str__(self) -> str:
        return "\n".join(f"{turn.speaker}: {turn.text}" for turn in self.session.turns)


class PreviewListener:
    """Override these to follow a preview as it is generated. They are called on another thread."""

    def show_status(self, message: str) -> None:
        """Receive a `message` about a wait."""

    def start_session(self, profile_id: str, visit: int, prompts: str) -> None:
        """Receive the `profile_id`, `visit` and `prompts` of the session that follows."""

    def show_turn(self, turn: Turn) -> None:
        """Receive a `turn` that the guards have accepted."""

    def end_session(self, result: PreviewResult) -> None:
        """Receive the `result` of the session."""


def preview(
    config: ConfigSource = "quickstart",
    *,
    overrides: Overrides = None,
    client: str | None = None,
    state: int | str | Sequence[int] | None = None,
    visit: int = 1,
    history: bool = False,
    compare: str | Path | None = None,
    listener: PreviewListener | None = None,
) -> PreviewResult:
    """Generate one session, with no Prefect, Ray or output directory.

    Args:
        config: A YAML file, the name of a preset, or the sections of a config.
        overrides: Config values by dotted key.
        client: A profile id. The default is the plan's first.
        state: A PHQ-8 total, or eight item scores. The default is the planned state.
        visit: The number of the visit.
        history: Generate the earlier visits too, so that both speakers have notes of them.
        compare: Other prompt templates, or `built-in`, under which the same session is generated too.
        listener: Follows the generation.
    """
    settings = resolve_config(config, overrides)
    sources = load_sources(settings.sources, settings.dataset)
    state_text = ",".join(map(str, state)) if isinstance(state, list | tuple) else None if state is None else str(state)
    trajectory = choose_trajectory(settings.dataset, sources, client, visit, state_text)
    variants = [(", ".join(settings.sources.prompts) or BUILT_IN, SessionResources(settings, sources))]
    if compare is not None:
        paths = [] if compare == BUILT_IN else [str(Path(compare).expanduser())]
        prompts = read_prompts(paths, SourceLoadReport("prompts"))
        variants.append((str(compare), SessionResources(settings, sources.model_copy(update={"prompts": prompts}))))
    for _, resources in variants:
        check_templates(settings.dataset, resources.prompts, [trajectory])
    generation = _generate_variants(settings, variants, trajectory, history, listener or PreviewListener())
    result, *other_results = _run_in_thread(generation)
    return replace(result, comparison=next(iter(other_results), None))


def _run_in_thread(coroutine: Coroutine[Any, Any, T]) -> T:
    """Return the result of `coroutine` on an event loop of its own, since the caller's may be running."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(coroutine)

    async def await_task() -> T:
        return await task

    def run_loop() -> T:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            return runner.run(await_task())

    with ThreadPoolExecutor(1) as executor:
        try:
            return executor.submit(run_loop).result()
        except KeyboardInterrupt:
            loop.call_soon_threadsafe(task.cancel)
            raise


async def _generate_variants(
    config: Config,
    variants: Sequence[tuple[str, SessionResources]],
    trajectory: Trajectory,
    has_history: bool,
    listener: PreviewListener,
) -> list[PreviewResult]:
    for setup in config.list_model_setups():
        if setup.config.model.engine != "endpoint" and setup.role_models.keys() & SPEAKER_ROLES:
            listener.show_status(f"Loading {setup.config.model.name} (first use also installs and downloads).")
    async with open_model(config, SPEAKER_ROLES) as model:
        try:
            return [
                await _generate_variant(name, resources, trajectory, has_history, model, listener)
                for name, resources in variants
            ]
        except AttemptsExhaustedError as error:
            raise RunError(
                f"every attempt was rejected ({error}). Last rejected text: "
                f"{error.rejections[-1].text!r:.300}. Check the prompts, or try a stronger model"
            ) from None


async def _generate_variant(
    name: str,
    resources: SessionResources,
    trajectory: Trajectory,
    has_history: bool,
    model: Model,
    listener: PreviewListener,
) -> PreviewResult:
    visit = trajectory.visit_numbers[-1]
    listener.start_session(trajectory.profile_id, visit, name)
    record = create_placeholder_record(trajectory, 0 if has_history else len(trajectory.states) - 1)
    if record.sessions:
        listener.show_status("Neither side has notes of the earlier visits; --history generates them.")
    while len(record.sessions) < len(trajectory.states) - 1:
        listener.show_status(f"Generating visit {trajectory.visit_numbers[len(record.sessions)]}.")
        record = TrajectoryRecord(trajectory, (*record.sessions, await generate_session(resources, record, model)))
    session = await generate_session(resources, record, model, on_turn=listener.show_turn)
    usage = sum_usage(generated.usage for generated in (*record.sessions, session))
    result = PreviewResult(trajectory.profile_id, visit, name, trajectory.states[-1], session, usage)
    listener.end_session(result)
    return result
