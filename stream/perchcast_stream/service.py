"""One process of a deployment: its stages, kept running, and their HTTP endpoints."""

import asyncio
import contextlib
import logging
import os
import signal
import sqlite3
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from aiohttp import web
from aiokafka import errors
from prometheus_client.aiohttp import make_aiohttp_handler
from threadpoolctl import threadpool_limits

from perchcast.commands import Command
from perchcast.errors import PerchcastError
from perchcast.records import Answer
from perchcast.settings import Settings
from perchcast.vectors.embedder import Embedder
from perchcast_stream.deployment import Deployment
from perchcast_stream.kafka.commands import send
from perchcast_stream.kafka.connection import Unreachable
from perchcast_stream.kafka.control import Control
from perchcast_stream.kafka.provisioning import provision
from perchcast_stream.kafka.watchdog import TopicWatchdog
from perchcast_stream.metrics.lag import LagWatcher
from perchcast_stream.metrics.series import EmbedMetrics, ServiceMetrics, TreeMetrics
from perchcast_stream.tasks import Interrupted, until_first
from perchcast_stream.web import add_page
from perchcast_stream.web.access import Editing, has_token

log = logging.getLogger(__name__)

_FINISH_SECONDS = 10  # to finish the transaction in hand
_EXIT_SECONDS = 25  # within the 30 that Kubernetes allows
_LONGEST_PAUSE_SECONDS = 30
_SWITCH_SECONDS = (
    0.001  # each of a commit's round trips waits this long for the GIL; Python's default is 0.005
)
_NOT_PASSING = (
    errors.TopicAuthorizationFailedError,
    errors.GroupAuthorizationFailedError,
    errors.TransactionalIdAuthorizationFailed,
    errors.ClusterAuthorizationFailedError,
    errors.MessageSizeTooLargeError,
)


class _Stage(Protocol):
    name: str
    ready: bool

    async def run(self, stopping: asyncio.Event) -> None: ...


