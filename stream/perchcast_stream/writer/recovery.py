"""Bring a state folder level with Kafka, or say why that cannot be done."""

import asyncio
import logging
import os
import uuid
from dataclasses import dataclass
from pathlib import Path

from aiokafka import TopicPartition
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from perchcast.errors import PerchcastError
from perchcast.settings import Settings
from perchcast.state.copies import install
from perchcast.state.identity import CLUSTER, IDENTITY, Identity, identity, remembered_settings
from perchcast.state.permissions import private_folder
from perchcast.state.snapshots import require_budget
from perchcast.state.store import FILE, Damaged, InUse, NoState, State
from perchcast_stream.deployment import Deployment
from perchcast_stream.kafka.ranges import extent
from perchcast_stream.writer import journal
from perchcast_stream.writer.binding import Binding, binding_of
from perchcast_stream.writer.checkpoints import SCRATCH, Checkpoints, Manifest

log = logging.getLogger(__name__)

_LOCK_SECONDS = 30  # for a fenced writer in the same folder to notice, and exit
_MOVE = "to move it here, copy it with `perchcast backup --detach` and serve the copy under an unused --name"


@dataclass(frozen=True)
class _Local:
    binding: Binding | None
    position: journal.Position


@retry(
    retry=retry_if_exception_type(InUse),
    stop=stop_after_delay(_LOCK_SECONDS),
    wait=wait_fixed(0.2),
    reraise=True,
)
async def _open_writer(folder: Path) -> State:
    return await asyncio.to_thread(State, folder, write=True)


class Recovery:
    """Kafka holds the truth, as a checkpoint and the journal after it. The folder is the quick way there."""

    def __init__(self, deployment: Deployment, folder: Path) -> None:
        self._deployment, self._folder = deployment, folder
        self._checkpoints = Checkpoints(deployment, folder)
        self._journal = TopicPartition(deployment.layout["journal"], 0)
        self._damage: Damaged | None = None
        self._rebuilt = False

    def found_damage(self, error: Exception) -> None:
        """The next `restore` rebuilds the state. Only once, since Kafka's copy may be damaged too."""
        self._damage = Damaged(f"{self._folder / FILE} is damaged ({error}); restore a backup")
        if self._rebuilt:
            raise self._damage from error
        self._rebuilt = True

    async def check(self, settings: Settings) -> None:
        """Refuse a state that cannot serve, before its process fences a healthy writer."""
        private_folder(self._folder)
        if not os.access(self._folder, os.W_OK):
            raise PerchcastError(
                f"{self._folder} is read-only; copy it with `perchcast backup`, and serve that"
            )
        try:
            with State(self._folder, upgrade=False) as state:
                if local := self._local(state):
                    require_budget(state, settings.over(remembered_settings(state)).tree_mb)
        except (NoState, Damaged):
            return
        self._is_current(
            local, await self._checkpoints.latest(), await self._deployment.connection.cluster_id()
        )

    async def restore(self) -> tuple[State, Manifest | None]:
        """The state as of the last transaction. With no manifest, it is new to Kafka and needs a checkpoint.

        Call it only once the old writer is fenced.
        """
        cluster, manifest = await self._deployment.connection.cluster_id(), await self._checkpoints.latest()
        async with self._deployment.connection.consumer(fetch_max_wait_ms=10) as consumer:
            first, end = await extent(consumer, self._journal)
            state = await self._open(repairable=manifest is not None)
            try:
                local = self._local(state) if state else None
                current = self._is_current(local, manifest, cluster)
                if manifest is None:
                    assert state is not None
                    state.notes.set(CLUSTER, Binding(cluster, self._deployment.layout.name, uuid.uuid4().hex))
                    state.notes.set(journal.JOURNAL, journal.Position(offset=end))
                    return state, None
                if state is None or not current or journal.position(state).offset < first:
                    if state is not None:
                        state.close()
                    self._require_journal(manifest.position, first, end)
                    log.info("Rebuilding %s from a checkpoint of %d MB", self._folder, manifest.size / 1e6)
                    install(await self._checkpoints.download(manifest), self._folder)
                    state = await asyncio.to_thread(State, self._folder, write=True)
                self._require_journal(journal.position(state), first, end)
                if entries := await journal.replay(consumer, self._journal, state, end):
                    log.info("Replayed %d journal entries", entries)
                return state, manifest
            except BaseException:
                if state is not None:
                    state.close()
                raise

    async def _open(self, *, repairable: bool) -> State | None:
        damage, self._damage, state = self._damage, None, None
        try:
            if damage:
                raise damage
            state = await _open_writer(self._folder)
        except Damaged:
            if not repairable:
                raise
            log.warning("%s is damaged; it is kept beside the new one", self._folder / FILE)
            (self._folder / FILE).replace(self._folder / f"{FILE}.damaged")
        for file in self._folder.glob(SCRATCH):
            file.unlink(missing_ok=True)
        return state

    def _local(self, state: State) -> _Local | None:
        """None for a state with nothing in it to lose."""
        if state.notes.get(IDENTITY, Identity) is None:
            return None
        identity(state).model.require(self._deployment.model)
        local = _Local(binding_of(state), journal.position(state))
        return local if local.position.entries or len(state.leaves) else None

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
