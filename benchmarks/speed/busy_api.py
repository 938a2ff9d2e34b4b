"""Quick routes while slow questions run: `python -m benchmarks.speed.busy_api DATA FOLDER`.

`view` hosts a state of 5,000 hours with 100 watches, which is built in FOLDER the first time.
"""

import argparse
import contextlib
import os
import secrets
import socket
import statistics
import subprocess
import time
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.speed import large_states
from harness.deployment import PERCHCAST

QUICK = "watches", "overview", "ranking?limit=10"
BRIEFINGS = "brief?since=2000-01-01", "brief.md?since=2000-01-02"
DROPPED = [f"mentions?q=Navalny{letter}~" for letter in "abcdefghij"]
_ROUNDS = 15
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
_TOKEN = secrets.token_hex(16)
_DIRECT.addheaders = [("Authorization", f"Bearer {_TOKEN}")]


def seconds_for(url: str, route: str) -> float:
    started = time.perf_counter()
    _DIRECT.open(f"{url}api/{route}").read()
    return time.perf_counter() - started


def asked(url: str, route: str) -> socket.socket:
    """A connection that has sent its question, and reads no answer."""
    connection = socket.create_connection((urlsplit(url).hostname, urlsplit(url).port))
    connection.sendall(
        f"GET /api/{route} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {_TOKEN}\r\n\r\n".encode()
    )
    return connection


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    given = parser.parse_args()
    command = [
        *PERCHCAST,
        "view",
        "--state",
        large_states.built(given.data, given.folder, 5000),
        "--http-port",
        "0",
    ]
    with (
        subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=os.environ | {"PERCHCAST_HTTP_TOKEN": _TOKEN}
        ) as server,
        contextlib.ExitStack() as stack,
    ):
        stack.callback(server.kill)
        url = server.stdout.readline().strip()
        idle = {route: min(seconds_for(url, route) for _ in range(_ROUNDS)) for route in QUICK}
        briefings = [stack.enter_context(asked(url, route)) for route in BRIEFINGS]
        dropped = [asked(url, route) for route in DROPPED]
        time.sleep(2)
        for connection in dropped:
            connection.close()
        for route in QUICK:
            busy = [seconds_for(url, route) for _ in range(_ROUNDS)]
            median = statistics.median(busy)
            print(f"{route}: idle {idle[route]:.3f} s; busy {median:.3f} s, at most {max(busy):.3f} s")
        print(f"a rare word's mentions, a slow route too: {seconds_for(url, 'mentions?q=Namibia'):.2f} s")
        for connection in briefings:
            connection.setblocking(False)
            with contextlib.suppress(BlockingIOError):
                connection.recv(1)
                raise SystemExit("a briefing ended too soon, so the server was not busy")


if __name__ == "__main__":
    main()
