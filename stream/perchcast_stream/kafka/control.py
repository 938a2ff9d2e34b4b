"""The control topic: a deployment's model, its newest writer, and where its checkpoint is."""

import msgspec
from aiokafka import TopicPartition

from perchcast.errors import PerchcastError
from perchcast.vectors.model import ModelInfo
from perchcast_stream.kafka.connection import Connection
from perchcast_stream.kafka.layout import Layout
from perchcast_stream.kafka.ranges import extent, read_range

CHECKPOINT, WRITER = b"checkpoint", b"writer"
_MODEL = b"model/"


class Control:
    """A few small values, by key."""

    def __init__(self, connection: Connection, layout: Layout) -> None:
        self._connection, self._name = connection, layout.name
        self.partition = TopicPartition(layout["control"], 0)

    async def read(self, *, committed: bool = False) -> dict[bytes, bytes]:
        """The latest value of each key, oldest key first.

        Only the checkpoint is written in a transaction. For the rest, an open one must not hide what follows.
        """
        level = "read_committed" if committed else "read_uncommitted"
        async with self._connection.consumer(isolation_level=level, fetch_max_wait_ms=10) as consumer:
            records = read_range(consumer, self.partition, *await extent(consumer, self.partition))
            return {record.key: record.value async for record in records}

    async def write(self, key: bytes, value: bytes) -> None:
        async with self._connection.producer() as producer:
            await producer.send_and_wait(self.partition.topic, value, key, partition=0)

    async def claim(self, model: ModelInfo) -> None:
        """The first model to be claimed is the deployment's for good, and any other is refused."""
        while not (claims := [value for key, value in (await self.read()).items() if key.startswith(_MODEL)]):
            # A key for each model, so that compaction cannot remove the claim that won a race.
            await self.write(_MODEL + model_tag(model).encode(), msgspec.json.encode(model))
        first = msgspec.json.decode(claims[0], type=ModelInfo)
        if model_tag(first) != model_tag(model):
            raise PerchcastError(
                f"the deployment {self._name!r} uses {first}, not {model}; "
                f"use --model {first.name} --language {first.language}, or another --name"
            )


def model_tag(model: ModelInfo) -> str:
    """Equal for models whose vectors compare."""
    return f"{model.fingerprint}/{model.language}"
