"""The usage ledger, the workers' allowances, and the pinning of a model's commit."""

import asyncio
import shutil
from pathlib import Path

import pytest

from benchmarks.simulator.virtual_time import run_in_virtual_time
from longcounsel.config import Config
from longcounsel.edition.accounting.ledger import read_ledger, store_unrecorded_usage
from longcounsel.edition.accounting.progress import Progress
from longcounsel.infra.admission.spending import ALLOWANCE_SECONDS, Allowance, SpendingGate
from longcounsel.infra.engines.commit_pinning import pin_commit
from longcounsel.infra.storage.ledger_writer import LedgerWriter
from longcounsel.infra.stores import open_store
from longcounsel.llm.protocol import Usage
from longcounsel.store import DirectoryStore
from tests.support.paths import TESTS_DIRECTORY

CALL_USAGE = Usage(1, 1000, 0, 500)


def build_config(name="generator", price=1):
    return Config.model_validate({"model": {"name": name}, "prices": {"input": price, "output": price}})


def record_calls(store, call_count, config=None, on_entry_created=lambda: None):
    """Record `call_count` calls in `store` without closing the writer, like a worker that is killed."""

    async def write_entry():
        writer = LedgerWriter(store, *(config or build_config()).list_model_setups())
        await writer.create_entry()
        on_entry_created()
        for _ in range(call_count // 2):
            await asyncio.gather(writer.record_usage(CALL_USAGE), writer.record_usage(CALL_USAGE))

    asyncio.run(write_entry())


@pytest.mark.parametrize("store_type", ["directory", pytest.param("s3", marks=pytest.mark.slow)])
def test_every_writers_calls_add_up_at_the_prices_of_their_model(request, tmp_path, store_type):
    store = open_store(tmp_path if store_type == "directory" else request.getfixturevalue("s3_url"))
    record_calls(store, 40)
    record_calls(store, 2, build_config("reader", price=100))
    store.put("progress.json", b"")
    ledger = read_ledger(store)
    assert ledger.sum_usage() == Usage(42, 42_000, 0, 21_000)
    assert ledger.sum_cost(build_config(price=2)) == pytest.approx((40 * 2 + 2 * 100) * 1500 / 1e6)


def test_recording_allocates_nothing_and_so_survives_a_full_disk(tmp_path):
    initial_stats = []
    record_calls(
        DirectoryStore(tmp_path),
        2000,
        on_entry_created=lambda: initial_stats.extend(map(Path.stat, tmp_path.glob("*/*"))),
    )
    (final_stat,) = map(Path.stat, tmp_path.glob("*/*"))
    assert [(final_stat.st_ino, final_stat.st_size)] == [
        (initial_stat.st_ino, initial_stat.st_size) for initial_stat in initial_stats
    ]
    assert read_ledger(DirectoryStore(tmp_path)).sum_usage().calls == 2000


def test_usage_that_only_progress_holds_is_carried_over_once(tmp_path):
    store = DirectoryStore(shutil.copytree(TESTS_DIRECTORY / "format1", tmp_path / "out"))
    Progress(spent=Usage(7, 70, 0, 7)).save(store)
    for _ in range(2):
        store_unrecorded_usage(store, read_ledger(store))
    record_calls(store, 2)
    assert read_ledger(store).sum_usage() == Usage(9, 2070, 0, 1007)


@pytest.mark.parametrize(
    ("allowance", "expected_count"),
    [(Allowance(), ALLOWANCE_SECONDS * 4 + 1), (Allowance(tokens=4500), 2), (Allowance(cost=0.005), 3)],
)
def test_a_worker_stops_when_its_allowance_is_spent_or_expires(allowance, expected_count):
    async def count_calls():
        gate = SpendingGate(build_config().prices)
        call_count = 0
        gate.renew_allowance(allowance, unreported_usage=CALL_USAGE)
        while True:
            try:
                await asyncio.wait_for(gate.wait_until_open(), 1000)
            except TimeoutError:
                return call_count
            call_count += 1
            gate.charge_usage(CALL_USAGE)
            await asyncio.sleep(0.249)

    assert run_in_virtual_time(count_calls()) == expected_count


def test_the_first_start_pins_the_commit_and_a_resume_keeps_it(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    repository = DirectoryStore(tmp_path / "hub/models--someone--model")
    config = Config.model_validate({"model": {"engine": "vllm", "name": "someone/model"}})

    def start_at_commit(commit, output_name):
        repository.put("refs/main", commit.encode())
        repository.put(f"snapshots/{commit}/config.json", b"{}")
        return pin_commit(*config.list_model_setups(), DirectoryStore(tmp_path / output_name)).model.revision

    assert [start_at_commit("a" * 40, "old"), start_at_commit("b" * 40, "old"), start_at_commit("b" * 40, "new")] == [
        "a" * 40,
        "a" * 40,
        "b" * 40,
    ]
