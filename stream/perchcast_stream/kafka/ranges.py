"""Read a stretch of a topic."""

import asyncio
from collections.abc import AsyncIterator

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from perchcast_stream.kafka.metadata import describe


async def partitions_of(consumer: AIOKafkaConsumer, *topics: str) -> list[TopicPartition]:
    """As of now. `partitions_for_topic` knows only the topics that a consumer already reads."""
    found = (await describe(consumer._client, topics)).topics
    # Or each would cost a retry when first used.
    await asyncio.gather(*map(consumer._client.add_topic, found))
    return [
        TopicPartition(topic, number)
        for topic in topics
        if topic in found
        for number in range(found[topic].partitions)
    ]


async def extent(consumer: AIOKafkaConsumer, partition: TopicPartition) -> tuple[int, int]:
    """The first offset that Kafka still has, and the one after the last."""
    first, end = await consumer.beginning_offsets([partition]), await consumer.end_offsets([partition])
    return first[partition], end[partition]


async def read_range(
    consumer: AIOKafkaConsumer, partition: TopicPartition, start: int, end: int
) -> AsyncIterator[ConsumerRecord]:
    """The records from `start` up to `end`. The consumer gives up whatever it was reading."""
    consumer.assign([partition])
    consumer.seek(partition, start)
    while await consumer.position(partition) < end:
        # The wait is short, because a stretch may end in a transaction's marker, which yields no record.
        for record in (await consumer.getmany(timeout_ms=50)).get(partition, []):
            if record.offset < end:
                yield record
