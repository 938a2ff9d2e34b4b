"""The control topic: a deployment's model and languages, its newest writer, and where its checkpoint is."""

import logging

import msgspec
from aiokafka import TopicPartition

from perchcast.errors import PerchcastError
from perchcast.vectors.model import ModelInfo
from perchcast_stream.kafka.connection import Connection
from perchcast_stream.kafka.layout import Layout
from perchcast_stream.kafka.ranges import extent, read_range

log = logging.getLogger(__name__)

CHECKPOINT, WRITER, DESK = b"checkpoint", b"writer", b"desk"
_MODEL, _LANGUAGES = b"model/", b"languages"


class Desk(msgspec.Struct):
    """What `notify` needs to know of the state, which it may not be able to read."""

    timezone: str = "UTC"
    watches: list[str] = []


class Control:
    """A few small values, by key."""

    def __init__(self, connection: Connection, layout: Layout) -> None:
        self._connection, self._name = connection, layout.name
        self.partition = TopicPartition(layout["control"], 0)

    async def read(self, *, committed: bool = False) -> dict[bytes, bytes]:
        """The latest value of each key, oldest key first.

        Only the checkpoint must be committed to count. For the rest, an open one must not hide what follows.
        """
        level = "read_committed" if committed else "read_uncommitted"
        async with self._connection.consumer(isolation_level=level, fetch_max_wait_ms=10) as consumer:
            records = read_range(consumer, self.partition, *await extent(consumer, self.partition))
            return {record.key: record.value async for record in records}

    async def write(self, key: bytes, value: bytes) -> None:
        async with self._connection.producer() as producer:
            await producer.send_and_wait(self.partition.topic, value, key, partition=0)

    async def desk(self) -> Desk:
        return msgspec.json.decode((await self.read()).get(DESK, b"{}"), type=Desk)

    async def model(self) -> ModelInfo | None:
        """The deployment's, once one has been claimed."""
        return next(iter(_claims(await self.read())), None)

    async def claim(self, model: ModelInfo, *, writer: bool) -> None:
        """The first model to be claimed is the deployment's for good, and any other is refused.

        Its languages may change. They are those of the latest writer, and a worker with others is warned.
        """
        while not (claims := _claims(values := await self.read())):
            # A key for each model, so that compaction cannot remove the claim that won a race.
            await self.write(_MODEL + model.tag.encode(), msgspec.json.encode(model))
        language = values.get(_LANGUAGES, b"").decode() or claims[0].language
        claimed = msgspec.structs.replace(claims[0], language=language)
        if claimed.english_only and claimed.languages != model.languages:
            problem = f"which knows only English, so it cannot serve {model.language}"
        elif not claimed.matches(model):
            problem = f"not {model}"
        else:
            return await self._agree_on_languages(claimed, model, writer)
        raise PerchcastError(
            f"the deployment {self._name!r} uses {claimed}, {problem}; "
            f"use --model {claimed.pinned_name} --language {language}, or another --name"
        )

    async def _agree_on_languages(self, claimed: ModelInfo, model: ModelInfo, writer: bool) -> None:
        if set(claimed.languages) == set(model.languages):
            return
        if writer:
            await self.write(_LANGUAGES, model.language.encode())
        log.warning(
            "The deployment %r has served %s, and this process serves %s; give all its processes the same "
            "--language, as a worker rejects the languages that it lacks",
            self._name,
            claimed.language,
            model.language,
        )


def _claims(values: dict[bytes, bytes]) -> list[ModelInfo]:
    return [
        msgspec.json.decode(value, type=ModelInfo) for key, value in values.items() if key.startswith(_MODEL)
    ]
