"""The viewer's HTTP routes. The page holds no data but the releases' names; everything else needs the password."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from aiohttp import web
from pydantic import BaseModel
from pydantic_core import to_json

from longcounsel.edition.review.flags import FlagEvent
from longcounsel.errors import InputError, RunError
from longcounsel.release.read import parse_json
from longcounsel.reporting.browsing.catalog import EditionCatalog
from longcounsel.reporting.browsing.search import SearchRequest
from longcounsel.reporting.page import render_page

from .state import ViewerState

ModelT = TypeVar("ModelT", bound=BaseModel)
_MAX_REQUEST_BYTES = 32 * 2**20
"""A search lists the run ids that pass the filters."""
_LOOPBACK_HOSTS = ("127.0.0.1", "localhost")
_RESPONSE_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def create_application(state: ViewerState, password: str) -> web.Application:
    """Return the application that serves `state` to requests that have `password` as their bearer token.

    A browser never adds that header by itself, as it does a cookie, so another site cannot make a valid request.
    """
    publications = [catalog.publication for catalog in state.catalogs if catalog.publication]
    page = render_page(
        [catalog.name for catalog in state.catalogs], any(entry.release.is_real for entry in publications)
    )

    @web.middleware
    async def guard_request(
        request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        # Another host name means DNS rebinding. Any port is accepted, since an SSH tunnel may change it.
        if request.host.partition(":")[0].lower() not in _LOOPBACK_HOSTS:
            return web.Response(status=403, text="Open this page at 127.0.0.1 or localhost.")
        authorization = request.headers.get("Authorization", "").encode(errors="replace")
        if request.path != "/" and not secrets.compare_digest(authorization, f"Bearer {password}".encode()):
            return web.Response(status=401, text="Log in first.", headers={"WWW-Authenticate": "Bearer"})
        try:
            return await handler(request)
        except (InputError, RunError) as error:
            return web.Response(status=400 if isinstance(error, InputError) else 500, text=str(error))

    async def add_response_headers(_request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_RESPONSE_HEADERS)

    def get_catalog(request: web.Request) -> EditionCatalog:
        index = int(request.match_info["index"])
        if index >= len(state.catalogs):
            raise web.HTTPNotFound(text=f"There is no release with index {index}.")
        return state.catalogs[index]

    async def get_page(_request: web.Request) -> web.Response:
        return web.Response(text=page, content_type="text/html")

    async def get_status(_request: web.Request) -> web.Response:
        return await _respond_with_json(state.get_status)

    async def get_summary(_request: web.Request) -> web.Response:
        return await _respond_with_json(state.get_summary)

    async def get_index(request: web.Request) -> web.Response:
        return await _respond_with_json(get_catalog(request).build_index)

    async def get_trajectory(request: web.Request) -> web.Response:
        return await _respond_with_json(get_catalog(request).build_trajectory, request.query.get("run", ""))

    async def post_search(request: web.Request) -> web.Response:
        return await _respond_with_json(get_catalog(request).search_turns, await _parse_body(request, SearchRequest))

    async def post_flag(request: web.Request) -> web.Response:
        return await _respond_with_json(get_catalog(request).append_flag_event, await _parse_body(request, FlagEvent))

    application = web.Application(middlewares=[guard_request], client_max_size=_MAX_REQUEST_BYTES)
    application.on_response_prepare.append(add_response_headers)
    release_path = r"/api/releases/{index:\d{1,4}}"
    application.add_routes(
        [
            web.get("/", get_page),
            web.get("/api/status", get_status),
            web.get("/api/summary", get_summary),
            web.get(f"{release_path}/index", get_index),
            web.get(f"{release_path}/trajectory", get_trajectory),
            web.post(f"{release_path}/search", post_search),
            web.post(f"{release_path}/flags", post_flag),
        ]
    )
    return application


async def _parse_body(request: web.Request, schema: type[ModelT]) -> ModelT:
    return parse_json(schema, await request.read(), "the request")


async def _respond_with_json(function: Callable[..., Any], *arguments: Any) -> web.Response:
    """Return the result of `function` for `arguments` as JSON. It runs in a thread, since it may read the store."""
    body = await asyncio.to_thread(lambda: to_json(function(*arguments), inf_nan_mode="null"))
    return web.Response(body=body, content_type="application/json")
