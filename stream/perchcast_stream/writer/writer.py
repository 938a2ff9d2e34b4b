"""The writer's loop: a transaction for each batch."""

import time
from dataclasses import dataclass, field

import msgspec

from perchcast.engine.pipeline import Engine
from perchcast.state.store import State
from perchcast.topics.schedule import Action, Flow
from perchcast_stream.kafka.control import DESK, Desk
from perchcast_stream.metrics.series import TreeMetrics
from perchcast_stream.tasks import off_loop
from perchcast_stream.writer.feed import Feed
from perchcast_stream.writer.intake import Batch, Intake
from perchcast_stream.writer.outputs import Output
from perchcast_stream.writer.reclusterer import Reclusterer
from perchcast_stream.writer.tally import Tally
from perchcast_stream.writer.transactions import Transactions
from perchcast_stream.writer.upkeep import Upkeep

_POLL_SECONDS = 0.2  # input ends the wait at once; this is how late anything else is noticed
_HEARTBEAT_SECONDS = 3
_PARTITIONS_SECONDS = 30


@dataclass
class Writer:
    """It lasts from a recovery to the next failure."""

    state: State
    engine: Engine
    feed: Feed
    intake: Intake
    reclusterer: Reclusterer
    transactions: Transactions
    upkeep: Upkeep
    tally: Tally
    metrics: TreeMetrics
    _heard: float = 0
    _followed: float = field(default_factory=time.monotonic)
    _has_background_work: bool = False
    _desk: Desk | None = None

    async def turn(self, flow: Flow) -> None:
        """Do what the engine calls for, commit it, and return within about a second."""
        pause = 0 if self._has_background_work or self.engine.is_reading else _POLL_SECONDS
        if self.engine.next_action(flow) is Action.RECLUSTER:
            self.reclusterer.start(self.engine.start_reclustering())
        if self.engine.next_action(flow) is Action.WAIT:
            await self.reclusterer.wait(pause)
        else:
            self.intake.advance(await self.feed.fill(pause))
        await self._work(flow)
        await self.upkeep.tend(self.transactions, self.intake)
        if time.monotonic() - self._followed >= _PARTITIONS_SECONDS:
            await self.follow_partitions()

    async def follow_partitions(self) -> None:
        self.intake.follow(await self.feed.follow_partitions(self.intake.positions()))
        self._followed = time.monotonic()

    async def commit(self, batch: Batch, outputs: list[Output]) -> None:
        self.intake.save()
        if (desk := Desk(self.state.zone.name, self.engine.watch_names)) != self._desk:
            outputs, self._desk = [Output("control", DESK, msgspec.json.encode(desk)), *outputs], desk
        await self.transactions.commit(outputs, self.state, self.intake.offsets())
        self._heard = time.monotonic()
        self.tally.count(batch)

    async def _work(self, flow: Flow) -> None:
        batch, started = Batch(), time.perf_counter()
        generation = self.reclusterer.collect(self.engine.reclustering_failed)

        def work() -> list[Output]:
            if generation:
                batch.records += self.engine.adopt(generation)
            records, self._has_background_work = self.engine.run_background_step()
            batch.records += records
            self.intake.take(self.feed.waiting, batch, flow)
            self.intake.save()
            return batch.outputs()

        outputs = await off_loop(work)
        if outputs or self.state.changed:
            self.metrics.steps.labels("engine").observe(time.perf_counter() - started)
            await self.commit(batch, outputs)
        elif time.monotonic() - self._heard >= _HEARTBEAT_SECONDS:
            await self.transactions.commit_offsets(self.intake.offsets())
            self._heard = time.monotonic()
