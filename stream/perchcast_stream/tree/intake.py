"""Work out what one transaction holds. Everything here blocks, so it runs off the event loop."""

import time
from collections import deque
from dataclasses import dataclass, field

import msgspec
from aiokafka import ConsumerRecord, TopicPartition

from perchcast.engine import Engine
from perchcast.errors import Unusable
from perchcast.records import Origin, Record, Rejection
from perchcast.text.transcript import Transcript
from perchcast.vectors.embedded import Embedded
from perchcast_stream.deployment import Deployment
from perchcast_stream.envelopes import Envelope, Refusal
from perchcast_stream.kafka.control import model_tag
from perchcast_stream.tree import outputs
from perchcast_stream.tree.captions import Gatherer
from perchcast_stream.tree.chains import Chain, Chains

INPUTS = "inputs"
_BATCH_SECONDS = 0.5  # a commit takes about a tenth of this


class _Inputs(msgspec.Struct):
    """How far the state has read. It is journalled, so Kafka's group offsets are only for show."""

    offsets: dict[str, int] = {}
    chains: dict[str, Chain] = {}


@dataclass
class Batch:
    """What to publish, and what to count once that is committed."""

    records: list[Record] = field(default_factory=list)
    rejections: list[tuple[Rejection, bytes | None]] = field(default_factory=list)
    passages: list[Transcript] = field(default_factory=list)
    transcripts: int = 0
    replays: int = 0
    stamps: list[int] = field(default_factory=list)

    def outputs(self) -> list[outputs.Output]:
        return [
            *map(outputs.output, self.records),
            *(outputs.rejected(rejection, key) for rejection, key in self.rejections),
            *(
                outputs.Output("passages", (passage.source or "").encode(), msgspec.json.encode(passage))
                for passage in self.passages
            ),
        ]


class Intake:
    """Feeds the engine from the vectors topic, and the gatherer from the captions."""

    def __init__(self, engine: Engine, deployment: Deployment) -> None:
        self._engine = engine
        self.vectors = TopicPartition(deployment.layout["vectors"], 0)
        inputs = msgspec.convert(engine.db.note(INPUTS) or {}, _Inputs)
        self._chains = Chains(inputs.chains, model_tag(deployment.model), deployment.skip_lost)
        self._gatherer = Gatherer(engine.db, deployment.model.language)
        self.read: dict[TopicPartition, int] = {}
        for name, offset in inputs.offsets.items():
            topic, _, number = name.partition("/")
            if topic in (self.vectors.topic, deployment.layout.captions):
                self.read[TopicPartition(topic, int(number))] = offset

    @property
    def messages(self) -> int:
        """How many offsets of the embed stage's input are accounted for."""
        return sum(chain.end for chain in self._chains.reached.values())

    def offsets(self) -> dict[TopicPartition, int]:
        """Where to resume."""
        return self.read | {self.vectors: self._chains.resume_from(self.read[self.vectors])}

    def take(self, waiting: deque[ConsumerRecord], batch: Batch, periods: float) -> None:
        """Take records until none is left, time is up, or this many re-clustering periods have passed."""
        deadline, replays = time.monotonic() + _BATCH_SECONDS, self._chains.replays
        while waiting and time.monotonic() < deadline and self._engine.schedule.periods < periods:
            record = waiting.popleft()
            if record.topic != self.vectors.topic:
                self._caption(record, batch)
            elif envelope := self._chains.take(record):
                self._envelope(envelope, batch)
            self.read[TopicPartition(record.topic, record.partition)] = record.offset + 1
        if not waiting:
            batch.passages += self._gatherer.close_silent()
        batch.replays += self._chains.replays - replays

    def note(self) -> None:
        """Write down how far the state has read."""
        offsets = {f"{topic}/{number}": offset for (topic, number), offset in self.offsets().items()}
        self._engine.db.set_note(INPUTS, _Inputs(offsets, self._chains.reached))

    def _envelope(self, envelope: Envelope, batch: Batch) -> None:
        link = envelope.link
        if link.kind == "nothing":
            return
        batch.stamps.append(stamp := link.stamp or int(time.time() * 1000))
        if link.kind == "refusal":
            return self._reject(msgspec.msgpack.decode(envelope.payload, type=Refusal), link.origin, batch)
        item = Embedded.from_bytes(envelope.payload)
        try:
            outputs.require_room(item, self._engine.settings)
        except Unusable as error:
            return self._reject(Refusal.of(error, item.transcript.id.encode(), None), link.origin, batch)
        try:
            batch.records += self._engine.add([item], [stamp])
        except Exception as error:
            error.add_note(f"while adding {link.origin}")
            raise
        batch.transcripts += 1

    def _caption(self, record: ConsumerRecord, batch: Batch) -> None:
        try:
            batch.passages += self._gatherer.add(record)
        except Unusable as error:
            origin = Origin(record.topic, record.partition, record.offset)
            self._reject(Refusal.of(error, record.key, record.value), origin, batch)

    def _reject(self, refusal: Refusal, origin: Origin, batch: Batch) -> None:
        rejection = Rejection(
            tree_id=self._engine.tree_id,
            reason=refusal.reason,
            detail=refusal.detail,
            origin=origin,
            original=refusal.original,
        )
        batch.rejections.append((rejection, refusal.key))
