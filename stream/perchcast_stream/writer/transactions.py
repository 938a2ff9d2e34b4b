"""The order in which things are committed."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterable, Mapping

import msgspec
from aiokafka import AIOKafkaProducer, TopicPartition
from aiokafka.errors import IllegalOperation, KafkaError

from perchcast.state.store import State
from perchcast_stream.kafka.control import CHECKPOINT
from perchcast_stream.kafka.layout import Layout
from perchcast_stream.metrics.series import TreeMetrics
from perchcast_stream.tasks import Interrupted, off_loop
from perchcast_stream.writer import journal
from perchcast_stream.writer.checkpoints import Manifest
from perchcast_stream.writer.outputs import Output

Offsets = Mapping[TopicPartition, int]
_COMMIT_SECONDS = 60  # Kafka aborts a transaction that is open for longer, but aiokafka would retry for ever


class Transactions:
    """After any failure here, drop the engine and recover: an abort would not undo the tree."""

    def __init__(self, producer: AIOKafkaProducer, layout: Layout, metrics: TreeMetrics) -> None:
        self._producer, self._layout, self._steps = producer, layout, metrics.steps

    async def commit(self, outputs: Iterable[Output], db: State, offsets: Offsets) -> None:
        """Publish results, their journal entry and their offsets, or none of them. Then store the state."""
        with self._steps.labels("commit").time():
            async with self._transaction():
                await asyncio.gather(
                    self._send(outputs),
                    journal.append(self._producer, self._layout["journal"], db),
                    self._producer.send_offsets_to_transaction(offsets, self._layout["tree"]),
                )
        with self._steps.labels("store").time():
            await off_loop(db.commit)

    async def commit_offsets(self, offsets: Offsets) -> None:
        """An idle writer learns only this way that it is fenced. It also keeps its ids from expiring."""
        async with self._transaction():
            await self._producer.send_offsets_to_transaction(offsets, self._layout["tree"])

    async def touch(self, parts: Iterable[str]) -> None:
        """Put a transaction's marker, which no consumer sees, on these topics.

        Kafka closes a segment only when something is written after it, so an idle topic is never compacted.
        """
        async with self._transaction():
            for part in parts:
                self._producer._txn_manager.maybe_add_partition_to_txn(TopicPartition(self._layout[part], 0))

    async def commit_checkpoint(self, manifest: Manifest, outputs: Iterable[Output] = ()) -> None:
        """In a transaction, so that a fenced writer's checkpoint never counts."""
        async with self._transaction():
            await self._send(outputs)
            await self._producer.send_and_wait(
                self._layout["control"], msgspec.json.encode(manifest), CHECKPOINT, 0
            )

    async def _send(self, outputs: Iterable[Output]) -> None:
        sent = [await self._producer.send(self._layout[part], value, key) for part, key, value in outputs]
        await asyncio.gather(*sent)  # aiokafka commits even when a send was rejected

    @contextlib.asynccontextmanager
    async def _transaction(self) -> AsyncIterator[None]:
        """With no abort, which can hang: the next producer's start aborts whatever is left open."""
        try:
            async with asyncio.timeout(_COMMIT_SECONDS):
                await self._producer.begin_transaction()
                yield
                await self._producer.commit_transaction()
        except TimeoutError:
            raise Interrupted(
                f"Kafka did not take a transaction in {_COMMIT_SECONDS} s; are enough replicas in sync?"
            ) from None
        except (IllegalOperation, AssertionError) as error:
            # Once its sender has met an error, such as being fenced, aiokafka reports any call as misuse.
            raise KafkaError(f"the transaction has already failed: {error}") from error
