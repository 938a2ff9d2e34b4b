"""Keep a standby's folder level with the leader's journal."""

import asyncio
import contextlib
import time
from collections.abc import AsyncGenerator

from aiokafka import TopicPartition

from perchcast.engine.warm_state import WarmState
from perchcast.state.notes import counters
from perchcast.state.snapshots import save_snapshot
from perchcast.state.store import State
from perchcast_stream.deployment import Deployment
from perchcast_stream.kafka.ranges import extent
from perchcast_stream.tasks import off_loop
from perchcast_stream.writer import journal
from perchcast_stream.writer.upkeep import SNAPSHOT_SECONDS

_POLL_SECONDS = 0.2


async def follow(deployment: Deployment, state: State) -> AsyncGenerator[WarmState, None]:
    """Gives what an engine would load, each time that the state is level.

    It ends if the journal has been cut past the state.
    """
    partition = TopicPartition(deployment.layout["journal"], 0)
    warm = await off_loop(lambda: WarmState(state))
    replayed, tidied, purged = -1, time.monotonic(), 0

    def tidy() -> None:
        nonlocal purged
        with contextlib.suppress(OSError):  # without a snapshot, a takeover is only slower
            save_snapshot(state, warm.tree)
        if purged != (purged := counters(state.notes).deletions):
            state.purge_index()
        state.shrink()

    async with deployment.connection.consumer(fetch_max_wait_ms=10) as consumer:
        while True:
            first, end = await extent(consumer, partition)
            if journal.position(state).offset < first:
                return
            if end != replayed:
                await journal.replay(consumer, partition, state, replayed := end)
                await off_loop(lambda: warm.catch_up(state))
            yield warm
            if time.monotonic() - tidied >= SNAPSHOT_SECONDS:
                await off_loop(tidy)
                tidied = time.monotonic()
            await off_loop(state.scrub)
            await asyncio.sleep(_POLL_SECONDS)
