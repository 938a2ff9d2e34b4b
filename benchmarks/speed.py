"""Perchcast and BERTopic in turn, on the same text, model and cores: `python -m benchmarks.speed DATA`.

Each run has a process of its own, and is timed from its first text to its last topic, after a warm-up that
loads the model. Needs the `peers` group, and an idle machine.
"""

import argparse
import multiprocessing
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks import corpora
from benchmarks.service import through_kafka
from perchcast import offline
from perchcast.text.transcript import Transcript
from perchcast.vectors.embedder import Embedder
from perchcast.vectors.onnx_encoder import OnnxEncoder

WARM_UP = 200
RATIOS = [("discover", "BERTopic"), ("through Kafka", "BERTopic"), ("discover", "embedder alone")]


def bertopic(data: Path, name: str, limit: int | None, topics: int) -> float:
    from benchmarks import peers

    texts, encoder = [row["text"] for row in corpora.rows(data, name)[:limit]], peers.encoder(name)
    peers.online(name, texts[:WARM_UP], encoder, topics, 0)
    started = time.perf_counter()
    peers.online(name, texts, encoder, topics, 0)
    return len(texts) / (time.perf_counter() - started)


def embedder_alone(data: Path, name: str, limit: int | None, topics: int) -> float:
    embedder, transcripts = _warm(data, name, limit)
    started = time.perf_counter()
    count = sum(1 for _ in offline.embed_ahead(embedder, transcripts))
    return count / (time.perf_counter() - started)


def discover(data: Path, name: str, limit: int | None, topics: int) -> float:
    embedder, transcripts = _warm(data, name, limit)
    with corpora.fresh_engine(name, topics=topics) as engine:
        started = time.perf_counter()
        count = sum(1 for _ in offline.discover(engine, offline.embed_ahead(embedder, transcripts)))
        return count / (time.perf_counter() - started)


def _warm(data: Path, name: str, limit: int | None) -> tuple[Embedder, list[Transcript]]:
    embedder = Embedder(language=corpora.language(name))
    transcripts = [Transcript(id=row["id"], text=row["text"]) for row in corpora.rows(data, name)[:limit]]
    with corpora.fresh_engine(name) as engine:
        list(offline.discover(engine, embedder.embed(transcripts[:WARM_UP])))
    return embedder, transcripts


def shares(data: Path, name: str, limit: int | None, topics: int) -> None:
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

    with mock.patch.object(OnnxEncoder, "run", timed("the encoder", run, time.thread_time)):
        embedder, transcripts = _warm(data, name, limit)
        seconds.clear()
        started = time.process_time()
        items = list(offline.embed_ahead(embedder, transcripts))
    seconds["cleaning, tokenising, pooling, segmenting"] = time.process_time() - started - seconds.total()
    with (
        corpora.fresh_engine(name, topics=topics) as engine,
        mock.patch.object(offline, "renew", timed("re-clustering", renew, time.process_time)),
    ):
        list(offline.discover(engine, items))
        seconds.update(engine.stats().step_seconds)
    seconds["the rest"] = time.process_time() - started - seconds.total()
    print("\n| step | share of processor time |\n|---|---|")
    for step, spent in seconds.items():
        print(f"| {step} | {spent / seconds.total():.1%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpus", default="ag_news_test")
    parser.add_argument("--limit", type=int, help="use only this many transcripts")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--shares", action="store_true", help="only show where discover's time goes")
    given = parser.parse_args()
    classes = len({row["label"] for row in corpora.rows(given.data, given.corpus)})
    arguments = given.data, given.corpus, given.limit, classes
    if given.shares:
        return shares(*arguments)
    runs = {
        "BERTopic": bertopic,
        "discover": discover,
        "through Kafka": through_kafka,
        "embedder alone": embedder_alone,
    }
    rates: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(given.rounds):
        for name, run in runs.items():
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                rates[name].append(pool.submit(run, *arguments).result())
            print(f"{name}: {rates[name][-1]:,.1f} transcripts a second", flush=True)
    print("\n| transcripts a second | median ratio | from | to |\n|---|---|---|---|")
    for ours, other in RATIOS:
        ratios = np.divide(rates[ours], rates[other])
        print(f"| {ours} against {other} | {np.median(ratios):.2f} | {min(ratios):.2f} | {max(ratios):.2f} |")


if __name__ == "__main__":
    main()
