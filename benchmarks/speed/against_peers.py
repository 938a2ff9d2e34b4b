"""Perchcast and its peers in turn, on the same text, graph and cores.

`python -m benchmarks.speed.against_peers DATA`

Each run has a process of its own, and is timed from its first text to its last topic, after a warm-up that
loads the model. Perchcast has categories and 100 watches on.
Needs the `peers` group, and an idle machine.
"""

import argparse
import multiprocessing
import resource
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks import corpora
from benchmarks.quality.watches import set_up_desk
from perchcast.engine import offline
from perchcast.text.transcript import Transcript
from perchcast.vectors.embedder import Embedder
from perchcast.vectors.onnx_encoder import OnnxEncoder

TOPICS, PASSAGE_WORDS = 10, 150
_WARM_UP_CHARACTERS = 50_000


def _passages(data: Path, name: str, limit: int | None) -> list[str]:
    """The peers give one topic to a text, and cut long ones off, so they get them in passages."""
    texts = [corpora.transcript(row).full_text.split() for row in corpora.rows(data, name)[:limit]]
    return [
        " ".join(words[first : first + PASSAGE_WORDS])
        for words in texts
        for first in range(0, len(words), PASSAGE_WORDS)
    ]


def _timed(work: Callable[[list], object], warm_up: list, texts: list) -> float:
    work(warm_up)
    started = time.perf_counter()
    work(texts)
    return time.perf_counter() - started


def bertopic(data: Path, name: str, limit: int | None) -> float:
    from benchmarks import peers

    texts, encoder = _passages(data, name, limit), peers.Int8Encoder(name)
    return _timed(lambda own: peers.online(name, own, encoder, TOPICS, 0), texts[:200], texts)


def mini_batch_kmeans(data: Path, name: str, limit: int | None) -> float:
    from benchmarks import peers

    texts, encoder = _passages(data, name, limit), peers.Int8Encoder(name)

    def cluster(own: list[str]) -> None:
        peers.mini_batch_kmeans((encoder.embed(own[part]) for part in peers.batches(len(own))), TOPICS, 0)

    return _timed(cluster, texts[:200], texts)


def bertopic_on_pruned(data: Path, name: str, limit: int | None) -> float:
    from benchmarks import peers

    texts, encoder = _passages(data, name, limit), peers.PrunedEncoder(name)
    return _timed(lambda own: peers.online(name, own, encoder, TOPICS, 0), texts[:200], texts)


def embedder_alone(data: Path, name: str, limit: int | None) -> float:
    embedder, transcripts = _warm(data, name, limit)
    return _timed(lambda own: deque(offline.embed_ahead(embedder, own), 0), [], transcripts)


def discover(data: Path, name: str, limit: int | None) -> float:
    embedder, transcripts = _warm(data, name, limit)
    with corpora.fresh_engine(name, topics=TOPICS) as engine:
        set_up_desk(engine, data)
        started = time.perf_counter()
        deque(offline.discover(engine, offline.embed_ahead(embedder, transcripts)), 0)
        return time.perf_counter() - started


def _warm(data: Path, name: str, limit: int | None) -> tuple[Embedder, list[Transcript]]:
    embedder = Embedder(language=corpora.language(name))
    transcripts = list(map(corpora.transcript, corpora.rows(data, name)[:limit]))
    few = 1 + _WARM_UP_CHARACTERS // len(transcripts[0].full_text)
    with corpora.fresh_engine(name) as engine:
        list(offline.discover(engine, embedder.embed(transcripts[:few])))
    return embedder, transcripts


def _with_peak_memory(run: Callable[..., float], *arguments: object) -> tuple[float, float]:
    return run(*arguments), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def shares(data: Path, name: str, limit: int | None) -> None:
    """Run `discover`'s steps one after another, so that the processor time of each can be told apart."""
    seconds: Counter[str] = Counter()
    run, renew = OnnxEncoder.run, offline.renew

    def timed(step, function, clock):
        def call(*arguments):
            started = clock()
            result = function(*arguments)
            seconds[step] += clock() - started
            return result

        return call

    with (
        mock.patch.object(OnnxEncoder, "run", timed("the encoder", run, time.thread_time)),
        mock.patch.object(offline, "renew", timed("re-clustering", renew, time.process_time)),
        corpora.fresh_engine(name, topics=TOPICS) as engine,
    ):
        embedder, transcripts = _warm(data, name, limit)
        set_up_desk(engine, data)
        seconds.clear()
        started = time.process_time()
        items = list(offline.embed_ahead(embedder, transcripts))
        seconds["cleaning, tokenising, pooling, segmenting"] = time.process_time() - started - seconds.total()
        list(offline.discover(engine, items))
        seconds.update(engine.stats().step_seconds)
    seconds["the rest"] = time.process_time() - started - seconds.total()
    print("\n| step | share of processor time |\n|---|---|")
    for step, spent in seconds.items():
        print(f"| {step} | {spent / seconds.total():.1%} |")


_OTHERS = bertopic, bertopic_on_pruned, mini_batch_kmeans, embedder_alone


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpus", default="ag_news_test")
    parser.add_argument("--limit", type=int, help="use only this many transcripts")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--against", nargs="+", default=[each.__name__ for each in _OTHERS])
    parser.add_argument("--shares", action="store_true", help="only show where discover's time goes")
    given = parser.parse_args()
    arguments = given.data, given.corpus, given.limit
    if given.shares:
        return shares(*arguments)
    results: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for _ in range(given.rounds):
        for run in (discover, *(each for each in _OTHERS if each.__name__ in given.against)):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                seconds, peak = pool.submit(_with_peak_memory, run, *arguments).result()
            results[run.__name__].append((seconds, peak))
            print(f"{run.__name__}: {seconds:.1f} s, {peak / 1000:,.0f} MB", flush=True)
    ours = np.array(results.pop("discover"))
    print("\n| discover against | speed: median | from | to | peak memory |\n|---|---|---|---|---|")
    for name, theirs in results.items():
        ratios, memory = np.array(theirs)[:, 0] / ours[:, 0], np.median(ours[:, 1] / np.array(theirs)[:, 1])
        print(f"| {name} | {np.median(ratios):.2f} | {min(ratios):.2f} | {max(ratios):.2f} | {memory:.2f} |")


if __name__ == "__main__":
    main()
