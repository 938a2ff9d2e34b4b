"""Follow the results for each receiver. Its place is committed only after a delivery, so none is lost."""

import asyncio
import logging
import math
import sqlite3
import time
from collections import Counter
from datetime import date, timedelta
from difflib import get_close_matches
from pathlib import Path

import msgspec
from aiokafka import AIOKafkaConsumer, OffsetAndMetadata, TopicPartition
from aiokafka.errors import KafkaError

from perchcast.errors import PerchcastError
from perchcast.query.briefing import Briefing, briefing
from perchcast.query.client_report import ClientReport, client_report
from perchcast.query.filters import Filter
from perchcast.query.markdown import html
from perchcast.query.saved_watches import list_watches
from perchcast.records import Alert, Mention
from perchcast.state.store import State
from perchcast.text.clock import utc_datetime
from perchcast.text.zones import Zone, zone
from perchcast_stream.kafka.connection import Connection, Unreachable
from perchcast_stream.kafka.control import Control
from perchcast_stream.kafka.layout import Layout
from perchcast_stream.kafka.ranges import partitions_of
from perchcast_stream.notify import messages
from perchcast_stream.notify.inbox import Inbox, meant
from perchcast_stream.notify.messages import Entry, counted
from perchcast_stream.notify.posting import Down, Poster
from perchcast_stream.notify.receivers import Receiver
from perchcast_stream.notify.sending import Message
from perchcast_stream.tasks import to_its_end

log = logging.getLogger(__name__)

_GATHER_SECONDS = 3  # what comes within this time of the first goes with it
_IDLE_SECONDS = 10  # the place is committed this often, or Kafka would forget it in a quiet week
_LONGEST_PAUSE_SECONDS = 60
_ADVERTS_SECONDS = 3600  # between two messages that only count a watch's mentions in adverts
_MOST_UNTOLD = 20  # watches; an offset's metadata has room for 4,096 characters
_STOP_SECONDS = 20
_BRIEFING_HOUR = 6  # in the state's zone

Places = dict[TopicPartition, int]