class Service:
    """It embeds the input if `embeds` is set, and writes the tree if it has a folder."""

    def __init__(
        self,
        deployment: Deployment,
        embedder: Embedder,
        folder: Path | None,
        settings: Settings,
        embeds: bool = True,
    ) -> None:
        self._embeds, self._was_ready = embeds, False
        self._deployment, self._embedder = deployment, embedder
        self.metrics = ServiceMetrics()
        self._lag = LagWatcher(deployment, self.metrics)
        self._stopping = asyncio.Event()
        self._stages: list[_Stage] = []
        self._tree = None
        if folder:  # each role loads only its own libraries
            from perchcast_stream.writer.stage import TreeStage

            self._tree = TreeStage(
                deployment,
                folder,
                settings,
                TreeMetrics(self.metrics),
                embedder,
                lambda: self._lag.has_backlog,
            )
            self._stages.append(self._tree)
        if embeds:
            from perchcast_stream.embed.stage import EmbedStage

            self._stages.append(EmbedStage(deployment, embedder, EmbedMetrics(self.metrics)))

    def application(self, token: str | None, edit_token: str | None = None) -> web.Application:
        """Health, and metrics without words, are open to whoever can reach the port."""
        public, private = map(make_aiohttp_handler, (self.metrics.public, self.metrics.private))

        async def metrics(request: web.Request) -> web.StreamResponse:
            with contextlib.suppress(
                sqlite3.Error, PerchcastError
            ):  # the other series will show what is wrong
                await asyncio.to_thread(self.metrics.before_scrape)
            return await (private if token and has_token(request, token) else public)(request)

        app = web.Application()
        app.router.add_get("/metrics", metrics)
        app.router.add_get("/healthz", self._health)
        app.router.add_get("/readyz", self._readiness)
        if self._tree and token:
            editing = Editing(edit_token, self._send) if edit_token else None
            add_page(
                app,
                self._tree.folder,
                token=token,
                tree=self._tree.tree,
                embedder=self._embedder,
                editing=editing,
                age=self._tree.age,
            )
        return app

    async def _send(self, command: Command) -> Answer:
        """The page's edits go through Kafka like any others, so that they survive a rebuild."""
        try:
            return await send(self._deployment.connection, self._deployment.layout, command)
        except errors.KafkaError as error:
            raise PerchcastError(f"Kafka did not take the command: {error}") from error

    async def _health(self, _: web.Request) -> web.Response:
        """A stage that cannot go on ends the process, and a restart is no cure for a broker that is down."""
        return web.Response(text="ok\n")

    async def _readiness(self, request: web.Request) -> web.Response:
        """With `?page`, one that has been ready stays so, since the page works while Kafka is down."""
        waiting = [f"the {stage.name} stage" for stage in self._stages if not stage.ready]
        waiting += [] if self._lag.kafka_up else ["Kafka"]
        self._was_ready |= not waiting
        if waiting and not (self._was_ready and "page" in request.query):
            return web.Response(status=503, text=f"waiting for {' and '.join(waiting)}\n")
        return web.Response(text="ready\n")

    async def prepare(self) -> None:
        """Create the topics, and refuse a state or a model that does not belong. No other process notices."""
        deployment, layout = self._deployment, self._deployment.layout
        async with deployment.connection.admin() as admin:
            metadata = await provision(admin, layout, deployment.partitions)
        deployment.topic_ids.update({name: topic.id for name, topic in metadata.topics.items()})
        in_use = [*layout.embedded, layout["vectors"]] if self._embeds else []
        in_use += [*layout.own_topics(), layout.captions] if self._tree else []
        self._watchdog = TopicWatchdog(deployment.connection, metadata, in_use)
        control = Control(deployment.connection, layout)
        if claimed := await control.model():
            self._embedder.continue_from(claimed)
            deployment.model = self._embedder.info
        if self._tree:
            await self._tree.check()
        await control.claim(deployment.model, writer=self._tree is not None and not deployment.standby)

    async def run(self) -> None:
        """Until a stage cannot go on, or a signal or `stop` comes."""
        sys.setswitchinterval(_SWITCH_SECONDS)
        stages = [asyncio.create_task(self._keep_running(stage)) for stage in self._stages]
        with self._stopped_by_signals(), threadpool_limits(1, "blas"):  # the model has threads of its own
            try:
                await until_first(
                    asyncio.wait(stages, return_when=asyncio.FIRST_COMPLETED),
                    self._stopping.wait(),
                    self._lag.run(),
                    self._watchdog.run(),
                    *([self._tree.election.run()] if self._tree and self._tree.election else []),
                )
                self._stopping.set()
                await asyncio.wait(stages, timeout=_FINISH_SECONDS)
            finally:
                for stage in stages:
                    stage.cancel()
                results = await asyncio.gather(*stages, return_exceptions=True)
            for result in results:
                if isinstance(result, Exception):
                    raise result

    def stop(self) -> None:
        """Finish the transaction in hand, and end `run`."""
        self._stopping.set()

    @contextlib.contextmanager
    def _stopped_by_signals(self) -> Iterator[None]:
        loop = asyncio.get_running_loop()

        def stop(*_: object) -> None:
            loop.call_soon_threadsafe(self._stopping.set)

        before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    async def _keep_running(self, stage: _Stage) -> None:
        """Trouble with Kafka passes, so the stage starts again from what was committed."""
        pause = 0.0
        while not self._stopping.is_set():
            started = time.monotonic()
            try:
                await self._deployment.connection.cluster_id()
                return await stage.run(self._stopping)
            except Unreachable:
                continue
            except _NOT_PASSING as error:
                raise PerchcastError(
                    f"Kafka refused the {stage.name} stage ({error}); docs/deployment.md lists what it needs"
                ) from error
            except (errors.KafkaError, TimeoutError, ConnectionError, Interrupted) as error:
                log.warning("The %s stage was interrupted, and starts again: %s", stage.name, error)
            except sqlite3.DatabaseError as error:
                raise PerchcastError(
                    f"cannot write the state ({error}); make room on its disk and start again, losing nothing"
                ) from error
            if time.monotonic() - started > 2 * _LONGEST_PAUSE_SECONDS:
                pause = 0
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), pause)
            pause = min(2 * pause + 0.5, _LONGEST_PAUSE_SECONDS)


def exit_soon(status: int) -> None:
    """With the broker down, Faust's thread may never end. All that matters is committed by now."""
    timer = threading.Timer(_EXIT_SECONDS - 2 * _FINISH_SECONDS, os._exit, [status])
    timer.daemon = True
    timer.start()
