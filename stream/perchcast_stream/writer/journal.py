"""The journal: every transaction's changes to the state, in that same transaction."""

import asyncio

import msgspec
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition

from perchcast.errors import PerchcastError
from perchcast.state.store import State
from perchcast_stream.kafka.layout import chunks
from perchcast_stream.kafka.ranges import read_range

JOURNAL = "journal"


class Position(msgspec.Struct, frozen=True):
    """How many entries and bytes of the journal a state holds, and the offset that follows them."""

    entries: int = 0
    size: int = 0
    offset: int = 0


def position(state: State) -> Position:
    return state.notes.get(JOURNAL, Position) or Position()


async def append(producer: AIOKafkaProducer, topic: str, state: State) -> None:
    """Send what the database has not yet committed, and stamp it with the place that this got."""
    before, changes = position(state), state.journal_entry()
    parts = chunks(changes)
    sent = [
        await producer.send(topic, part, b"%d/%d/%d" % (before.entries + 1, index, len(parts)), partition=0)
        for index, part in enumerate(parts)
    ]
    last = (await asyncio.gather(*sent))[-1]
    state.notes.set(JOURNAL, Position(before.entries + 1, before.size + len(changes), last.offset + 1))


async def replay(consumer: AIOKafkaConsumer, partition: TopicPartition, state: State, end: int) -> int:
    """Bring the database up to the journal's end. Returns how many entries that took."""
    began = reached = position(state)
    parts: list[bytes] = []
    async for record in read_range(consumer, partition, began.offset, end):
        expected = b"%d/%d/" % (reached.entries + 1, len(parts))
        if not (record.key or b"").startswith(expected):
            raise PerchcastError(
                f"offset {record.offset} of {partition.topic} does not follow from the state in "
                f"{state.folder}; move that folder away to have the state rebuilt from Kafka"
            )
        parts.append(record.value)
        if len(parts) == int(record.key.removeprefix(expected)):
            changes, parts = b"".join(parts), []
            reached = Position(reached.entries + 1, reached.size + len(changes), record.offset + 1)
            state.replay(changes)
            state.notes.set(JOURNAL, reached)
            state.commit()
            await asyncio.sleep(0)  # health checks share this loop
    return reached.entries - began.entries
