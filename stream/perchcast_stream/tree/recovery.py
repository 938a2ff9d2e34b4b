"""Bring a state folder level with Kafka, or say why that cannot be done."""

import asyncio
import logging
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

from aiokafka import TopicPartition

from perchcast.errors import PerchcastError
from perchcast.state.copies import install
from perchcast.state.database import FILE, Damaged, Database, InUse, NoState
from perchcast.state.identity import CLUSTER, identity
from perchcast_stream.deployment import Deployment
from perchcast_stream.kafka.ranges import extent
from perchcast_stream.tree import journal
from perchcast_stream.tree.binding import Binding, binding_of
from perchcast_stream.tree.checkpoints import SCRATCH, Checkpoints, Manifest

log = logging.getLogger(__name__)

_LOCK_SECONDS = 30  # for a fenced writer in the same folder to notice, and exit
_MOVE = "to move it here, copy it with `perchcast backup --detach` and serve the copy under an unused --name"


@dataclass(frozen=True)
class _Local:
    binding: Binding | None
    position: journal.Position


class Recovery:
    """Kafka holds the truth, as a checkpoint and the journal after it. The folder is the quick way there."""

    def __init__(self, deployment: Deployment, folder: Path) -> None:
        self._deployment, self._folder = deployment, folder
        self._checkpoints = Checkpoints(deployment, folder)
        self._journal = TopicPartition(deployment.layout["journal"], 0)

    async def check(self) -> None:
        """Refuse a state that cannot serve, before its process fences a healthy writer."""
        try:
            with Database(self._folder) as db:
                local = self._local(db)
        except (NoState, Damaged):
            return
        self._is_current(
            local, await self._checkpoints.latest(), await self._deployment.connection.cluster_id()
        )

    async def restore(self) -> tuple[Database, Manifest | None]:
        """The state as of the last transaction. With no manifest, it is new to Kafka and needs a checkpoint.

        Call it only once the old writer is fenced.
        """
        cluster, manifest = await self._deployment.connection.cluster_id(), await self._checkpoints.latest()
        async with self._deployment.connection.consumer(fetch_max_wait_ms=10) as consumer:
            first, end = await extent(consumer, self._journal)
            db = await self._open(repairable=manifest is not None)
            try:
                local = self._local(db) if db else None
                current = self._is_current(local, manifest, cluster)
                if manifest is None:
                    assert db is not None
                    db.set_note(CLUSTER, Binding(cluster, self._deployment.layout.name, uuid.uuid4().hex))
                    db.set_note(journal.JOURNAL, journal.Position(offset=end))
                    return db, None
                if db is None or not current or journal.position(db).offset < first:
                    if db is not None:
                        db.close()
                    self._require_journal(manifest.position, first, end)
                    log.info("Rebuilding %s from a checkpoint of %d MB", self._folder, manifest.size / 1e6)
                    install(await self._checkpoints.download(manifest), self._folder)
                    db = await asyncio.to_thread(Database, self._folder, write=True)
                self._require_journal(journal.position(db), first, end)
                if entries := await journal.replay(consumer, self._journal, db, end):
                    log.info("Replayed %d journal entries", entries)
                return db, manifest
            except BaseException:
                if db is not None:
                    db.close()
                raise

    async def _open(self, *, repairable: bool) -> Database | None:
        deadline, db = time.monotonic() + _LOCK_SECONDS, None
        while db is None:
            try:
                db = await asyncio.to_thread(Database, self._folder, write=True)
            except InUse:
                if time.monotonic() > deadline:
                    raise
                await asyncio.sleep(0.2)
            except Damaged:
                if not repairable:
                    raise
                log.warning("%s is damaged; it is kept beside the new one", self._folder / FILE)
                (self._folder / FILE).replace(self._folder / f"{FILE}.damaged")
                break
        for file in self._folder.glob(SCRATCH):
            file.unlink(missing_ok=True)
        return db

    def _local(self, db: Database) -> _Local | None:
        """None for a state with nothing in it to lose."""
        if db.note("identity") is None:
            return None
        identity(db).model.require(self._deployment.model)
        local = _Local(binding_of(db), journal.position(db))
        return local if local.position.entries or db.value("SELECT count(*) > 0 FROM leaves") else None

    def _is_current(self, local: _Local | None, manifest: Manifest | None, cluster: str) -> bool:
        """Whether the folder holds a stage of the history that Kafka holds."""
        if local is None:
            return False
        bound, name = local.binding, self._deployment.layout.name
        if bound and bound.cluster != cluster:
            raise PerchcastError(
                f"{self._folder} belongs to the Kafka cluster {bound.cluster}, and this is {cluster}; "
                f"check --brokers or, {_MOVE}"
            )
        if bound and bound.name != name:
            raise PerchcastError(
                f"{self._folder} belongs to another deployment; give --name {bound.name} or, {_MOVE}"
            )
        if manifest is None and local.position.entries:
            raise PerchcastError(f"Kafka no longer has the checkpoint of {self._folder}; {_MOVE}")
        if manifest and manifest.binding != bound:
            raise PerchcastError(
                f"the deployment {name!r} already has another state than the one in {self._folder}; "
                "give --state an empty folder to have that one rebuilt, or choose an unused --name"
            )
        return manifest is not None

    def _require_journal(self, position: journal.Position, first: int, end: int) -> None:
        if not first <= position.offset <= end:
            raise PerchcastError(
                f"the state needs {self._journal.topic} from offset {position.offset}, but Kafka has only "
                f"{first} to {end}; take the newest state or backup that you have and, {_MOVE}"
            )
