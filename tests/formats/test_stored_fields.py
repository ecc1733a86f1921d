"""Pins the field names of what is stored or hashed. A failure calls for a migration, not for new expected values."""

import asyncio
import json
from pathlib import Path

import pytest

from longcounsel.audits.result import Audit
from longcounsel.config import Config
from longcounsel.cues.result import PruningResult
from longcounsel.edition.accounting.ledger import LedgerEntry
from longcounsel.edition.accounting.model_pins import ModelPin
from longcounsel.edition.accounting.progress import Progress
from longcounsel.edition.checkpoints import Edition
from longcounsel.edition.latest import LatestPointer
from longcounsel.edition.planning import Trajectory
from longcounsel.edition.records import Drop, Rejection, SelfReport, Session, TrajectoryRecord, Turn, TurnCard
from longcounsel.edition.retained_settings import OverriddenKeys
from longcounsel.edition.snapshot import Snapshot
from longcounsel.edition.split import SplitAssignment
from longcounsel.infra.storage.journal import open_journal
from longcounsel.llm.protocol import Reply, Request, Usage
from longcounsel.release.format import Manifest
from longcounsel.reporting.figures import ReportData
from longcounsel.scoring.leaderboard import Leaderboard
from longcounsel.sources.types import Profile, Sources
from longcounsel.store import DirectoryStore

PROPERTY_PATHS = Path(__file__).with_name("stored_properties.json")
"""The dotted paths of each model in `MODELS`. A later version may add paths, but must not remove one."""
MODELS = {
    "audit": Audit,
    "config": Config,
    "latest": LatestPointer,
    "leaderboard": Leaderboard,
    "ledger_entry": LedgerEntry,
    "manifest": Manifest,
    "overridden_keys": OverriddenKeys,
    "pin": ModelPin,
    "profile": Profile,
    "progress": Progress,
    "pruning": PruningResult,
    "report": ReportData,
    "snapshot": Snapshot,
    "sources": Sources,
    "split_assignment": SplitAssignment,
}

# Arguments are positional, so that a renamed field fails on the bytes written rather than in a constructor.
USAGE = Usage(1, 20, 10, 5)
REJECTION = Rejection("client/t1/a0", "empty", "...")
TRAJECTORY = Trajectory(3, "run", "profile", "case", "course", ((0, 1, 2, 3) * 2, (1,) * 8), {"sleep": "too_much"})
TURN = Turn("Client", "Well, olé.", TurnCard(1, 2, False, "Well"))
SELF_REPORT = SelfReport((0, 1, 2, 3) * 2, (0.5,) * 8)
SESSION = Session(1, (TURN,), ("cue",), "counselor", "client", (SELF_REPORT,), (REJECTION,), USAGE, "Slept late.", True)


@pytest.fixture
def edition(tmp_path):
    return Edition(DirectoryStore(tmp_path), config=Config(), sources=None, fingerprint="fingerprint", assignment=None)


def collect_property_paths(schema, definitions, prefix=""):
    """Yield the dotted path of each property of the JSON schema `schema`, at any depth and without class names."""
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    for name, child in schema.get("properties", {}).items():
        yield prefix + name
        yield from collect_property_paths(child, definitions, f"{prefix}{name}.")
    children = [child for keyword in ("anyOf", "oneOf", "allOf", "prefixItems") for child in schema.get(keyword, ())]
    for child in (*children, schema.get("items"), schema.get("additionalProperties")):
        if isinstance(child, dict):
            yield from collect_property_paths(child, definitions, prefix)


def get_property_paths(model):
    schema = model.model_json_schema(mode="serialization")
    return set(collect_property_paths(schema, schema.get("$defs", {})))


@pytest.mark.parametrize("name", MODELS)
def test_a_stored_model_keeps_every_property(name):
    expected_paths = json.loads(PROPERTY_PATHS.read_text())[name]
    assert sorted(set(expected_paths) - get_property_paths(MODELS[name])) == []


