"""The imitations work with the official SDK clients, and enforce the rules that other tests rely on."""

import ssl
from contextlib import contextmanager, suppress

import anthropic
import httpx
import openai
import pytest

from longcounsel.llm.questionnaire import find_last_object
from longcounsel.llm.templates import read_builtin_template, render_template
from tests.support import providers
from tests.support.harness import wait_until
from tests.support.providers import AnthropicImitation, serve_provider

MESSAGES = [{"role": "user", "content": "Reply in about 12 words."}]
# Loading the default CA bundle would take most of each test's time.
EMPTY_TRUST_STORE = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def create_openai_client(server):
    base_url, _, api_version = server.url.partition("?api-version=")
    options = {
        "base_url": base_url,
        "api_key": server.api_key or "unused",
        "max_retries": 0,
        "http_client": openai.DefaultHttpxClient(trust_env=False, verify=EMPTY_TRUST_STORE),
    }
    return openai.AzureOpenAI(api_version=api_version, **options) if api_version else openai.OpenAI(**options)


@contextmanager
def connect_anthropic(**options):
    with (
        serve_provider(AnthropicImitation(**options)) as server,
        anthropic.Anthropic(
            base_url=server.url.removesuffix("/v1"),
            api_key=server.api_key,
            max_retries=0,
            http_client=anthropic.DefaultHttpxClient(trust_env=False, verify=EMPTY_TRUST_STORE),
            _strict_response_validation=True,
        ) as client,
    ):
        yield client


def post_chat(base_url, model, timeout=5, **client_options):
    options = {"verify": EMPTY_TRUST_STORE, "trust_env": False, "timeout": timeout} | client_options
    return httpx.post(f"{base_url}/chat/completions", json={"model": model, "messages": MESSAGES}, **options)


def build_block(character, token_count, is_breakpoint=False):
    cache_control = {"cache_control": {"type": "ephemeral"}} if is_breakpoint else {}
    return {"type": "text", "text": character * 4 * token_count, **cache_control}


@pytest.mark.parametrize("name", [name for name in providers.__all__ if name.endswith("Imitation")])
def test_openai_sdk_gets_a_completion(name):
    with serve_provider(getattr(providers, name)()) as server, create_openai_client(server) as client:
        choice = client.chat.completions.create(model=server.model, messages=MESSAGES).choices[0]
    content = choice.message.content
    text = content if isinstance(content, str) else content[-1]["text"]
    assert (len(text.split()), choice.finish_reason) == (12, "stop")
    assert [request.status for request in server.requests] == [200]


@pytest.mark.parametrize("keys", [["q1"], ["q1", "q2", "q3"]])
def test_questionnaire_is_answered_without_a_schema(keys):
    questions = [{"key": key, "text": "How often?", "options": [("A", "Never"), ("B", "Daily")]} for key in keys]
    template = read_builtin_template("questionnaire.j2")
    prompt = render_template(template, instruction="Answer.", questions=questions, shared_stem=None, attempt=0)
    with serve_provider(providers.DeepSeekImitation()) as server, create_openai_client(server) as client:
        completion = client.chat.completions.create(model=server.model, messages=[{"role": "user", "content": prompt}])
    content = completion.choices[0].message.content
    answers = find_last_object(content) if len(keys) > 1 else {"q1": content}
    assert list(answers) == keys
    assert set(answers.values()) <= {"A", "B"}


def test_anthropic_thinking_counts_against_max_tokens():
    with connect_anthropic(model="claude-sonnet-5") as client:
        (model_info,) = client.models.list()
        complete = client.messages.create(model=model_info.id, max_tokens=1000, messages=MESSAGES)
        truncated = client.messages.create(model=model_info.id, max_tokens=100, messages=MESSAGES)
    assert ([block.type for block in complete.content], complete.stop_reason) == (["thinking", "text"], "end_turn")
    assert ([block.type for block in truncated.content], truncated.stop_reason) == (["thinking"], "max_tokens")


