"""Gather live captions, which come a few words at a time, into passages that are worth embedding."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec
from aiokafka import ConsumerRecord

from perchcast.arrival import spoken_seconds
from perchcast.errors import Unusable
from perchcast.state.store import State
from perchcast.text.languages import detect_language, tagged_language
from perchcast.text.transcript import (
    MAX_NAME_CHARACTERS,
    Cue,
    Transcript,
    epoch_seconds,
    parse_message,
    utc_time,
)
from perchcast_stream.envelopes import default_id, stamp_of

MAX_CAPTION_CHARACTERS = 10_000
_PASSAGE_CHARACTERS = 1200  # about 200 words, the mean length of a story in a newscast
_PASSAGE_SECONDS = 120  # the longest that a word waits for its topic while its source keeps talking
_PAUSE_SECONDS = 15  # longer than a breath or a jingle
_OPEN_SOURCES = 2000  # bounds memory, should a producer give every caption a new key
_NOTE, _LANGUAGE_NOTE = "caption/", "caption language/"


class _Caption(msgspec.Struct, array_like=True):
    number: int
    id: str
    source: str
    time: float
    text: str
    language: str | None = None


@dataclass
class _Open:
    captions: list[_Caption] = field(default_factory=list)
    characters: int = 0
    heard: float = 0
    language: str | None = None
    """What its captions are tagged with, if any is."""


class Gatherer:
    """Captions wait in the state, so they are committed with their offsets and survive whatever it does."""

    def __init__(self, state: State, languages: Sequence[str]) -> None:
        self._state, self._languages = state, languages
        self._last_language = dict(state.notes.with_prefix(_LANGUAGE_NOTE, tuple[str, str]))
        self._open: dict[str, _Open] = {}  # the source heard longest ago comes first
        self._number = 0
        for caption in state.notes.with_prefix(_NOTE, _Caption):
            self._hold(caption)

    def add(self, record: ConsumerRecord) -> list[Transcript]:
        """Take a caption, and give the passages that it ends. Raises `Unusable` before changing anything."""
        caption = self._parse(record)
        if not caption.text:
            return []
        ended = []
        if (held := self._open.get(caption.source)) and (
            abs(caption.time - held.captions[-1].time) > _PAUSE_SECONDS
            or caption.time - held.captions[0].time > _PASSAGE_SECONDS
            or (caption.language and held.language and caption.language != held.language)
        ):
            ended.append(self._close(caption.source))
        self._state.notes.set(_key(caption), caption)
        if self._hold(caption).characters >= _PASSAGE_CHARACTERS:
            ended.append(self._close(caption.source))
        if len(self._open) > _OPEN_SOURCES:
            ended.append(self._close(next(iter(self._open))))
        return ended

    def close_silent(self) -> list[Transcript]:
        """The passages of sources that have gone quiet."""
        since = time.monotonic() - _PAUSE_SECONDS
        return [self._close(source) for source, held in list(self._open.items()) if held.heard < since]

    def _parse(self, record: ConsumerRecord) -> _Caption:
        message = parse_message(record.value, "")
        try:
            source = record.key.decode() if record.key else message.source or record.topic
        except UnicodeDecodeError:
            raise Unusable("not_utf8", "the key, which names the source, is not UTF-8") from None
        if len(source) > MAX_NAME_CHARACTERS:
            raise Unusable("too_large", f"the key has more than {MAX_NAME_CHARACTERS} characters")
        if len(text := message.full_text.strip()) > MAX_CAPTION_CHARACTERS:
            raise Unusable("too_large", f"a caption has at most {MAX_CAPTION_CHARACTERS:,} characters")
        language = tagged_language(message.language, self._languages)
        when = (
            epoch_seconds(message.time)
            if message.time
            else min(stamp_of(record) / 1000 or math.inf, time.time())
        )
        utc_time(when)  # what cannot be written is refused now, and not when the passage closes
        return _Caption(self._number, default_id(record), source, when, text, language)

    def _hold(self, caption: _Caption) -> _Open:
        held = self._open[caption.source] = self._open.pop(caption.source, _Open())
        held.captions.append(caption)
        held.characters += len(caption.text) + 1
        held.language = held.language or caption.language
        held.heard = time.monotonic()
        self._number = caption.number + 1
        return held

    def _close(self, source: str) -> Transcript:
        held = self._open.pop(source)
        captions = held.captions
        self._state.notes.delete(map(_key, captions))
        began = min(caption.time for caption in captions)
        starts = [round(caption.time - began, 3) for caption in captions]
        ends = [*starts[1:], round(starts[-1] + spoken_seconds(captions[-1].text), 3)]
        cues = [
            Cue(caption.text, start, max(start, end))
            for caption, start, end in zip(captions, starts, ends, strict=True)
        ]
        passage = Transcript(id=captions[0].id, cues=cues, time=utc_time(began), source=source)
        if len(self._languages) > 1:
            passage.language = held.language or self._detect(source, passage.full_text)
            if passage.language:
                self._remember(source, passage.language)
        return passage

    def _detect(self, source: str, text: str) -> str | None:
        """A foreign passage stays untagged, so that the embedder flags it."""
        detection = detect_language(text, self._languages, self._last_language.get(source))
        return None if detection.foreign else detection.language

    def _remember(self, source: str, language: str) -> None:
        self._last_language.pop(source, None)
        self._last_language[source] = language
        self._state.notes.set(_LANGUAGE_NOTE + source, (source, language))
        if len(self._last_language) > _OPEN_SOURCES:
            del self._last_language[oldest := next(iter(self._last_language))]
            self._state.notes.delete([_LANGUAGE_NOTE + oldest])


def _key(caption: _Caption) -> str:
    return f"{_NOTE}{caption.number:016}"
