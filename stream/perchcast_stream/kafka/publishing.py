"""Send transcripts to the input topic."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable

import msgspec
from aiokafka.errors import MessageSizeTooLargeError

from perchcast.errors import PerchcastError
from perchcast.text.transcript import MAX_MESSAGE_BYTES, Transcript
from perchcast_stream.kafka.connection import Connection
from perchcast_stream.kafka.layout import CHUNK_BYTES, PARTITIONS, Layout
from perchcast_stream.kafka.topic_admin import create_topics

_UNCONFIRMED = 2000
_CONFIRM_SECONDS = 60  # an idempotent producer would retry for ever


async def publish(
    connection: Connection,
    layout: Layout,
    transcripts: Iterable[Transcript],
    refuse: Callable[[str, str], None],
    partitions: int = PARTITIONS,
) -> int:
    """Returns how many Kafka confirmed. The id is the key, so a correction stays behind its original."""
    await connection.cluster_id()
    topic, source, confirmed = layout.transcripts, iter(transcripts), 0
    async with connection.admin() as admin:
        await create_topics(admin, {topic: layout.input_topics()[topic]}, partitions)
    sent: deque[tuple[str, asyncio.Future[object]]] = deque()

    async def confirm(leaving: int) -> None:
        nonlocal confirmed
        while len(sent) > leaving:
            name, delivery = sent.popleft()
            try:
                await asyncio.wait_for(delivery, _CONFIRM_SECONDS)
            except MessageSizeTooLargeError:
                raise PerchcastError(
                    f"{name} is too large for the topic {topic}, and nothing after it was sent; "
                    f"raise the topic's max.message.bytes above {MAX_MESSAGE_BYTES}"
                ) from None
            except TimeoutError:
                raise PerchcastError(
                    f"Kafka stopped answering after {confirmed:,} transcripts; "
                    "publish again, as repeats are ignored"
                ) from None
            confirmed += 1

    async with connection.producer(linger_ms=20) as producer:
        while (transcript := await asyncio.to_thread(next, source, None)) is not None:  # a pipe may block
            if len(value := msgspec.json.encode(transcript)) > MAX_MESSAGE_BYTES:
                refuse(
                    transcript.id, f"{len(value):,} bytes as a message; the limit is {MAX_MESSAGE_BYTES:,}"
                )
                continue
            sent.append((transcript.id, await producer.send(topic, value, transcript.id.encode())))
            await confirm(0 if len(value) > CHUNK_BYTES else _UNCONFIRMED)
        await confirm(0)
    return confirmed
