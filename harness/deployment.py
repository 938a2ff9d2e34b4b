"""Drive a deployment from outside: real processes, and confluent-kafka as an independent client."""

import contextlib
import json
import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
import urllib.error
import urllib.request
import uuid
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, Message, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from prometheus_client.parser import text_string_to_metric_families

from perchcast_stream.broker.node import Broker, free_port
from perchcast_stream.kafka.layout import MAX_RECORD_BYTES, PARTITIONS

PATIENCE = 300  # seconds; only a failure waits this long
_ANSWER_SECONDS = 10  # then the question goes to a new client
PERCHCAST = (sys.executable, "-m", "perchcast_stream")
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def wait_for(condition: Callable[[], Any], what: str, seconds: float = PATIENCE) -> Any:
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.1)
    return value


def spawned(arguments: list[str], environment: dict[str, str]) -> subprocess.Popen:
    """Start `perchcast` as a user does."""
    streams = {"stderr": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    return subprocess.Popen([*PERCHCAST, *arguments], text=True, env=os.environ | environment, **streams)


class Process:
    """A running `perchcast` command. Its log is kept in memory, so a full disk cannot lose it."""

    def __init__(self, arguments: list, environment: dict[str, str], start: Callable = spawned) -> None:
        self.args = list(map(str, arguments))
        child = start(self.args, environment)
        self.pid, self.stderr = child.pid, child.stderr
        self.poll, self.wait, self.send_signal = child.poll, child.wait, child.send_signal
        self.lines: list[str] = []
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        self.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.send_signal(signal.SIGCONT)

    def _read(self) -> None:
        with self.stderr:
            for line in self.stderr:
                self.lines.append(line)

    @property
    def log(self) -> str:
        return "".join(self.lines)

    def require_alive(self) -> None:
        if self.poll() is not None:
            raise RuntimeError(f"the process exited with {self.ended()}:\n{self.log}")

    @cached_property
    def url(self) -> str:
        return wait_for(lambda: self.require_alive() or re.search(r"Listening on (\S+)/", self.log), "HTTP")[
            1
        ]

    @cached_property
    def token(self) -> str:
        """The one in the link that a writer prints, if it was given none."""
        return wait_for(lambda: self.require_alive() or re.search(r"#token=(\w+)", self.log), "the link")[1]

    def get(self, path: str, token: str | None = None) -> tuple[int, str]:
        request = urllib.request.Request(
            self.url + path, headers={"Authorization": f"Bearer {token}"} if token else {}
        )
        try:
            with _DIRECT.open(request, timeout=PATIENCE) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def ready(self) -> Self:
        try:
            wait_for(lambda: self.require_alive() or self.get("/readyz")[0] == 200, "/readyz")
        except OSError as error:
            raise RuntimeError(f"the process did not get ready:\n{self.log}") from error
        return self

    def metric(self, name: str, token: str | None = None, **labels: str) -> float:
        """The sum of the series that have these labels."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics", token)[1])
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def ended(self) -> int:
        """Wait for the exit status, and for the whole log: that takes the process's children to end too."""
        status = self.wait(PATIENCE)
        self._reader.join(PATIENCE)
        assert not self._reader.is_alive(), "a child process outlived its parent"
        return status

    def stop(self) -> int:
        self.send_signal(signal.SIGTERM)
        return self.ended()


class Deployment:
    """One `--name` with input topics of its own, so that many can share a broker."""

    def __init__(
        self, brokers: str, folder: Path, partitions: int = PARTITIONS, start: Callable = spawned
    ) -> None:
        self.start = start
        self.brokers, self.folder, self.state = brokers, folder, folder / "state"
        self.name = f"d{uuid.uuid4().hex[:8]}"
        self.input, self.captions = f"{self.name}-transcripts", f"{self.name}-captions"
        self.environment = {
            "PERCHCAST_BROKERS": brokers,
            "PERCHCAST_NAME": self.name,
            "PERCHCAST_INPUT_TOPIC": self.input,
            "PERCHCAST_CAPTIONS_TOPIC": self.captions,
        }
        self.processes: list[Process] = []
        self.client = {"bootstrap.servers": brokers, "log_level": 0, "reconnect.backoff.max.ms": 500}
        self.admin = AdminClient(self.client)
        self.producer = self._new_producer()
        self._consumers: dict[str, Consumer] = {}
        self._read: dict[str, list[Message]] = {}
        self._undelivered: list[object] = []
        any_time = {"message.timestamp.after.max.ms": str(2**63 - 1)}  # as before Kafka 4
        self.create_topic(self.input, partitions, {"max.message.bytes": str(MAX_RECORD_BYTES)} | any_time)
        self.create_topic(self.captions, 2)

    def create_topic(
        self, topic: str, partitions: int, config: dict[str, str] | None = None, replicas: Sequence[int] = ()
    ) -> None:
        """With `replicas`, on just those brokers."""
        placed = {"replica_assignment": [list(replicas)] * partitions} if replicas else {}
        self.admin.create_topics([NewTopic(topic, partitions, config=config or {}, **placed)])[topic].result()
        wait_for(lambda: topic in self.admin.list_topics().topics, topic)

    def delete_topic(self, topic: str) -> None:
        self.admin.delete_topics([topic])[topic].result()
        wait_for(lambda: topic not in self.admin.list_topics().topics, f"{topic} to go")

    def recreate_topic(self, topic: str, partitions: int) -> None:
        """The producer is made anew as well, as the new topic does not know its sequence numbers."""
        self.flush()
        self.producer.close()
        self.delete_topic(topic)
        self.create_topic(topic, partitions)
        self.producer = self._new_producer()

    def _new_producer(self) -> Producer:
        return Producer(
            self.client
            | {"enable.idempotence": True, "message.max.bytes": MAX_RECORD_BYTES, "message.timeout.ms": 0}
        )

    def serve(
        self, *options: object, role: str = "all", state: Path | None = None, start: Callable | None = None
    ) -> Process:
        """Start a process, and do not wait for it."""
        folder = [] if role == "embed" else ["--state", state or self.state]
        command = ["serve", "--role", role, "--http-port", 0, *folder, *options]
        self.processes.append(Process(command, self.environment, start or self.start))
        return self.processes[-1]

    def run(self, *arguments: object, **more: Any) -> subprocess.CompletedProcess:
        """Run a command against this deployment, to its end."""
        command, env = [*PERCHCAST, *map(str, arguments)], os.environ | self.environment
        return subprocess.run(command, capture_output=True, text=True, env=env, timeout=PATIENCE, **more)

    def send(
        self, value: dict | str | bytes | None, key: str | None = None, topic: str | None = None, **more: Any
    ) -> None:
        """A dict goes as JSON, keyed by its id."""
        if isinstance(value, dict):
            key, value = key or value.get("id"), json.dumps(value)
        more.setdefault("on_delivery", lambda error, _: error and self._undelivered.append(error))
        self.producer.produce(topic or self.input, value, key, **more)
        self.producer.poll(0)

    def flush(self) -> None:
        assert not self.producer.flush(PATIENCE) and not self._undelivered, self._undelivered

    def messages(self, part: str) -> list[Message]:
        """All that has been committed to `<name>.<part>` up to now."""
        topic = f"{self.name}.{part}"
        if part not in self._read:
            wait_for(lambda: topic in self.admin.list_topics().topics, topic)
        read, partition = self._read.setdefault(part, []), TopicPartition(topic, 0)
        first, end = self._extent(part, partition)
        consumer = self._consumer(part)
        if not consumer.assignment():
            consumer.assign([TopicPartition(topic, 0, read[-1].offset() if read else OFFSET_BEGINNING)])

        def caught_up() -> bool:
            while found := consumer.consume(1000, 0.02):
                known = read[-1].offset() if read else -1
                read.extend(message for message in found if not message.error() and message.offset() > known)
                if len(found) < 1000:
                    break
            return max(first, consumer.position([partition])[0].offset) >= end

        wait_for(caught_up, f"the end of {topic}")
        return read

    def last_message(self, part: str) -> Message:
        """Of a topic that no transaction writes, without reading the rest."""
        topic = f"{self.name}.{part}"
        end = self._extent(part, TopicPartition(topic, 0))[1]
        with contextlib.closing(Consumer(self.client | {"group.id": "last"})) as consumer:
            consumer.assign([TopicPartition(topic, 0, end - 1)])
            return consumer.poll(PATIENCE)

    def records(self, part: str) -> list[dict]:
        return [json.loads(message.value()) for message in self.messages(part)]

    def latest(self) -> dict[str, dict]:
        """The assignment that stands for each id."""
        return {each["id"]: each for each in sorted(self.records("assignments"), key=lambda a: a["revision"])}

    def assigned(self, count: int) -> dict[str, dict]:
        """Wait until this many ids are no longer pending."""
        self.flush()

        def done() -> dict[str, dict] | None:
            self._require_a_process()
            settled = {name: each for name, each in self.latest().items() if each["status"] != "pending"}
            return settled if len(settled) >= count else None

        return wait_for(done, f"{count} assignments")

    def lag(self, group: str, topic: str) -> int:
        """The offsets of a topic that `<name>.<group>` has not committed."""
        numbers = self.admin.list_topics().topics[topic].partitions
        partitions = [TopicPartition(topic, number) for number in numbers]
        extents = [self._extent(group, partition) for partition in partitions]
        committed = self._ask(group, lambda consumer: consumer.committed(partitions, _ANSWER_SECONDS))
        return sum(
            end - max(first, each.offset) for each, (first, end) in zip(committed, extents, strict=True)
        )

    def drain(self) -> None:
        """Wait until both stages have committed all that was sent, for as long as they gain on it."""
        self.flush()
        steps = [
            ("tree", self.captions),
            ("embed", self.input),
            ("embed", f"{self.name}.passages"),
            ("tree", f"{self.name}.vectors"),
        ]

        def behind() -> tuple[float, ...]:
            self._require_a_process()
            try:
                return tuple(self.lag(group, topic) for group, topic in steps)
            except (KafkaException, KeyError):  # the broker is restarting, or the topics are not yet there
                return (math.inf,)

        least = behind()

        def has_gained() -> tuple[float, ...] | None:
            return now if (now := behind()) < least else None

        while any(least):
            least = wait_for(has_gained, "both stages to catch up")

    def _require_a_process(self) -> None:
        if self.processes and all(process.poll() is not None for process in self.processes):
            self.processes[-1].require_alive()

    def _extent(self, name: str, partition: TopicPartition) -> tuple[int, int]:
        return self._ask(name, lambda consumer: consumer.get_watermark_offsets(partition, _ANSWER_SECONDS))

    def _ask(self, name: str, question: Callable[[Consumer], Any]) -> Any:
        """A question fails while a leader or coordinator is chosen.

        A client that lived through a broker's restart can go on failing for good, so each try has a new one.
        """

        def answer() -> Any:
            try:
                return question(self._consumer(name))
            except KafkaException as error:
                print(f"the client for {name} is replaced: {error}", file=sys.stderr)
                self._consumers.pop(name).close()

        return wait_for(answer, f"the broker to answer the client for {name}")

    def _consumer(self, name: str) -> Consumer:
        if name not in self._consumers:
            own = {"group.id": f"{self.name}.{name}", "enable.auto.commit": False, "fetch.wait.max.ms": 100}
            reading = {
                "isolation.level": "read_committed",
                "auto.offset.reset": "earliest",
                "enable.partition.eof": True,
            }
            self._consumers[name] = Consumer(self.client | own | reading)
        return self._consumers[name]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes:
            process.kill()
            process.wait()
        for consumer in self._consumers.values():
            consumer.close()
        self.producer.close()
        del self.admin  # or it would go on looking for a broker that has stopped


@contextlib.contextmanager
def local_broker() -> Iterator[Broker]:
    """A broker that leaves nothing behind."""
    with (
        tempfile.TemporaryDirectory(prefix="perchcast-") as folder,
        Broker(Path(folder, "kafka"), free_port()) as broker,
    ):
        yield broker
        broker.process.kill()
