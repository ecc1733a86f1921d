"""One datatrove task on one replica. It runs in datatrove's environment, with `generate_session` as its rollout."""

# pyright: reportMissingImports=false

import pickle
import sys
from pathlib import Path
from typing import Any

from datatrove.data import Document
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.inference.run_inference import InferenceConfig, InferenceRunner
from datatrove.pipeline.writers import JsonlWriter

from infra.engines.apis.request_bodies import build_request_body
from longcounsel.dialogue.requester import AttemptsExhaustedError
from longcounsel.dialogue.resources import SessionResources
from longcounsel.dialogue.session import generate_session
from longcounsel.edition.accounting.capabilities import RequestProfile, ServerCapabilities
from longcounsel.edition.records import TrajectoryRecord
from longcounsel.llm.protocol import Reply, Request

TASK_DIRECTORY = Path(sys.argv[1])
CONFIG, SOURCES, TRAJECTORIES, OPTIONS, SCREENS = pickle.loads((TASK_DIRECTORY / "task.pickle").read_bytes())
RESOURCES = SessionResources(CONFIG, SOURCES, SCREENS)
CAPABILITIES = ServerCapabilities()
VLLM_PROFILE = RequestProfile(
    options=["enable_thinking", "thinking_budget", "json_schema", "temperature", "top_p", "top_k", "logprobs", "seed"]
)


async def generate_trajectory(document: Document, generate: Any) -> list[list[str]]:
    """Return the turn texts of each session of the trajectory that `document` identifies.

    `generate` is datatrove's function for sending a request.
    """

    async def call_model(request: Request) -> Reply:
        limit = request.max_tokens + request.may_think * (CONFIG.model.thinking_budget or 0)
        result = await generate(build_request_body(request, CONFIG.model, CAPABILITIES, VLLM_PROFILE, limit))
        return Reply(result.text, result.finish_reason == "length")

    record = TrajectoryRecord(TRAJECTORIES[int(document.id)], ())
    while not record.is_complete:
        try:
            session = await generate_session(RESOURCES, record, call_model)
            record = TrajectoryRecord(record.trajectory, (*record.sessions, session))
        except AttemptsExhaustedError:
            break
    return [[turn.text for turn in session.turns] for session in record.sessions]


def wait_for_start_signal() -> dict[str, Any]:
    """Report readiness and wait for standard input to close, so that datatrove's startup time is not measured."""
    (TASK_DIRECTORY / "ready").touch()
    sys.stdin.readline()
    return {}


if __name__ == "__main__":
    runner = InferenceRunner(
        generate_trajectory,
        InferenceConfig(server_type="endpoint", model_name_or_path=CONFIG.model.name, **OPTIONS),
        JsonlWriter(str(TASK_DIRECTORY / "out"), compression=None),
        shared_context=wait_for_start_signal,
    )
    documents = [Document(trajectory.run_id, str(index)) for index, trajectory in enumerate(TRAJECTORIES)]
    LocalPipelineExecutor([documents, runner], logging_dir=str(TASK_DIRECTORY / "logs")).run()
