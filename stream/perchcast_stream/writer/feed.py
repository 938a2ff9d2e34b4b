"""Fetch the tree stage's input, and no more of it than the next transactions need."""

from collections import deque

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from perchcast_stream.deployment import SKIP_LOST, Deployment, stop_or_skip
from perchcast_stream.kafka.metadata import require_same_topics
from perchcast_stream.kafka.ranges import partitions_of

Positions = dict[TopicPartition, int]

FETCHING = {
    "max_partition_fetch_bytes": 4 * 2**20,  # about 10,000 words, or half a second of the engine's work
    "fetch_max_bytes": 8 * 2**20,
    "fetch_max_wait_ms": 100,  # a partition that runs dry waits out the request made for the others
}


class Feed:
    """`waiting` is filled only when empty, so when the tree falls behind, lag grows and memory does not."""

    def __init__(self, consumer: AIOKafkaConsumer, deployment: Deployment) -> None:
        self._consumer, self._deployment = consumer, deployment
        self.waiting: deque[ConsumerRecord] = deque()

    async def follow_partitions(self, taken: Positions) -> Positions:
        """Go on where each partition was `taken` up to, or from the start of a new one. Returns where."""
        consumer, layout = self._consumer, self._deployment.layout
        partitions = [TopicPartition(layout["vectors"], 0), *await partitions_of(consumer, layout.captions)]
        partitions += (await partitions_of(consumer, layout["commands"]))[:1]
        if set(partitions) == consumer.assignment():
            return taken
        firsts, ends = await consumer.beginning_offsets(partitions), await consumer.end_offsets(partitions)
        starts = {partition: taken.get(partition, firsts[partition]) for partition in partitions}
        for partition, offset in starts.items():
            if not firsts[partition] <= offset <= ends[partition]:
                problem = (
                    f"the state needs {partition.topic} partition {partition.partition} from {offset}, "
                    f"but Kafka now has offsets {firsts[partition]} to {ends[partition]}, so some are lost"
                )
                stop_or_skip(f"{problem}; {SKIP_LOST}", self._deployment.skip_lost)
                starts[partition] = firsts[partition]
        self.waiting.clear()
        consumer.assign(partitions)
        for partition, offset in starts.items():
            consumer.seek(partition, offset)
        return starts

    async def fill(self, seconds: float) -> Positions:
        """Wait this long for records, if none is at hand.

        Returns offsets before which nothing is left to take. They pass the markers that end transactions.
        """
        if self.waiting:
            return {}
        passed = {each: await self._consumer.position(each) for each in self._consumer.assignment()}
        fetched = await self._consumer.getmany(timeout_ms=int(seconds * 1000))
        ids = {topic: self._deployment.topic_ids[topic] for topic, _ in fetched}
        await require_same_topics(self._consumer._client, ids)
        for records in fetched.values():
            self.waiting += records
        return passed
