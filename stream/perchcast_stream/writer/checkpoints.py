"""Whole copies of the state in Kafka, behind which the journal is cut."""

import asyncio
import hashlib
import math
import time
import uuid
from pathlib import Path

import msgspec
from aiokafka import TopicPartition
from aiokafka.admin import RecordsToDelete

from perchcast.errors import PerchcastError
from perchcast.state.identity import remembered_settings
from perchcast.state.notes import counters
from perchcast.state.permissions import private_file
from perchcast.state.store import State
from perchcast.text.zones import DAY
from perchcast_stream.deployment import Deployment
from perchcast_stream.kafka.control import CHECKPOINT, Control
from perchcast_stream.kafka.layout import CHUNK_BYTES
from perchcast_stream.kafka.ranges import extent, read_range
from perchcast_stream.writer import journal
from perchcast_stream.writer.binding import Binding, binding_of

SCRATCH = "checkpoint-*.partial*"
_COPIES_IN_RETENTION = 3


class Manifest(msgspec.Struct, frozen=True):
    """A checkpoint counts only once a writer's transaction has put this on the control topic."""

    binding: Binding
    position: journal.Position
    key: str
    start: int
    end: int
    size: int
    sha256: str
    made: float


def is_due(last: Manifest, state: State, least_bytes: float, now: float) -> bool:
    """Whether to make a new checkpoint. On average they cost in proportion to the input, at any size.

    The journal holds what has changed since the last one, so it may grow to half the state's size. Text that
    has left the state stays in Kafka until then, which is why age counts too. A full archive is renewed
    once in its retention, so three copies in that time are in proportion as well.

    Removed text leaves the broker's disk with its log segment, which stays open for a day. So only a
    checkpoint that is made a day after a removal frees it.
    """
    grown, numbers = journal.position(state).size - last.position.size, counters(state.notes)
    if grown >= max(least_bytes, last.size / 2):
        return True
    if (days := (now - last.made) / DAY) < 1:
        return False
    retention = remembered_settings(state).retention_days or math.inf
    if numbers.deleted_at > last.made - DAY:
        return True
    has_changed = grown > 0 or numbers.removed_at > last.made - DAY
    return has_changed and (last.size <= least_bytes or days >= retention / _COPIES_IN_RETENTION)


class Checkpoints:
    """The chunks travel outside any transaction, so that a large state holds nothing up."""

    def __init__(self, deployment: Deployment, folder: Path) -> None:
        self._connection, self._layout, self._folder = deployment.connection, deployment.layout, folder
        self._partition = TopicPartition(self._layout["checkpoints"], 0)

    async def latest(self) -> Manifest | None:
        value = (await Control(self._connection, self._layout).read(committed=True)).get(CHECKPOINT)
        return msgspec.json.decode(value, type=Manifest) if value else None

    async def upload(self) -> Manifest:
        """Copy the state's last commit to Kafka. The writer need not stop."""
        key, file = self._scratch()
        try:
            binding, position = await asyncio.to_thread(self._copy, file)
            offsets, digest = [], hashlib.sha256()
            async with self._connection.producer(compression_type="lz4") as producer:
                with file.open("rb") as source:
                    while chunk := source.read(CHUNK_BYTES):
                        digest.update(chunk)
                        sent = await producer.send_and_wait(self._partition.topic, chunk, key.encode(), 0)
                        offsets.append(sent.offset)
            size = file.stat().st_size
        finally:
            file.unlink(missing_ok=True)
        start, end = offsets[0], offsets[-1] + 1
        return Manifest(binding, position, key, start, end, size, digest.hexdigest(), time.time())

    def _copy(self, file: Path) -> tuple[Binding, journal.Position]:
        with State(self._folder) as state:
            # The copy may be of a later commit. Then the journal is only cut a little less.
            binding, position = binding_of(state), journal.position(state)
            state.copy_to(file)
        assert binding is not None
        return binding, position

    async def download(self, manifest: Manifest) -> Path:
        """A checked copy, in the state's folder."""
        file, digest = self._scratch()[1], hashlib.sha256()
        async with self._connection.consumer() as consumer:
            first, end = await extent(consumer, self._partition)
            with private_file(file).open("wb") as target:
                async for record in read_range(
                    consumer, self._partition, max(first, manifest.start), min(end, manifest.end)
                ):
                    if record.key == manifest.key.encode():
                        digest.update(record.value)
                        target.write(record.value)
        if digest.hexdigest() != manifest.sha256:
            file.unlink()
            raise PerchcastError(
                f"the checkpoint in {self._partition.topic} is incomplete or damaged; "
                "give --state a recent backup"
            )
        return file

    async def cut_behind(self, manifest: Manifest) -> None:
        """Delete what a committed checkpoint has made needless."""
        async with self._connection.admin() as admin:
            await admin.delete_records(
                {
                    self._partition: RecordsToDelete(manifest.start),
                    TopicPartition(self._layout["journal"], 0): RecordsToDelete(manifest.position.offset),
                }
            )

    def _scratch(self) -> tuple[str, Path]:
        key = uuid.uuid4().hex
        return key, self._folder / f"checkpoint-{key}.partial"
