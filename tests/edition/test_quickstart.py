"""Tests of the `quickstart` preset: the values that depend on its model, its templates, and resuming its editions."""

import json

import pytest

from longcounsel.config import Config
from longcounsel.config.loader import load_config
from longcounsel.edition.layout import SNAPSHOT_KEY
from longcounsel.edition.retained_settings import retain_preset_values, retain_settings
from longcounsel.edition.snapshot import save_snapshot, start_edition
from longcounsel.errors import InputError
from longcounsel.llm.templates import read_builtin_template
from longcounsel.sources.provenance import SourceLoadReport
from longcounsel.sources.readers.prompts import read_prompts
from longcounsel.store import DirectoryStore
from tests.dialogue.test_session import SOURCES, ScriptedSessionModel, get_prompt, run_session

RELEASED_PRESET = {
    "dataset": {"trajectories": 10, "sessions": 5, "exchanges": 2, "cues_per_item": 1, "self_reports": 1},
    "model": {"engine": "cpu", "name": "HuggingFaceTB/SmolLM2-360M-Instruct", "max_tokens": 64},
}
"""The generation settings of the preset in 0.1.0."""


def get_size_and_prompts(config):
    return config.dataset.trajectories, config.dataset.sessions, config.dataset.exchanges, config.sources.prompts


def resume_edition(store, *overrides, config_name="quickstart"):
    config = retain_preset_values(load_config("quickstart", overrides), config_name, overrides, store)
    retained = retain_settings(config, overrides, store)
    edition, snapshot = start_edition(retained.config, store)
    save_snapshot(edition, snapshot)
    retained.overridden.save(store)
    return edition


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ([], (3, 2, 7, ("builtin:small",))),
        (["roles.judge.name=large"], (3, 2, 7, ("builtin:small",))),
        (["model.name=large"], (10, 5, 2, ())),
        (["roles.client.name=large"], (10, 5, 2, ())),
        (["model.engine=endpoint", "model.urls=[http://127.0.0.1:1/v1]"], (10, 5, 2, ())),
        (["model.name=large", "dataset.exchanges=9", "sources.prompts=builtin:small"], (10, 5, 9, ("builtin:small",))),
    ],
)
def test_the_small_size_and_templates_apply_only_to_the_presets_model(overrides, expected):
    assert get_size_and_prompts(load_config("quickstart", overrides)) == expected


def test_an_edition_of_the_former_preset_resumes_with_the_same_command(tmp_path):
    store = DirectoryStore(tmp_path)
    former_edition, snapshot = start_edition(Config.model_validate(RELEASED_PRESET), store)
    save_snapshot(former_edition, snapshot)
    stored_snapshot = json.loads(store.get(SNAPSHOT_KEY))
    del stored_snapshot["recipe"]["dataset.experiences"]  # 0.1.0 had no such key
    store.put(SNAPSHOT_KEY, json.dumps(stored_snapshot).encode())
    for _ in range(2):
        edition = resume_edition(store)
        assert (edition.fingerprint, edition.plan) == (former_edition.fingerprint, former_edition.plan)
    with pytest.raises(InputError, match=r"dataset\.sessions was 5 and is now 2"):
        resume_edition(store, config_name="mine.yaml")
    with pytest.raises(InputError, match=r"sources\.prompts has other content"):
        resume_edition(store, "sources.prompts=builtin:small")
    assert resume_edition(store, "dataset.trajectories=3").plan == former_edition.plan[:3]


def test_an_edition_of_the_current_preset_resumes(tmp_path):
    store = DirectoryStore(tmp_path)
    first_edition = resume_edition(store)
    edition = resume_edition(store)
    assert (edition.fingerprint, len(edition.plan)) == (first_edition.fingerprint, 3)


def test_a_users_template_replaces_a_small_one_and_only_it_is_credited_to_the_user(tmp_path):
    (tmp_path / "note.j2").write_text("Write a note.")
    load_report = SourceLoadReport("prompts")
    prompts = read_prompts(["builtin:small", str(tmp_path)], load_report)
    assert prompts["note.j2"] == "Write a note."
    assert prompts["client.j2"] == read_builtin_template("small/client.j2")
    assert prompts["questionnaire.j2"] == read_builtin_template("questionnaire.j2")
    assert [source.is_builtin for source in load_report.provenance] == [False, True]


@pytest.mark.parametrize("override", ["sources.prompts=builtin:tiny", "sources.cues=builtin:small"])
def test_an_unknown_builtin_source_is_refused(tmp_path, override):
    with pytest.raises(InputError, match="there is builtin:small for prompts"):
        resume_edition(DirectoryStore(tmp_path), override)


def test_the_small_templates_carry_notes_forward_and_hide_cues_from_the_counselor():
    sources = SOURCES.model_copy(update={"prompts": read_prompts(["builtin:small"], SourceLoadReport("prompts"))})
    config = load_config("quickstart")
    first_session = run_session(ScriptedSessionModel(), config=config, sources=sources)
    model = ScriptedSessionModel()
    session = run_session(model, first_session, config=config, sources=sources)
    counselor_prompt, client_prompt = get_prompt(model, "counselor"), get_prompt(model, "client")
    cue_texts = [cue.text for cue in sources.cues.cues if cue.id in session.cue_ids]
    assert first_session.counselor_note in counselor_prompt and first_session.client_note in client_prompt
    assert [(text in client_prompt, text in counselor_prompt) for text in cue_texts] == [(True, False)] * 8
