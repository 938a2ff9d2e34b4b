"""Follow the results for each receiver. Its place is committed only after a delivery, so none is lost."""

import asyncio
import logging
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec
from aiokafka import AIOKafkaConsumer, ConsumerRecord, OffsetAndMetadata, TopicPartition
from aiokafka.errors import KafkaError

from perchcast.errors import PerchcastError
from perchcast.query.briefing import briefing
from perchcast.query.filters import Filter
from perchcast.query.markdown import html
from perchcast.records import Alert, Mention
from perchcast.state.store import State
from perchcast_stream.kafka.connection import Connection, Unreachable
from perchcast_stream.kafka.layout import Layout
from perchcast_stream.kafka.ranges import partitions_of
from perchcast_stream.notify import messages
from perchcast_stream.notify.receivers import Receiver

log = logging.getLogger(__name__)

_T = TypeVar("_T")
_GATHER_SECONDS, _MOST_RECORDS = 3, 2000  # what comes within this time of the first goes into its message
_LONGEST_PAUSE_SECONDS = 60
_BRIEFING_HOUR = 6  # in the state's zone


@dataclass
class Courier:
    """It serves one receiver, so one that is down holds up no other. `folder` is for the briefing."""

    connection: Connection
    layout: Layout
    receiver: Receiver
    folder: Path | None

    async def run(self) -> None:
        while True:
            try:
                await self.connection.cluster_id()
                group = self.layout[f"notify.{self.receiver.key}"]
                async with self.connection.consumer(group_id=group, auto_offset_reset="earliest") as consumer:
                    await self._follow(consumer)
            except (Unreachable, KafkaError, ConnectionError, TimeoutError) as error:
                log.warning("Receiver %d waits for Kafka: %s", self.receiver.line, error)
                await asyncio.sleep(_GATHER_SECONDS)

    async def _follow(self, consumer: AIOKafkaConsumer) -> None:
        """The date of the last briefing is kept as the metadata of the committed offsets."""
        topics = [self.layout["alerts"], *[self.layout["mentions"]] * bool(self.receiver.watches)]
        if not (partitions := await partitions_of(consumer, *topics)):
            raise PerchcastError(f"Kafka has no topic {topics[0]}; start `perchcast serve`, or check --name")
        consumer.assign(partitions)
        briefed = await self._resume(consumer, partitions)

        async def commit() -> None:
            places = {each: OffsetAndMetadata(await consumer.position(each), briefed) for each in partitions}
            await consumer.commit(places)

        await commit()
        log.info("Receiver %d is served", self.receiver.line)
        while True:
            if records := await _gathered(consumer):
                await self._deliver_burst(records)
                await commit()
            if self.receiver.briefing and (day := await self._deliver_briefing(briefed)) != briefed:
                briefed = day
                await commit()

    async def _resume(self, consumer: AIOKafkaConsumer, partitions: list[TopicPartition]) -> str:
        """A new receiver gets what comes from now on."""
        async with self.connection.admin() as admin:
            group = self.layout[f"notify.{self.receiver.key}"]
            places = await admin.list_consumer_group_offsets(group, partitions=partitions)
        if new := [each for each in partitions if each not in places or places[each].offset < 0]:
            await consumer.seek_to_end(*new)
        return max((place.metadata or "" for place in places.values()), default="")

    async def _deliver_burst(self, records: list[ConsumerRecord]) -> None:
        def of(part: str, kind: type[_T]) -> list[_T]:
            return [msgspec.json.decode(r.value, type=kind) for r in records if r.topic == self.layout[part]]

        alerts, mentions = of("alerts", Alert), of("mentions", Mention)
        wanted = self.receiver.watches
        alerts = [a for a in alerts if self.receiver.alerts or (a.kind == "watch" and a.key in wanted)]
        mentions = [m for m in mentions if m.watch in wanted and not (m.retracted or m.routine)]
        if alerts or mentions:
            await self._deliver(*messages.burst(alerts, mentions))

    async def _deliver_briefing(self, briefed: str) -> str:
        """Of the last whole day, once the morning has come. Gives the day that has been sent."""
        day, body = await asyncio.to_thread(self._briefing_after, briefed)
        if body:
            await self._deliver(
                f"Perchcast: briefing for {day}", body, "html" if self.receiver.takes_html else "text"
            )
        return day

    def _briefing_after(self, briefed: str) -> tuple[str, str]:
        assert self.folder
        with State(self.folder) as state:
            state.freeze()
            day = state.zone.date(state.zone.next_day(time.time() - _BRIEFING_HOUR * 3600, -1))
            if day <= briefed:
                return briefed, ""
            brief = briefing(state, Filter(day, day))
        return day, (html if self.receiver.takes_html else messages.plain_briefing)(brief)

    async def _deliver(self, *message: str) -> None:
        pause = 1.0
        while not await asyncio.to_thread(self.receiver.send, *message):
            log.warning("Receiver %d did not take a message; trying again in %d s", self.receiver.line, pause)
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)


async def _gathered(consumer: AIOKafkaConsumer) -> list[ConsumerRecord]:
    batches = [*(await consumer.getmany(timeout_ms=10_000, max_records=_MOST_RECORDS)).values()]
    end = time.monotonic() + _GATHER_SECONDS
    while batches and (left := end - time.monotonic()) > 0 and sum(map(len, batches)) < _MOST_RECORDS:
        batches += (await consumer.getmany(timeout_ms=1000 * left, max_records=_MOST_RECORDS)).values()
    return [record for batch in batches for record in batch]
