"""The output records. Their JSON Schema, in docs/schema.json, is generated from these classes."""

from typing import Literal

import msgspec

from perchcast.errors import Reason


class _Record(msgspec.Struct, kw_only=True):
    schema: int = 1
    tree_id: str


class Segment(msgspec.Struct, kw_only=True):
    """A stretch of a transcript on one subject. Characters are code points; times are seconds."""

    topic: int | None = None
    label: str | None = None
    confidence: float | None = None
    concepts: list[float] = []
    char_start: int
    char_end: int
    start: float | None = None
    end: float | None = None


class Assignment(_Record, kw_only=True):
    """The topic that covers most of a transcript, and each segment's. An id's highest revision stands."""

    id: str
    revision: int
    code_revision: int
    status: Literal["assigned", "pending", "empty"]
    generation: int
    topic: int | None = None
    label: str | None = None
    confidence: float | None = None
    concepts: list[float] = []
    segments: list[Segment] = []
    time: str | None
    event_time: str = ""  # always set; the default is for reading the records of earlier releases
    source: str | None
    meta: msgspec.Raw


class Code(_Record, kw_only=True):
    """How many of a transcript's words have each node among their closest ancestors."""

    id: str
    revision: int
    nodes: list[int]
    counts: list[int]


class Example(msgspec.Struct):
    """The start of a segment near a topic's centre."""

    id: str
    text: str


class Topic(_Record, kw_only=True):
    """A topic as of a generation. `born` and `retired` are generations; `size` counts sampled segments."""

    topic: int
    generation: int
    label: str
    words: list[str]
    size: int
    examples: list[Example]
    born: int
    split_from: int | None = None
    merged_into: int | None = None
    retired: int | None = None


class Story(_Record, kw_only=True):
    """A subject that is new or surging. Its times are event times, in ISO 8601."""

    story: int
    words: list[str]
    first_seen: str
    detected: str
    transcripts: list[str]


class Origin(msgspec.Struct, frozen=True):
    """Where a message stood in Kafka."""

    topic: str
    partition: int
    offset: int


class Rejection(_Record, kw_only=True):
    """A message that could not be used. `original` is its bytes in base64, where they fit."""

    reason: Reason
    detail: str
    origin: Origin
    original: bytes | None


Record = Assignment | Code | Topic | Story
