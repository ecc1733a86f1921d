"""Exclusion, regeneration and status, with the tasks called in this process."""

import asyncio
import contextlib
import json
import random
import shutil
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import pytest

from benchmarks.synthetic_edition import write_edition
from longcounsel.audits.integrity.generation import audit_generation
from longcounsel.config.loader import load_config
from longcounsel.edition.accounting.progress import Progress
from longcounsel.edition.checkpoints import Edition, SessionFingerprinter
from longcounsel.edition.latest import advance_latest_pointer
from longcounsel.edition.layout import REGENERATIONS_KEY, get_session_key
from longcounsel.edition.records import Drop, TrajectoryRecord
from longcounsel.edition.retained_settings import retain_settings
from longcounsel.edition.review import regeneration
from longcounsel.edition.selection import compute_content_digest, select_trajectories
from longcounsel.edition.snapshot import open_edition, save_snapshot, start_edition
from longcounsel.errors import InputError
from longcounsel.flows.cli.edition_commands.status import show_status
from longcounsel.flows.lifecycle.run_setup import open_run
from longcounsel.hashing import compute_digest
from longcounsel.store import DirectoryStore
from longcounsel.tasks.plan import plan_backlog
from longcounsel.tasks.split import split_selection
from longcounsel.tasks.trajectory import WorkerContext, run_trajectory_job
from tests.dialogue.test_session import ScriptedSessionModel


@pytest.fixture(scope="module")
def original_edition(tmp_path_factory):
    return write_edition(tmp_path_factory.mktemp("original"), {"trajectories": 4, "sessions": 2, "exchanges": 2}, 5)


@pytest.fixture
def edition(original_edition, tmp_path):
    shutil.copytree(original_edition.store.root, tmp_path / "out")
    return copy_edition(original_edition, DirectoryStore(tmp_path / "out"))


def copy_edition(edition, store=None, exclude=()):
    filter_settings = edition.config.filter.model_copy(update={"exclude": tuple(exclude)})
    config = edition.config.model_copy(update={"filter": filter_settings})
    return Edition(store or edition.store, config, edition.sources, edition.fingerprint, edition.assignment)


def read_files(store):
    return {key: store.get(key) for key in store.list()}


def skip_lock_check():
    pass


def build_draft(edition):
    backlog = plan_backlog.fn(edition, False, skip_lock_check)
    return split_selection.fn(select_trajectories(edition, backlog.content_digests))


def drop_trajectory(edition, trajectory):
    edition.store.delete(get_session_key(trajectory.run_id, 2))
    edition.save_drop(Drop(trajectory.run_id, 2, "client/t1: empty", ()))


def request_regeneration(edition, *run_ids):
    regeneration.start_regenerations(edition, regeneration.resolve_request(edition, run_ids), skip_lock_check)


def generate_pending(edition, max_session_count=None):
    """Generate the pending trajectories on a scripted model, and return the arguments of each `open_session`."""
    opened_sessions = []

    @contextlib.asynccontextmanager
    async def open_session(name, calls, calls_after):
        opened_sessions.append((name, sum(calls.values()), calls_after))
        model = ScriptedSessionModel()
        model.delete_replies = lambda: asyncio.sleep(0)
        yield model

    job_context = SimpleNamespace(
        shared=WorkerContext(edition, screening_enabled=False, is_tracked=False),
        open_session=open_session,
        count_checkpoint=lambda: None,
        should_migrate=lambda: len(opened_sessions) == max_session_count,
        migrate_job=lambda: None,
    )
    for pending in plan_backlog.fn(edition, False, skip_lock_check).pending:
        asyncio.run(
            run_trajectory_job(pending.trajectory, pending.retry_round, pending.regeneration_count, job_context)
        )
    return opened_sessions


def test_incremental_fingerprints_equal_the_digest_of_all_memory(original_edition):
    rng = random.Random(0)
    record = original_edition.read_record(original_edition.plan[0])
    fingerprinter = SessionFingerprinter("edition", TrajectoryRecord(record.trajectory, ()))
    memory = []
    for _ in range(52):
        assert fingerprinter.compute_fingerprint() == compute_digest(["edition", record.trajectory, memory])
        notes = ["".join(rng.choices('a"]\\\né😀', k=rng.randrange(6))) for _ in range(2)]
        session = replace(record.sessions[0], counselor_note=notes[0], client_note=notes[1])
        fingerprinter.add_session(session)
        memory.append((*notes, session.turns[-1].text))


def test_content_digest_covers_visits_and_attributes_only_when_set(original_edition):
    record = original_edition.read_record(original_edition.plan[0])
    trajectory = replace(record.trajectory, attributes={})
    plain, with_visits, with_attributes = (
        compute_content_digest(TrajectoryRecord(replace(trajectory, **changes), record.sessions))
        for changes in ({}, {"visits": (1, 3)}, {"attributes": {"gender": "female"}})
    )
    sessions = [([turn.text for turn in session.turns], session.self_reports) for session in record.sessions]
    assert plain == compute_digest([trajectory.run_id, trajectory.case_id, trajectory.states, sessions])[:32]
    assert len({plain, with_visits, with_attributes}) == 3