class Courier:
    """It serves one receiver, so one that is down holds up no other. `folder` is for the briefing."""

    def __init__(
        self, connection: Connection, layout: Layout, receiver: Receiver, folder: Path | None
    ) -> None:
        self._connection, self._layout, self._receiver, self._folder = connection, layout, receiver, folder
        self._groups = [layout[f"notify.{key}"] for key in receiver.keys]
        self._control, self._poster = Control(connection, layout), Poster(receiver)
        self._inbox, self._adverts_told = Inbox(receiver), dict[str, float]()
        self._briefed, self._briefing_sent = "", Counter[str]()
        self._places: Places = {}
        """Everything before these has been delivered, but for so many mentions in adverts:"""
        self._untold = Counter[str]()
        self._read: Places = {}

    async def run(self) -> None:
        while True:
            try:
                await self._connection.cluster_id()
                async with self._connection.consumer(
                    group_id=self._groups[0], auto_offset_reset="earliest"
                ) as consumer:
                    await self._follow(consumer)
            except (Unreachable, KafkaError, ConnectionError, TimeoutError) as error:
                log.warning("Receiver %d waits for Kafka: %s", self._receiver.line, error)
                await asyncio.sleep(_GATHER_SECONDS)

    async def _follow(self, consumer: AIOKafkaConsumer) -> None:
        if not self._read:
            await self._find_places(consumer)
        consumer.assign(list(self._read))
        for partition, offset in self._read.items():  # before the consumer can choose a place of its own
            consumer.seek(partition, offset)
        await self._commit(consumer)
        log.info("Receiver %d is served", self._receiver.line)
        pause = 0
        while True:
            is_up = await to_its_end(self._deliver(consumer), _STOP_SECONDS)  # so that a stop doubles nothing
            pause = 0 if is_up else min(2 * pause or 1, _LONGEST_PAUSE_SECONDS)
            if pause or await self._take(consumer, _IDLE_SECONDS):
                await asyncio.sleep(pause or _GATHER_SECONDS)

    async def _deliver(self, consumer: AIOKafkaConsumer) -> bool:
        """All that waits. Returns False if the receiver is down."""
        try:
            await self._catch_up(consumer)
            await self._deliver_inbox()
            self._places, self._untold = dict(self._read), +self._inbox.in_adverts
            await self._deliver_briefing()
        except Down:
            return False
        finally:
            await self._commit(consumer)
        return True

    async def _find_places(self, consumer: AIOKafkaConsumer) -> None:
        """A new receiver gets what comes from now on."""
        topics = [self._layout["alerts"], *[self._layout["mentions"]] * bool(self._receiver.watches)]
        if not (partitions := await partitions_of(consumer, *topics)):
            raise PerchcastError(f"Kafka has no topic {topics[0]}; start `perchcast serve`, or check --name")
        places = await consumer.end_offsets(partitions)
        async with self._connection.admin() as admin:
            for group in reversed(self._groups):
                found = await admin.list_consumer_group_offsets(group, partitions=partitions)
                for partition, (offset, note) in ((each, at) for each, at in found.items() if at.offset >= 0):
                    places[partition] = offset
                    if note and note.startswith("{"):
                        self._untold = Counter(msgspec.json.decode(note))
                    else:
                        self._briefed = note or ""
        self._inbox.in_adverts = self._untold.copy()
        existing = (await self._control.desk()).watches
        for watch in sorted(each for each in self._receiver.watches if not meant(each, existing)):
            near = "".join(f"; is it {each!r}?" for each in get_close_matches(watch, existing, 1))
            log.warning(
                "Receiver %d asks for the watch %r, and there is none yet%s", self._receiver.line, watch, near
            )
        self._places, self._read = places, dict(places)

    async def _catch_up(self, consumer: AIOKafkaConsumer) -> None:
        """Read to the end, since a later record may take back a mention that waits."""
        ends = await consumer.end_offsets(list(self._read))
        while any(self._read[partition] < end for partition, end in ends.items()):
            await self._take(consumer, 0.05)

    async def _take(self, consumer: AIOKafkaConsumer, seconds: float) -> bool:
        """Put what comes within this time into the inbox, and say whether anything came."""
        fetched = await consumer.getmany(timeout_ms=int(1000 * seconds))
        for partition, records in fetched.items():
            for record in records:
                if partition.topic == self._layout["alerts"]:
                    self._inbox.add_alert(msgspec.json.decode(record.value, type=Alert))
                else:
                    self._inbox.add_mention(msgspec.json.decode(record.value, type=Mention))
            self._read[partition] = records[-1].offset + 1
        self._read = {partition: await consumer.position(partition) for partition in self._read}
        return bool(fetched)

    async def _commit(self, consumer: AIOKafkaConsumer) -> None:
        """An offset's metadata holds the day of the last briefing, or the counts of mentions in adverts."""
        notes = {
            self._layout["alerts"]: self._briefed,
            self._layout["mentions"]: msgspec.json.encode(self._untold).decode(),
        }
        await consumer.commit(
            {each: OffsetAndMetadata(at, notes[each.topic]) for each, at in self._places.items()}
        )

    async def _deliver_inbox(self) -> None:
        """The alerts, and then each watch's mentions by themselves, so that no burst hides another watch."""
        inbox, now = self._inbox, time.monotonic()
        due = {w for w in +inbox.in_adverts if now - self._adverts_told.get(w, -math.inf) >= _ADVERTS_SECONDS}
        due.update(list(+inbox.in_adverts)[_MOST_UNTOLD:])
        if not (inbox or due):
            return
        desk = await self._control.desk()
        inbox.drop_others(desk.watches)
        inbox.alerts.sort(key=lambda each: each.time)
        entries = [messages.of_alert(each, zone(desk.timezone)) for each in inbox.alerts]
        async for done in self._poster.post(lambda n: f"Perchcast: {counted(n, 'alert')}", entries):
            del inbox.alerts[:done]
        waiting = {watch for watch, own in inbox.mentions.items() if own} | (due & inbox.in_adverts.keys())
        for watch in sorted(waiting, key=lambda watch: (len(inbox.mentions[watch]), watch)):
            await self._deliver_mentions(watch, zone(desk.timezone))

    async def _deliver_mentions(self, watch: str, local: Zone) -> None:
        waiting, in_adverts = self._inbox.mentions[watch], self._inbox.in_adverts[watch]
        keys = sorted(waiting, key=lambda key: (waiting[key].time, key))

        def title(covered: int) -> str:
            mentions = counted(min(covered, len(keys)), "mention") if keys else "in adverts"
            return f"Perchcast: {watch}, {mentions}"

        entries = [messages.of_mention(waiting[key], local) for key in keys]
        if in_adverts:
            entries.append(
                Entry([f"{counted(in_adverts, 'mention')} in what seem to be adverts, not quoted here."])
            )
        async for done in self._poster.post(title, entries):
            for key in keys[:done]:
                del waiting[key]
            del keys[:done]
        if in_adverts:
            self._inbox.in_adverts[watch], self._adverts_told[watch] = 0, time.monotonic()

    async def _deliver_briefing(self) -> None:
        """Or a client's report. It is of the last whole day or week, once the morning has come."""
        try:
            is_wanted = self._receiver.briefing or self._receiver.reports
            due = await asyncio.to_thread(self._due_briefing) if is_wanted else None
        except (PerchcastError, sqlite3.Error) as error:
            log.warning("Receiver %d waits for its briefing: %s", self._receiver.line, error)
            return
        if due is None:
            return
        day, brief = due
        title, counts = f"Perchcast: briefing for {day}", self._receiver.counts
        title = f"{brief.title}, {brief.period}" if isinstance(brief, ClientReport) else title
        if self._receiver.form != "html" or await self._poster.send(
            Message(title, html(brief, counts), "html")
        ):
            entries = (
                messages.of_report(brief)
                if isinstance(brief, ClientReport)
                else messages.of_briefing(brief, counts)
            )
            async for done in self._poster.post(lambda _: title, entries[self._briefing_sent[day] :]):
                self._briefing_sent[day] += done
        self._briefed, self._briefing_sent = day, Counter()

    def _due_briefing(self) -> tuple[str, Briefing | ClientReport] | None:
        assert self._folder
        with State(self._folder) as state:
            state.freeze()
            first = last = last_briefing_day(state.zone, time.time())
            if self._receiver.weekly:
                last -= timedelta(last.isoweekday() % 7)
                first = last - timedelta(6)
            if (day := last.isoformat()) <= self._briefed:
                return None
            where = Filter(first.isoformat(), day)
            if not self._receiver.reports:
                return day, briefing(state, where)
            existing = [each.name for each in list_watches(state)]
            names = [meant(each, existing) or each for each in self._receiver.reports]
            return day, client_report(state, where, names, limit=1)


def last_briefing_day(local: Zone, now: float) -> date:
    """By the zone's clocks, so that the hour stays when they change."""
    return (utc_datetime(local.local(now)) - timedelta(days=1, hours=_BRIEFING_HOUR)).date()
