"""Gather live captions, which come a few words at a time, into passages that are worth embedding."""

import math
import time
import zlib
from bisect import insort
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter

import msgspec
from aiokafka import ConsumerRecord

from perchcast.errors import Unusable
from perchcast.reading.fields import fields_of
from perchcast.reading.json_files import decode_json
from perchcast.reading.messages import parse_message
from perchcast.state.store import State
from perchcast.text.clock import spoken_seconds
from perchcast.text.languages import detect_language, tagged_language
from perchcast.text.transcript import (
    MAX_DEPTH,
    MAX_META_BYTES,
    MAX_NAME_CHARACTERS,
    NO_META,
    Transcript,
    epoch_seconds,
    json_depth,
    message_text,
    utc_time,
)
from perchcast_stream.envelopes import default_id, stamp_of
from perchcast_stream.kafka.headers import value_of
from perchcast_stream.writer.passages import Caption, passage

MAX_CAPTION_CHARACTERS = 10_000
_PASSAGE_CHARACTERS = 1200  # about 200 words, the mean length of a story in a newscast
_PASSAGE_SECONDS = 120  # the longest that a word waits for its topic while its source keeps talking
_PAUSE_SECONDS = 15  # longer than a breath or a jingle
_OUT_OF_ORDER_SECONDS = 8  # a full passage leaves its last lines to the next, as earlier ones may still come
_RESENT_SECONDS = 2  # a line with no time of its own that comes again this soon was sent twice
_MIN_RESENT_SECONDS = 1.5  # of speech; people do say "no" or "thank you" twice
_LINES_REMEMBERED = 20  # of a source's last passage
_FRAGMENT_BYTES = 60  # in a passage's `meta`, beside the fragment's own values
_MAX_META_DEPTH = MAX_DEPTH - 4  # its passage holds it under `meta`, `fragments`, an entry and `meta`
_OPEN_SOURCES = 2000  # bounds memory, should a producer give every caption a new key
_NOTE, _SOURCE_NOTE = "caption/", "caption language/"

_Line = tuple[int, float]
"""A checksum of a caption's id and text, and its time."""


class _LastPassage(msgspec.Struct, array_like=True):
    source: str
    language: str | None = None
    lines: list[_Line] = []


