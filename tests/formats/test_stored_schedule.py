"""A schedule root that version 0.1.0 wrote must load without loss and resume. Never regenerate `format1_schedule/`.

Commit 14377c0 wrote `root/` with `longcounsel schedule inputs/config.yaml --now` on the simulated server. Afterwards
`report.html` and the lock files were deleted, and the directory of the source paths in `edition.json` and
`config.json` was replaced by `/data/inputs`. No checksum or fingerprint covers those paths.
"""

import json
import shutil
from types import SimpleNamespace

import pytest

from longcounsel import load_release, verify_release
from longcounsel.audits.result import Audit, read_audit
from longcounsel.config import Config
from longcounsel.config.loader import load_config
from longcounsel.cues.probe import prune_by_probe
from longcounsel.cues.result import PruningResult
from longcounsel.edition.accounting.ledger import read_ledger
from longcounsel.edition.accounting.progress import Progress, read_progress
from longcounsel.edition.latest import list_scheduled_editions, read_latest_pointer, resolve_latest_edition
from longcounsel.edition.snapshot import Snapshot, needs_probe, open_edition, save_probed_bank, start_edition
from longcounsel.flows.scheduling.edition_series import derive_edition_config
from longcounsel.hashing import compute_digest
from longcounsel.infra.workers.replay import replay_jobs
from longcounsel.llm.protocol import Usage
from longcounsel.parsing.versioned import read_versioned
from longcounsel.release.format import Manifest
from longcounsel.release.split_inheritance import read_parent_assignment
from longcounsel.reporting.figures import ReportData, collect_figures
from longcounsel.sources.cue_bank import CueBank
from longcounsel.sources.cue_bank_file import read_cue_bank
from longcounsel.store import DirectoryStore
from tests.support.paths import TESTS_DIRECTORY

FIXTURE_DIRECTORY = TESTS_DIRECTORY / "format1_schedule"
CONFIG_PATH = FIXTURE_DIRECTORY / "inputs/config.yaml"
EDITION_NAME = "2027-01-07T165511Z"
CONTENT_ID = "3135a2dcad266d55"
DATASET_SEED = 1006717578
ROOT_STORE = DirectoryStore(FIXTURE_DIRECTORY / "root")
EDITION_STORE = ROOT_STORE.get_child(EDITION_NAME)
SPLITS = {"dorota_wieczorek": "val", "nimmi_wijesekara": "train", "terrence_gaudet": "test"}


@pytest.fixture
def store_without_bank(tmp_path):
    store = DirectoryStore(shutil.copytree(FIXTURE_DIRECTORY / "root" / EDITION_NAME, tmp_path / "out"))
    store.delete("cues/in_use.json")
    return store


def flatten_json(value, path=()):
    """Yield the path and value of each scalar in the JSON document `value`."""
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from flatten_json(child, (*path, key))
    else:
        yield path, value


@pytest.mark.parametrize(
    ("key", "schema"),
    [
        ("audit.json", Audit),
        ("config.json", Config),
        ("cues/evidence.json", PruningResult),
        ("cues/in_use.json", CueBank),
        ("cues/probe.json", PruningResult),
        ("edition.json", Snapshot),
        ("progress.json", Progress),
        ("release/manifest.json", Manifest),
        ("report/report.json", ReportData),
    ],
)
def test_reading_preserves_every_stored_value(key, schema):
    loaded = read_versioned(EDITION_STORE, key, schema, "restore it").model_dump(mode="json")
    assert set(flatten_json(json.loads(EDITION_STORE.get(key)))) - set(flatten_json(loaded)) == set()


def test_the_audit_keeps_its_gates_and_verdict():
    audit = read_audit(EDITION_STORE)
    assert (audit.content_id, audit.passed, len(audit.gates)) == (CONTENT_ID, True, 8)
    assert [(gate.name, gate.advisory) for gate in audit.gates if not gate.passed] == [("blind_reader", True)]
    # Version 0.1.0 ran no judge controls, so its blind reading does not count as a check of the dialogue.
    assert audit.verdict == "Passed the gates that were run, but the dialogue was not checked."
    assert "A model that read 4 transcripts" in audit.format_markdown()


def test_the_usage_in_progress_counts_in_the_ledger():
    progress = read_progress(EDITION_STORE)
    assert (progress.state, progress.sessions_done, progress.sessions_planned) == ("complete", 6, 6)
    assert read_ledger(EDITION_STORE).sum_usage() == Usage(
        calls=174, tokens_in=50588, tokens_cached=26656, tokens_out=1368
    )


