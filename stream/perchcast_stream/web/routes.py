"""The routes: the page's files, and the API behind it."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import PurePath

import msgspec
from aiohttp import web

from perchcast.errors import PerchcastError
from perchcast.search.filters import Missing
from perchcast_stream.web.access import admit
from perchcast_stream.web.api import QUESTIONS, Api, Unavailable

_Handler = Callable[[web.Request], Awaitable[web.Response]]

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
# Not `mimetypes`: it reads the system's tables, and a browser refuses a module of the wrong type.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_QUERIES_AT_ONCE = 2  # so that readers cannot take every core from the stream


def add_routes(app: web.Application, api: Api, token: str | None) -> None:
    """Every route admits a request in the same way, and sends the same headers."""
    pool = ThreadPoolExecutor(_QUERIES_AT_ONCE, thread_name_prefix="query")

    def route(path: str, handler: _Handler) -> None:
        async def guarded(request: web.Request) -> web.Response:
            admit(request, token)
            response = await handler(request)
            response.headers.update(_HEADERS)
            return response

        app.router.add_get(path, guarded)

    async def ask(request: web.Request) -> web.Response:
        name = request.path.rpartition("/")[2]
        given = {key: value for key, value in request.query.items() if value}
        try:
            body = await asyncio.get_running_loop().run_in_executor(pool, api.answer, name, given)
        except (Unavailable, sqlite3.Error, OSError) as error:
            return web.json_response({"error": str(error)}, status=503)
        except (PerchcastError, msgspec.ValidationError) as error:
            return web.json_response({"error": str(error)}, status=404 if isinstance(error, Missing) else 400)
        kind = "text/csv" if name.endswith(".csv") else "application/json"
        return web.Response(body=body, content_type=kind, charset="utf-8")

    async def close(_: web.Application) -> None:
        pool.shutdown(wait=False, cancel_futures=True)

    for file in files(__package__).joinpath("static").iterdir():
        if kind := _TYPES.get(PurePath(file.name).suffix):
            route("/" if kind == "text/html" else f"/static/{file.name}", _constant(file.read_bytes(), kind))
    for name in QUESTIONS:
        route(f"/api/{name}", ask)
    app.on_cleanup.append(close)


def _constant(body: bytes, kind: str) -> _Handler:
    async def send(_: web.Request) -> web.Response:
        return web.Response(body=body, content_type=kind, charset="utf-8")

    return send
