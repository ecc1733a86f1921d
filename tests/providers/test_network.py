"""Proxies and private certificate authorities. Each proxy connects every host name to a server on loopback."""

import os

import pytest

from longcounsel.errors import RunError
from longcounsel.infra.engines.apis.connection import find_proxy
from tests.support.provider_session import run_on_provider
from tests.support.providers import (
    ProviderImitation,
    create_private_ca,
    serve_http_proxy,
    serve_provider,
    serve_socks_proxy,
)

HOST = "api.example.test"


@pytest.fixture(autouse=True)
def _without_network_variables(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith(("_proxy", "_ca_bundle")) or name == "SSL_CERT_FILE":
            monkeypatch.delenv(name)


@pytest.fixture(scope="module")
def private_ca(tmp_path_factory):
    return create_private_ca(tmp_path_factory.mktemp("ca"), HOST, "127.0.0.1")


@pytest.mark.parametrize(
    ("serve_proxy", "proxy_variable", "ca_variable"),
    [
        (serve_http_proxy, "HTTPS_PROXY", "SSL_CERT_FILE"),
        (serve_http_proxy, "https_proxy", "REQUESTS_CA_BUNDLE"),
        (serve_socks_proxy, "ALL_PROXY", "CURL_CA_BUNDLE"),
    ],
)
def test_a_remote_host_is_reached_through_the_proxy_with_a_private_ca(
    monkeypatch, private_ca, serve_proxy, proxy_variable, ca_variable
):
    with (
        serve_provider(ProviderImitation(), ssl_context=private_ca.ssl_context) as server,
        serve_proxy(server.port, credentials=("user", "secret")) as proxy,
    ):
        monkeypatch.setenv(proxy_variable, proxy.url)
        monkeypatch.setenv(ca_variable, str(private_ca.ca_path))
        assert len(run_on_provider(server, urls=[server.build_url(HOST)]).session.turns) == 4
    assert {host.partition(":")[0] for host in proxy.hosts} == {HOST}
    assert not any("Proxy-Authorization" in record.headers for record in server.requests)


def test_loopback_never_uses_a_proxy(monkeypatch):
    with serve_provider(ProviderImitation()) as server, serve_http_proxy(server.port) as proxy:
        for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url)
        assert len(run_on_provider(server).session.turns) == 4
    assert proxy.hosts == []
    loopback_urls = ["http://localhost:1", "https://127.3.2.1/v1", "http://[::1]:8000/v1", "http://0.0.0.0:8000/v1"]
    assert list(map(find_proxy, loopback_urls)) == [None] * 4


def test_no_proxy_exempts_a_host(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "127.0.0.1:3128")
    monkeypatch.setenv("NO_PROXY", ".campus.test")
    assert find_proxy("https://gpu.campus.test:8443/v1") is None
    assert find_proxy(f"https://{HOST}/v1") == "http://127.0.0.1:3128"


def test_an_untrusted_certificate_is_named_with_its_remedy(private_ca):
    with (
        serve_provider(ProviderImitation(), ssl_context=private_ca.ssl_context) as server,
        pytest.raises(RunError, match=r"certificate .* is not trusted.*SSL_CERT_FILE"),
    ):
        run_on_provider(server)
    assert server.requests == []


@pytest.mark.parametrize("has_tls", [True, False])
def test_a_refused_proxy_login_is_named_and_not_repeated(monkeypatch, private_ca, has_tls):
    with (
        serve_provider(ProviderImitation(), ssl_context=private_ca.ssl_context if has_tls else None) as server,
        serve_http_proxy(server.port, credentials=("user", "right")) as proxy,
    ):
        monkeypatch.setenv("ALL_PROXY", proxy.url.replace("right", "wrong-secret"))
        with pytest.raises(RunError, match="proxy refused its login") as error:
            run_on_provider(server, urls=[server.build_url(HOST)])
    assert "wrong-secret" not in str(error.value)
