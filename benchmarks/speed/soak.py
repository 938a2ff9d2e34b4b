"""Memory and speed over ten million words, and the restart after: `python -m benchmarks.speed.soak DATA`.

It drives the engine, re-clusterings included, from cached vectors, with an embedder loaded beside it. So the
speed is the tree stage's alone: the embedder's does not depend on what came before, and would hide a decline.
"""

import argparse
import heapq
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from benchmarks import corpora
from harness.engines import OpenEngine
from perchcast.engine import offline
from perchcast.settings import Settings
from perchcast.state.store import FILE, State
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.embedder import Embedder

CORPORA = ["reuters", "ag_news_test", "10kgnad", "tagesschau_2013_asr", "20ng", "imdb"]
BATCH = 50


def mixed(data: Path, names: list[str], words: int) -> Iterator[Embedded]:
    """Corpora in turn until there are enough words, spread evenly so that each tenth has the same mix."""
    streams = []
    for name in names:
        totals = np.cumsum([len(row["text"].split()) for row in corpora.rows(data, name)])
        if words > 0:
            count = min(len(totals), int(np.searchsorted(totals, words)) + 1)
            print(f"{name}: {count:,} transcripts, {totals[count - 1]:,} words")
            streams.append(zip(totals / totals[count - 1], corpora.stream(data, name, count), strict=False))
            words -= totals[count - 1]
    return (item for _, item in heapq.merge(*streams, key=lambda pair: pair[0]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpora", nargs="+", default=CORPORA)
    parser.add_argument("--words", type=int, default=10**7)
    parser.add_argument("--tree-mb", type=int, default=256)
    given = parser.parse_args()
    embedder, settings = Embedder(), Settings(tree_mb=given.tree_mb)
    items, process = mixed(given.data, given.corpora, given.words), psutil.Process()
    with tempfile.TemporaryDirectory() as folder:
        with State(Path(folder), write=True) as state:
            engine, words, building = OpenEngine(state, settings, embedder.info), 0, 0.0
            print("\n| tenth | words a processor second | leaves | of budget | peak resident MB | disk MB |")
            print("|---" * 6 + "|")
            for tenth in range(1, 11):
                first, started, peak = words, time.process_time(), 0
                while words < tenth * given.words // 10 and (part := list(islice(items, BATCH))):
                    for _ in offline.feed(engine, part):
                        peak = max(peak, process.memory_info().rss)
                    words += sum(len(item.transcript.text.split()) for item in part)
                spent, tree = time.process_time() - started, engine.tree
                building += spent
                print(
                    f"| {tenth} | {(words - first) / spent:,.0f} | {tree.leaves:,} "
                    f"| {tree.leaves / tree.capacity:.0%} | {peak / 1e6:,.0f} "
                    f"| {Path(folder, FILE).stat().st_size / 1e6:,.0f} |",
                    flush=True,
                )
            engine.snapshot()
        started, clock = time.process_time(), time.perf_counter()
        with State(Path(folder), write=True) as state:
            OpenEngine(state, settings, embedder.info)
        restart, clock = time.process_time() - started, time.perf_counter() - clock
    print(f"\n{words:,} words took {building:,.0f} s of processor time, embedding aside.")
    print(f"Opening it again took {restart:.1f} s ({restart / building:.2%}), {clock:.1f} s by the clock.")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
