"""Records as Kafka takes them. None may be too large, for a send that fails would fail again for ever."""

from typing import NamedTuple

import msgspec

from perchcast.engine.arrival import parts
from perchcast.errors import Unusable
from perchcast.records import (
    Alert,
    Answer,
    Assignment,
    Code,
    Mention,
    Record,
    Rejection,
    Story,
    Storyline,
    Topic,
)
from perchcast.settings import Settings
from perchcast.vectors.embedded import Embedded
from perchcast_stream.kafka.layout import ANSWER_KEY, MAX_RECORD_BYTES

_ROOM = MAX_RECORD_BYTES - 2**14  # less the key and Kafka's framing
_BESIDE_SEGMENTS = 2**17  # `meta`, names and concepts, each at its limit
_SEGMENT_BYTES = 270  # the field names and numbers of one, without its label and concepts
_LABEL_BYTES = 800  # five words of 40 characters, each of four bytes
_NODE_BYTES = 12  # nine digits, a count and two commas; a longer count means fewer nodes


class Output(NamedTuple):
    """`part` is the topic's name without the deployment's."""

    part: str
    key: bytes | None
    value: bytes


def require_room(item: Embedded, settings: Settings) -> None:
    """Refuse a transcript whose records might not fit, while the tree is still untouched."""
    for part in parts(item):
        assignment = len(part.segments) * (_SEGMENT_BYTES + _LABEL_BYTES)
        code = len(part.words) * settings.ancestors * _NODE_BYTES
        if _BESIDE_SEGMENTS + max(assignment, code) > _ROOM:
            raise Unusable(
                "too_large",
                f"{len(part.words):,} words in {len(part.segments):,} segments could give a record "
                f"of more than {MAX_RECORD_BYTES:,} bytes; send it in parts",
            )


def output(record: Record) -> Output:
    """One of the engine's records."""
    value = msgspec.json.encode(record)
    match record:
        case Code():
            return Output("codes", record.id.encode(), value)
        case Topic():
            return Output("topics", b"%d" % record.topic, value)
        case Mention():
            return Output("mentions", (record.watch or "").encode(), value)
        case Answer():
            if len(value) > _ROOM:
                message = "the watches are too many to send; list them with --state"
                return output(msgspec.structs.replace(record, applied=False, message=message, watches=None))
            return Output("commands", ANSWER_KEY, value)
        case Assignment():
            if len(value) > _ROOM:
                bare = [
                    msgspec.structs.replace(segment, concepts=[], names=[]) for segment in record.segments
                ]
                value = msgspec.json.encode(msgspec.structs.replace(record, segments=bare))
            return Output("assignments", record.id.encode(), value)
        case Story():
            return Output("stories", b"%d" % record.story, value)
        case Storyline():
            return Output("storylines", b"%d" % record.storyline, value)
        case Alert():
            return Output("alerts", f"{record.kind} {record.key}".encode(), value)


def rejected(rejection: Rejection, key: bytes | None) -> Output:
    """A rejection keeps its message's key."""
    return Output("rejected", key, msgspec.json.encode(rejection))
