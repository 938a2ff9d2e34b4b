"""The one writer: fence, recover, and then write until told to stop.

A standby follows until it is elected.
"""

import asyncio
import contextlib
import gc
import logging
import shutil
import sqlite3
import time
import uuid
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from perchcast.codes.tree import Tree
from perchcast.engine.options import changed_options, require_same_options
from perchcast.engine.pipeline import Engine
from perchcast.engine.publishing import KINDS
from perchcast.engine.warm_state import WarmState
from perchcast.errors import PerchcastError
from perchcast.query.groups import records
from perchcast.settings import Settings
from perchcast.state.database import is_damage
from perchcast.state.identity import identity, remembered_settings
from perchcast.state.snapshots import OverBudget, require_budget
from perchcast.state.store import FILE, State
from perchcast.topics.schedule import Flow
from perchcast.vectors.embedder import Embedder
from perchcast_stream.deployment import Deployment
from perchcast_stream.kafka.control import WRITER, Control
from perchcast_stream.kafka.topic_admin import enforce_settings
from perchcast_stream.metrics.series import TreeMetrics
from perchcast_stream.tasks import Interrupted, off_loop
from perchcast_stream.writer import journal
from perchcast_stream.writer.checkpoints import Checkpoints, Manifest
from perchcast_stream.writer.election import Election
from perchcast_stream.writer.feed import FETCHING, Feed
from perchcast_stream.writer.following import follow
from perchcast_stream.writer.intake import Batch, Intake
from perchcast_stream.writer.outputs import output
from perchcast_stream.writer.quarantine import EngineFailed, Quarantine
from perchcast_stream.writer.reclusterer import Reclusterer
from perchcast_stream.writer.recovery import Recovery
from perchcast_stream.writer.tally import Tally
from perchcast_stream.writer.transactions import Transactions
from perchcast_stream.writer.upkeep import Upkeep
from perchcast_stream.writer.writer import Writer

log = logging.getLogger(__name__)


