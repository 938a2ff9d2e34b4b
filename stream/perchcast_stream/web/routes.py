"""The routes: the page's files, and the API behind it."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import PurePath

from aiohttp import hdrs, web

from perchcast.errors import PerchcastError
from perchcast.search.filters import Missing
from perchcast_stream.web import access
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
    """The page's files hold no data, so a browser gets them without the token, and can then ask for it."""
    pool = ThreadPoolExecutor(_QUERIES_AT_ONCE, thread_name_prefix="query")

    def route(path: str, handler: _Handler, without_token: _Handler) -> None:
        async def guarded(request: web.Request) -> web.Response:
            if token is not None:
                response = await (handler if access.has_token(request, token) else without_token)(request)
            else:
                local = access.is_local(request)
                response = await handler(request) if local else _error(403, access.NEEDS_TOKEN)
            if response.status == 401:
                response.headers[hdrs.WWW_AUTHENTICATE] = 'Bearer realm="Perchcast"'
            response.headers.update(_HEADERS)
            return response

        app.router.add_get(path, guarded)

    async def ask(request: web.Request) -> web.Response:
        name = request.path.rpartition("/")[2]
        given = {key: value for key, value in request.query.items() if value}
        try:
            body = await asyncio.get_running_loop().run_in_executor(pool, api.answer, name, given)
        except (Unavailable, sqlite3.Error, OSError) as error:
            return _error(503, str(error))
        except PerchcastError as error:
            return _error(404 if isinstance(error, Missing) else 400, str(error))
        kind = "text/csv" if name.endswith(".csv") else "application/json"
        return web.Response(body=body, content_type=kind, charset="utf-8")

    async def refuse(_: web.Request) -> web.Response:
        return _error(401, "send the token in the header `Authorization: Bearer TOKEN`")

    async def close(_: web.Application) -> None:
        pool.shutdown(wait=False, cancel_futures=True)

    for file in files(__package__).joinpath("static").iterdir():
        if kind := _TYPES.get(PurePath(file.name).suffix):
            send = _constant(body := file.read_bytes(), kind, 200)
            if kind == "text/html":
                route("/", send, _constant(body, kind, 401))
            else:
                route(f"/static/{file.name}", send, send)
    for name in QUESTIONS:
        route(f"/api/{name}", ask, refuse)
    app.on_cleanup.append(close)


def _constant(body: bytes, kind: str, status: int) -> _Handler:
    async def send(_: web.Request) -> web.Response:
        return web.Response(body=body, status=status, content_type=kind, charset="utf-8")

    return send


def _error(status: int, message: str) -> web.Response:
    return web.json_response({"error": message}, status=status)
