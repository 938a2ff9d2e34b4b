"""Measure the service against a local broker, which shares the cores.

python -m benchmarks.speed.service corpus DATA ag_news_test --topics 4     every id arrives, over a restart
python -m benchmarks.speed.service throughput DATA ag_news_test            transcripts a second
python -m benchmarks.speed.service scaling DATA ag_news_test               two one-thread workers against one
python -m benchmarks.speed.service latency DATA ag_news_test               during a re-clustering, and outside
python -m benchmarks.speed.service capacity DATA imdb --limit 2000         what each stage costs
"""

import argparse
import contextlib
import json
import threading
import time
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix

from benchmarks import corpora
from harness.deployment import Deployment, Process, local_broker, wait_for
from harness.engines import OpenEngine
from perchcast.settings import Settings
from perchcast.state.identity import identity
from perchcast.state.store import State
from perchcast_stream.kafka.layout import PARTITIONS

_SCALING_TRANSCRIPTS, _SCALING_ROUNDS = 2400, 3
_BACKLOG = 4000  # long enough for the re-clusterings to have reached their usual spacing


@contextlib.contextmanager
def _deployed() -> Iterator[Deployment]:
    with local_broker() as broker, Deployment(broker.address, broker.folder.parent) as deployment:
        yield deployment


def _options(corpus: str, topics: int | None) -> list:
    return ["--language", corpora.language(corpus), *(["--topics", topics] if topics else [])]


def _messages(data: Path, corpus: str, limit: int | None) -> list[dict]:
    return [
        {field: row[field] for field in corpora.MESSAGE_FIELDS if field in row} | {"meta": row.get("label")}
        for row in corpora.rows(data, corpus)[:limit]
    ]


@contextlib.contextmanager
def _arrivals(deployment: Deployment) -> Iterator[dict[str, float]]:
    """When each id's assignment reached a `read_committed` reader. A pending one does not count."""
    consumer = Consumer(deployment.client | {"group.id": "timing", "isolation.level": "read_committed"})
    consumer.assign([TopicPartition(f"{deployment.name}.assignments", 0, OFFSET_BEGINNING)])
    arrived, done = {}, threading.Event()

    def read() -> None:
        while not done.is_set():
            if (message := consumer.poll(0.2)) and not message.error():
                now = time.monotonic()
                if json.loads(message.value())["status"] != "pending":
                    arrived.setdefault(message.key().decode(), now)

    reader = threading.Thread(target=read)
    reader.start()
    try:
        yield arrived
    finally:
        done.set()
        reader.join()
        consumer.close()


def _backlog_rate(deployment: Deployment, messages: list[dict], arrived: dict[str, float]) -> float:
    started = time.monotonic()
    for message in messages:
        deployment.send(message)
    deployment.flush()
    wait_for(lambda: len(arrived) >= len(messages), "every assignment", 3600)
    return len(messages) / (max(arrived.values()) - started)


def throughput(data: Path, corpus: str, limit: int | None, topics: int | None) -> None:
    """From the first publish to the last assignment. The service is ready before."""
    with _deployed() as deployment:
        deployment.serve(*_options(corpus, topics)).ready()
        with _arrivals(deployment) as arrived:
            rate = _backlog_rate(deployment, _messages(data, corpus, limit), arrived)
    print(f"{rate:,.0f} transcripts a second through Kafka")


