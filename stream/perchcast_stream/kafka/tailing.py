"""Follow a deployment's results."""

from collections.abc import AsyncIterator, Sequence

from aiokafka import ConsumerRecord

from perchcast.errors import PerchcastError
from perchcast_stream.kafka.connection import Connection
from perchcast_stream.kafka.ranges import partitions_of


async def follow(
    connection: Connection, topics: Sequence[str], *, only_new: bool, to_end: bool
) -> AsyncIterator[list[ConsumerRecord]]:
    """Committed records, as they come. With `to_end`, only those that are there already."""
    await connection.cluster_id()
    async with connection.consumer(auto_offset_reset="latest" if only_new else "earliest") as consumer:
        partitions = await partitions_of(consumer, *topics)
        if missing := set(topics) - {partition.topic for partition in partitions}:
            raise PerchcastError(
                f"Kafka has no topic {min(missing)}; start `perchcast serve`, or check --name"
            )
        consumer.assign(partitions)
        ends = await consumer.end_offsets(partitions)
        while not to_end or any([await consumer.position(each) < ends[each] for each in partitions]):
            for records in (await consumer.getmany(timeout_ms=200)).values():
                yield records
