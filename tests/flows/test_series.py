"""The editions under a schedule's root, the pointer to the latest edition, and notifications."""

from datetime import datetime
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longcounsel.config import Config
from longcounsel.edition.accounting.progress import Progress
from longcounsel.edition.latest import advance_latest_pointer, read_latest_pointer
from longcounsel.edition.snapshot import needs_probe, save_probed_bank, save_snapshot, start_edition
from longcounsel.errors import InputError
from longcounsel.flows.lifecycle import notifications
from longcounsel.flows.scheduling.edition_series import (
    check_root,
    derive_edition_config,
    format_edition_name,
    freeze_bank,
)
from longcounsel.infra.processes.child_process import find_free_port
from longcounsel.publishing.card import build_manifest, render_dataset_card
from longcounsel.release.read import Release, find_release
from longcounsel.release.tables import build_session_table
from longcounsel.sources.cue_bank import CueBank
from longcounsel.sources.cue_bank_file import dump_cue_bank
from longcounsel.store import DirectoryStore
from tests.support.harness import wait_until
from tests.support.prefect_history import serve_webhook

PROBE_CONFIG = Config.model_validate({"dataset": {"trajectories": 1}, "cues": {"probe": True}})


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("LONGCOUNSEL_CACHE", str(tmp_path / "cache"))
    return DirectoryStore(tmp_path / "root")


def open_scheduled_edition(root, name, carry_cues=False):
    edition, snapshot = start_edition(derive_edition_config(PROBE_CONFIG, root, name, carry_cues), root.get_child(name))
    save_snapshot(edition, snapshot)
    return edition


def get_cue_texts(bank):
    return {cue.text for cue in bank.cues}


def test_an_edition_is_named_in_utc_and_has_a_seed_of_its_own(root):
    assert format_edition_name(datetime.fromisoformat("2027-03-01T00:30:00+02:00")) == "2027-02-28T223000Z"
    other_config = Config.model_validate({"dataset": {"seed": 1}})
    seeds = [
        derive_edition_config(config, root, name, False).dataset.seed
        for config in (PROBE_CONFIG, other_config)
        for name in "aab"
    ]
    assert (seeds[0] == seeds[1], len(set(seeds))) == (True, 4)


def test_the_bank_is_frozen_after_the_first_probe_and_a_retry_keeps_the_one_it_began_with(root):
    first_edition = open_scheduled_edition(root, "1")
    freeze_bank(root, first_edition)
    assert root.get("cues.yaml") is None
    probed_bank = CueBank(cues=first_edition.sources.cues.cues[1:])
    first_edition = save_probed_bank(first_edition, probed_bank)
    freeze_bank(root, first_edition)

    second_edition = open_scheduled_edition(root, "2")
    assert (get_cue_texts(second_edition.sources.cues), needs_probe(second_edition)) == (
        get_cue_texts(probed_bank),
        False,
    )
    assert "built-in cue bank" in next(
        provenance.note for provenance in second_edition.sources.provenance if provenance.role == "cues"
    )

    card = render_dataset_card(
        build_manifest(second_edition, Release.from_table(build_session_table([])), {}, {}, []), ""
    )
    assert ("a probe pruned it on HuggingFaceTB" in card, "not pruned" in card) == (True, False)

    evidence_bank = CueBank(cues=probed_bank.cues[1:])
    root.put("2/cues/evidence.yaml", dump_cue_bank(evidence_bank))
    third_edition = open_scheduled_edition(root, "3", carry_cues=True)
    assert get_cue_texts(third_edition.sources.cues) == get_cue_texts(probed_bank), "edition 2 is not yet the latest"
    advance_latest_pointer(root, "2", "id")
    assert get_cue_texts(open_scheduled_edition(root, "4").sources.cues) == get_cue_texts(probed_bank)
    carrying_edition = open_scheduled_edition(root, "5", carry_cues=True)
    assert get_cue_texts(carrying_edition.sources.cues) == get_cue_texts(evidence_bank)
    freeze_bank(root, carrying_edition)
    assert get_cue_texts(open_scheduled_edition(root, "6").sources.cues) == get_cue_texts(probed_bank)

    advance_latest_pointer(root, "4", "id")
    for name, edition in (("1", first_edition), ("2", second_edition), ("5", carrying_edition)):
        assert open_scheduled_edition(root, name, carry_cues=True).fingerprint == edition.fingerprint
    with pytest.raises(InputError, match="holds a single edition"):
        check_root(root.get_child("1"))


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(st.datetimes(datetime(2000, 1, 1), timezones=st.timezones()), min_size=1, max_size=5))
def test_latest_is_the_newest_in_whatever_order_editions_end(tmp_path_factory, scheduled_times):
    root = DirectoryStore(tmp_path_factory.mktemp("root"))
    for scheduled_time in scheduled_times:
        advance_latest_pointer(root, format_edition_name(scheduled_time), "id")
    assert read_latest_pointer(root).edition == format_edition_name(max(scheduled_times, key=datetime.timestamp))


def test_readers_follow_latest_but_not_out_of_the_root(root):
    root.put("a/release/manifest.json", b"{}")
    with pytest.raises(InputError, match="holds no release"):
        find_release(root)
    advance_latest_pointer(root, "a", "id")
    assert str(find_release(root)) == f"{root}/a/release"
    for pointer in (b'{"edition": "../root/a", "content_id": ""}', b'{"edition": ".", "content_id": ""}', b"{"):
        root.put("latest.json", pointer)
        with pytest.raises(InputError, match="damaged"):
            find_release(root)


def test_a_notification_that_cannot_be_sent_neither_raises_nor_names_the_url(package_log):
    notifications.send_notification(f"http://127.0.0.1:{find_free_port()}/marked-secret", "failure", "out", "why")
    log_text = package_log.text
    assert ("run.notify_url" in log_text, "marked-secret" in log_text) == (True, False)


def test_each_stall_is_reported_once(monkeypatch, package_log):
    clock = SimpleNamespace(now=0)
    progress = Progress()
    monkeypatch.setattr(notifications, "time", SimpleNamespace(monotonic=lambda: clock.now))
    with serve_webhook() as webhook:
        config = Config.model_validate({"run": {"notify_url": webhook.url, "stall_timeout": 100}})
        detector = notifications.StallDetector(config.run, "out")
        # Two periods without a reply, then a long task that calls no model.
        for clock.now in [*range(0, 800, 10), 2000, 2010]:
            progress.spent.calls += clock.now in (50, 400, 790)
            detector.check_progress(progress)
        wait_until(lambda: len(webhook.notices) == 2)
    assert (len(package_log.records), webhook.events(), webhook.notices[0]["out"]) == (2, ["stall", "stall"], "out")
