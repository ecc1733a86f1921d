"""Proxy variables apply to remote hosts, never to loopback, and break no client."""

import os
import urllib.request

import httpx
import pytest
from websockets.proxy import get_proxy
from websockets.uri import parse_uri

from longcounsel.flows.lifecycle.notifications import send_notification
from longcounsel.infra.environment import build_prefect_server_environment, configure_proxies
from longcounsel.infra.orchestration.health import is_server_healthy
from longcounsel.infra.storage.s3 import get_s3_client
from longcounsel.infra.stores import open_store
from tests.diagnostics.machine_support import run_http_server


@pytest.fixture(autouse=True)
def _restore_environment(monkeypatch):
    variables = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    monkeypatch.setattr(os, "environ", variables)


@pytest.fixture
def proxy():
    """The address of an HTTP proxy that answers every request itself, and the URLs that it was asked for."""
    requested_urls = []

    def respond(_, url):
        requested_urls.append(url)
        return 200, {}, b"proxy"

    with run_http_server(respond) as url:
        yield url.removeprefix("http://"), requested_urls


@pytest.mark.parametrize("scheme", ["http", "socks5", "socks5h", "socks4", "socks"])
@pytest.mark.parametrize(
    ("names", "no_proxy"),
    [(["ALL_PROXY"], {}), (["http_proxy", "HTTPS_PROXY"], {"NO_PROXY": "a.invalid, [::1],fd00::/8"})],
)
def test_prefects_libraries_reach_loopback_directly(proxy, scheme, names, no_proxy):
    address, requested_urls = proxy
    os.environ.update(dict.fromkeys(names, f"{scheme}://{address}") | no_proxy)
    configure_proxies()
    with run_http_server(lambda *_: (200, {}, b"direct")) as url, httpx.Client(verify=False) as client:
        assert client.get(url).text == client.get(url.replace("127.0.0.1", "localhost")).text == "direct"
        assert get_proxy(parse_uri(url.replace("http", "ws"))) is None
    assert requested_urls == []
    assert {os.environ[name] for name in names} == {f"{'socks5' if scheme == 'socks' else scheme}://{address}"}
    assert not urllib.request.proxy_bypass("remote.invalid")
    assert bool(urllib.request.proxy_bypass("a.invalid")) == bool(no_proxy)


def test_remote_hosts_keep_their_proxy(proxy):
    address, requested_urls = proxy
    os.environ.update(HTTP_PROXY=f"http://{address}", ALL_PROXY=f"socks4://{address}")
    configure_proxies()
    variables = dict(os.environ)
    configure_proxies()
    assert os.environ == variables
    assert httpx.get("http://remote.invalid/api", verify=False).text == "proxy"
    send_notification("http://remote.invalid/hook", "failure", "out", "message")
    assert requested_urls == ["http://remote.invalid/api", "http://remote.invalid/hook"]


def test_every_loopback_address_is_direct(proxy):
    address, requested_urls = proxy
    methods = []

    def respond(method, _):
        methods.append(method)
        return 200, {}, b""

    with run_http_server(respond, "127.0.0.2") as url:
        os.environ.update(http_proxy=f"http://{address}", AWS_ENDPOINT_URL=url)
        send_notification(url, "failure", "out", "message")
        assert is_server_healthy(url)
        get_s3_client.cache_clear()
        try:
            open_store("s3://bucket").delete("key")
        finally:
            get_s3_client.cache_clear()
        os.environ["PREFECT_API_URL"] = url
        configure_proxies()
        httpx.put(url, verify=False)
    assert (methods, requested_urls) == (["POST", "GET", "DELETE", "PUT"], [])


def test_the_private_prefect_server_inherits_no_proxy_variable():
    os.environ.update(ALL_PROXY="socks4://127.0.0.1:1", NO_PROXY="*")
    environment = build_prefect_server_environment({}, 4200)
    assert {name for name in environment if name.lower().endswith("_proxy")} == {"https_proxy", "no_proxy"}
    assert "*" not in environment["no_proxy"]
