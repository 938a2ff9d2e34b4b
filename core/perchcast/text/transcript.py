"""The input message, and the limits that it must keep."""

import codecs
import math
import re
from bisect import bisect_left
from datetime import UTC, datetime, tzinfo
from itertools import groupby

import msgspec
import numpy as np

from perchcast.errors import Unusable
from perchcast.text.links import web_address

# A channel's whole day has about 200,000 words, or 3 MB with a cue for each line.
MAX_MESSAGE_BYTES = 5 * 2**20
MAX_CHARACTERS = 3_000_000
MAX_WORDS = 300_000
MAX_DEPTH = 32
MAX_META_BYTES = 64 * 2**10
MAX_NAME_CHARACTERS = 512
MAX_CUE_SECONDS = 10**8

NO_META = msgspec.Raw(b"null")
# Python takes the offset for a time of day.
_DATE_WITH_OFFSET = re.compile(r"^(\d{4}-\d\d-\d\d)(Z|[+-]\d\d:\d\d)$")
_ESCAPE = re.compile(rb"\\.", re.DOTALL)
_EPOCH_MILLISECONDS_FROM = 1e11  # as seconds, the year 5138; as milliseconds, 1973
_REGISTRY_MAGIC, _REGISTRY_HEADER_BYTES = b"\0", 5  # Schema Registry: a zero byte, then the schema's id
_ARRAY_OF_OBJECTS = re.compile(r'\[[\s\[]*\{\s*"')
_OBJECT_IN_STRING = re.compile(r'"(?:[\s\[]|\\[nrt"\\])*+\{(?:\s|\\[nrt])*+\\+"')


class Cue(msgspec.Struct, omit_defaults=True):
    """A timed piece of a transcript; times are seconds from its start."""

    text: str = ""
    start: float | None = None
    end: float | None = None
    speaker: str | None = None


Turns = tuple[tuple[int, str | None], ...]
"""Where each speaker begins in a text. It is empty if nobody is named."""


class Transcript(msgspec.Struct, omit_defaults=True, kw_only=True):
    """One input message, with `text` or with `cues`. Its JSON form is what producers send."""

    id: str
    text: str | None = None
    cues: list[Cue] | None = None
    time: str | None = None
    source: str | None = None
    language: str | None = None
    title: str | None = None
    url: str | None = None
    meta: msgspec.Raw = NO_META
    weak_id: bool = False
    """Other transcripts may have its id too, as with a row's number, so the id alone makes no correction."""

    @property
    def full_text(self) -> str:
        """The text that character positions count into."""
        return "\n".join(cue.text for cue in self.cues) if self.cues else self.text or ""


def turns_of(transcript: Transcript) -> Turns:
    turns, position = [], 0
    for speaker, cues in groupby(
        transcript.cues or (), lambda cue: " ".join((cue.speaker or "").split()) or None
    ):
        turns.append((position, speaker))
        position += sum(len(cue.text) + 1 for cue in cues)
    return tuple(turns)


def turns_within(turns: Turns, start: int, end: int) -> Turns:
    """Those of a part of the text, counted from its start."""
    own = turns[max(0, bisect_left(turns, (start + 1,)) - 1) : bisect_left(turns, (end,))]
    return tuple((max(0, at - start), who) for at, who in own) if any(who for _, who in own) else ()


def message_text(value: bytes | None) -> str:
    """A Kafka value as text: a JSON object if it starts with `{`, else speech."""
    if value is None:
        raise Unusable("tombstone", "the message has no value")
    if len(value) > MAX_MESSAGE_BYTES:
        raise Unusable("too_large", f"{len(value):,} bytes; the limit is {MAX_MESSAGE_BYTES:,}")
    value = _unframed(value)
    try:
        text = codecs.decode(value, "utf-8-sig")
    except UnicodeDecodeError as error:
        raise Unusable("not_utf8", f"byte {error.start} is not UTF-8") from None
    if not text.lstrip().startswith("{"):
        _refuse_other_json(text.lstrip())
    return text


def _unframed(value: bytes) -> bytes:
    """The JSON that Schema Registry's serialisers put behind their header. Other values have none."""
    if not value.startswith(_REGISTRY_MAGIC):
        return value
    payload = value[_REGISTRY_HEADER_BYTES:]
    if not payload.lstrip().startswith(b"{"):
        raise Unusable(
            "broken_json",
            "the value has Schema Registry's framing but no JSON object; Avro and Protobuf are not read",
        )
    return payload


