"""From at least once to exactly once: take only the next link of each input partition's chain."""

from dataclasses import dataclass
from functools import partial

import msgspec
from aiokafka import ConsumerRecord

from perchcast.errors import PerchcastError
from perchcast.vectors.model import ModelInfo
from perchcast_stream.deployment import SKIP_LOST, created_anew, stop_or_skip
from perchcast_stream.envelopes import Envelope, Link
from perchcast_stream.kafka.metadata import is_anew

_ATTEMPTS = 8  # unfinished ones kept for a partition; each takes a worker that died in mid-message


class Chain(msgspec.Struct, array_like=True):
    """The offset that an input partition has reached, and the latest timestamp before it."""

    end: int
    stamp: int
    topic_id: str = ""
    former_ids: tuple[str, ...] = ()
    """Of deleted topics of the same name, which a worker that was paused may still send from."""


@dataclass
class _Attempt:
    link: Link
    offset: int
    parts: list[bytes]


class Chains:
    """Comparing ids or texts would not do: A, its correction B, and a replay of A would restore A."""

    def __init__(self, reached: dict[str, Chain], model: ModelInfo, skip_lost: bool) -> None:
        self.reached, self.replays = reached, 0
        self._model, self._stop_or_skip = model, partial(stop_or_skip, skip_lost=skip_lost)
        self._attempts: dict[str, dict[bytes, _Attempt]] = {}

    def take(self, record: ConsumerRecord) -> Envelope | None:
        """The envelope that this record completes, unless that was taken before."""
        try:
            link = self._link(record)
        except PerchcastError as error:
            self._stop_or_skip(str(error))
            return None
        name = f"{link.topic}/{link.partition}"
        chain = self._chain(name, link)
        if self._is_replay(link, chain):
            self.replays += link.index == 0
            return None
        if (payload := self._assemble(name, link, record)) is None:
            return None
        if link.start > chain.end:  # workers never leave a hole, so nothing will come to fill it
            self._stop_or_skip(
                f"offsets {chain.end} to {link.start - 1} of {link.topic} partition {link.partition} "
                f"never reached the tree, as retention or a reset of offsets passed them; {SKIP_LOST}"
            )
        self.reached[name] = Chain(
            link.end, max(chain.stamp, link.stamp), link.topic_id or chain.topic_id, chain.former_ids
        )
        if attempts := self._attempts.get(name):
            self._attempts[name] = {key: each for key, each in attempts.items() if each.link.end > link.end}
        return Envelope(link, payload)

    def is_later_topic(self, link: Link) -> bool:
        """Whether a link that was just taken comes from a topic that was deleted and created anew."""
        return bool(self.reached[f"{link.topic}/{link.partition}"].former_ids)

    def resume_from(self, read: int) -> int:
        """Where to read again after a restart, having read up to here: chunks are held only in memory."""
        return min([read, *(each.offset for held in self._attempts.values() for each in held.values())])

    def _link(self, record: ConsumerRecord) -> Link:
        if not self._model.accepts((link := Link.of(record)).model):
            raise PerchcastError(
                f"offset {record.offset} of {record.topic} has vectors of another model ({link.model}); "
                f"stop the worker that makes them, then {SKIP_LOST}"
            )
        return link

    def _chain(self, name: str, link: Link) -> Chain:
        """All partitions of a topic that was created anew start over at once, so it is reported once."""
        if (chain := self.reached.get(name)) and chain.topic_id == link.topic_id:
            return chain
        siblings = {key: each for key, each in self.reached.items() if key.startswith(f"{link.topic}/")}
        known = max(siblings.values(), key=lambda each: each.topic_id, default=Chain(0, 0))
        if is_anew(known.topic_id, link.topic_id) and link.topic_id not in known.former_ids:
            self._stop_or_skip(created_anew(link.topic))
            known = Chain(0, 0, link.topic_id, (*known.former_ids, known.topic_id))
            for key in siblings:
                self.reached[key] = msgspec.structs.replace(known)
                self._attempts.pop(key, None)
        return self.reached.get(name) or Chain(link.start, 0, known.topic_id, known.former_ids)

    def _is_replay(self, link: Link, chain: Chain) -> bool:
        """The timestamps tell of a topic that was cut short, or created anew where there are no ids."""
        if link.topic_id in chain.former_ids:
            return True
        if link.end > chain.end:
            return False
        if link.stamp <= chain.stamp:
            return True
        self._stop_or_skip(
            f"{link.topic} has new messages at old offsets, so it was created anew; "
            "start once with --skip-lost to follow it from there"
        )
        chain.end = link.start
        return False

    def _assemble(self, name: str, link: Link, record: ConsumerRecord) -> bytes | None:
        if link.count == 1:
            return record.value
        attempts = self._attempts.setdefault(name, {})
        if link.index == 0:
            attempts[link.attempt] = _Attempt(link, record.offset, [])
            if len(attempts) > _ATTEMPTS:
                del attempts[next(iter(attempts))]
        if (attempt := attempts.get(link.attempt)) is None or link.index != len(attempt.parts):
            return None
        attempt.parts.append(record.value)
        return b"".join(attempts.pop(link.attempt).parts) if len(attempt.parts) == link.count else None
