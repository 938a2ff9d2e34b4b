"""Where an HTTP server listens, and the tokens that it asks for."""

import contextlib
import errno
import os
import secrets
from collections.abc import AsyncIterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from perchcast.errors import PerchcastError
from perchcast.state.permissions import private_file, private_folder

if TYPE_CHECKING:
    from aiohttp import web

HOST, PORT = "127.0.0.1", 8642
# These have no options, because other users can read a command line.
TOKEN_VARIABLE = "PERCHCAST_HTTP_TOKEN"
EDIT_TOKEN_VARIABLE = "PERCHCAST_HTTP_EDIT_TOKEN"
TOKEN_FILE = "token"
_SHORTEST_TOKEN = 16
_SHUTDOWN_SECONDS = 2

Host = Annotated[
    str,
    typer.Option(
        "--http-host",
        envvar="PERCHCAST_HTTP_HOST",
        help="The address to listen on.",
    ),
]
Port = Annotated[
    int,
    typer.Option(
        "--http-port", envvar="PERCHCAST_HTTP_PORT", help="The port; 0 takes a free one.", min=0, max=65535
    ),
]
TokenFile = Annotated[
    Path | None,
    typer.Option(
        "--http-token-file",
        envvar="PERCHCAST_HTTP_TOKEN_FILE",
        help=f"Holds the token that the page asks for; or set {TOKEN_VARIABLE}.",
        show_default="one in the state's folder",
        exists=True,
        dir_okay=False,
    ),
]
EditTokenFile = Annotated[
    Path | None,
    typer.Option(
        "--http-edit-token-file",
        envvar="PERCHCAST_HTTP_EDIT_TOKEN_FILE",
        help=f"Holds the token that allows edits on the page; or set {EDIT_TOKEN_VARIABLE}.",
        show_default="no edits",
        exists=True,
        dir_okay=False,
    ),
]


def read_token(file: Path | None, variable: str = TOKEN_VARIABLE) -> str | None:
    """The token in the file, else in the environment, else none."""
    token = (file.read_text("utf-8-sig", "replace") if file else os.environ.get(variable, "")).strip()
    if not token and not file:
        return None
    if len(token) < _SHORTEST_TOKEN or not token.isascii() or not token.isprintable():
        raise PerchcastError(
            f"the token in {file or variable} needs {_SHORTEST_TOKEN} or more ASCII characters "
            "on one line; `openssl rand -hex 16` makes one"
        )
    return token


def own_token(folder: Path) -> str:
    """The token in a state's folder, made if need be. If that is read-only, it lasts for this run."""
    path, token = folder / TOKEN_FILE, secrets.token_hex(16)
    with contextlib.suppress(OSError):
        private_folder(folder)
        if not private_file(path).stat().st_size:
            path.write_text(token + "\n")
        return read_token(path) or token
    return token


def sign_in_link(url: str, token: str) -> str:
    """A browser sends no fragment to any server, and the page takes the token out of its history."""
    return f"{url}#token={token}"


def read_edit_token(file: Path | None, reading_token: str | None) -> str | None:
    """As `read_token`, for the token that allows edits."""
    token = read_token(file, EDIT_TOKEN_VARIABLE)
    if token is not None and token == reading_token:
        raise PerchcastError("the edit token must differ from the page's token, or every reader could edit")
    return token


@contextlib.asynccontextmanager
async def listen(
    app: "web.Application", host: str, port: int | None, usual: int = PORT
) -> AsyncIterator[str]:
    """Serve an application for the length of a block, which is given its URL.

    With no `port`, it takes the `usual` one or else a free one, since several processes may share a machine.
    """
    from aiohttp import web

    runner = web.AppRunner(
        app, access_log=None, handler_cancellation=True, shutdown_timeout=_SHUTDOWN_SECONDS
    )
    await runner.setup()
    try:
        try:
            if port is None:
                with contextlib.suppress(OSError):
                    await web.TCPSite(runner, host, usual).start()
            if not runner.addresses:
                await web.TCPSite(runner, host, port or 0).start()
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                raise PerchcastError(f"port {port} is in use; choose another with --http-port") from None
            raise PerchcastError(
                f"cannot listen on {host}:{port} ({error.strerror}); check --http-host and --http-port"
            ) from None
        yield f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}/"
    finally:
        await runner.cleanup()
