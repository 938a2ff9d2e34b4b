"""Notice a topic that is deleted under a running process. Its clients would wait for it in silence."""

import asyncio
import contextlib
from collections.abc import Collection

from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError

from perchcast_stream.kafka.connection import Connection
from perchcast_stream.kafka.metadata import Metadata, TopicGone, describe, is_anew
from perchcast_stream.kafka.topic_admin import warn_of_weak_replicas

_EVERY_SECONDS = 3
_CONFIRM_SECONDS = 1
_CONFIRMATIONS = 3  # a broker that has just come back may not yet know every topic


class TopicWatchdog:
    """It also looks at the replicas again whenever the cluster has more brokers than before."""

    def __init__(self, connection: Connection, at_start: Metadata, in_use: Collection[str]) -> None:
        self._connection, self._brokers, self._topics = connection, at_start.brokers, at_start.topics
        self._in_use = self._topics.keys() & set(in_use)

    async def run(self) -> None:
        """Ends only by raising `TopicGone`."""
        while True:
            with contextlib.suppress(KafkaError, OSError):  # the lag watcher reports that Kafka is down
                async with self._connection.admin() as admin:
                    while True:
                        await asyncio.sleep(_EVERY_SECONDS)
                        await self._check(admin)
            await asyncio.sleep(_EVERY_SECONDS)

    async def _check(self, admin: AIOKafkaAdminClient) -> None:
        gone = set(self._in_use)
        for _ in range(_CONFIRMATIONS):
            now = await describe(admin._client, self._topics)
            gone -= {
                name for name, topic in now.topics.items() if not is_anew(self._topics[name].id, topic.id)
            }
            if not gone:
                break
            await asyncio.sleep(_CONFIRM_SECONDS)
        else:
            raise TopicGone(min(gone))
        if now.brokers > self._brokers:
            await warn_of_weak_replicas(admin, now)
            self._brokers = now.brokers
