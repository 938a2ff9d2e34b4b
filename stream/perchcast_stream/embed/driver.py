"""Faust's Kafka driver, changed so that the embed stage can prove that it skipped nothing.

As it comes, Faust reads aborted messages, acknowledges those it drops in a rebalance, can commit past
one that is still unacknowledged, and does not seek back in a partition that has no commit yet. So here
it streams runs of messages, each of which says where it starts, and commits only what it is told to.
"""

import contextlib
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor
from aiokafka.errors import KafkaError
from faust.transport.drivers import aiokafka as stock
from faust.types import TP
from faust.types.tuples import ConsumerMessage

from perchcast.errors import PerchcastError
from perchcast_stream.deployment import SKIP_LOST, Deployment
from perchcast_stream.kafka.metadata import is_anew, require_same_topics

FAUST_LOG = logging.getLogger("faust.embed")  # or subclasses would chatter under this package's name
# Faust takes the partitions' runs in turn. Short runs keep a backlog near to the order in which it was sent,
# in which its stories are found best, and still have enough windows to sort by length.
_RUN_BYTES, _FETCH_BYTES = 8000, 256_000
_RUN_MESSAGES = 500
_SESSION_MS = 10_000  # how long a dead worker keeps its partitions; heartbeats have a thread of their own
_IDLE_MS = 3_600_000  # far beyond the longest transcript, so that only a hung worker is given up


@dataclass(frozen=True)
class Run:
    """Every committed message of a partition from `start` up to `end`."""

    partition: TopicPartition
    topic_id: str
    resumed: int
    """The group's offset when this reading began: all before it has been passed on."""
    start: int
    end: int
    records: Sequence[ConsumerRecord]


