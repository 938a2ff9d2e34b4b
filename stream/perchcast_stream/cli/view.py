"""The command that hosts the page for a state."""

import asyncio
import contextlib
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from perchcast.commands import Command
from perchcast.records import Answer
from perchcast_stream.cli import options
from perchcast_stream.cli.discover import open_embedder
from perchcast_stream.web import add_page, listening

if TYPE_CHECKING:
    from aiohttp import web

    from perchcast_stream.web.access import Editing


def view(
    state: options.State,
    host: listening.Host = listening.HOST,
    port: listening.Port = listening.PORT,
    token_file: listening.TokenFile = None,
    edit_token_file: listening.EditTokenFile = None,
    model: options.Model = None,
) -> None:
    """Host the page for a state, with no broker."""
    from aiohttp import web

    from perchcast.state.snapshots import TreeCopy

    token = listening.read_token(token_file)
    edit_token = listening.read_edit_token(edit_token_file, token)
    app, tree = web.Application(), TreeCopy(state)
    tree()  # a wrong folder is reported now, not in the browser
    embedder = open_embedder(state, model, None, "auto", None) if model else None
    editing = editing_at_rest(edit_token, state) if edit_token else None
    own_token = "" if token else listening.own_token(state)
    add_page(app, state, token=token or own_token, tree=tree, embedder=embedder, editing=editing)
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(_host(app, host, port, own_token))


def editing_at_rest(token: str, folder: Path) -> "Editing":
    """Each edit opens the state for itself, so that `discover` can write to it in between."""
    from perchcast.engine.offline import AtRest
    from perchcast_stream.web.access import Editing

    one_at_a_time, at_rest, waiting = (
        ThreadPoolExecutor(1, thread_name_prefix="edit"),
        AtRest(folder),
        set[object](),
    )

    async def apply(edit: Command) -> Answer:
        waiting.add(turn := object())
        try:
            return await asyncio.wrap_future(one_at_a_time.submit(at_rest.apply, edit))
        finally:
            waiting.remove(turn)
            one_at_a_time.submit(
                at_rest.finish_reading, lambda: bool(waiting) or not threading.main_thread().is_alive()
            )

    return Editing(token, apply)


async def _host(app: "web.Application", host: str, port: int, own_token: str) -> None:
    stopped = asyncio.Event()
    with contextlib.suppress(NotImplementedError):  # Windows
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopped.set)
    async with listening.listen(app, host, port) as url:
        print(listening.sign_in_link(url, own_token) if own_token else url, flush=True)
        typer.echo("Open that address in a browser; Ctrl-C stops.", err=True)
        await stopped.wait()