def test_the_report_figures_include_both_prunings():
    figures = collect_figures(EDITION_NAME, load_release(ROOT_STORE), read_audit(EDITION_STORE), EDITION_STORE)
    counts = [(pruning.method, pruning.examined, pruning.kept) for pruning in figures.prunings]
    assert counts == [("probe", 42, 41), ("evidence", 41, 41)]
    stored_figures = read_versioned(EDITION_STORE, "report/report.json", ReportData, "restore it").releases[0]
    added_fields = {"language": True, "interval_days": True, "courses": {"__all__": {"visits"}}}
    assert figures.model_dump(exclude=added_fields) == stored_figures.model_dump(exclude=added_fields)
    assert (figures.language, figures.interval_days, figures.courses["improving"].visits) == ("en", 91, (1, 2))


def test_the_latest_pointer_resolves_to_a_valid_release():
    assert read_latest_pointer(ROOT_STORE).model_dump() == {
        "format": 1,
        "edition": EDITION_NAME,
        "content_id": CONTENT_ID,
    }
    assert (list_scheduled_editions(ROOT_STORE), str(resolve_latest_edition(ROOT_STORE))) == (
        [EDITION_NAME],
        str(EDITION_STORE),
    )
    assert verify_release(FIXTURE_DIRECTORY / "root") == []
    release = load_release(FIXTURE_DIRECTORY / "root")
    assert (release.content_id, len(release.sessions), len(release.turns)) == (CONTENT_ID, 6, 24)
    assert dict(release.runs["case_id", "split"].rows()) == SPLITS


@pytest.mark.parametrize("carry_cues", [False, True])
def test_the_next_edition_inherits_the_split_and_the_probed_bank(carry_cues, tmp_path, monkeypatch):
    monkeypatch.setenv("LONGCOUNSEL_CACHE", str(tmp_path / "cache"))
    base_config = load_config(str(CONFIG_PATH), ["sources.profiles=[]"])
    config = derive_edition_config(base_config, ROOT_STORE, "2027-02-01T030000Z", carry_cues)
    edition, _ = start_edition(config, DirectoryStore(tmp_path / "out"), read_parent_assignment(ROOT_STORE))
    assert SPLITS.items() < edition.assignment.cases.items()
    assert not needs_probe(edition)
    assert set(edition.sources.cues.cues) == set(open_edition(EDITION_STORE).sources.cues.cues)


def test_a_retry_counts_every_checkpoint_and_needs_no_probe():
    edition, _ = start_edition(
        derive_edition_config(load_config(str(CONFIG_PATH)), ROOT_STORE, EDITION_NAME, False), EDITION_STORE
    )
    assert (edition.config.dataset.seed, needs_probe(edition)) == (DATASET_SEED, False)
    assert [len(record.sessions) for record in edition.read_records(edition.plan)] == [2, 2, 2]


def dump_rounded(model):
    """Return `model` as JSON data with rounded floats.

    Version 0.1.0 took its intervals from SciPy's bootstrap, whose bounds differ in the last floating-point digits.
    """
    return json.loads(model.model_dump_json(), parse_float=lambda text: round(float(text), 12))


def test_the_journals_replay_the_probe_and_restore_the_bank(store_without_bank):
    edition = open_edition(store_without_bank)
    assert needs_probe(edition)

    def run_jobs(jobs):
        results = replay_jobs(jobs, store_without_bank, compute_digest(edition.config.model.identity))
        assert [job.key for job in jobs if job.key not in results] == []
        return [results[job.key] for job in jobs]

    pruning = prune_by_probe(edition.sources, edition.config, SimpleNamespace(run_jobs=run_jobs))
    stored_pruning = read_versioned(EDITION_STORE, "cues/probe.json", PruningResult, "restore it")
    assert dump_rounded(pruning) == dump_rounded(stored_pruning)
    assert set(pruning.bank.cues) == set(read_cue_bank([EDITION_STORE.get_path("cues/probe.yaml")]).cues)
    assert save_probed_bank(edition, pruning.bank).fingerprint == open_edition(EDITION_STORE).fingerprint


@pytest.mark.slow
def test_a_rerun_makes_no_generation_or_probe_call(store_without_bank, cli, server):
    """Behaviour labels replay too. `reader_sessions` is 0, since the judge's requests differ from those of 0.1.0."""
    store = store_without_bank
    overrides = [f"dataset.seed={DATASET_SEED}", f"model.urls=[{server.url}]", "audit.reader_sessions=0"]
    cli("run", CONFIG_PATH, "--out", store, *(f"--set={override}" for override in overrides))
    assert server.get_requests() == []
    for key in ("cues/in_use.json", *EDITION_STORE.list("sessions")):
        assert store.get(key) == EDITION_STORE.get(key), key
    assert (load_release(store).content_id, verify_release(str(store))) == (CONTENT_ID, [])
    assert (read_progress(store).sessions_done, read_ledger(store).sum_usage().calls) == (6, 174)
    assert read_audit(store).behaviour == read_audit(EDITION_STORE).behaviour