class _Reader(stock.AIOKafkaConsumerThread):
    """Its coroutines run in Faust's consumer thread."""

    logger = FAUST_LOG

    def __post_init__(self) -> None:
        super().__post_init__()
        self._deployment: Deployment = self.transport.deployment  # type: ignore[attr-defined]
        self._ids = self._deployment.topic_ids
        self._resumed: dict[TopicPartition, int] = {}
        self._read: dict[TopicPartition, int] = {}
        self._committed: dict[TopicPartition, int] = {}

    def _create_worker_consumer(self, transport: Any) -> AIOKafkaConsumer:
        return self._deployment.connection.build(
            AIOKafkaConsumer,
            group_id=self.app.conf.id,
            partition_assignment_strategy=[RoundRobinPartitionAssignor],
            isolation_level="read_committed",
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            max_partition_fetch_bytes=_FETCH_BYTES,
            max_poll_records=4 * _RUN_MESSAGES,
            fetch_max_wait_ms=100,  # a partition that runs dry waits out the request made for the others
            session_timeout_ms=_SESSION_MS,
            heartbeat_interval_ms=_SESSION_MS // 10,
            max_poll_interval_ms=_IDLE_MS,
            metadata_max_age_ms=30_000,
        )

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        self._read.clear()
        await super().on_partitions_revoked(revoked)

    async def seek_to_committed(self) -> Mapping[TP, int]:
        await self.call_thread(self._resume)
        return {}  # Faust would drop messages by these offsets

    async def _resume(self) -> None:
        consumer = self._ensure_consumer()
        if not (partitions := consumer.assignment()):
            return
        firsts = await consumer.beginning_offsets(partitions)
        committed = {
            partition: commit.offset
            for partition, commit in (await consumer._coordinator.fetch_committed_offsets(partitions)).items()
            if commit.offset >= 0 and not is_anew(commit.metadata, self._ids[partition.topic])
        }
        for partition in partitions:
            if partition in consumer.assignment():
                offset = committed.get(partition)
                start = firsts[partition] if offset is None else offset
                self._resumed[partition] = self._read[partition] = start
                self._committed[partition] = -1 if offset is None else offset
                consumer.seek(partition, start)

    async def _fetch_records(self, consumer: Any, *arguments: Any, **more: Any) -> Any:
        fetched = await super()._fetch_records(consumer, *arguments, **more)
        runs, jumped = {}, {}
        # What is fetched for a partition not yet resumed is dropped: the seek will come back for it.
        for partition, start in self._read.items():
            state = consumer._subscription.subscription.assignment.state_value(partition)
            if state and state.has_valid_position and (end := state.position) != start:
                records = fetched.get(partition, [])
                whole = Run(
                    partition, self._ids[partition.topic], self._resumed[partition], start, end, records
                )
                runs[partition] = list(_split(whole))
                self._read[partition] = end
                if (records[0].offset if records else end) != start:
                    jumped[partition] = start, end
        await require_same_topics(consumer._client, {topic: self._ids[topic] for topic, _ in runs})
        if jumped:
            await self._require_no_loss(jumped)
        return runs

    async def _require_no_loss(self, jumped: dict[TopicPartition, tuple[int, int]]) -> None:
        """Markers and compaction leave holes. So does retention, which aiokafka passes over in silence."""
        firsts = await self._ensure_consumer().beginning_offsets(list(jumped))
        for partition, (start, end) in jumped.items():
            where = f"{partition.topic} partition {partition.partition}"
            if end < start:
                raise PerchcastError(
                    f"{where} no longer reaches offset {start}, so it was created anew or cut short; "
                    f"delete the consumer group {self.app.conf.id}, and start once with --skip-lost"
                )
            if firsts[partition] > start and not self._deployment.skip_lost:
                raise PerchcastError(
                    f"Kafka deleted offsets {start} to {firsts[partition] - 1} of {where} "
                    f"before they were read; {SKIP_LOST}"
                )

    async def acknowledge(self, delivered: dict[TopicPartition, int]) -> None:
        """A commit that fails costs only repeated work, and the next makes up for it."""
        consumer = self._ensure_consumer()
        held = consumer.assignment() & self._committed.keys() & delivered.keys()
        if offsets := {each: delivered[each] for each in held if delivered[each] > self._committed[each]}:
            with contextlib.suppress(KafkaError):
                # With the topic's id, as a late commit could land on a topic that was created anew.
                await consumer.commit({each: (offsets[each], self._ids[each.topic]) for each in offsets})
                self._committed |= offsets

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust's warnings go by its own acknowledgements; `perchcast_stalled_seconds` takes their place."""


class Consumer(stock.Consumer):
    """Streams a `Run` as each message's value."""

    logger = FAUST_LOG
    _thread: _Reader

    def _new_consumer_thread(self) -> _Reader:
        return _Reader(self, loop=self.loop, beacon=self.beacon)

    def _to_message(self, tp: TP, record: Any) -> ConsumerMessage:
        generation = self.app.consumer_generation_id
        return ConsumerMessage(
            *tp, record.end - 1, 0, 0, [], None, record, None, 0, 0, tp, generation_id=generation
        )

    def on_buffer_full(self, tp: TP) -> None:
        """The full queue already holds the fetcher back. Faust would also pause, and then sleep a second."""

    async def acknowledge(self, delivered: Mapping[TopicPartition, int]) -> None:
        """Commit these offsets, where the partitions are still this worker's."""
        await self._thread.call_thread(self._thread.acknowledge, dict(delivered))


class Transport(stock.Transport):
    """Hands Faust the consumer above."""

    Consumer = Consumer
    deployment: Deployment


def _split(whole: Run) -> Iterator[Run]:
    start, size = whole.start, 0
    taken: list[ConsumerRecord] = []
    for record in whole.records:
        taken.append(record)
        size += len(record.value or b"")
        if (size >= _RUN_BYTES or len(taken) >= _RUN_MESSAGES) and record is not whole.records[-1]:
            yield replace(whole, start=start, end=record.offset + 1, records=taken)
            start, taken, size = record.offset + 1, [], 0
    yield replace(whole, start=start, records=taken)
