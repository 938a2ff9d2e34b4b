"""The output records. Their JSON Schema, in docs/schema.json, is generated from these classes."""

from typing import Literal

import msgspec

from perchcast.errors import Reason

Removal = Literal["expired", "erased", "withdrawn"]
"""What is `withdrawn` has been emptied or unlisted by an edit."""


NameKind = Literal["person", "place", "organisation"]


class _Record(msgspec.Struct, kw_only=True):
    schema: int = 1
    tree_id: str


class SegmentName(msgspec.Struct):
    """A name as it was spelt, and how often a segment has it."""

    name: str
    kind: NameKind
    mentions: int


class Segment(msgspec.Struct, kw_only=True):
    """A stretch of a transcript on one subject. Characters are code points; times are seconds."""

    topic: int | None = None
    label: str | None = None
    confidence: float | None = None
    fits: bool = True
    """False where no topic really fits. `topic` is then only the nearest."""
    concepts: list[float] = []
    char_start: int
    char_end: int
    start: float | None = None
    end: float | None = None
    story: int | None = None
    repeat: bool = False
    category: str | None = None
    airtime: float = 0
    routine: bool = False
    storyline: int | None = None
    names: list[SegmentName] = []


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
    fits: bool = True
    """False where its topic fits less than half of the text that has it."""
    concepts: list[float] = []
    segments: list[Segment] = []
    story: int | None = None
    storyline: int | None = None
    category: str | None = None
    language: str | None = None
    foreign: bool = False
    deleted: bool = False
    expired: bool = False
    time: str | None
    event_time: str = ""  # always set; the default is for reading the records of earlier releases
    source: str | None
    title: str | None = None
    url: str | None = None
    meta: msgspec.Raw
    text: str | None = None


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


class TopicWording(msgspec.Struct):
    """A topic as one language tells it."""

    label: str
    words: list[str]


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
    muted: bool = False
    languages: dict[str, TopicWording] = {}
    parent: str | None = None
    """A label for its group of like topics. With ten topics or fewer there are no groups."""


class StoryWording(msgspec.Struct):
    """A story as one language tells it."""

    headline: str
    words: list[str]


class Story(_Record, kw_only=True):
    """An event, or something that airs routinely. Its times are event times, in ISO 8601."""

    story: int
    words: list[str]
    first_seen: str
    detected: str
    transcripts: list[str]
    transcript_count: int = 0
    headline: str = ""
    named: bool = False
    topic: int | None = None
    airtime: float = 0
    sources: list[str] = []
    last_seen: str = ""
    routine: bool = False
    muted: bool = False
    merged_into: int | None = None
    removed: Removal | None = None
    languages: dict[str, StoryWording] = {}
    storyline: int | None = None


class Storyline(_Record, kw_only=True):
    """A running affair. `stories` are its largest listed ones, and `sources` those with most airtime."""

    storyline: int
    name: str = ""
    named: bool = False
    headline: str = ""
    stories: list[int] = []
    airtime: float = 0
    sources: list[str] = []
    first_seen: str = ""
    last_seen: str = ""
    muted: bool = False
    merged_into: int | None = None
    removed: Removal | None = None


class Mention(_Record, kw_only=True):
    """One place where a query matches. Its characters are the matching words', and `start` is their cue's."""

    watch: str | None
    id: str
    code_revision: int
    time: str
    source: str | None
    char_start: int
    char_end: int
    start: float | None
    excerpt: str
    story: int | None
    storyline: int | None = None
    url: str | None = None
    marks: list[tuple[int, int]] = []
    words: str = ""
    repeat: bool = False
    routine: bool = False
    retracted: bool = False
    segment: int = 0  # always set; the default is for reading the records of earlier releases
    resent: bool = False
    """It is no news: it comes from `resend`, or again after a correction."""
    speaker: str | None = None


class Alert(_Record, kw_only=True):
    """On the day of `time`, something is in far more segments than the `usual` for so much airtime."""

    kind: Literal["watch", "name", "storyline"]
    key: str
    time: str
    count: int
    usual: float
    text: str


class Edit(msgspec.Struct):
    """Something that an editor did. `final` ones cannot be undone."""

    edit: int
    time: str
    message: str
    undone: bool
    final: bool


class Watch(msgspec.Struct):
    """`query` is in the query language or, by meaning, a subject in plain words."""

    name: str
    query: str
    by: Literal["query", "meaning"] = "query"


class Answer(_Record, kw_only=True):
    """What became of the command at `offset`. A long one gets a second answer, which has `finished` set."""

    offset: int | None
    applied: bool
    finished: bool = True
    message: str
    watches: list[Watch] | None = None
    edits: list[Edit] | None = None
    edit: int | None = None
    """The number by which `undo` takes it back."""
    revision: int = 0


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
    source: str | None = None


Record = Assignment | Code | Topic | Story | Storyline | Mention | Alert | Answer
