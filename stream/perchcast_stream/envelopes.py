"""What crosses the vectors topic, from the embed stage to the tree stage."""

import contextlib
import re
import uuid
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, Self

import msgspec
from aiokafka import ConsumerRecord

from perchcast.errors import PerchcastError, Reason, Unusable
from perchcast.records import Origin
from perchcast.text.transcript import MAX_MESSAGE_BYTES, MAX_NAME_CHARACTERS
from perchcast.vectors.embedded import Embedded
from perchcast_stream.kafka.layout import chunks

_HEADER = "link.1"  # the number is the format's
_ORIGINAL_BYTES = MAX_MESSAGE_BYTES + 2**19  # in base64, and with its key, a rejection then fits one record
_KEY_BYTES = 2**16
_DETAIL_CHARACTERS = 1000
_SOURCE = re.compile(rb'"(?:source|station|channel)"\s*:\s*("(?:[^"\\]|\\.){1,512}")', re.IGNORECASE)
_LAST_STAMP = 2**42  # the year 2109; a producer can write any number


class Link(msgspec.Struct, array_like=True, frozen=True):
    """A link in an input partition's chain. It accounts for the offsets from `start` up to `end`.

    Its message, if it has one, is at `end - 1`. The offsets before that hold nothing to read: they are
    transactions' markers, aborted messages, or compacted away.
    """

    topic: str
    partition: int
    start: int
    end: int
    stamp: int
    kind: Literal["transcript", "refusal", "nothing"]
    model: str
    attempt: bytes = b""
    index: int = 0
    count: int = 1
    topic_id: str = ""
    """Kafka's id of the topic; empty from an older worker or broker."""

    @property
    def origin(self) -> Origin:
        return Origin(self.topic, self.partition, self.end - 1)

    @classmethod
    def of(cls, record: ConsumerRecord) -> Self:
        """The link that a record on the vectors topic carries."""
        try:
            return msgspec.msgpack.decode(dict(record.headers)[_HEADER], type=cls)
        except (KeyError, TypeError, msgspec.DecodeError):
            raise PerchcastError(
                f"offset {record.offset} of {record.topic} is not from a worker of this version; "
                "upgrade the tree writer, or start once with --skip-lost to pass over it"
            ) from None


class Refusal(msgspec.Struct, array_like=True):
    """Why a message cannot be used. The tree stage publishes it, so that a replay does not double it."""

    reason: Reason
    detail: str
    key: bytes | None
    original: bytes | None
    source: str | None = None

    @classmethod
    def of(cls, error: Unusable, key: bytes | None, value: bytes | None, source: bytes | None = None) -> Self:
        """One of bounded size. Without a `source`, one is looked for in the value, however broken that is."""
        original = value if len(value or b"") <= _ORIGINAL_BYTES else None
        if source is None and (named := _SOURCE.search(value or b"")):
            with contextlib.suppress(msgspec.DecodeError):
                source = msgspec.json.decode(named[1].decode(errors="replace")).encode()
        name = source.decode(errors="replace")[:MAX_NAME_CHARACTERS] if source else None
        return cls(error.reason, error.detail[:_DETAIL_CHARACTERS], key and key[:_KEY_BYTES], original, name)


class Envelope(msgspec.Struct):
    """A link and its whole payload: an `Embedded`, a `Refusal`, or nothing."""

    link: Link
    payload: bytes

    def embedded(self) -> Embedded:
        """The payload of a transcript. Workers of format 1 served one language, which only the link names."""
        item = Embedded.from_bytes(self.payload)
        return item if item.language else replace(item, language=self.link.model.partition("/")[2])

    def records(self) -> Iterator[tuple[bytes, list[tuple[str, bytes]]]]:
        """The value and headers of each chunk. Two workers' attempts at one message can interleave."""
        parts = chunks(self.payload)
        attempt = uuid.uuid4().bytes if len(parts) > 1 else b""
        for index, part in enumerate(parts):
            link = msgspec.structs.replace(self.link, attempt=attempt, index=index, count=len(parts))
            yield part, [(_HEADER, msgspec.msgpack.encode(link))]


def stamp_of(record: ConsumerRecord) -> int:
    """A record's timestamp in milliseconds, or 0 if it has none that could be true."""
    return record.timestamp if 0 < (record.timestamp or 0) < _LAST_STAMP else 0


def default_id(record: ConsumerRecord | Origin) -> str:
    """The id of a message that names none."""
    return f"{record.topic}-{record.partition}-{record.offset}"
