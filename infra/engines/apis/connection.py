"""The HTTP connection to one server, with the user's proxy, certificates and credentials."""

import asyncio
import os
import re
import ssl
import urllib.request
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import orjson
from aiohttp_socks import ProxyConnectionError, ProxyConnector, ProxyError, ProxyTimeoutError

from longcounsel.errors import RunError
from longcounsel.parsing.urls import is_loopback_url

from ..credentials import Credentials
from ..failures import RequestTimeoutError, TransientRequestError

_CA_FILE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_CONNECT_TIMEOUT_SECONDS = 30
_GET_TIMEOUT_SECONDS = 10
_CONNECTION_ERRORS = (aiohttp.ClientError, OSError, EOFError, ProxyError, ProxyConnectionError, ProxyTimeoutError)
PROXY_LOGIN_MESSAGE = "the proxy refused its login: write it as http://USER:PASSWORD@HOST:PORT in HTTPS_PROXY"


@dataclass(frozen=True, slots=True)
class HttpResponse:
    status: int
    headers: Mapping[str, str]
    text: str


def find_proxy(url: str) -> str | None:
    """Return the proxy that the environment names for `url`, or None. Loopback never has one."""
    parts = urlsplit(url)
    if is_loopback_url(url) or urllib.request.proxy_bypass(parts.netloc):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    return proxy and (proxy if "://" in proxy else f"http://{proxy}")


def create_ssl_context() -> ssl.SSLContext:
    """Return a context that trusts the system's certificates, and those in the files that the environment names."""
    context = ssl.create_default_context()
    for variable in _CA_FILE_VARIABLES:
        if path := os.environ.get(variable):
            try:
                context.load_verify_locations(**{"capath" if os.path.isdir(path) else "cafile": path})  # noqa: PTH112
            except OSError:
                raise RunError(f"{variable} does not name a readable PEM file: correct or unset it") from None
    return context


class Connection:
    """Sends requests to the server at `url`. No error quotes a credential, or the proxy, which may hold one."""

    def __init__(self, url: str, credentials: Credentials, timeout: float, socket_path: str | None = None) -> None:
        """`timeout` is in seconds. With `socket_path`, requests go to that Unix socket instead of the host."""
        self.url = url
        self.credentials = credentials
        self._timeout = timeout
        self._recent_responses: deque[tuple[float, float]] = deque()
        """The start and end times of the requests that were answered within the last `timeout` seconds."""
        proxy = None if socket_path else find_proxy(url)
        self.has_proxy = proxy is not None
        is_socks = bool(proxy and proxy.lower().startswith("socks"))
        # Servers built on uvicorn close a connection after 5 idle seconds.
        options: dict[str, Any] = {"limit": 0, "keepalive_timeout": 4}
        if urlsplit(url).scheme == "https":
            options["ssl"] = create_ssl_context()
        try:
            if socket_path:
                connector = aiohttp.UnixConnector(socket_path, **options)
            elif proxy and is_socks:
                proxy_url = re.sub(r"^socks(5h)?:", "socks5:", proxy, flags=re.IGNORECASE).replace("4a:", "4:", 1)
                connector = ProxyConnector.from_url(proxy_url, rdns=True, **options)
            else:
                connector = aiohttp.TCPConnector(**options)
        except ValueError:
            raise RunError("the proxy variable is not a URL such as socks5://HOST:PORT: correct it") from None
        self._session = aiohttp.ClientSession(
            connector=connector,
            proxy=None if is_socks else proxy,
            timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_TIMEOUT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    @property
    def remedy(self) -> str:
        """The advice for when no request gets a response."""
        if self.has_proxy:
            return "check model.urls, and the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY; NO_PROXY exempts a host"
        hint = "" if is_loopback_url(self.url) else "; behind a proxy, set HTTPS_PROXY"
        return f"start the server, or correct model.urls{hint}"

    def build_headers(self, api_headers: Mapping[str, str], key_header: str) -> dict[str, str]:
        """Return `api_headers` with the API key in `key_header`. The user's own headers take precedence."""
        headers = {"Content-Type": "application/json", **api_headers}
        if api_key := self.credentials.api_key:
            headers[key_header] = f"Bearer {api_key}" if key_header == "Authorization" else api_key
        return {name.lower(): value for name, value in (*headers.items(), *self.credentials.headers.items())}

    async def fetch_url(self, url: str, headers: Mapping[str, str]) -> HttpResponse:
        """Return the response to a GET of `url` with `headers`, or raise `TransientRequestError`."""
        try:
            async with asyncio.timeout(_GET_TIMEOUT_SECONDS):
                return await self._send_request("GET", url, headers, None)
        except TimeoutError:
            raise RequestTimeoutError(f"no response in {_GET_TIMEOUT_SECONDS} s") from None

    async def post_json(self, url: str, headers: Mapping[str, str], body: Mapping[str, Any]) -> HttpResponse:
        """Return the response to a POST of `body` to `url` with `headers`, or raise `TransientRequestError`.

        The timeout restarts whenever an earlier request is answered. Until then this one may only be queued, and a
        server often keeps working on a request that its client has abandoned.
        """
        loop = asyncio.get_running_loop()
        start_time = loop.time()

        def check_deadline() -> None:
            nonlocal timer
            end_times = (end for start, end in reversed(self._recent_responses) if start < start_time)
            deadline = next(end_times, start_time) + self._timeout
            if deadline > loop.time():
                timer = loop.call_at(deadline, check_deadline)
            else:
                timeout.reschedule(deadline)

        timer = loop.call_later(self._timeout, check_deadline)
        try:
            async with asyncio.timeout(None) as timeout:
                response = await self._send_request("POST", url, headers, orjson.dumps(body))
        except TimeoutError:
            raise RequestTimeoutError(
                f"no response from {self.url} in {self._timeout:g} s; for a slow server, raise run.request_timeout"
            ) from None
        finally:
            timer.cancel()
        self._recent_responses.append((start_time, loop.time()))
        while self._recent_responses and self._recent_responses[0][1] < loop.time() - self._timeout:
            self._recent_responses.popleft()
        return response

    async def close(self) -> None:
        """Close the HTTP session."""
        await self._session.close()

    async def _send_request(
        self, method: str, url: str, headers: Mapping[str, str], data: bytes | None
    ) -> HttpResponse:
        try:
            # A redirect could take the credentials to another host.
            async with self._session.request(
                method, url, headers=headers, data=data, allow_redirects=False
            ) as response:
                if response.status == 407:
                    raise RunError(PROXY_LOGIN_MESSAGE)
                return HttpResponse(response.status, response.headers, (await response.read()).decode(errors="replace"))
        except _CONNECTION_ERRORS as error:
            # The error itself holds the request's headers, and so the key.
            raise self._classify_connection_error(error) from None

    def _classify_connection_error(self, error: Exception) -> Exception:
        if isinstance(error, aiohttp.ClientConnectorCertificateError | ssl.SSLCertVerificationError):
            reason = getattr(getattr(error, "certificate_error", error), "verify_message", "")
            return RunError(
                f"the certificate of {self.url} is not trusted ({reason}). If your institution has its own "
                "certificate authority, set SSL_CERT_FILE to its PEM file"
            )
        if isinstance(error, aiohttp.ClientHttpProxyError):
            if error.status == 407:
                return RunError(PROXY_LOGIN_MESSAGE)
            return TransientRequestError(f"HTTP {error.status} from the proxy for {self.url}")
        return TransientRequestError(f"{type(error).__name__} from {self.url}")
