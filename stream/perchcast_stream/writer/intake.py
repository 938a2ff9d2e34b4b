"""Work out what one transaction holds. Everything here blocks, so it runs off the event loop."""

import time
from collections import deque
from dataclasses import dataclass, field, replace

import msgspec
from aiokafka import ConsumerRecord, TopicPartition

from perchcast.commands import parse_command
from perchcast.engine.airings import digest
from perchcast.engine.pipeline import Engine
from perchcast.errors import PerchcastError, Unusable
from perchcast.records import Answer, Origin, Record, Rejection
from perchcast.state.store import State
from perchcast.text.transcript import Transcript
from perchcast.topics.schedule import Action, Flow
from perchcast.vectors.embedded import Embedded
from perchcast_stream.deployment import Deployment, created_anew, stop_or_skip
from perchcast_stream.envelopes import Envelope, Link, Refusal, default_id
from perchcast_stream.kafka.layout import ANSWER_KEY
from perchcast_stream.kafka.metadata import is_anew
from perchcast_stream.writer import outputs
from perchcast_stream.writer.captions import Gatherer
from perchcast_stream.writer.chains import Chain, Chains
from perchcast_stream.writer.feed import Positions
from perchcast_stream.writer.quarantine import Quarantine

INPUTS = "inputs"
_BATCH_SECONDS = 0.5  # a commit takes about a tenth of this


