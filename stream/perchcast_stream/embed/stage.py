"""The Faust application that embeds."""

import asyncio
import contextlib
import dataclasses
import logging
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import faust
from aiokafka import AIOKafkaProducer, TopicPartition
from aiokafka.errors import KafkaError
from faust.app import base
from yarl import URL

from perchcast.errors import PerchcastError
from perchcast.vectors.embedder import Embedder
from perchcast_stream.deployment import Deployment
from perchcast_stream.embed.converter import Converter
from perchcast_stream.embed.driver import FAUST_LOG, Consumer, Run, Transport
from perchcast_stream.envelopes import Envelope
from perchcast_stream.metrics.series import EmbedMetrics
from perchcast_stream.tasks import Interrupted, until_first

log = logging.getLogger(__name__)

_AT_ONCE = 2  # one run is tokenised while the model has the other
_COMMIT_SECONDS = 0.5
_STOP_SECONDS = 5
_SEND_SECONDS = 60  # an idempotent producer would retry for ever


class _App(faust.App):
    """Only a consumer: no tables, web server or folders, nor Faust's producer, which confirms nothing."""

    logger = FAUST_LOG
    consumer: Consumer

    class BootStrategy(base.BootStrategy):
        enable_kafka_producer = False
        enable_web = False

    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment
        super().__init__(
            deployment.layout["embed"],
            loop=asyncio.get_running_loop(),
            web_enabled=False,
            key_serializer="raw",
            value_serializer="raw",
            topic_allow_declare=False,
            topic_disable_leader=True,
            stream_buffer_maxsize=_AT_ONCE,
            stream_recovery_delay=0,
            stream_wait_empty=False,
        )

    def _new_transport(self) -> Transport:
        transport = Transport([URL("kafka://")], self, loop=self.loop)
        transport.deployment = self._deployment
        return transport

    def _create_directories(self) -> None:
        pass


class EmbedStage:
    """Embeds runs of messages side by side, delivers them in order, and only then commits their offsets."""

    name = "embed"

    def __init__(self, deployment: Deployment, embedder: Embedder, metrics: EmbedMetrics) -> None:
        self._deployment, self._metrics = deployment, metrics
        self._converter = Converter(embedder, metrics, deployment.key_as_id)
        self._pool = ThreadPoolExecutor(
            min(_AT_ONCE, deployment.threads or _AT_ONCE), thread_name_prefix="convert"
        )
        self.ready = False

    async def run(self, stopping: asyncio.Event) -> None:
        """Work until told to stop. Run again after a failure, it resumes from the group's offsets."""
        await asyncio.to_thread(self._converter.check_model)
        self._taken: dict[TopicPartition, int] = {}
        self._delivered: dict[TopicPartition, int] = {}
        self._converting: asyncio.Queue[tuple[Run, asyncio.Future[list[Envelope]]]] = asyncio.Queue(
            _AT_ONCE - 1
        )
        self._app = app = _App(self._deployment)
        app.agent(app.topic(*self._deployment.layout.embedded, acks=False), name="embed")(self._agent)
        app.on_partitions_revoked.connect(self._on_revoked)
        app.on_rebalance_complete.connect(self._on_assigned)
        async with self._deployment.connection.producer() as producer:
            try:
                await until_first(self._run_faust(), self._deliver(producer), self._commit(), stopping.wait())
            finally:
                self.ready = False
                await asyncio.wait([asyncio.ensure_future(self._leave())], timeout=_STOP_SECONDS)

    async def _run_faust(self) -> None:
        await until_first(self._start_faust(), self._app._crashed.wait())
        reason = self._app.crash_reason
        raise reason if isinstance(reason, PerchcastError | KafkaError) else KafkaError(repr(reason))

    async def _start_faust(self) -> None:
        await self._app.start()
        await self._app.wait_until_stopped()

    async def _agent(self, runs: faust.StreamT) -> None:
        try:
            async for run in runs:
                await self._take(run)
        except Exception as error:  # Faust would restart the agent, and go on past the run
            await self._app.crash(error)

    async def _take(self, run: Run) -> None:
        taken = max(self._taken.get(run.partition, 0), run.resumed)
        if run.start > taken:  # Faust dropped a run in a rebalance
            await self._app.consumer.seek_to_committed()
        elif run.end > taken:
            run = dataclasses.replace(run, start=taken, records=[r for r in run.records if r.offset >= taken])
            work = asyncio.get_running_loop().run_in_executor(self._pool, self._converter.convert, run)
            await self._converting.put((run, work))
            self._taken[run.partition] = run.end

    async def _deliver(self, producer: AIOKafkaProducer) -> None:
        while True:
            run, work = await self._converting.get()
            envelopes = await work
            try:
                with self._metrics.steps.labels("send").time():
                    await asyncio.wait_for(self._send(producer, envelopes), _SEND_SECONDS)
            except TimeoutError:
                raise Interrupted(
                    f"Kafka did not take its vectors in {_SEND_SECONDS} s; are enough replicas in sync?"
                ) from None
            self._delivered[run.partition] = run.end
            self._metrics.messages.inc(len(run.records))

    async def _send(self, producer: AIOKafkaProducer, envelopes: Iterable[Envelope]) -> None:
        """Each batch is confirmed before the next leaves, so a failure cannot leave a hole in the chain."""
        topic, batch = self._deployment.layout["vectors"], producer.create_batch()
        for envelope in envelopes:
            for value, headers in envelope.records():
                while batch.append(timestamp=None, key=None, value=value, headers=headers) is None:
                    await (await producer.send_batch(batch, topic, partition=0))
                    batch = producer.create_batch()
        await (await producer.send_batch(batch, topic, partition=0))

    async def _commit(self) -> None:
        while True:
            await asyncio.sleep(_COMMIT_SECONDS)
            await self._acknowledge()

    async def _acknowledge(self) -> None:
        if self._delivered:
            await self._app.consumer.acknowledge(self._delivered)

    async def _on_revoked(self, *_: Any, **__: Any) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._acknowledge(), _STOP_SECONDS)

    async def _on_assigned(self, *_: Any, **__: Any) -> None:
        held = sorted(self._app.consumer.assignment())
        log.info("Embedding %s", ", ".join(f"{topic}/{number}" for topic, number in held) or "no partition")
        self.ready = True

    async def _leave(self) -> None:
        if not self._app.crashed:
            await self._on_revoked()
        await self._app.stop()
