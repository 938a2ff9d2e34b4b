"""The page in Firefox. Playwright needs a patched build, so this speaks WebDriver BiDi to a stock one."""

import asyncio
import contextlib
import itertools
import json
import re

import aiohttp

from harness.deployment import PATIENCE

TOKEN = "a-token-for-these-tests"
ENTER = "\ue007"


class Tab:
    def __init__(self, socket):
        self._socket, self._numbers, self.problems = socket, itertools.count(), []

    async def call(self, method, **parameters):
        await self._socket.send_json({"id": next(self._numbers), "method": method, "params": parameters})
        while (answer := await self._socket.receive_json(timeout=PATIENCE))["type"] == "event":
            if answer["params"]["level"] == "error":
                self.problems.append(answer["params"]["text"])
        assert answer["type"] == "success", answer
        return answer["result"]

    async def open(self, url):
        await self.call("session.new", capabilities={})
        await self.call("session.subscribe", events=["log.entryAdded"])
        self._context = (await self.call("browsingContext.create", type="tab"))["context"]
        await self.call("browsingContext.navigate", context=self._context, url=url, wait="complete")

    async def when(self, expression):
        """The expression's first true value."""
        asked = {"expression": expression, "target": {"context": self._context}, "awaitPromise": False}
        for _ in range(600):
            if value := (await self.call("script.evaluate", **asked)).get("result", {}).get("value"):
                return value
            await asyncio.sleep(0.1)
        raise TimeoutError(f"never true: {expression}; {self.problems}")

    async def type(self, selector, keys):
        await self.when(f"document.querySelector({json.dumps(selector)}).focus() ?? true")
        strokes = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        actions = [{"type": "key", "id": "keyboard", "actions": strokes}]
        await self.call("input.performActions", context=self._context, actions=actions)


@contextlib.asynccontextmanager
async def firefox(program, profile):
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);')  # it looks up no other host
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    process = await asyncio.create_subprocess_exec(*command, stderr=asyncio.subprocess.PIPE)
    try:
        while not (address := re.search(rb"ws://\S+", line := await process.stderr.readline())):
            assert line, "Firefox has stopped"
        async with (
            aiohttp.ClientSession() as http,
            http.ws_connect(f"{address[0].decode()}/session") as socket,
        ):
            yield Tab(socket)
    finally:
        process.terminate()
        await process.communicate()


def test_in_firefox_a_story_leads_to_its_marked_passage_and_back(program, host, story, tmp_path):
    async def browse():
        async with firefox(program("firefox-esr", "firefox"), tmp_path) as tab:
            await tab.open(f"{host(token=TOKEN)}#stack=story")
            await tab.type("input[type=password]", TOKEN + ENTER)
            assert await tab.when("document.querySelectorAll('.bar').length") == 13
            assert await tab.when("document.querySelector('.bar:last-of-type span').offsetHeight") > 10
            await tab.type(f".totals a[href$='story={story.story}']", ENTER)
            assert await tab.when("document.querySelector('.coverage h3').innerText") == "Channel Orrel first"
            await tab.type(".hits li:last-child .title", ENTER)
            assert "ferry has caught fire" in await tab.when(
                "document.querySelector('.segments mark').innerText"
            )
            await tab.when("history.go(-2) ?? true")
            assert await tab.when("document.activeElement.closest('.totals a').innerText") == story.headline
            assert await tab.when("scrollY") > 100
            assert tab.problems == []

    asyncio.run(browse())