class _Inputs(msgspec.Struct):
    """How far the state has read. It is journalled, so Kafka's group offsets are only for show."""

    offsets: dict[str, int] = {}
    chains: dict[str, Chain] = {}
    topic_ids: dict[str, str] = {}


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
    """Feeds the engine from the vectors and the commands, and the gatherer from the captions."""

    def __init__(self, state: State, engine: Engine, deployment: Deployment, quarantine: Quarantine) -> None:
        self._state, self._engine, self._quarantine = state, engine, quarantine
        self._vectors = TopicPartition(deployment.layout["vectors"], 0)
        inputs = state.notes.get(INPUTS, _Inputs) or _Inputs()
        self._chains = Chains(inputs.chains, deployment.model, deployment.skip_lost)
        self._gatherer = Gatherer(state, deployment.model.languages)
        self._commands = deployment.layout["commands"]
        self._passages = deployment.layout["passages"]
        read = self._vectors.topic, deployment.layout.captions, self._commands
        self._ids = {topic: deployment.topic_ids.get(topic, "") for topic in read}
        anew = [topic for topic in read if is_anew(inputs.topic_ids.get(topic, ""), self._ids[topic])]
        for topic in anew:
            stop_or_skip(created_anew(topic), deployment.skip_lost)
        self._taken: Positions = {}
        self._unflushed: list[Origin] = []
        for name, offset in inputs.offsets.items():
            topic, _, number = name.partition("/")
            if topic not in anew:
                self._taken[TopicPartition(topic, int(number))] = offset

    def positions(self) -> Positions:
        """How far each partition has been taken."""
        return dict(self._taken)

    def follow(self, positions: Positions) -> None:
        """These partitions, and no others, are read from here on."""
        self._taken = dict(positions)

    def advance(self, positions: Positions) -> None:
        """There is nothing left to take before these offsets."""
        self._taken |= positions

    @property
    def messages(self) -> int:
        """How many offsets of the embed stage's input are accounted for."""
        return sum(chain.end for chain in self._chains.reached.values())

    def offsets(self) -> Positions:
        """Where to resume."""
        return self._taken | {self._vectors: self._chains.resume_from(self._taken[self._vectors])}

    def finished(self) -> dict[str, int]:
        """For each of the two topics between the stages, the offset before which nothing is needed again."""
        passages = self._chains.reached.get(f"{self._passages}/0")
        return {"vectors": self.offsets()[self._vectors], "passages": passages.end if passages else 0}

    def take(self, waiting: deque[ConsumerRecord], batch: Batch, flow: Flow) -> None:
        """Take records until none is left, time is up, or the engine calls for something else."""
        deadline, replays = time.monotonic() + _BATCH_SECONDS, self._chains.replays
        while waiting and time.monotonic() < deadline and self._engine.next_action(flow) is Action.TAKE:
            record = waiting.popleft()
            if record.topic == self._commands:
                self._command(record, batch)
            elif record.topic != self._vectors.topic:
                self._caption(record, batch)
            elif envelope := self._chains.take(record):
                self._envelope(envelope, batch)
            self._taken[TopicPartition(record.topic, record.partition)] = record.offset + 1
        self._flush(batch)
        if not waiting:
            batch.passages += self._gatherer.close_silent()
        batch.replays += self._chains.replays - replays

    def save(self) -> None:
        """Write down how far the state has read."""
        offsets = {f"{topic}/{number}": offset for (topic, number), offset in self.offsets().items()}
        self._state.notes.set(INPUTS, _Inputs(offsets, self._chains.reached, self._ids))

    def _envelope(self, envelope: Envelope, batch: Batch) -> None:
        link = envelope.link
        if link.kind == "nothing":
            return
        batch.stamps.append(stamp := link.stamp or int(time.time() * 1000))
        if link.kind == "refusal":
            return self._reject(msgspec.msgpack.decode(envelope.payload, type=Refusal), link.origin, batch)
        item = replace(envelope.embedded(), is_passage=link.topic == self._passages)
        try:
            self._engine.check(item.transcript)
            if (cause := self._quarantine.verdict(link.origin)) is not None:
                raise Unusable("internal_error", cause)
            outputs.require_room(item, self._engine.settings)
        except Unusable as error:
            sent = item.transcript
            original = None if error.reason == "erased" else msgspec.json.encode(sent)
            refusal = Refusal.of(error, sent.id.encode(), original, (sent.source or "").encode())
            return self._reject(refusal, link.origin, batch)
        if is_suspect := self._quarantine.is_suspect(link.origin):  # alone, it shows whose fault it was
            self._flush(batch)
        self._unflushed.append(link.origin)
        with self._quarantine.blaming(self._unflushed):
            self._engine.take(self._with_unused_id(item, link), stamp)
        batch.transcripts += 1
        if is_suspect:
            self._flush(batch)

    def _flush(self, batch: Batch) -> None:
        if self._unflushed:
            with self._quarantine.blaming(self._unflushed):
                batch.records += self._engine.flush()
            self._unflushed = []
            self._quarantine.succeeded()

    def _with_unused_id(self, item: Embedded, link: Link) -> Embedded:
        """A topic that was created anew, here or on another cluster, uses its offsets again.

        A message that names no id corrects nothing, so it then gets its timestamp added to its default id.
        """
        transcript = item.transcript
        if transcript.id != default_id(link.origin) and not item.is_passage:
            return item
        held = self._state.transcripts.get(transcript.id)
        is_used = (
            held.digest != digest(transcript.full_text.encode())
            if held
            else self._chains.is_later_topic(link)
        )
        renamed = msgspec.structs.replace(transcript, id=f"{transcript.id}-{link.stamp}")
        return replace(item, transcript=renamed) if is_used else item

    def _command(self, record: ConsumerRecord, batch: Batch) -> None:
        if record.key == ANSWER_KEY:
            return
        self._flush(batch)
        origin = Origin(record.topic, record.partition, record.offset)
        try:
            if (cause := self._quarantine.verdict(origin)) is not None:
                raise PerchcastError(f"the writer failed on this command ({cause})")
            command = parse_command(record.value or b"")
        except PerchcastError as error:
            tree_id = self._engine.tree_id
            batch.records.append(
                Answer(tree_id=tree_id, offset=record.offset, applied=False, message=str(error))
            )
            return
        with self._quarantine.blaming([origin]):
            batch.records += self._engine.apply(command, record.offset)
        self._quarantine.succeeded()

    def _caption(self, record: ConsumerRecord, batch: Batch) -> None:
        try:
            batch.passages += self._gatherer.add(record)
        except Unusable as error:
            origin = Origin(record.topic, record.partition, record.offset)
            self._reject(Refusal.of(error, record.key, record.value, source=record.key), origin, batch)

    def _reject(self, refusal: Refusal, origin: Origin, batch: Batch) -> None:
        rejection = Rejection(
            tree_id=self._engine.tree_id,
            reason=refusal.reason,
            detail=refusal.detail,
            origin=origin,
            original=refusal.original,
            source=refusal.source,
        )
        batch.rejections.append((rejection, refusal.key))
