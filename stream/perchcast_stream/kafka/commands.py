"""Send a command to a running deployment, and wait for the writer's answer."""

import asyncio
from collections.abc import Callable

import msgspec
from aiokafka import AIOKafkaConsumer, TopicPartition

from perchcast.commands import Command, encode_command
from perchcast.errors import PerchcastError
from perchcast.records import Answer
from perchcast_stream.kafka.connection import Connection
from perchcast_stream.kafka.layout import ANSWER_KEY, Layout
from perchcast_stream.kafka.ranges import partitions_of

ANSWER_SECONDS = 60


async def send(
    connection: Connection,
    layout: Layout,
    command: Command,
    started: Callable[[Answer], None] | None = None,
    seconds: float = ANSWER_SECONDS,
) -> Answer:
    """The first answer. With `started`, that hears of a long job's start, and the last answer is returned."""
    message, partition = encode_command(command), TopicPartition(layout["commands"], 0)
    await connection.cluster_id()
    async with connection.consumer() as consumer:
        if not await partitions_of(consumer, partition.topic):
            raise PerchcastError(
                f"Kafka has no topic {partition.topic}; start `perchcast serve`, or check --name"
            )
        try:
            async with asyncio.timeout(seconds):
                async with connection.producer() as producer:
                    offset = (await producer.send_and_wait(partition.topic, message, partition=0)).offset
                consumer.assign([partition])
                consumer.seek(partition, offset)
                answer = await _answer_to(consumer, offset)
        except TimeoutError:
            raise PerchcastError(
                f"no writer answered within {seconds:g} s; if the command reached {partition.topic}, "
                "it is applied once `perchcast serve` runs"
            ) from None
        if started and not answer.finished:
            started(answer)
            answer = await _answer_to(consumer, offset)
        return answer


async def _answer_to(consumer: AIOKafkaConsumer, offset: int) -> Answer:
    while True:
        record = await consumer.getone()
        if record.key == ANSWER_KEY:
            try:
                answer = msgspec.json.decode(record.value or b"", type=Answer)
            except (msgspec.DecodeError, UnicodeError):  # some other client used the key
                continue
            if answer.offset == offset:
                return answer
