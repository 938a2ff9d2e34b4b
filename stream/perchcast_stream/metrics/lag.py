"""Ask Kafka how far behind each stage is."""

import asyncio
import logging
import time

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError
from tenacity import retry, retry_if_exception, wait_fixed

from perchcast_stream.deployment import Deployment
from perchcast_stream.kafka.ranges import partitions_of
from perchcast_stream.metrics.series import ServiceMetrics

log = logging.getLogger(__name__)

_EVERY_SECONDS = 2  # shorter than the pause that brings the first topics
_STUCK_SECONDS = 60
_ANSWER_SECONDS = 10


class LagWatcher:
    """It uses clients of its own, so it still reports when a stage hangs."""

    def __init__(self, deployment: Deployment, metrics: ServiceMetrics) -> None:
        self._connection, self._metrics, layout = deployment.connection, metrics, deployment.layout
        self._stages = {
            "embed": (layout["embed"], layout.embedded),
            "tree": (layout["tree"], [layout["vectors"]]),
            "captions": (layout["tree"], [layout.captions]),
        }
        self._moved: dict[TopicPartition, tuple[int, float]] = {}
        self.has_backlog = True
        """Whether transcripts are on their way to the writer. Those behind a stage that is stuck are not."""
        self._report(up=True)

    async def run(self) -> None:
        while True:
            try:
                # The committed end of a partition stops at an open transaction, whatever waits behind it.
                async with (
                    self._connection.consumer(isolation_level="read_uncommitted") as consumer,
                    self._connection.admin() as admin,
                ):
                    while True:
                        async with asyncio.timeout(_ANSWER_SECONDS):
                            await self._measure(consumer, admin)
                        if not self.kafka_up:
                            log.info("Kafka answers again")
                        self._report(up=True)
                        await asyncio.sleep(_EVERY_SECONDS)
            except (KafkaError, OSError) as error:
                if self.kafka_up:
                    log.warning("Kafka does not answer (%s); waiting for it", type(error).__name__)
                self._report(up=False)
                await asyncio.sleep(1)

    def _report(self, *, up: bool) -> None:
        self.kafka_up = up
        self._metrics.kafka_up.set(up)

    async def _measure(self, consumer: AIOKafkaConsumer, admin: AIOKafkaAdminClient) -> None:
        known = await partitions_of(
            consumer, *(topic for _, topics in self._stages.values() for topic in topics)
        )
        firsts, ends = await consumer.beginning_offsets(known), await consumer.end_offsets(known)
        moving = []
        for stage, (group, topics) in self._stages.items():
            done: dict[TopicPartition, int] = {each: firsts[each] for each in known if each.topic in topics}
            for partition, committed in (await self._committed(admin, group)).items():
                if partition in done:
                    done[partition] = max(done[partition], committed)
            lags = {partition: max(0, ends[partition] - offset) for partition, offset in done.items()}
            self._metrics.lag.labels(stage).set(sum(lags.values()))
            stalls = [self._stalled(partition, done[partition], lag) for partition, lag in lags.items()]
            self._metrics.stalled.labels(stage).set(max(stalls, default=0))
            moving += [
                stage != "captions" and lag > 0 and stall < _STUCK_SECONDS
                for lag, stall in zip(lags.values(), stalls, strict=True)
            ]
        self.has_backlog = any(moving)

    def _stalled(self, partition: TopicPartition, offset: int, lag: int) -> float:
        """Each partition has its own clock, so that busy ones do not hide one that is blocked."""
        now = time.monotonic()
        if not lag or partition not in self._moved or self._moved[partition][0] != offset:
            self._moved[partition] = offset, now
        return now - self._moved[partition][1]

    @staticmethod
    @retry(retry=retry_if_exception(lambda error: getattr(error, "retriable", False)), wait=wait_fixed(0.5))
    async def _committed(admin: AIOKafkaAdminClient, group: str) -> dict[TopicPartition, int]:
        """A new cluster may still be creating its offsets topic."""
        return {key: value.offset for key, value in (await admin.list_consumer_group_offsets(group)).items()}
