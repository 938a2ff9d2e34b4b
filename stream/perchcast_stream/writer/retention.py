"""Cut what has passed --retention-days off the deployment's topics.

Kafka's own retention goes by a log segment's newest record. Compaction merges old segments with new ones, so
on a compacted topic that never comes due.
"""

import logging
import time
from collections.abc import Mapping

from aiokafka import TopicPartition
from aiokafka.admin import RecordsToDelete
from aiokafka.errors import KafkaError

from perchcast_stream.deployment import Deployment
from perchcast_stream.kafka.layout import MIRRORS

log = logging.getLogger(__name__)


async def cut_expired(deployment: Deployment, seconds: float, finished: Mapping[str, int]) -> None:
    """`finished` has the topics between the stages, each with the offset from which it is still needed."""
    parts = (*MIRRORS, "mentions", "alerts", "rejected", *finished)
    partitions = {TopicPartition(deployment.layout[part], 0): part for part in parts}
    oldest = max(0, int(1000 * (time.time() - seconds)))
    try:
        async with deployment.connection.consumer() as consumer, deployment.connection.admin() as admin:
            ends = await consumer.end_offsets(list(partitions))  # first, so that nothing newer is before them
            for partition, kept in (
                await consumer.offsets_for_times(dict.fromkeys(partitions, oldest))
            ).items():
                offset = kept.offset if kept else ends[partition]
                offset = min(offset, finished.get(partitions[partition], offset))
                await admin.delete_records({partition: RecordsToDelete(offset)})
    except (KafkaError, OSError) as error:
        log.warning("Expired records were not cut off the topics, which is tried again later: %s", error)
