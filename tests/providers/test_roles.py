"""How `roles` override `model`, share replicas and GPUs, and enter the recipe and the manifest."""

import pytest

from longcounsel.config import Config
from longcounsel.config.loader import build_config, load_config
from longcounsel.edition.accounting.ledger import Ledger, LedgerEntry
from longcounsel.edition.accounting.progress import Progress
from longcounsel.edition.snapshot import open_edition, save_snapshot, start_edition
from longcounsel.errors import InputError, RunError
from longcounsel.infra.workers.cluster import divide_gpus
from longcounsel.llm.protocol import Usage
from longcounsel.paths import get_builtin_path
from longcounsel.publishing.model_entries import build_model_entries
from longcounsel.store import DirectoryStore

HOSTED = "model={engine: endpoint, name: base, urls: 'https://a.test/v1', api_key_env: KEY, headers: {api-key: $KEY}}"


def load_overrides(*overrides):
    return build_config({}, overrides, "config")


def list_sections(config):
    return {setup.section: list(setup.role_models) for setup in config.list_model_setups()}


def test_roles_that_differ_only_in_request_settings_share_a_model():
    config = load_overrides("model.engine=vllm", "roles.client.temperature=0.9", "roles.judge.name=other")
    assert list_sections(config) == {"model": ["counselor", "client"], "roles.judge": ["judge"]}
    assert [model.temperature for model in config.resolve_role_models().values()] == [0.6, 0.9, 0.6]
    assert (
        Config.model_validate_json(config.model_dump_json()).list_model_setups()[0].role_models["client"].temperature
        == 0.9
    )


@pytest.mark.parametrize(
    ("url", "is_inherited"),
    [("https://a.test/other/v1", True), ("https://b.test/v1", False), ("http://a.test/v1", False)],
)
def test_a_key_is_inherited_only_for_the_same_origin(url, is_inherited):
    judge = load_overrides(HOSTED, f"roles.judge.urls={url}").resolve_role("judge").model
    assert (judge.api_key_env, judge.headers) == (("KEY", {"api-key": "$KEY"}) if is_inherited else (None, {}))


def test_a_role_on_another_engine_inherits_no_url_revision_form_size_or_price():
    config = load_overrides(
        HOSTED,
        "model.revision=abc",
        "model.questions_per_call=8",
        "prices={input: 1, output: 2}",
        "roles.judge.engine=cpu",
    )
    judge = config.resolve_role("judge")
    assert (judge.model.urls, judge.model.revision, judge.model.form_size, judge.prices) == ((), None, 1, None)
    assert load_overrides("roles.judge.urls=http://b.test/v1").resolve_role("judge").model.engine == "endpoint"


@pytest.mark.parametrize(
    ("overrides", "expected_message"),
    [
        (["roles.judge.engine=endpoint"], "roles.judge: the endpoint engine needs roles.judge.urls"),
        (["roles.therapist.name=x"], "roles.therapist: unknown key"),
        (["roles.judge.temprature=1"], "did you mean temperature?"),
        (
            [HOSTED, "prices={input: 1, output: 1}", "run.max_cost=5", "roles.judge.name=other"],
            "run.max_cost needs roles.judge.prices.input",
        ),
        (["model.headers={api-key: sk-secret}"], "write $NAME in its place"),
        (["model.headers={api-key: {env: KEY}}"], "write $NAME for the value"),
        (["model.urls=https://a.test/v1?api-version=1&key=sk-secret"], "holds a login or query"),
        (["model.extra_body={stream: true}"], "cannot set messages, system or stream"),
    ],
)
def test_an_invalid_model_section_names_the_fix_and_no_secret(overrides, expected_message):
    with pytest.raises(InputError) as error:
        load_overrides(*overrides)
    assert (expected_message in str(error.value), "sk-secret" in str(error.value)) == (True, False)