def test_trajectories_of_unequal_length_generate_their_own_sessions(edition):
    for key in edition.store.list("sessions"):
        edition.store.delete(key)
    first, second = edition.plan[:2]
    edition.plan = [first, replace(second, states=second.states[:1], visits=(2,))]
    opened_sessions = generate_pending(edition)
    assert [name for name, _, _ in opened_sessions] == [
        f"sessions/{first.run_id}.s1",
        f"sessions/{first.run_id}.s2",
        f"sessions/{second.run_id}.s1",
    ]
    assert [calls_after for _, _, calls_after in opened_sessions] == [opened_sessions[1][1], 0, 0]
    assert len(build_draft(edition).table) == 3


def test_excluded_trajectories_are_neither_generated_nor_dropped_and_return(edition):
    full_draft = build_draft(edition)
    complete, dropped, pending, kept = edition.plan
    drop_trajectory(edition, dropped)
    edition.store.delete(get_session_key(pending.run_id, 2))
    files = read_files(edition.store)
    reviewed = copy_edition(edition, exclude=[complete.run_id.upper(), f"{dropped.run_id}, {pending.run_id}"])

    backlog = plan_backlog.fn(reviewed, True, skip_lock_check)
    draft = build_draft(reviewed)
    assert (backlog.pending, backlog.dropped_count, draft.selection.exclusion_reasons) == ([], 0, {})
    assert draft.splits == {kept.run_id: full_draft.splits[kept.run_id]}
    assert {run_id: run.split for run_id, run in draft.review.excluded.items()} | draft.splits == full_draft.splits
    assert not any(band.dropped for band in audit_generation(reviewed, draft.release.sessions).by_band.values())
    assert read_files(edition.store) == files
    assert list(build_draft(edition).splits) == [complete.run_id, kept.run_id]


def test_invalid_run_ids_are_refused_before_any_write(edition, tmp_path):
    run_id = edition.plan[0].run_id
    new_store = DirectoryStore(tmp_path / "new")
    for exclude, regenerated, message in [
        ([run_id[:-1] + "!"], [], f"(?s)filter.exclude.*did you mean {run_id}"),
        ([], [run_id + "!"], f"(?s)--regenerate.*did you mean {run_id}"),
        ([entry.run_id for entry in edition.plan], [], "every trajectory"),
        ([run_id], [run_id], "which is in filter.exclude"),
        ([], [run_id], "has not generated yet"),
    ]:
        config = copy_edition(edition, exclude=exclude).config
        with pytest.raises(InputError, match=message), open_run(config, new_store, regenerated_run_ids=regenerated):
            pass
    assert not new_store.root.exists()


@pytest.mark.parametrize(
    ("text", "overrides", "expected"),
    [
        ("filter: {exclude: [12_3, 007, no], max_dropped: 0.5}", [], ("12_3", "007", "no")),
        ("", ["filter.exclude=12_3"], ("12_3",)),
        ("", ["filter={exclude: [0x1_f]}"], ("0x1_f",)),
        ("filter: {exclude: }", [], ()),
    ],
)
def test_run_ids_are_read_as_text(tmp_path, text, overrides, expected):
    (tmp_path / "config.yaml").write_text(text)
    assert load_config(str(tmp_path / "config.yaml"), overrides).filter.exclude == expected


def test_an_exclusion_from_set_is_retained_until_it_is_set_again(tmp_path):
    store = DirectoryStore(tmp_path / "out")
    path = tmp_path / "config.yaml"
    for text, overrides, expected, has_message in [
        ("", ["filter.exclude=[a]"], {"a"}, False),
        ("", ["filter={max_dropped: 1}"], {"a"}, True),
        ("filter: {exclude: [b]}", [], {"a", "b"}, True),
        ("", [], {"a"}, True),
        ("", ["filter.exclude=[]"], set(), True),
        ("", [], set(), False),
    ]:
        path.write_text(text)
        retained = retain_settings(load_config(str(path), overrides), overrides, store)
        save_snapshot(*start_edition(retained.config, store))
        retained.overridden.save(store)
        assert (set(retained.config.filter.exclude), bool(retained.messages)) == (expected, has_message)


def test_each_regeneration_has_new_dialogue_and_cues_and_keeps_the_replaced_version(edition):
    trajectory = edition.plan[0]
    first_draft = build_draft(edition)
    records = [edition.read_record(trajectory)]
    for _ in range(2):
        with open_run(edition.config, edition.store, regenerated_run_ids=[trajectory.run_id.upper()]) as run:
            assert len(generate_pending(run.edition)) == 2
            run.tracker.record_success()
        records.append(edition.read_record(trajectory))
    assert len({record.sessions[0].cue_ids for record in records}) == 3
    assert len({record.sessions[0].turns for record in records}) == 3
    for version in (1, 2):
        archive = copy_edition(edition, edition.store.get_child(f"replaced/{trajectory.run_id}/{version}"))
        assert archive.read_record(trajectory) == records[version - 1]
    draft = build_draft(open_edition(edition.store))
    assert draft.splits == first_draft.splits
    assert draft.content_id != first_draft.content_id
    assert {run_id: run.regeneration_count for run_id, run in draft.review.regenerated.items()} == {
        trajectory.run_id: 2
    }