@pytest.mark.parametrize(
    ("fields", "expected_message"),
    [
        ({"seed": 1}, "seed: Extra inputs are not permitted"),
        ({"temperature": 0.5, "top_p": 0.9}, "cannot both be specified"),
        ({"thinking": {"type": "enabled"}}, "thinking.budget_tokens: Field required"),
        ({"messages": [MESSAGES[0] | {"name": "a"}]}, "messages.0.name: Extra inputs"),
        ({"messages": [{"role": "user", "content": [build_block("a", 1) | {"b": 1}]}]}, "content.0.b: Extra inputs"),
        ({"system": [build_block("a", 1) | {"cache_control": {"type": "disk"}}]}, "should be 'ephemeral'"),
        ({"system": [build_block(" ", 1)]}, "non-whitespace"),
        ({"system": [build_block("a", 1, True)] * 5}, "Found 5"),
    ],
)
def test_anthropic_refuses_an_invalid_body(fields, expected_message):
    with connect_anthropic() as client, pytest.raises(anthropic.BadRequestError, match=expected_message):
        client.messages.create(model="claude-sonnet-4-6", max_tokens=100, messages=MESSAGES, extra_body=fields)


def test_anthropic_cache_accounting():
    with connect_anthropic(min_cacheable_tokens=100) as client:

        def get_token_counts(*blocks):
            """Return the read, written and uncached token counts."""
            messages = [{"role": "user", "content": list(blocks)}]
            usage = client.messages.create(model="claude-sonnet-4-6", max_tokens=100, messages=messages).usage
            return usage.cache_read_input_tokens, usage.cache_creation_input_tokens, usage.input_tokens

        prefix = build_block("a", 100)
        assert get_token_counts(build_block("a", 99, True)) == (0, 0, 99)
        assert get_token_counts(prefix, build_block("b", 10, True), build_block("c", 5)) == (0, 110, 5)
        assert get_token_counts(prefix, build_block("b", 10), build_block("d", 7, True)) == (110, 7, 0)
        # No request had a breakpoint on `prefix`, and a request without breakpoints reads nothing.
        assert get_token_counts(build_block("a", 100, True)) == (0, 100, 0)
        assert get_token_counts(prefix) == (0, 0, 100)
        # The lookback covers 20 block boundaries, including the breakpoint's own.
        assert get_token_counts(prefix, *[build_block("e", 1)] * 18, build_block("e", 1, True)) == (100, 19, 0)
        assert get_token_counts(prefix, *[build_block("f", 1)] * 19, build_block("f", 1, True)) == (0, 120, 0)


def test_serial_server_finishes_abandoned_requests():
    imitation = providers.SerialImitation(seconds_per_request=60, gateway_timeout_seconds=0.01)
    with serve_provider(imitation) as server:
        with pytest.raises(httpx.ReadTimeout):
            post_chat(server.url, server.model, timeout=httpx.Timeout(5, read=0.01))
        wait_until(lambda: imitation.received_count == 1)
        assert post_chat(server.url, server.model).status_code == 504
    assert (imitation.received_count, imitation.peak_queue_length) == (2, 2)

    imitation = providers.SerialImitation(seconds_per_request=0.05)
    with serve_provider(imitation) as server:
        with suppress(httpx.ReadTimeout):  # on a loaded machine, the reply can arrive before the client reads
            post_chat(server.url, server.model, timeout=httpx.Timeout(5, read=0.001))
        assert post_chat(server.url, server.model).status_code == 200
        wait_until(lambda: imitation.finished_count == 2)


@pytest.mark.parametrize("serve_proxy", [providers.serve_http_proxy, providers.serve_socks_proxy])
@pytest.mark.parametrize("use_tls", [False, True])
def test_proxy_forwards_a_host_name_to_loopback(serve_proxy, use_tls, tmp_path):
    authority = providers.create_private_ca(tmp_path, "api.example.test")
    trust_store = ssl.create_default_context(cafile=authority.ca_path)
    with (
        serve_provider(providers.OllamaImitation(), authority.ssl_context if use_tls else None) as server,
        serve_proxy(server.port, ("user", "p@ssword")) as proxy,
    ):
        response = post_chat(server.build_url("api.example.test"), server.model, proxy=proxy.url, verify=trust_store)
    assert (response.status_code, proxy.hosts) == (200, ["api.example.test"])