def _refuse_other_json(text: str) -> None:
    """Tell JSON that is no object from speech, which may also start with a bracket or a quotation mark."""
    if _ARRAY_OF_OBJECTS.match(text) or (text.startswith("[") and _is_json(text)):
        raise Unusable("broken_json", "the value is a JSON array; send each transcript as its own message")
    if _OBJECT_IN_STRING.match(text):
        raise Unusable("broken_json", "the value is JSON inside a JSON string; encode it only once")


def _is_json(text: str) -> bool:
    if json_depth(text.encode()) > MAX_DEPTH:
        return False
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except msgspec.DecodeError:
        return False
    return True


def checked(transcript: Transcript) -> Transcript:
    """Return the transcript if it keeps every limit, so that no record made from it can be too large."""
    if transcript.text is None and transcript.cues is None:
        raise Unusable("invalid_field", "a transcript needs `text` or `cues`")
    for field in ("id", "source", "time", "language"):
        if len(getattr(transcript, field) or "") > MAX_NAME_CHARACTERS:
            raise Unusable("too_large", f"`{field}` has more than {MAX_NAME_CHARACTERS} characters")
        if "\0" in (getattr(transcript, field) or ""):
            raise Unusable("invalid_field", f"`{field}` holds a NUL character; strip the padding from it")
    if any(len(cue.speaker or "") > MAX_NAME_CHARACTERS for cue in transcript.cues or []):
        raise Unusable("too_large", f"a `speaker` has more than {MAX_NAME_CHARACTERS} characters")
    if len(transcript.meta) > MAX_META_BYTES:
        raise Unusable("too_large", f"`meta` has more than {MAX_META_BYTES:,} bytes")
    text = transcript.full_text
    if len(text) > MAX_CHARACTERS:
        raise Unusable("too_large", f"{len(text):,} characters; the limit is {MAX_CHARACTERS:,}")
    if len(text.split(maxsplit=MAX_WORDS)) > MAX_WORDS:
        raise Unusable("too_many_words", f"more than {MAX_WORDS:,} words; send it in parts")
    if any(
        not 0 <= (second or 0) <= MAX_CUE_SECONDS
        for cue in transcript.cues or []
        for second in (cue.start, cue.end)
    ):
        raise Unusable(
            "invalid_field", f"a cue's `start` and `end` must be from 0 to {MAX_CUE_SECONDS:,} seconds"
        )
    if transcript.time is not None:
        epoch_seconds(transcript.time)
    return transcript


def title_and_url(transcript: Transcript) -> tuple[str | None, str | None]:
    """Its own, or else those in its `meta`. Only an http or https address counts."""
    meta = (
        msgspec.json.decode(transcript.meta)
        if b'"title"' in (raw := bytes(transcript.meta)) or b'"url"' in raw
        else None
    )
    given = meta if isinstance(meta, dict) else {}
    title = transcript.title or given.get("title")
    line = " ".join(title.replace("\0", " ").split())[:MAX_NAME_CHARACTERS] if isinstance(title, str) else ""
    return line or None, web_address(transcript.url or given.get("url"))


def epoch_seconds(time: str, zone: tzinfo = UTC) -> float:
    """Read an ISO 8601 date or time. `zone` is for one that names none."""
    try:
        moment = datetime.fromisoformat(_DATE_WITH_OFFSET.sub(r"\1T00:00\2", time))
        return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC).timestamp()
    except (ValueError, OverflowError):
        raise Unusable("invalid_field", f"{time!r} is not an ISO 8601 time like 2026-03-01T20:00Z") from None


def utc_time(seconds: float) -> str:
    """Write seconds since 1970 as ISO 8601."""
    try:
        return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")
    except (ValueError, OverflowError, OSError):
        raise Unusable("invalid_field", f"{seconds} is not a time in seconds since 1970") from None


def iso_time(number: float) -> str:
    """Write a user's number as ISO 8601, guessing from its size whether it counts seconds or milliseconds.

    A time that is known to be in seconds goes to `utc_time`.
    """
    return utc_time(number / 1000 if math.fabs(number) >= _EPOCH_MILLISECONDS_FROM else number)


def json_depth(document: bytes) -> int:
    """How deeply brackets nest, found without the recursion that a parser would need."""
    outside_strings = b"".join(_ESCAPE.sub(b"", document).split(b'"')[::2])
    characters = np.frombuffer(outside_strings, np.uint8) | 0x20  # folds [ ] onto { }
    steps = (characters == ord("{")).astype(np.int32) - (characters == ord("}"))
    return int(steps.cumsum().max(initial=0))