@dataclass
class _Open:
    """A source's waiting captions, in order of time, and when the latest came."""

    captions: list[Caption] = field(default_factory=list)
    heard: float = 0

    @property
    def language(self) -> str | None:
        return next((each.language for each in self.captions if each.language), None)

    def is_ended_by(self, caption: Caption) -> bool:
        """Lines that share a time, as when it is given to the minute, take as long as their words do."""
        last = self.captions[-1].time
        together = [each for each in self.captions if each.time == last][:-1]
        spoken_until = last + sum(spoken_seconds(each.text) for each in together)
        return (
            not last - _PAUSE_SECONDS <= caption.time <= spoken_until + _PAUSE_SECONDS
            or len({self.language, caption.language} - {None}) > 1
            or sum(map(_meta_bytes, [*self.captions, caption])) > MAX_META_BYTES
        )

    def ready(self) -> int:
        """How many captions make a full passage; 0 if it is not yet full."""
        captions, last = self.captions, self.captions[-1].time
        characters = sum(len(each.text) + 1 for each in captions)
        if characters < _PASSAGE_CHARACTERS and last - captions[0].time <= _PASSAGE_SECONDS:
            return 0
        late = sum(each.time > last - _OUT_OF_ORDER_SECONDS for each in captions)
        return len(captions) - min(late, len(captions) // 4)


class Gatherer:
    """Captions wait in the state, so they are committed with their offsets and survive whatever it does."""

    def __init__(self, state: State, languages: Sequence[str]) -> None:
        self._state, self._languages = state, languages
        self._last = {each.source: each for each in state.notes.with_prefix(_SOURCE_NOTE, _LastPassage)}
        self._open: dict[str, _Open] = {}  # the source heard longest ago comes first
        self._number = 0
        for caption in state.notes.with_prefix(_NOTE, Caption):
            self._hold(caption)

    def add(self, record: ConsumerRecord) -> list[Transcript]:
        """Take a caption, and give the passages that it ends. Raises `Unusable` before changing anything."""
        caption, has_time = self._parse(record)
        if not caption.text or self._was_sent(caption, has_time):
            return []
        ended = []
        if (held := self._open.get(caption.source)) and held.is_ended_by(caption):
            ended.append(self._close(caption.source))
        self._state.notes.set(_key(caption), caption)
        if count := self._hold(caption).ready():
            ended.append(self._close(caption.source, count))
        if len(self._open) > _OPEN_SOURCES:
            ended.append(self._close(next(iter(self._open))))
        return ended

    def close_silent(self) -> list[Transcript]:
        """The passages of sources that have gone quiet."""
        since = time.monotonic() - _PAUSE_SECONDS
        return [self._close(source) for source, held in list(self._open.items()) if held.heard < since]

    def _parse(self, record: ConsumerRecord) -> tuple[Caption, bool]:
        """The caption, and whether it states its time."""
        message = parse_message(value_of(record), "")
        try:
            source = record.key.decode() if record.key else message.source or record.topic
        except UnicodeDecodeError:
            raise Unusable("not_utf8", "the key, which names the source, is not UTF-8") from None
        if len(source) > MAX_NAME_CHARACTERS:
            raise Unusable("too_large", f"the key has more than {MAX_NAME_CHARACTERS} characters")
        if "\0" in source:
            raise Unusable("invalid_field", "the key, which names the source, holds a NUL character")
        if len(text := message.full_text.strip()) > MAX_CAPTION_CHARACTERS:
            raise Unusable("too_large", f"a caption has at most {MAX_CAPTION_CHARACTERS:,} characters")
        when = (
            epoch_seconds(message.time, self._state.zone.info)
            if message.time
            else min(stamp_of(record) / 1000 or math.inf, time.time())
        )
        utc_time(when)  # what cannot be written is refused now, and not when the passage closes
        caption = Caption(
            self._number, default_id(record), source, when, text, tagged_language(message.language)
        )
        caption.own_id, caption.speaker = message.id or None, _speaker(record, message)
        caption.meta = None if message.meta == NO_META else bytes(message.meta)
        if _meta_bytes(caption) > MAX_META_BYTES:
            raise Unusable("too_large", f"`meta`, `id` and `speaker` have more than {MAX_META_BYTES:,} bytes")
        if json_depth(caption.meta or b"") > _MAX_META_DEPTH:
            raise Unusable("too_deep", f"a caption's `meta` is nested more than {_MAX_META_DEPTH} deep")
        return caption, bool(message.time)

    def _was_sent(self, caption: Caption, has_time: bool) -> bool:
        """Whether the same line has come for the same moment. A short one needs an exact time to tell."""
        held, last = self._open.get(caption.source), self._last.get(caption.source)
        lines = [*(last.lines if last else []), *map(_line, held.captions if held else [])]
        own, slack = _line(caption)[0], 0 if has_time else _RESENT_SECONDS
        same_moment = {checksum for checksum, when in lines if abs(when - caption.time) <= slack}
        is_exact = has_time and len(same_moment) == 1
        return own in same_moment and (is_exact or spoken_seconds(caption.text) >= _MIN_RESENT_SECONDS)

    def _hold(self, caption: Caption) -> _Open:
        held = self._open[caption.source] = self._open.pop(caption.source, _Open())
        insort(held.captions, caption, key=attrgetter("time"))
        held.heard = time.monotonic()
        self._number = caption.number + 1
        return held

    def _close(self, source: str, count: int | None = None) -> Transcript:
        """A passage of a source's first `count` captions, or of all."""
        held = self._open[source]
        language, captions = held.language, held.captions[:count]
        del held.captions[:count]
        if not held.captions:
            del self._open[source]
        self._state.notes.delete(map(_key, captions))
        found, before = passage(captions), self._last.pop(source, _LastPassage(source))
        if language or len(self._languages) > 1:
            found.language = language or detect_language(found.full_text, self._languages, before.language)
        lines = [*before.lines, *map(_line, captions)][-_LINES_REMEMBERED:]
        self._last[source] = _LastPassage(source, found.language, lines)
        self._state.notes.set(_SOURCE_NOTE + source, self._last[source])
        if len(self._last) > _OPEN_SOURCES:
            del self._last[oldest := next(iter(self._last))]
            self._state.notes.delete([_SOURCE_NOTE + oldest])
        return found


def _speaker(record: ConsumerRecord, message: Transcript) -> str | None:
    """A cue names its speaker. Beside a `text`, a transcript has no such field, so it is read here."""
    if message.cues or not (text := message_text(record.value)).lstrip().startswith("{"):
        return next((cue.speaker for cue in message.cues or []), None)
    row = decode_json(text)
    speaker = row.get(fields_of(tuple(row)).speaker)
    return None if speaker in (None, "") else str(speaker)[:MAX_NAME_CHARACTERS]


def _key(caption: Caption) -> str:
    return f"{_NOTE}{caption.number:016}"


def _line(caption: Caption) -> _Line:
    return zlib.crc32(f"{caption.own_id} {caption.text}".encode()), caption.time


def _meta_bytes(caption: Caption) -> int:
    names = f"{caption.own_id or ''}{caption.speaker or ''}"
    return _FRAGMENT_BYTES + len(names.encode()) + len(caption.meta or b"")
