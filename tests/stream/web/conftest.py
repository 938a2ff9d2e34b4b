import asyncio
import contextlib
import http.client
import json
import os
import re
import shutil
import threading
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import pytest
from aiohttp import web
from playwright.sync_api import expect, sync_playwright
from typer.testing import CliRunner

from harness import invented
from harness.engines import OpenEngine, published_stories
from perchcast import commands
from perchcast.categories.lists import read_categories
from perchcast.engine import offline
from perchcast.settings import Settings
from perchcast.state.snapshots import TreeCopy
from perchcast.state.store import State
from perchcast.text.transcript import Transcript
from perchcast_stream import cli
from perchcast_stream.cli.view import editing_at_rest
from perchcast_stream.web import add_page, listening

MARKUP = "<img src=x onerror=alert(1)>"
AWKWARD = Transcript(
    id=f"{MARKUP} #1&a=b/",
    source=f"=1+1;@x {MARKUP}",
    time="2026-03-01T12:00Z",
    text=f"😀😀 The volcano erupted {MARKUP} <script>alert(2)</script> \x1b[2J and lava fell.",
)
QUIET = (
    "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"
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
        return self._request("GET", f"/{path}?{urlencode(parameters)}", None, headers or {})

    def post(self, command, token, **headers):
        """A dict goes as JSON."""
        usual = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        body = json.dumps(command) if isinstance(command, dict) else command
        return self._request("POST", "/api/commands", body, usual | headers)

    def _request(self, method, path, body, headers):
        with contextlib.closing(http.client.HTTPConnection(urlsplit(self).netloc)) as connection:
            connection.request(method, path, body, headers)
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
        (fire,) = [each for each in published_stories(opened) if "ferry" in each.words]
    return fire


@pytest.fixture(scope="session")
def desk(tmp_path_factory, embedder, newscasts):
    """The newscasts over three generations, with categories, a watch, and merged topics and stories."""
    folder = tmp_path_factory.mktemp("desk")
    categories = read_categories(
        ["Weather", "Sport: football", "Business", "Health", "Politics", "Accidents"]
    )
    with State(folder, write=True) as state:
        engine = OpenEngine(state, Settings(topics=6, categories=categories), embedder.info)
        for first in range(0, len(newscasts), 4):
            list(offline.discover(engine, newscasts[first : first + 4]))
        assert engine.stats().generation >= 3
        topics = [topic.topic for topic in state.topics.live()]
        measles, hospital = (
            next(story.story for story in published_stories(state) if word in story.words)
            for word in ("measles", "patients")
        )
        for command in (
            commands.AddWatch("Ferry", "ferry OR skelvane"),
            commands.Merge("topic", topics[:1], topics[1]),
            commands.Merge("story", [measles], hospital),
        ):
            assert offline.apply(engine, command).applied
    return folder


@pytest.fixture
def own_desk(desk, tmp_path):
    """A copy, for a test that changes it."""
    return shutil.copytree(desk, tmp_path / "desk")


@pytest.fixture(scope="session")
def busy(tmp_path_factory):
    """Long lists of invented words: 25 subjects, 6 sources, a report every 20 minutes, and one from 1970."""
    items = [
        invented.transcript(
            f"report {number}",
            number % 25,
            source=f"Station {number % 6}",
            time=f"2026-03-{4 + number // 72:02}T{number // 3 % 24:02}:{number % 3 * 20:02}Z",
        )
        for number in range(225)
    ]
    items.append(invented.transcript("misdated", "other", source="Station 0", time="1970-01-01"))
    folder = tmp_path_factory.mktemp("busy")
    with State(folder, write=True) as state:
        list(offline.discover(OpenEngine(state, Settings(topics=4), invented.MODEL), items))
    return folder


@pytest.fixture(scope="session")
def printed():
    """The records that a command prints as JSON."""

    def printed(folder, *arguments):
        arguments = [*map(str, arguments), "--state", str(folder), "--json"]
        result = CliRunner().invoke(cli.app, arguments, catch_exceptions=False)
        return [json.loads(line) for line in result.stdout.splitlines()]

    return printed


_OWN_TOKEN = "the-token-of-a-signed-in-reader"


@web.middleware
async def _signed_in(request, handler):
    headers = request.headers.copy()
    if not headers.get("Authorization", "").removeprefix("Bearer").strip():
        headers["Authorization"] = f"Bearer {_OWN_TOKEN}"
    return await handler(request.clone(headers=headers))


@pytest.fixture
def host(state, embedder):
    """Starts servers on loopback, each with one route that is not the page's.

    With no `token`, every request counts as that of a reader who has signed in.
    """
    loop, servers = asyncio.new_event_loop(), contextlib.AsyncExitStack()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()

    async def health(_):
        return web.Response(text="ok")

    def host(
        folder=state, token=None, tree=None, embedder=embedder, edit_token=None, editing=None, age=float
    ):
        app = web.Application(middlewares=[] if token else [_signed_in])
        app.router.add_get("/healthz", health)
        editing = editing or (edit_token and editing_at_rest(edit_token, folder))
        add_page(
            app,
            folder,
            token=token or _OWN_TOKEN,
            tree=tree or TreeCopy(folder),
            embedder=embedder,
            editing=editing,
            age=age,
        )
        starting = servers.enter_async_context(listening.listen(app, "127.0.0.1", 0))
        return Site(asyncio.run_coroutine_threadsafe(starting, loop).result())

    yield host
    asyncio.run_coroutine_threadsafe(servers.aclose(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


@pytest.fixture(scope="session")
def program():
    """Finds a browser by any of its names. Without it a test is skipped, except in CI."""

    def program(*names):
        if not (path := next(filter(None, map(shutil.which, names)), None)):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this test needs `{names[0]}` on PATH")
        return path

    return program


@pytest.fixture(scope="module")
def browser(program):
    """For one module only, since no other event loop can start while Playwright's runs."""
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        path = program("chromium", "chromium-browser")
        yield playwright.chromium.launch(executable_path=path, args=QUIET.split())


def _is_fault(line):
    """The browser also logs each refusal by the API, which the page shows in words."""
    return line.type == "error" and not re.search(r"status of (400|401|404|503)", line.text)


@pytest.fixture
def page(browser, host):
    """Fails a test in which the page throws, breaks its policy, opens an alert box or calls another host.

    It depends on `host` so that it closes first: a request to a server that has stopped is an error.
    """
    problems = []
    with browser.new_context(timezone_id="Pacific/Auckland") as context:
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("dialog", lambda dialog: (problems.append(dialog), dialog.dismiss()))
        page.on("console", lambda line: _is_fault(line) and problems.append(line.text))
        page.on("request", lambda sent: "//127.0.0.1:" in sent.url or problems.append(sent.url))
        yield page
    assert problems == []
