"""aiokafka's network client, changed so that one frozen broker holds nothing else up.

As it comes, it asks one broker at a time for metadata, opens one connection at a time, and waits out its
timeout on a broker that the cluster has long given up. Its metadata requests also create topics, or
fetch all of them.
"""

import asyncio
import contextlib
import random
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any

from aiokafka.client import AIOKafkaClient, ConnectionGroup
from aiokafka.cluster import ClusterMetadata
from aiokafka.conn import AIOKafkaConnection
from aiokafka.errors import KafkaConnectionError, KafkaError, NodeNotReadyError
from aiokafka.protocol.metadata import MetadataRequest

from perchcast_stream.tasks import first_success

HEDGE_SECONDS = 0.5  # a broker that has not answered by now is raced against the next
_OVERDUE_SECONDS = 2  # how often a request that is still open has the metadata refreshed
_CONNECT_SECONDS = 10

Connect = Callable[[str, int], Awaitable[AIOKafkaConnection]]


class Client(AIOKafkaClient):
    """Made only by `replace`."""

    _get_conn_lock = contextlib.nullcontext()
    _locks: defaultdict[tuple[int, int], asyncio.Lock]
    _connect: Connect

    @classmethod
    def replace(cls, client: AIOKafkaClient, connect: Connect) -> None:
        """Producers and consumers build their own client, and take no other."""
        client.__class__ = cls
        client._locks, client._connect = defaultdict(asyncio.Lock), connect

    async def bootstrap(self) -> None:
        if not await self._metadata_update(self.cluster, set()):
            raise KafkaConnectionError(f"no broker answers at {self._bootstrap_servers}")
        self._sync_task = asyncio.create_task(self._md_synchronizer())

    async def ask_any(self, request: Any) -> Any:
        """The first answer to a metadata request, from a known broker or else a bootstrap address."""
        nodes = [broker.nodeId for broker in self.cluster.brokers()]
        random.shuffle(nodes)
        attempts = [partial(self._ask_node, node, request) for node in nodes]
        attempts += [partial(self._ask_address, host, port, request) for host, port, _ in self.hosts]
        return await first_success(attempts, HEDGE_SECONDS, (KafkaError, OSError))

    async def _ask_node(self, node: int, request: Any) -> Any:
        return _with_brokers(await super().send(node, request))

    async def _ask_address(self, host: str, port: int, request: Any) -> Any:
        link = await self._connect(host, port)
        try:
            return _with_brokers(await link.send(request))
        finally:
            link.close()

    async def _metadata_update(self, cluster: ClusterMetadata, topics: Iterable[str] | None) -> bool:
        names = None if topics is None else sorted(topics)
        try:
            metadata = await self.ask_any(MetadataRequest(names, allow_auto_topic_creation=False))
        except (KafkaError, OSError):
            await asyncio.sleep(self._retry_backoff)  # a producer asks again at once
            return False
        cluster.update_metadata(metadata)
        for (node, _), link in list(self._conns.items()):
            if cluster.broker_metadata(node) is None:
                link.close()  # which fails its open requests, so that they go to the new leaders
        if topics is not None and sorted(topics) != names:  # one was added meanwhile
            return await self._metadata_update(cluster, topics)
        if any(error or any(each[0] for each in partitions) for error, *_, partitions in metadata.topics):
            await asyncio.sleep(self._retry_backoff)
        return True

    async def _get_conn(self, node_id: int, *, group: int = ConnectionGroup.DEFAULT, **more: Any) -> Any:
        try:
            async with asyncio.timeout(_CONNECT_SECONDS), self._locks[node_id, group]:
                return await super()._get_conn(node_id, group=group, **more)
        except TimeoutError:
            self.force_metadata_update()
            return None

    async def send(self, node_id: int, request: Any, **more: Any) -> Any:
        timer: asyncio.TimerHandle

        def overdue() -> None:
            nonlocal timer
            self.force_metadata_update()
            timer = self._loop.call_later(_OVERDUE_SECONDS, overdue)

        timer = self._loop.call_later(_OVERDUE_SECONDS, overdue)
        try:
            return await super().send(node_id, request, **more)
        finally:
            timer.cancel()


def _with_brokers(metadata: Any) -> Any:
    if not metadata.brokers:
        raise NodeNotReadyError("the broker is still starting")
    return metadata