class TreeStage:
    """`embedder` is for the engine's own phrases. `has_backlog` says whether more input is on its way."""

    name = "tree"

    def __init__(
        self,
        deployment: Deployment,
        folder: Path,
        settings: Settings,
        metrics: TreeMetrics,
        embedder: Embedder,
        has_backlog: Callable[[], bool],
    ) -> None:
        self._deployment, self.folder, self._settings, self._metrics = deployment, folder, settings, metrics
        self._embedder, self._has_backlog = lambda: embedder, has_backlog
        self._control = Control(deployment.connection, deployment.layout)
        self._recovery = Recovery(deployment, folder)
        self._quarantine = Quarantine()
        self._announced: bytes | None = None
        self._tree: Tree | None = None
        self._warm: WarmState | None = None
        self.ready, self._entries, self._level_at = False, 0, time.time()
        self.election = (
            Election(deployment.connection, deployment.layout, lambda: self._entries)
            if deployment.standby
            else None
        )
        metrics.state_age.set_function(self.age)

    def age(self) -> float:
        """The seconds since the state was last known to be level with Kafka."""
        return time.time() - self._level_at

    def tree(self) -> Tree | None:
        """For queries, from any thread. While Kafka is down, it is the last one."""
        return self._tree

    async def check(self) -> None:
        """Refuse a state that cannot serve, and disturb nothing."""
        await self._recovery.check(self._settings)

    async def run(self, stopping: asyncio.Event) -> None:
        """Work until told to stop. After a failure it can be run again, unless another writer has begun."""
        while not stopping.is_set():
            try:
                if self.election and not self.election.leads:
                    await self._follow(self.election, stopping)
                elif await self._announce():
                    await self._write(stopping)
            except EngineFailed:
                pass  # the next writer tries the message again, or rejects it
            except sqlite3.DatabaseError as error:
                if not is_damage(error):
                    raise
                self._recovery.found_damage(error)

    async def _write(self, stopping: asyncio.Event) -> None:
        async with self._recovered() as writer:
            while not (stopping.is_set() or writer.engine.is_outdated) and (
                self.election is None or self.election.leads
            ):
                await writer.turn(Flow.BACKLOG if self._has_backlog() else Flow.LIVE)
                self._note_level(writer.state)

    async def _follow(self, election: Election, stopping: asyncio.Event) -> None:
        """Until it is elected, or must be rebuilt. A new deployment has nothing to follow yet."""
        self._announced = self._warm = None
        if await Checkpoints(self._deployment, self.folder).latest() is None:
            return await asyncio.sleep(0.2)
        try:
            state, _ = await self._recovery.restore()
        except PerchcastError as error:  # the leader may have cut what was being read
            raise Interrupted(str(error)) from error
        try:
            self._join(state)
            async with contextlib.aclosing(follow(self._deployment, state)) as levels:
                async for warm in levels:
                    if not self.ready:
                        log.info("Standing by, with a copy in %s", self.folder)
                    self._tree, self._warm, self.ready = warm.tree, warm, True
                    self._note_level(state)
                    if election.leads or stopping.is_set():
                        break
        finally:
            self.ready = False
            state.close()

    def _join(self, state: State) -> None:
        """A standby's options are checked once, and never applied. So no takeover changes them."""
        require_same_options(state, self._settings)
        self._settings = Settings(given=frozenset())
        if (served := identity(state).model).languages != self._deployment.model.languages:
            raise PerchcastError(
                f"the deployment serves --language {served.language}; give a standby the same"
            )

    def _note_level(self, state: State) -> None:
        self._entries, self._level_at = journal.position(state).entries, time.time()
        self._metrics.state_bytes.set((state.folder / FILE).stat().st_size)
        self._metrics.disk_free_bytes.set(shutil.disk_usage(state.folder).free)

    async def _announce(self) -> bool:
        """A timeout looks the same as being fenced, so the control topic says who began last.

        False if another.
        """
        if self._announced is None:
            writer = uuid.uuid4().hex.encode()
            await self._control.write(WRITER, writer)
            self._announced = writer
        elif (await self._control.read()).get(WRITER) != self._announced:
            if self.election:
                log.info("Another writer has taken over")
                self.election.resign()
                return False
            raise PerchcastError(
                f"fenced: another tree writer has taken over {self._deployment.layout.name!r}; "
                "give every writer --standby, or further processes --role embed"
            )
        return True

    @contextlib.asynccontextmanager
    async def _recovered(self) -> AsyncIterator[Writer]:
        """A writer whose state is level with Kafka."""
        deployment, metrics = self._deployment, self._metrics
        connection, layout = deployment.connection, deployment.layout
        async with contextlib.AsyncExitStack() as stack:
            reclusterer = stack.enter_context(contextlib.closing(Reclusterer(metrics)))
            # Starting the producer fences the old writer, and settles its last transaction. Only then is
            # the journal final. The back-off is also the wait for one transaction to make way for the next.
            producer = await stack.enter_async_context(
                connection.producer(transactional_id=layout["tree"], retry_backoff_ms=20)
            )
            transactions = Transactions(producer, layout, metrics)
            state, manifest = await self._recovery.restore()
            stack.enter_context(state)
            if self.election and manifest:
                self._join(state)
            engine = await off_loop(lambda: self._open_engine(state))
            async with connection.admin() as admin:
                await enforce_settings(admin, layout.mirrors(engine.settings.retention_days))
            checkpoints = Checkpoints(deployment, self.folder)
            manifest = manifest or await _adopt(state, engine, checkpoints, transactions)
            upkeep = Upkeep(state, engine.snapshot, checkpoints, manifest, deployment, metrics)
            stack.callback(upkeep.close)
            feed = Feed(await stack.enter_async_context(connection.consumer(**FETCHING)), deployment)
            intake = Intake(state, engine, deployment, self._quarantine)
            tally = Tally(state, engine, metrics)
            writer = Writer(state, engine, feed, intake, reclusterer, transactions, upkeep, tally, metrics)
            await writer.follow_partitions()
            await writer.commit(Batch(), [])
            self._settings = Settings(given=frozenset())  # they are stored now, and commands may change them
            self._tree, self.ready = engine.tree, True
            self._note_level(state)
            metrics.leading.set(1)
            log.info("Writing tree %s, of %d leaves, in %s", engine.tree_id, self._tree.leaves, self.folder)
            try:
                yield writer
            finally:
                self.ready = False
                metrics.stop_leading()
            await upkeep.snapshot()

    def _open_engine(self, state: State) -> Engine:
        """The old writer is fenced by now, so a budget that is too small must not end this one as well."""
        model, warm, self._warm = self._deployment.model, self._warm, None
        gc.collect()  # an engine that was dropped is part of a cycle, and holds a whole tree
        load_kernels(model.dimensions)
        try:
            require_budget(state, self._settings.over(remembered_settings(state)).tree_mb)
        except OverBudget as error:
            log.warning(
                "Going on with --tree-mb %d, as before: %s", remembered_settings(state).tree_mb, error
            )
            self._settings = replace(self._settings, tree_mb=remembered_settings(state).tree_mb)
        return Engine(state, changed_options(state, self._settings), model, self._embedder, warm)


async def _adopt(
    state: State, engine: Engine, checkpoints: Checkpoints, transactions: Transactions
) -> Manifest:
    """A state that is new to Kafka starts as a checkpoint, and publishes what it already knows."""
    engine.jobs.mark_unpublished()
    await off_loop(state.commit)
    manifest = await checkpoints.upload()
    sent = {kind: [row for row in state.groups(kind).after(-1, -1) if row.sent] for kind in KINDS}
    known = [*state.topics.all(), *(each for kind in KINDS for each in records(state, kind, sent[kind]))]
    await transactions.commit_checkpoint(manifest, list(map(output, known)))
    return manifest


def load_kernels(dimensions: int) -> None:
    """Use a toy tree, so that the first transcript waits less for the compiler."""
    tree = Tree(dimensions, 4)
    tree.code(tree.insert(np.eye(2, dimensions, dtype=np.int8), np.arange(2, dtype=np.uint32))[0], 1)
    tree.depth(0)
