"""The one writer: fence, recover, then a transaction for each batch."""

import asyncio
import contextlib
import logging
import math
import time
import uuid
from pathlib import Path

import numpy as np

from perchcast.codes.tree import Tree
from perchcast.engine import Engine
from perchcast.errors import PerchcastError
from perchcast.settings import Settings
from perchcast.state import published
from perchcast_stream.deployment import Deployment
from perchcast_stream.kafka.control import WRITER, Control
from perchcast_stream.metrics import TreeMetrics
from perchcast_stream.tasks import off_loop
from perchcast_stream.tree.checkpoints import Checkpoints, Manifest
from perchcast_stream.tree.counting import Tally
from perchcast_stream.tree.feed import FETCHING, Feed
from perchcast_stream.tree.intake import Batch, Intake
from perchcast_stream.tree.outputs import Output, output
from perchcast_stream.tree.reclusterer import Reclusterer
from perchcast_stream.tree.recovery import Recovery
from perchcast_stream.tree.transactions import Transactions
from perchcast_stream.tree.upkeep import Upkeep

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.2  # input ends the wait at once; this is how late anything else is noticed
_HEARTBEAT_SECONDS = 3
_PARTITIONS_SECONDS = 30


class TreeStage:
    """With `messages`, it serves a finite input as `discover` does, and ends once that is clustered."""

    name = "tree"

    def __init__(
        self,
        deployment: Deployment,
        folder: Path,
        settings: Settings,
        metrics: TreeMetrics,
        messages: int | None = None,
    ) -> None:
        self._deployment, self.folder, self._settings, self._metrics = deployment, folder, settings, metrics
        self._messages = messages
        self._control = Control(deployment.connection, deployment.layout)
        self._recovery = Recovery(deployment, folder)
        self._writer: bytes | None = None
        self._heard = 0.0
        self.ready = False

    def tree(self) -> Tree | None:
        """For queries, from any thread."""
        return self._engine.tree if self.ready else None

    async def check(self) -> None:
        """Refuse a state that cannot serve, and disturb nothing."""
        await self._recovery.check()

    async def run(self, stopping: asyncio.Event) -> None:
        """Work until told to stop. After a failure it can be run again, unless another writer has begun."""
        await self._announce()
        connection, layout = self._deployment.connection, self._deployment.layout
        async with contextlib.AsyncExitStack() as stack:
            self._reclusterer = Reclusterer(self.folder, self._settings, self._metrics)
            stack.callback(self._reclusterer.close)
            # Starting the producer fences the old writer, and settles its last transaction. Only then is
            # the journal final. The back-off is also the wait for one transaction to make way for the next.
            producer = await stack.enter_async_context(
                connection.producer(transactional_id=layout["tree"], retry_backoff_ms=20)
            )
            self._transactions = Transactions(producer, layout, self._metrics)
            db, manifest = await self._recovery.restore()
            stack.enter_context(db)
            self._engine = engine = await off_loop(lambda: Engine(db, self._settings, self._deployment.model))
            await off_loop(lambda: load_kernels(engine.model.dimensions))
            checkpoints = Checkpoints(self._deployment, self.folder)
            manifest = manifest or await self._adopt(checkpoints)
            self._upkeep = Upkeep(
                engine, checkpoints, manifest, self._deployment.checkpoint_mb, self._metrics
            )
            stack.callback(self._upkeep.close)
            self._intake, self._tally = Intake(engine, self._deployment), Tally(engine, self._metrics)
            consumer = await stack.enter_async_context(connection.consumer(**FETCHING))
            self._feed = Feed(consumer, self._deployment, self._intake.read)
            await self._feed.follow_partitions()
            await self._commit(Batch(), [])
            log.info("Writing tree %s, of %d leaves, in %s", engine.tree_id, engine.tree.leaves, self.folder)
            self.ready = True
            try:
                await self._work(stopping)
            finally:
                self.ready = False
            await self._upkeep.snapshot()

    async def _announce(self) -> None:
        """A timeout looks the same as being fenced, so the control topic says who began last."""
        if self._writer is None:
            writer = uuid.uuid4().hex.encode()
            await self._control.write(WRITER, writer)
            self._writer = writer
        elif (await self._control.read()).get(WRITER) != self._writer:
            raise PerchcastError(
                f"fenced: another tree writer has taken over {self._deployment.layout.name!r}; "
                "run only one, and give further processes --role embed"
            )

    async def _adopt(self, checkpoints: Checkpoints) -> Manifest:
        """A state that is new to Kafka starts as a checkpoint, and publishes what it already knows."""
        db = self._engine.db
        await off_loop(db.commit)
        manifest = await checkpoints.upload()
        known = [*map(output, published.topics(db, retired=True)), *map(output, published.stories(db))]
        await self._transactions.commit_checkpoint(manifest, known)
        return manifest

    async def _work(self, stopping: asyncio.Event) -> None:
        engine, reclusterer, followed = self._engine, self._reclusterer, time.monotonic()
        while not stopping.is_set() and not (self._all_read() and not engine.schedule.waiting):
            if reclusterer.available and self._reclustering_due():
                reclusterer.start()
            if self._held_back():
                await reclusterer.wait(_POLL_SECONDS)
            else:
                await self._feed.fill(_POLL_SECONDS)
            await self._step()
            await self._upkeep.tend(self._transactions)
            if time.monotonic() - followed >= _PARTITIONS_SECONDS:
                await self._feed.follow_partitions()
                followed = time.monotonic()

    def _all_read(self) -> bool:
        return self._messages is not None and self._intake.messages >= self._messages

    def _reclustering_due(self) -> bool:
        if self._messages is None:
            return self._engine.reclustering_due()
        return self._all_read() or self._engine.schedule.periods >= 1

    def _held_back(self) -> bool:
        """In a backlog, input waits for the topics, which would otherwise describe only its start."""
        return self._reclusterer.running and (
            self._messages is not None or self._engine.reclustering_overdue()
        )

    async def _step(self) -> None:
        batch, generations = Batch(), self._reclusterer.collect()
        # A batch ends where a re-clustering becomes due, or overdue. One that keeps failing stops nothing.
        periods = 1 if self._reclusterer.available else 2 if self._reclusterer.running else math.inf
        held_back, started = self._held_back(), time.perf_counter()

        def work() -> list[Output]:
            for generation in generations:
                batch.records += self._engine.adopt(generation)
            if not held_back:
                self._intake.take(self._feed.waiting, batch, periods)
            return batch.outputs()

        outputs = await off_loop(work)
        if outputs or generations or self._intake.read != self._committed:
            self._metrics.steps.labels("engine").observe(time.perf_counter() - started)
            await self._commit(batch, outputs)
        elif time.monotonic() - self._heard >= _HEARTBEAT_SECONDS:
            await self._transactions.commit_offsets(self._intake.offsets())
            self._heard = time.monotonic()

    async def _commit(self, batch: Batch, outputs: list[Output]) -> None:
        self._intake.note()
        await self._transactions.commit(outputs, self._engine.db, self._intake.offsets())
        self._committed, self._heard = dict(self._intake.read), time.monotonic()
        self._tally.count(batch)


def load_kernels(dimensions: int) -> None:
    """Use a toy tree, so that the first transcript waits less for the compiler."""
    tree = Tree(dimensions, 4)
    tree.code(tree.insert(np.eye(2, dimensions, dtype=np.int8), np.arange(2, dtype=np.uint32))[0], 1)
    tree.depth(0)
