"""Snapshots and checkpoints. Neither is needed for the next transaction, so a failure is only logged."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Callable

from aiokafka.errors import KafkaError

from perchcast.state.store import FILE, State
from perchcast_stream.metrics import TreeMetrics
from perchcast_stream.tasks import off_loop
from perchcast_stream.tree import journal
from perchcast_stream.tree.checkpoints import Checkpoints, Manifest
from perchcast_stream.tree.transactions import Transactions

log = logging.getLogger(__name__)

SNAPSHOT_SECONDS = 300
_CHECKPOINT_SECONDS = 86_400  # so that text leaves Kafka within a day of leaving the state
_RETRY_SECONDS = 60


class Upkeep:
    """Call it between transactions, when the tree holds only what is committed."""

    def __init__(
        self,
        state: State,
        snapshot: Callable[[], None],
        checkpoints: Checkpoints,
        manifest: Manifest,
        least_mb: float,
        metrics: TreeMetrics,
    ) -> None:
        self._state, self._snapshot = state, snapshot
        self._checkpoints, self._manifest = checkpoints, manifest
        self._least, self._metrics = least_mb * 2**20, metrics
        self._upload: asyncio.Task[Manifest] | None = None
        self._cut: asyncio.Task[None] | None = None
        self._snapshot_tried, self._not_before = time.monotonic(), 0.0

    async def tend(self, transactions: Transactions) -> None:
        if time.monotonic() - self._snapshot_tried >= SNAPSHOT_SECONDS:
            await self.snapshot()
        state = self._state
        await off_loop(state.scrub)
        if self._upload and self._upload.done():
            upload, self._upload = self._upload, None
            try:
                manifest = upload.result()
            except (OSError, sqlite3.Error, KafkaError) as error:
                log.warning("No checkpoint was made, so the journal keeps growing: %s", error)
                self._not_before = time.monotonic() + _RETRY_SECONDS
            else:
                await transactions.commit_checkpoint(manifest)
                self._manifest, self._cut = manifest, asyncio.create_task(self._cut_behind(manifest))
        grown = journal.position(state).size - self._manifest.position.size
        if not self._upload and time.monotonic() >= self._not_before and self._is_due(grown):
            self._upload = asyncio.create_task(self._checkpoints.upload())
        self._metrics.journal_bytes.set(grown)
        self._metrics.checkpoint_time.set(self._manifest.made)
        self._metrics.state_bytes.set((state.folder / FILE).stat().st_size)

    async def snapshot(self) -> None:
        self._snapshot_tried = time.monotonic()
        try:
            await off_loop(self._snapshot)
        except OSError as error:
            log.warning("No snapshot was made, so the next start will be slower: %s", error)
        else:
            self._metrics.snapshot_time.set_to_current_time()

    def close(self) -> None:
        for task in filter(None, (self._upload, self._cut)):
            task.cancel()

    def _is_due(self, grown: int) -> bool:
        """Waiting for half the state's size keeps the copying in proportion to the input, at any age."""
        aged = time.time() - self._manifest.made >= _CHECKPOINT_SECONDS
        return grown >= max(self._least, self._manifest.size / 2) or (aged and grown > 0)

    async def _cut_behind(self, manifest: Manifest) -> None:
        try:
            await self._checkpoints.cut_behind(manifest)
        except (KafkaError, OSError) as error:
            log.warning("The journal was not cut, which the next checkpoint makes up for: %s", error)
        else:
            log.info("Made a checkpoint of %d MB, and cut the journal behind it", manifest.size / 1e6)