def test_checkpoint_bytes_are_unchanged(edition):
    """The header's fingerprint hashes the fields of `Trajectory`, and each earlier session's notes and last turn."""
    second_session = Session(2, (TURN,), (), "", "", (), (), USAGE)
    edition.save_session(TrajectoryRecord(TRAJECTORY, ()), SESSION)
    edition.save_session(TrajectoryRecord(TRAJECTORY, (SESSION,)), second_session)
    assert edition.store.get("sessions/run.s1.jsonl").decode() == (
        '{"format":1,"fingerprint":"fe35c95178cb1eea7c80aaed6775b5d9cde7bac6dfd3564ca5e23e140fbfc6c6",'
        '"sha256":"b2ec72ffe0c3dbea02cb392ab87716fb9aed00a9fcd564cba18911eec57259d8"}\n'
        '{"number":1,"turns":[{"speaker":"Client","text":"Well, olé.","card":{"sentences":1,"words":2,'
        '"question":false,"opener":"Well"}}],"cue_ids":["cue"],"counselor_note":"counselor","client_note":"client",'
        '"self_reports":[{"scores":[0,1,2,3,0,1,2,3],"expected":[0.5,0.5,0.5,0.5,0.5,0.5,0.5,0.5]}],'
        '"rejections":[{"place":"client/t1/a0","reason":"empty","text":"..."}],"usage":{"calls":1,"tokens_in":20,'
        '"tokens_cached":10,"tokens_out":5},"experiences":"Slept late.","screened":true}\n'
    )
    assert edition.store.get("sessions/run.s2.jsonl").decode() == (
        '{"format":1,"fingerprint":"c765451fe5b245831d2e551c8f7f218108c1aba35d01f972909dba7548fb9605",'
        '"sha256":"fa6ec9c26df37045fe27b5f55d1417c24e1f6d1e64354235ee8987b2d7e41341"}\n'
        '{"number":2,"turns":[{"speaker":"Client","text":"Well, olé.","card":{"sentences":1,"words":2,'
        '"question":false,"opener":"Well"}}],"cue_ids":[],"counselor_note":"","client_note":"","self_reports":[],'
        '"rejections":[],"usage":{"calls":1,"tokens_in":20,"tokens_cached":10,"tokens_out":5},"experiences":"",'
        '"screened":false}\n'
    )
    assert edition.read_record(TRAJECTORY).sessions == (SESSION, second_session)


def test_drop_bytes_are_unchanged(edition):
    drop = Drop("run", 2, "client/t1: empty", (REJECTION,), 1, True)
    edition.save_drop(drop)
    assert edition.store.get("dropped/run.jsonl").decode() == (
        '{"format":1,"fingerprint":"fingerprint",'
        '"sha256":"7b54289f3b935b06ecea9e3a651e74dcfaa54ddc0b57161b53d858b660708622"}\n'
        '{"run_id":"run","session":2,"reason":"client/t1: empty","rejections":[{"place":"client/t1/a0",'
        '"reason":"empty","text":"..."}],"round":1,"retrying":true}\n'
    )
    assert edition.read_drops() == {"run": drop}


def test_journal_line_bytes_are_unchanged(tmp_path):
    """The third element of the line hashes the field names of `Request` and `Message`."""
    store = DirectoryStore(tmp_path)
    messages = [{"role": "user", "content": "Hello."}]
    request = Request("client/t1/a0", "client", messages, 7, 64, True, {"q1": ("A", "B")}, 1, "Hello.")
    replies = [Reply("Hi.", True, USAGE, {"q1": {"A": 0.75, "B": 0.25}}, "refused", "served")]

    async def pop_reply(request):
        return replies.pop()

    async def send_request():
        async with open_journal(pop_reply, store, "job", "identity") as journal:
            return await journal(request)

    first_reply = asyncio.run(send_request())
    assert asyncio.run(send_request()) == first_reply
    assert store.get("journal/job.log").decode() == (
        '\n441ee787 [1,"client/t1/a0","44c86cc4318976da7fb93c2193aca18e",{"text":"Hi.","cut_off":true,'
        '"usage":{"calls":1,"tokens_in":20,"tokens_cached":10,"tokens_out":5},"probabilities":{"q1":{"A":0.75,'
        '"B":0.25}},"failure":"refused","model":"served"}]'
    )