def scaling(data: Path, corpus: str, limit: int | None, topics: int | None) -> None:
    """One worker and two in turn, with no tree stage, timed by the records on the vectors topic."""
    messages, options = _messages(data, corpus, limit or _SCALING_TRANSCRIPTS), _options(corpus, topics)
    with _deployed() as deployment:
        first, ratios = deployment.serve("--threads", 1, *options, role="embed").ready(), []
        _embedding_rate(deployment, messages[: len(messages) // 10])  # warms the broker's JVM
        for _ in range(_SCALING_ROUNDS):
            one = _embedding_rate(deployment, messages)
            with _second_worker(deployment, first, options):
                two = _embedding_rate(deployment, messages)
            ratios.append(two / one)
            print(f"one worker {one:,.0f} transcripts a second, two {two:,.0f}", flush=True)
    print(f"two against one: {np.median(ratios):.2f}× (from {min(ratios):.2f} to {max(ratios):.2f})")


@contextlib.contextmanager
def _second_worker(deployment: Deployment, first: Process, options: list) -> Iterator[None]:
    rebalances = first.log.count("Embedding")
    second = deployment.serve("--threads", 1, *options, role="embed").ready()
    wait_for(lambda: first.log.count("Embedding") > rebalances, "the second worker to join")
    yield
    rebalances = first.log.count("Embedding")
    second.stop()
    wait_for(lambda: first.log.count("Embedding") > rebalances, "the second worker to leave")


def _embedding_rate(deployment: Deployment, messages: list[dict]) -> float:
    started = time.time()
    for number, message in enumerate(messages):
        deployment.send(message, partition=number % PARTITIONS)
    deployment.flush()
    while deployment.lag("embed", deployment.input):
        time.sleep(1)  # the records carry the time, so looking more often would only take CPU
    last = deployment.last_message("vectors").timestamp()[1] / 1000
    return len(messages) / (last - started)


def capacity(
    data: Path, corpus: str, limit: int | None, topics: int | None, start: Callable | None = None
) -> float:
    """Each stage in a process of its own, charged its processor time and that of its children.

    Gives the writer's words a processor second. `start` can run another release.
    """
    messages, options = _messages(data, corpus, limit), _options(corpus, topics)
    words = sum(len(corpora.transcript(message).full_text.split()) for message in messages)
    with _deployed() as deployment:
        deployment.start = start or deployment.start
        stages = {
            "embed": deployment.serve("--threads", 1, "--language", corpora.language(corpus), role="embed"),
            "tree": deployment.serve(*options, role="tree"),
        }
        before = {name: _processor_seconds(stage.ready()) for name, stage in stages.items()}
        with _arrivals(deployment) as arrived:
            _backlog_rate(deployment, messages, arrived)
        print(f"{len(messages):,} transcripts, {words:,} words")
        rates = {name: words / (_processor_seconds(stage) - before[name]) for name, stage in stages.items()}
    for name, rate in rates.items():
        print(f"{name}: {rate:,.0f} words a processor second")
    return rates["tree"]


def _processor_seconds(process: Process) -> float:
    parent = psutil.Process(process.pid)
    return sum(sum(each.cpu_times()[:4]) for each in (parent, *parent.children(recursive=True)))


def latency(data: Path, corpus: str, limit: int | None, topics: int | None, seconds: float = 100) -> None:
    """A backlog gives the full load. Then half of that is published at an even pace."""
    messages = _messages(data, corpus, None)
    backlog = messages[: limit or _BACKLOG]
    with _deployed() as deployment:
        service = deployment.serve(*_options(corpus, topics)).ready()
        with _arrivals(deployment) as arrived, _reclusterings(service) as busy:
            rate = _backlog_rate(deployment, backlog, arrived) / 2
            sent, started = {}, time.monotonic()
            count = int(rate * seconds) if limit is None else 2 * limit
            for number, message in enumerate(islice(cycle(messages), len(backlog), len(backlog) + count)):
                time.sleep(max(0, started + number / rate - time.monotonic()))
                sent[name := f"paced-{number}"] = time.monotonic()
                deployment.send(message | {"id": name})
            wait_for(lambda: len(arrived) >= len(backlog) + count, "every assignment")
    starts, ends = np.array([(when, arrived[name]) for name, when in sent.items()]).T
    during = np.zeros(len(starts), bool)
    for first, last in busy:
        during |= (starts <= last) & (ends >= first)
    print(f"at {rate:,.0f} transcripts a second, which is half the full load:")
    worst = {}
    for name, delays in (("during", (ends - starts)[during]), ("outside", (ends - starts)[~during])):
        median, worst[name] = np.percentile(delays, [50, 99]) if len(delays) else (np.nan, np.nan)
        print(f"{name} a re-clustering: median {median:.3f} s, p99 {worst[name]:.3f} s, of {len(delays):,}")
    print(f"p99 during against outside: {worst['during'] / worst['outside']:.2f}×")


@contextlib.contextmanager
def _reclusterings(service: Process) -> Iterator[list[tuple[float, float]]]:
    """Stretches of time that held a re-clustering, each from the look before to the look after."""
    busy, done = [], threading.Event()

    def watch() -> None:
        before, was_running = time.monotonic(), False
        while not done.wait(0.2):
            running = "\nperchcast_reclustering_running 1" in service.get("/metrics")[1]
            if running or was_running:
                busy.append((before, time.monotonic()))
            before, was_running = time.monotonic(), running

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield busy
    finally:
        done.set()
        watcher.join()


def whole_corpus(data: Path, corpus: str, limit: int | None, topics: int | None) -> None:
    """Publish everything, and restart the service once a third of it is through."""
    messages, options = _messages(data, corpus, limit), _options(corpus, topics)
    with _deployed() as deployment:
        service = deployment.serve(*options).ready()
        for message in messages:
            deployment.send(message)
        deployment.flush()
        wait_for(lambda: service.metric("perchcast_transcripts_total") >= len(messages) / 3, "a third", 3600)
        assert service.stop() == 0, service.log
        print(f"restarted after {len(deployment.messages('codes')):,} codes")
        service = deployment.serve(*options).ready()
        while deployment.lag("embed", deployment.input):
            service.require_alive()
            time.sleep(1)
        deployment.drain()
        streamed = deployment.assigned(len(messages))
        wait_for(lambda: not service.metric("perchcast_reclustering_running"), "the last re-clustering")
        assert service.stop() == 0, service.log
        codes = deployment.records("codes")
        assigned = sum(each["status"] == "assigned" for each in streamed.values())
        print(f"{len(messages):,} sent; {assigned:,} assigned ids; {len(codes):,} codes", end=" ")
        print(f"of {len({code['id'] for code in codes}):,} ids")
        _report_topics(deployment.state, streamed, topics)


def _report_topics(folder: Path, streamed: dict[str, dict], topics: int | None) -> None:
    with State(folder, write=True) as state:  # nothing is committed
        engine = OpenEngine(state, Settings(topics=topics), identity(state).model)
        print(f"{engine.stats().generation} generations, of which the last has these topics:")
        for topic in state.topics.live():
            print(f"{topic.size:6} {topic.label}")
        if None in (labels := [each["meta"] for each in streamed.values()]):
            return
        final = [each.topic for each in engine.assignments(list(streamed))]
    print(f"accuracy {_accuracy(labels, final):.3f} under the final clustering", end=", ")
    print(f"{_accuracy(labels, [each['topic'] for each in streamed.values()]):.3f} as streamed")


def _accuracy(labels: list, topics: list) -> float:
    """Under the best one-to-one match of topics to classes."""
    table = contingency_matrix(labels, list(map(str, topics)))
    return table[linear_sum_assignment(-table)].sum() / len(labels)


def main() -> None:
    measures = {
        "corpus": whole_corpus,
        "throughput": throughput,
        "scaling": scaling,
        "latency": latency,
        "capacity": capacity,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("data", type=Path)
    parser.add_argument("corpus")
    parser.add_argument("--limit", type=int, help="use only this many transcripts")
    parser.add_argument("--topics", type=int)
    given = parser.parse_args()
    measures[given.measure](given.data, given.corpus, given.limit, given.topics)


if __name__ == "__main__":
    main()
