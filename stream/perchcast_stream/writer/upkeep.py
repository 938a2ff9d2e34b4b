"""Snapshots, checkpoints and checks. The next transaction needs none, so only damage stops the writer."""

import asyncio
import logging
import math
import sqlite3
import time
from collections.abc import Callable, Mapping

from aiokafka.errors import KafkaError

from perchcast.state.database import is_damage
from perchcast.state.identity import remembered_settings
from perchcast.state.notes import counters
from perchcast.state.store import State
from perchcast.text.zones import DAY
from perchcast_stream.deployment import Deployment
from perchcast_stream.kafka.layout import MIRRORS
from perchcast_stream.metrics.series import TreeMetrics
from perchcast_stream.tasks import off_loop
from perchcast_stream.writer import journal
from perchcast_stream.writer.checkpoints import Checkpoints, Manifest, is_due
from perchcast_stream.writer.damage import check_in_background
from perchcast_stream.writer.intake import Intake
from perchcast_stream.writer.retention import cut_expired
from perchcast_stream.writer.transactions import Transactions

log = logging.getLogger(__name__)

SNAPSHOT_SECONDS = 300
_CUTS_IN_RETENTION = 100
_PURGE_SHARE = 0.02  # of the writer's time, at most
_RETRY_SECONDS, _TOUCH_SECONDS = 60, 3600


class Upkeep:
    """Call it between transactions, when the tree holds only what is committed."""

    def __init__(
        self,
        state: State,
        snapshot: Callable[[], None],
        checkpoints: Checkpoints,
        manifest: Manifest,
        deployment: Deployment,
        metrics: TreeMetrics,
    ) -> None:
        self._state, self._snapshot = state, snapshot
        self._checkpoints, self._manifest = checkpoints, manifest
        self._deployment, self._least, self._metrics = deployment, deployment.checkpoint_mb * 2**20, metrics
        self._expiry: asyncio.Task[None] | None = None
        self._upload: asyncio.Task[Manifest] | None = None
        self._cut: asyncio.Task[None] | None = None
        self._check = asyncio.create_task(check_in_background(state))
        self._snapshot_tried, self._not_before = time.monotonic(), 0.0
        self._next_touch = self._next_purge = self._next_expiry = 0.0
        self._purged = 0

    async def tend(self, transactions: Transactions, intake: Intake) -> None:
        if time.monotonic() - self._snapshot_tried >= SNAPSHOT_SECONDS:
            await self.snapshot()
        if time.monotonic() >= self._next_touch:
            self._next_touch = time.monotonic() + _TOUCH_SECONDS
            await transactions.touch([*MIRRORS, "topics"])
        state = self._state
        if self._check.done():
            self._check.result()  # raises if it has found damage
        self._start_expiry(intake.finished())
        await self._purge_index()
        await off_loop(state.shrink)
        await off_loop(state.scrub)
        if self._upload and self._upload.done():
            upload, self._upload = self._upload, None
            try:
                manifest = upload.result()
            except (OSError, sqlite3.Error, KafkaError) as error:
                if is_damage(error):
                    raise
                log.warning("No checkpoint was made, so the journal keeps growing: %s", error)
                self._not_before = time.monotonic() + _RETRY_SECONDS
            else:
                await transactions.commit_checkpoint(manifest)
                self._manifest, self._cut = manifest, asyncio.create_task(self._cut_behind(manifest))
        grown = journal.position(state).size - self._manifest.position.size
        may_upload = self._check.done() and not self._upload and time.monotonic() >= self._not_before
        if may_upload and is_due(self._manifest, state, self._least, time.time()):
            # Kafka deletes only closed segments, and an idle journal's is closed only by a further entry.
            await transactions.commit([], state, intake.offsets())
            self._upload = asyncio.create_task(self._checkpoints.upload())
        self._metrics.journal_bytes.set(grown)
        self._metrics.checkpoint_time.set(self._manifest.made)

    def _start_expiry(self, finished: Mapping[str, int]) -> None:
        if time.monotonic() < self._next_expiry or (self._expiry and not self._expiry.done()):
            return
        seconds = (remembered_settings(self._state).retention_days or math.inf) * DAY
        self._next_expiry = time.monotonic() + min(seconds / _CUTS_IN_RETENTION, _TOUCH_SECONDS)
        if seconds < math.inf:
            self._expiry = asyncio.create_task(cut_expired(self._deployment, seconds, finished))

    async def _purge_index(self) -> None:
        """After a `delete`, which may have come just before the last stop. It reads the whole index."""
        deletions, started = counters(self._state.notes).deletions, time.monotonic()
        if deletions != self._purged and started >= self._next_purge:
            await off_loop(self._state.purge_index)
            self._purged, self._next_purge = deletions, started + (time.monotonic() - started) / _PURGE_SHARE

    async def snapshot(self) -> None:
        self._snapshot_tried = time.monotonic()
        try:
            await off_loop(self._snapshot)
        except OSError as error:
            log.warning("No snapshot was made, so the next start will be slower: %s", error)
        else:
            self._metrics.snapshot_time.set_to_current_time()

    def close(self) -> None:
        for task in filter(None, (self._upload, self._cut, self._check, self._expiry)):
            task.cancel()

    async def _cut_behind(self, manifest: Manifest) -> None:
        try:
            await self._checkpoints.cut_behind(manifest)
        except (KafkaError, OSError) as error:
            log.warning("The journal was not cut, which the next checkpoint makes up for: %s", error)
        else:
            log.info("Made a checkpoint of %d MB, and cut the journal behind it", manifest.size / 1e6)