@pytest.mark.parametrize(
    ("overrides", "node_gpus", "expected_counts"),
    [
        ([], [8], {"model": 8}),
        (["roles.judge={name: other, vllm: {tensor_parallel: 2}}"], [8], {"model": 6, "roles.judge": 1}),
        (["roles.counselor.name=other"], [4, 4], {"model": 4, "roles.counselor": 4}),
        (["vllm.replicas=2", "roles.judge.name=other"], [8], {"model": 2, "roles.judge": 6}),
        (["vllm.tensor_parallel=2", "roles.judge.engine=cpu"], [3, 3], {"model": 2, "roles.judge": 1}),
    ],
)
def test_gpus_are_divided_between_the_models(overrides, node_gpus, expected_counts):
    assert (
        divide_gpus(load_overrides("model.engine=vllm", *overrides).list_model_setups(), node_gpus) == expected_counts
    )


def test_too_few_gpus_for_all_models_name_each_one():
    with pytest.raises(RunError, match=r"has 1 GPUs.*for model.*for roles\.judge"):
        divide_gpus(load_overrides("model.engine=vllm", "roles.judge.name=other").list_model_setups(), [1])


def test_each_model_is_charged_at_its_own_prices():
    config = load_overrides(
        HOSTED,
        "prices={input: 1, output: 1}",
        "roles.judge={name: big, prices: {input: 50, output: 50}}",
        "roles.client.engine=cpu",
    )
    usage = Usage(1, 1_000_000)
    entries = [
        LedgerEntry(model="base", usage=usage),
        LedgerEntry(model="big", section="roles.judge", usage=usage),
        LedgerEntry(model="base", section="roles.client", usage=usage),
    ]
    assert Ledger(entries, Usage()).sum_cost(config) == 51


def start_and_save(store, *overrides):
    edition, snapshot = start_edition(load_overrides(*overrides), store)
    save_snapshot(edition, snapshot)
    return edition


@pytest.mark.parametrize(
    "override", ["roles.counselor.name=other", "roles.client.top_k=5", "model.extra_body={min_p: 0.1}"]
)
def test_a_speakers_model_can_be_neither_added_to_an_edition_nor_removed(tmp_path, override):
    for name, first, second in (("added", [], [override]), ("removed", [override], [])):
        store = DirectoryStore(tmp_path / name)
        fingerprint = start_and_save(store, *first).fingerprint
        assert start_and_save(store, *first).fingerprint == open_edition(store).fingerprint == fingerprint
        with pytest.raises(InputError, match=f"{override.partition('=')[0]} was"):
            start_and_save(store, *second)


def test_the_judge_may_change_and_its_server_flags_are_not_stored(tmp_path):
    store = DirectoryStore(tmp_path)
    fingerprint = start_and_save(store).fingerprint
    edition = start_and_save(store, "roles.judge={engine: vllm, name: other, vllm: {flags: --hf-token secret}}")
    assert (edition.fingerprint, edition.config.resolve_role("judge").vllm.flags) == (
        fingerprint,
        ("--hf-token", "secret"),
    )
    assert open_edition(store).config.resolve_role("judge").model.form_size == 32
    assert b"secret" not in store.get("config.json")


def test_a_config_can_be_corrected_only_until_a_session_has_a_reply(tmp_path):
    store = DirectoryStore(tmp_path)
    start_and_save(store, "model.name=misspelled")
    Progress(state="failed").save(store)
    start_and_save(store, "model.name=correct")
    assert open_edition(store).config.model.name == "correct"
    store.put("journal/sessions/run.s1.log", b"paid")
    with pytest.raises(InputError, match="made differently"):
        start_and_save(store, "model.name=other")


def test_the_manifest_publishes_no_path_or_free_text_of_a_role(tmp_path):
    extra_body = "{min_p: 0.1, provider: {sort: price}, api_key: secret, callback: 'https://a.test/hook'}"
    config = load_overrides(f"roles.judge={{name: /home/someone/model, extra_body: {extra_body}}}")
    judge = build_model_entries(config, DirectoryStore(tmp_path))["judge"]
    assert judge.name == "model"
    assert judge.settings["extra_body"] == {
        "min_p": 0.1,
        "provider": {"sort": "price"},
        "api_key": "<hidden>",
        "callback": "<hidden>",
    }


@pytest.mark.parametrize("path", sorted(get_builtin_path("providers").iterdir()), ids=lambda path: path.stem)
def test_each_example_is_valid_and_says_whether_it_was_tried(path):
    assert {setup.config.model.engine for setup in load_config(str(path)).list_model_setups()} == {"endpoint"}
    assert path.read_text().startswith(("# Tried", "# Untried"))
