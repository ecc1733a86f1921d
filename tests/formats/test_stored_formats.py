"""Every later version must read the output of version 0.1.0 without loss. Never regenerate `format1/`: migrate it."""

import asyncio
import json
import shutil

from longcounsel import load_release, verify_release
from longcounsel.config import Config
from longcounsel.dialogue.resources import SessionResources
from longcounsel.dialogue.session import generate_session
from longcounsel.edition.snapshot import open_edition, start_edition
from longcounsel.hashing import compute_digest
from longcounsel.infra.storage.journal import open_journal
from longcounsel.llm.protocol import Reply
from longcounsel.store import DirectoryStore
from tests.support.paths import TESTS_DIRECTORY

FORMAT_1_OUTPUT = TESTS_DIRECTORY / "format1"


def test_format_1_checkpoints_are_still_valid_for_their_plan():
    edition = open_edition(DirectoryStore(FORMAT_1_OUTPUT))
    assert [len(record.sessions) for record in edition.read_records(edition.plan)] == [2, 2, 0]
    assert {run_id: drop.reason for run_id, drop in edition.read_drops().items()} == {
        edition.plan[2].run_id: "client/t1: empty"
    }


def test_a_format_1_release_is_read_completely():
    assert verify_release(FORMAT_1_OUTPUT) == []
    release = load_release(FORMAT_1_OUTPUT)
    assert sorted(release.sessions["state_total"]) == [1, 1, 8, 8]
    assert (release.sessions["self_report_total"].to_list(), len(release.turns)) == ([12] * 4, 8)


def test_a_partial_edition_resumes_with_its_stored_templates_and_repeats_no_call(tmp_path):
    store = DirectoryStore(shutil.copytree(FORMAT_1_OUTPUT.with_name("format1_half_made"), tmp_path / "out"))
    dataset = {"trajectories": 1, "sessions": 2, "exchanges": 12, "self_reports": 2}
    model = {"engine": "endpoint", "name": "scripted", "urls": ["http://127.0.0.1:8000/v1"]}
    edition, _ = start_edition(Config.model_validate({"dataset": dataset, "model": model}), store)
    partial_record = edition.read_record(edition.plan[0])
    requests = []

    async def answer_form(request):
        requests.append(request)
        return Reply(json.dumps(dict.fromkeys(request.form, "A")))

    async def resume_session():
        journal_name = f"sessions/{partial_record.trajectory.run_id}.s2"
        async with open_journal(
            answer_form, store, journal_name, compute_digest(edition.config.model.identity)
        ) as journal:
            return await generate_session(SessionResources(edition.config, edition.sources), partial_record, journal)

    session = asyncio.run(resume_session())
    assert (session.number, len(session.turns), session.experiences) == (2, 24, "")
    assert [request.request_id for request in requests] == ["client/report1/q0/a0"]
