import asyncio
import contextlib
import http.client
import json
import threading
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import pytest
from aiohttp import web

from perchcast import offline
from perchcast.settings import Settings
from perchcast.state.snapshots import TreeCopy
from perchcast.state.store import State
from perchcast.text.transcript import Transcript
from perchcast_stream.web import add_page, listening
from tests.harness.engines import OpenEngine

MARKUP = "<img src=x onerror=alert(1)>"
AWKWARD = Transcript(
    id=f"{MARKUP} #1&a=b/",
    source=f"=1+1;@x {MARKUP}",
    time="2026-03-01T12:00Z",
    text=f"😀😀 The volcano erupted {MARKUP} <script>alert(2)</script> \x1b[2J and lava fell.",
)


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Site(str):
    """The URL of a running server."""

    def get(self, path, headers=None, **parameters):
        with contextlib.closing(http.client.HTTPConnection(urlsplit(self).netloc)) as connection:
            connection.request("GET", f"/{path}?{urlencode(parameters)}", headers=headers or {})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())


@pytest.fixture(scope="session")
def awkward():
    """A transcript whose id, source and text look like markup and formulas."""
    return AWKWARD


@pytest.fixture(scope="session")
def state(tmp_path_factory, embedder, newscasts):
    """The invented newscasts, and the awkward transcript."""
    folder = tmp_path_factory.mktemp("state")
    with State(folder, write=True) as state:
        engine = OpenEngine(state, Settings(topics=6), embedder.info)
        list(offline.discover(engine, [*embedder.embed([AWKWARD]), *newscasts]))
    return folder


@pytest.fixture(scope="session")
def story(state):
    """The ferry fire, as the engine published it."""
    with State(state) as opened:
        (fire,) = [each for each in opened.stories.published() if "ferry" in each.words]
    return fire


@pytest.fixture
def host(state, embedder):
    """Starts servers on loopback, each with one route that is not the page's."""
    loop, servers = asyncio.new_event_loop(), contextlib.AsyncExitStack()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()

    async def health(_):
        return web.Response(text="ok")

    def host(folder=state, token=None, tree=None, embedder=embedder):
        app = web.Application()
        app.router.add_get("/healthz", health)
        add_page(app, folder, token=token, tree=tree or TreeCopy(folder), embedder=embedder)
        starting = servers.enter_async_context(listening.listen(app, "127.0.0.1", 0))
        return Site(asyncio.run_coroutine_threadsafe(starting, loop).result())

    yield host
    asyncio.run_coroutine_threadsafe(servers.aclose(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()
