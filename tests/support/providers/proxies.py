"""Minimal HTTP and SOCKS5 proxies. They resolve no names: every connection goes to one port of 127.0.0.1."""

import asyncio
import base64
import ipaddress
from asyncio import StreamReader, StreamWriter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from urllib.parse import quote, urlsplit

from tests.support.providers.server import run_background_loop

SOCKS_IPV4, SOCKS_DOMAIN_NAME = 1, 3
SOCKS_NO_AUTHENTICATION, SOCKS_PASSWORD_AUTHENTICATION = 0, 2


@dataclass
class Proxy:
    scheme: str
    credentials: tuple[str, str] | None
    """The required user name and password."""
    port: int = 0
    hosts: list[str] = field(default_factory=list)
    """The requested host, without its port, for each connection that was forwarded."""
    rejected_count: int = 0
    """The number of connections refused for missing or wrong credentials."""

    @property
    def url(self) -> str:
        """The proxy URL, including `credentials`."""
        user_info = ":".join(quote(part, safe="") for part in self.credentials) + "@" if self.credentials else ""
        return f"{self.scheme}://{user_info}127.0.0.1:{self.port}"


Handshake = Callable[[Proxy, StreamReader, StreamWriter], Awaitable[bytes | None]]
"""Returns the first bytes to send to the target, or None if the connection is refused."""


def serve_http_proxy(target_port: int, credentials: tuple[str, str] | None = None) -> AbstractContextManager[Proxy]:
    """Serve a proxy for absolute-URI requests and CONNECT, with basic authentication if `credentials` is given."""
    return _serve_proxy(Proxy("http", credentials), _negotiate_http, target_port)


def serve_socks_proxy(target_port: int, credentials: tuple[str, str] | None = None) -> AbstractContextManager[Proxy]:
    """Serve a SOCKS5 proxy, with password authentication if `credentials` is given."""
    return _serve_proxy(Proxy("socks5", credentials), _negotiate_socks, target_port)


async def _negotiate_http(proxy: Proxy, reader: StreamReader, writer: StreamWriter) -> bytes | None:
    request_line, *header_lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
    method, target, version = request_line.split()
    if proxy.credentials:
        headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in header_lines)}
        token = base64.b64encode(":".join(proxy.credentials).encode()).decode()
        if headers.get("proxy-authorization") != f"Basic {token}":
            proxy.rejected_count += 1
            # Closing with an unread body would reset the connection before the client reads the status.
            await reader.readexactly(int(headers.get("content-length", 0)))
            writer.write(
                b'HTTP/1.1 407 Proxy Authentication Required\r\nProxy-Authenticate: Basic realm="test"\r\n'
                b"Content-Length: 0\r\nConnection: close\r\n\r\n"
            )
            return None
    url = urlsplit(f"//{target}" if method == "CONNECT" else target)
    proxy.hosts.append(url.hostname or "")
    if method == "CONNECT":
        writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        return b""
    # Only the first request of a connection is rewritten, so the target must close the connection after it.
    forwarded_lines = [line for line in header_lines if not line.lower().startswith(("proxy-", "connection:"))]
    origin_form = url._replace(scheme="", netloc="").geturl() or "/"
    lines = [f"{method} {origin_form} {version}", *forwarded_lines, "Connection: close", "", ""]
    return "\r\n".join(lines).encode("latin-1")


async def _negotiate_socks(proxy: Proxy, reader: StreamReader, writer: StreamWriter) -> bytes | None:
    async def read_prefixed_bytes() -> bytes:
        return await reader.readexactly((await reader.readexactly(1))[0])

    if await reader.readexactly(1) != b"\x05":
        return None
    method = SOCKS_PASSWORD_AUTHENTICATION if proxy.credentials else SOCKS_NO_AUTHENTICATION
    if method not in await read_prefixed_bytes():
        proxy.rejected_count += 1
        writer.write(b"\x05\xff")
        return None
    writer.write(bytes([5, method]))
    if proxy.credentials:
        await reader.readexactly(1)
        credentials = ((await read_prefixed_bytes()).decode(), (await read_prefixed_bytes()).decode())
        if credentials != proxy.credentials:
            proxy.rejected_count += 1
            writer.write(b"\x01\x01")
            return None
        writer.write(b"\x01\x00")
    address_type = (await reader.readexactly(4))[3]
    if address_type == SOCKS_DOMAIN_NAME:
        host = (await read_prefixed_bytes()).decode()
    else:
        host = str(ipaddress.ip_address(await reader.readexactly(4 if address_type == SOCKS_IPV4 else 16)))
    await reader.readexactly(2)  # the requested port
    proxy.hosts.append(host)
    writer.write(bytes([5, 0, 0, SOCKS_IPV4, 127, 0, 0, 1, 0, 0]))
    return b""


async def _copy_stream(reader: StreamReader, writer: StreamWriter) -> None:
    try:
        with suppress(ConnectionError):
            while chunk := await reader.read(2**16):
                writer.write(chunk)
                await writer.drain()
    finally:
        writer.close()


@contextmanager
def _serve_proxy(proxy: Proxy, negotiate: Handshake, target_port: int) -> Iterator[Proxy]:
    async def handle_connection(reader: StreamReader, writer: StreamWriter) -> None:
        # On Python 3.11, `asyncio.start_server` logs an error for a handler that ends as cancelled.
        with suppress(ConnectionError, asyncio.IncompleteReadError, asyncio.CancelledError):
            if (first_bytes := await negotiate(proxy, reader, writer)) is not None:
                target_reader, target_writer = await asyncio.open_connection("127.0.0.1", target_port)
                target_writer.write(first_bytes)
                await asyncio.gather(_copy_stream(reader, target_writer), _copy_stream(target_reader, writer))
        writer.close()

    async def close_listener() -> None:
        listener.close()

    with run_background_loop() as run_coroutine:
        listener = run_coroutine(asyncio.start_server(handle_connection, "127.0.0.1", 0, backlog=1024))
        proxy.port = listener.sockets[0].getsockname()[1]
        try:
            yield proxy
        finally:
            run_coroutine(close_listener())
