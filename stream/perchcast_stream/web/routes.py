"""The routes: the page's files, the questions behind it, and edits."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

import msgspec
from aiohttp import hdrs, web

from perchcast.commands import MAX_COMMAND_BYTES, parse_command
from perchcast.errors import Missing, PerchcastError
from perchcast_stream.web import access
from perchcast_stream.web.access import Editing
from perchcast_stream.web.answering import Answerer, Unavailable
from perchcast_stream.web.api import QUESTIONS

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
_FILE_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_OLD_SECONDS = 10  # a healthy writer hears from Kafka every three
_ANSWER_TYPES = {"": "application/json", ".csv": "text/csv", ".md": "text/markdown", ".html": "text/html"}


def add_routes(
    app: web.Application,
    answerer: Answerer,
    token: str,
    editing: Editing | None,
    age: Callable[[], float],
) -> None:
    """The page's files hold no data, so a browser gets them without the token, and can then ask for it."""

    def guarded(handler: _Handler, without_token: _Handler = _ask_for_token) -> _Handler:
        async def guard(request: web.Request) -> web.Response:
            admitted = access.has_token(request, token) or _may_edit(request, editing)
            response = await (handler if admitted else without_token)(request)
            if response.status == 401:
                response.headers[hdrs.WWW_AUTHENTICATE] = 'Bearer realm="Perchcast"'
            response.headers.update(_HEADERS)
            return response

        return guard

    async def close(_: web.Application) -> None:
        answerer.close()

    static = Path(__file__).with_name("static")
    for file in static.rglob("*"):
        if kind := _FILE_TYPES.get(file.suffix):
            send = _constant(body := file.read_bytes(), kind, 200)
            if kind == "text/html":
                app.router.add_get("/", guarded(send, _constant(body, kind, 401)))
            else:
                app.router.add_get(f"/static/{file.relative_to(static).as_posix()}", guarded(send, send))
    for name in QUESTIONS:
        app.router.add_get(f"/api/{name}", guarded(partial(_answer, answerer, name)))
    app.router.add_get("/api/access", guarded(partial(_rights, editing, age)))
    app.router.add_post("/api/commands", guarded(partial(_edit, editing)))
    app.on_cleanup.append(close)


async def _answer(answerer: Answerer, name: str, request: web.Request) -> web.Response:
    given = [(key, value) for key, value in request.query.items() if value]
    try:
        body = await answerer.answer(QUESTIONS[name], given)
    except (Unavailable, sqlite3.Error, OSError) as error:
        return _error(503, str(error))
    except PerchcastError as error:
        return _error(404 if isinstance(error, Missing) else 400, str(error))
    response = web.Response(body=body, content_type=_ANSWER_TYPES[Path(name).suffix], charset="utf-8")
    response.enable_compression()  # for a client that asks for it
    return response


async def _rights(editing: Editing | None, age: Callable[[], float], request: web.Request) -> web.Response:
    edits = "off" if editing is None else "allowed" if _may_edit(request, editing) else "locked"
    return web.json_response({"edits": edits} | ({"age": round(age())} if age() > _OLD_SECONDS else {}))


async def _edit(editing: Editing | None, request: web.Request) -> web.Response:
    if editing is None:
        return _error(403, access.EDITS_ARE_OFF)
    if not _may_edit(request, editing):
        return _error(403, "an edit needs the edit token, in the header `Authorization: Bearer TOKEN`")
    if access.may_be_from_another_site(request):
        return _error(403, "an edit must have `Content-Type: application/json`, and come from no other site")
    try:
        command = parse_command(await request.read())
    except web.HTTPRequestEntityTooLarge:
        return _error(400, f"a command has at most {MAX_COMMAND_BYTES:,} bytes")
    except PerchcastError as error:
        return _error(400, str(error))
    try:
        answer = await asyncio.shield(editing.apply(command))  # an edit is made though its client has gone
    except (PerchcastError, sqlite3.Error, OSError) as error:
        return _error(503, str(error))
    if not answer.applied:
        return _error(400, answer.message)
    return web.Response(body=msgspec.json.encode(answer), content_type="application/json", charset="utf-8")


def _may_edit(request: web.Request, editing: Editing | None) -> bool:
    return editing is not None and access.has_token(request, editing.token)


async def _ask_for_token(_: web.Request) -> web.Response:
    return _error(401, "send the token in the header `Authorization: Bearer TOKEN`")


def _constant(body: bytes, kind: str, status: int) -> _Handler:
    async def send(_: web.Request) -> web.Response:
        return web.Response(body=body, status=status, content_type=kind, charset="utf-8")

    return send


def _error(status: int, message: str) -> web.Response:
    return web.json_response({"error": message}, status=status)
