"""Builds trajectories of any length, and generates them with a scripted model."""

import asyncio
from dataclasses import replace

from longcounsel.config import Config
from longcounsel.dialogue.resources import SessionResources
from longcounsel.dialogue.session import generate_session
from longcounsel.edition.records import TrajectoryRecord
from longcounsel.sources.types import Visit
from tests.dialogue.test_session import SOURCES, TRAJECTORY


def build_config(**dataset):
    dataset = {"exchanges": 2, "self_reports": 1} | dataset
    return Config.model_validate({"dataset": dataset, "model": {"engine": "vllm"}})


def build_sources(plan_count=5, prompts=None):
    """Return the built-in sources with only the profile of `TRAJECTORY`, which gets `plan_count` numbered visits."""
    profile = next(profile for profile in SOURCES.profiles if profile.id == TRAJECTORY.profile_id)
    visits = tuple(Visit(plan=f"Plan {n:02}.", events=f"Event {n:02}.") for n in range(1, plan_count + 1))
    profiles = (profile.model_copy(update={"visits": visits, "intake": "Ada, 40.", "background": "", "voice": "Dry."}),)
    return SOURCES.model_copy(update={"profiles": profiles, "prompts": SOURCES.prompts | (prompts or {})})


def build_trajectory(session_count, visits=()):
    return replace(TRAJECTORY, states=((1, 2) * 4,) * session_count, visits=visits)


def generate_record(model, config, sources, trajectory, screening_enabled=False):
    """Return the complete record of `trajectory`, and the requests of each of its sessions to `model`."""
    resources = SessionResources(config, sources, screening_enabled)
    requests_by_session = []

    async def record_request(request):
        requests_by_session[-1].append(request)
        return await model(request)

    async def generate_sessions():
        record = TrajectoryRecord(trajectory, ())
        while not record.is_complete:
            requests_by_session.append([])
            session = await generate_session(resources, record, record_request)
            record = TrajectoryRecord(trajectory, (*record.sessions, session))
        return record

    return asyncio.run(generate_sessions()), requests_by_session


def get_prompt(requests, context):
    return next(request.messages[0]["content"] for request in requests if request.context == context)


def get_note_request(requests, context):
    return next((request for request in requests if request.request_id == f"{context}/note/a0"), None)


def get_instruction(request):
    """Return the suffix of `request`, or its turn card if that stays in the context."""
    return request.suffix or request.messages[-1]["content"].rpartition("\n\n")[2]