def test_repeating_an_interrupted_request_keeps_the_new_sessions(edition):
    run_id = edition.plan[0].run_id
    for session_number in (1, 2):
        with open_run(edition.config, edition.store, regenerated_run_ids=[run_id]) as run:
            ((name, _, _),) = generate_pending(run.edition, max_session_count=1)
        assert name == f"sessions/{run_id}.s{session_number}"
    request_regeneration(edition, run_id)  # complete, but not yet published
    assert generate_pending(edition) == []
    assert regeneration.read_regeneration_counts(edition.store) == {run_id: 1}


def test_a_dropped_trajectory_is_regenerated_each_time(edition):
    trajectory = edition.plan[0]
    for version in (1, 2):
        drop_trajectory(edition, trajectory)
        request_regeneration(edition, trajectory.run_id)
        assert edition.store.get(f"replaced/{trajectory.run_id}/{version}/dropped/{trajectory.run_id}.jsonl")
        assert (edition.read_drops(), len(generate_pending(edition))) == ({}, 2)


def test_a_deleted_log_does_not_overwrite_a_replaced_version(edition):
    run_id = edition.plan[0].run_id
    request_regeneration(edition, run_id)
    generate_pending(edition)
    edition.store.delete(REGENERATIONS_KEY)
    request_regeneration(edition, run_id)
    assert sorted(edition.store.get_child(f"replaced/{run_id}").list_directories()) == ["1", "2"]


class InterruptedStore(DirectoryStore):
    """Raises `KeyboardInterrupt` in place of the write or deletion that follows `write_limit` others."""

    def __init__(self, root, write_limit):
        super().__init__(root)
        self.remaining_count = write_limit

    def count_write(self):
        self.remaining_count -= 1
        if self.remaining_count < 0:
            raise KeyboardInterrupt

    def put(self, key, data):
        self.count_write()
        super().put(key, data)

    def delete(self, key):
        self.count_write()
        super().delete(key)


@pytest.mark.parametrize("repeats_request", [False, True])
def test_an_interruption_at_any_write_gives_the_same_files(edition, tmp_path, repeats_request):
    drop_trajectory(edition, edition.plan[1])
    run_ids = [entry.run_id for entry in edition.plan[:2]]
    edition.store.put(f"journal/sessions/{run_ids[1]}.s2.log", b"replies")
    shutil.rmtree(edition.store.root / "release")
    initial_directory = shutil.copytree(edition.store.root, tmp_path / "initial")
    request_regeneration(edition, *run_ids)
    for write_limit in count(1):
        directory = shutil.copytree(initial_directory, tmp_path / str(write_limit))
        with contextlib.suppress(KeyboardInterrupt):
            request_regeneration(copy_edition(edition, InterruptedStore(directory, write_limit)), *run_ids)
            break
        request_regeneration(copy_edition(edition, DirectoryStore(directory)), *run_ids * repeats_request)
        assert read_files(DirectoryStore(directory)) == read_files(edition.store)
    assert write_limit == 12  # the log twice, and a copy and a deletion for each of five files


def test_status_does_not_count_excluded_checkpoints(edition, capsys):
    edition.store.delete(get_session_key(edition.plan[1].run_id, 2))
    with open_run(copy_edition(edition, exclude=[edition.plan[0].run_id]).config, edition.store) as run:
        run.tracker.record_success()
    show_status(str(edition.store), as_json=True)
    status = json.loads(capsys.readouterr().out)
    assert [status[key] for key in ("state", "trajectories", "sessions_planned", "sessions_done")] == [
        "stopped",
        3,
        6,
        5,
    ]


def test_status_lists_the_editions_of_a_schedule(original_edition, tmp_path, capsys):
    names = [f"2027-0{month}-01T030000Z" for month in (1, 2, 3)]
    root = DirectoryStore(tmp_path)
    for name, state in zip(names, ("complete", "complete", "failed"), strict=True):
        shutil.copytree(original_edition.store.root, tmp_path / name)
        Progress(state=state, sessions_planned=8).save(root.get_child(name))
    root.put(f"{names[0]}/config.json", b"{")
    advance_latest_pointer(root, names[1], "made-up")
    show_status(str(root), as_json=True)
    status = json.loads(capsys.readouterr().out)
    assert (status["state"], status["out"]) == ("failed", f"{root}/{names[2]}")
    assert [(entry["state"], entry["trajectories"], entry["is_latest"]) for entry in status["editions"]] == [
        ("unreadable", None, False),
        ("complete", 4, True),
        ("failed", 4, False),
    ]
    show_status(str(root))
    assert capsys.readouterr().out.splitlines()[2].split() == [names[1], "*", "complete", "-", "4", "8", "-"]
