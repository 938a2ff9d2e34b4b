"""This source and an earlier commit in turn, on the same text and cores.

`python -m benchmarks.speed.against_release DATA 9940b1f --corpus ag_news_test --limit 7600`

`perchcast discover` runs with no options, from its start to its exit. The writer runs against a local broker.
Needs an idle machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import msgspec
import numpy as np

from benchmarks import corpora
from benchmarks.speed.service import capacity
from harness.deployment import spawned
from harness.releases import release_environment

_ROOT = Path(__file__).parents[2]


def measure(folder: Path, environment: dict[str, str], data: Path, corpus: str, limit: int) -> list[float]:
    """`discover`'s seconds and peak megabytes, and the writer's words a processor second."""
    with tempfile.TemporaryDirectory() as scratch:
        transcripts = map(corpora.transcript, corpora.rows(data, corpus)[:limit])
        (file := Path(scratch, "input.jsonl")).write_bytes(msgspec.json.Encoder().encode_lines(transcripts))
        started, where = time.perf_counter(), {"cwd": folder, "env": os.environ | environment}
        command = [
            sys.executable,
            "-m",
            "perchcast_stream",
            "discover",
            file,
            "--state",
            Path(scratch, "state"),
        ]
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL, **where).pid, 0)
        seconds = time.perf_counter() - started
    assert status == 0
    words = capacity(data, corpus, limit, None, lambda command, own: spawned(command, own | environment))
    return [seconds, usage.ru_maxrss / 1000, words]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("commit")
    parser.add_argument("--corpus", default="ag_news_test")
    parser.add_argument("--limit", type=int, default=7600, help="use only this many transcripts")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    folder = _ROOT / "benchmarks" / "cache" / f"release-{given.commit}"
    sources, ratios = [(folder, release_environment(given.commit, folder)), (_ROOT, {})], []
    for number in range(-1, given.rounds):  # the first compiles the kernels
        limit = given.limit if number >= 0 else given.limit // 10
        before, now = (measure(*each, given.data.resolve(), given.corpus, limit) for each in sources)
        if number >= 0:
            print(f"{given.commit}: {np.round(before, 1)}; now: {np.round(now, 1)}", flush=True)
            ratios.append([before[0] / now[0], now[1] / before[1], now[2] / before[2]])
    print(f"\n| against {given.commit} | median | from | to |\n|---|---|---|---|")
    names = "`discover`'s speed", "its peak memory", "the writer's words a processor second"
    for name, own in zip(names, np.transpose(ratios), strict=True):
        print(f"| {name} | {np.median(own):.2f} | {own.min():.2f} | {own.max():.2f} |")


if __name__ == "__main__":
    main()
