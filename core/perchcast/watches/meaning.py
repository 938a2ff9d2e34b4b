"""Tell which segments are on a subject that was given in plain words."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import msgspec
import numpy as np
from numpy.typing import NDArray

from perchcast.errors import PerchcastError
from perchcast.state.segments import SegmentRow
from perchcast.text.highlights import word_marks
from perchcast.text.transcript import Transcript
from perchcast.text.words import stem
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.windows import quantised
from perchcast.watches.matcher import Match

if TYPE_CHECKING:
    from perchcast.vectors.embedder import Embedder

# Chosen on January's TV, for few wrong matches. A subject of more words has higher cosines, up to the fourth.
_THRESHOLD, _FOR_MORE_WORDS = 0.38, 0.09
_FOR_USES = 0.08  # what the subject's own words add, by the logarithm of their uses
_LEAST_COSINE = 0.15
# Each word of a short subject must be this near too, or "climate policy" would find every weather forecast.
_MIN_COSINE_OF_A_WORD, _FEW_WORDS = 0.08, 3


class Subject(msgspec.Struct):
    """A subject's content words, and the direction of their mean vector in int8."""

    words: list[str]
    mean: bytes
    alone: list[bytes] = []
    """For a subject of a few words, the direction of each when it is embedded alone."""


def embed_subject(text: str, embedder: "Embedder") -> Subject:
    """Refuses a text that has no content word."""
    (item,) = embedder.embed([Transcript(id="subject", text=text)])
    if not item.words:
        raise PerchcastError("a subject needs a word that is not a stop word or a number")
    parts = item.words if 1 < len(item.words) <= _FEW_WORDS else []
    alone = embedder.embed([Transcript(id="word", text=word, language=item.language) for word in parts])
    return Subject(item.words, _mean(item), [_mean(each) for each in alone if each.words])


def _mean(item: Embedded) -> bytes:
    return quantised(item.vectors.sum(axis=0, keepdims=True, dtype=np.float32)).tobytes()


class SubjectMatcher:
    """Matches many subjects at once. A match is a whole segment, and depends on no other segment."""

    def __init__(self, subjects: Mapping[str, Subject], language: str) -> None:
        self._names = list(subjects)
        self._language, self._words = language, [subject.words for subject in subjects.values()]
        self._directions = _directions([subject.mean for subject in subjects.values()])
        self._alone = [_directions(subject.alone) if subject.alone else None for subject in subjects.values()]

    def __len__(self) -> int:
        return len(self._names)

    def near(self, means: Sequence[bytes]) -> NDArray[np.bool_]:
        """Which segments may match, going by their mean vectors alone."""
        return self._cosines(means).max(axis=1) >= _LEAST_COSINE

    def match(self, segments: Sequence[SegmentRow]) -> dict[str, list[Match]]:
        """For each subject that has any, its matches in order."""
        matches: dict[str, list[Match]] = {}
        if not self._names or not segments:
            return matches
        for segment, cosines in zip(segments, self._cosines([each.mean for each in segments]), strict=True):
            near = np.flatnonzero(cosines >= _LEAST_COSINE).tolist()
            language = segment.language or self._language
            stems = {word: stem(word, language) for word in segment.words.split()} if near else {}
            heard = Counter(map(stems.get, segment.words.split())) if near else Counter()
            for number in near:
                own = [stem(word, language) for word in self._words[number]]
                score = cosines[number] + _FOR_USES * sum(math.log1p(heard[each]) for each in own) / len(own)
                needed = _THRESHOLD + _FOR_MORE_WORDS * math.log(min(len(own), 4))
                if score >= needed and self._near_each_word(number, segment):
                    marks = word_marks(segment.text, [word for word in stems if stems[word] in own])
                    placed = [(segment.char_start + start, segment.char_start + end) for start, end in marks]
                    match = Match(segment.char_start, segment.char_end, [segment], placed or None)
                    matches.setdefault(self._names[number], []).append(match)
        return matches

    def _near_each_word(self, number: int, segment: SegmentRow) -> bool:
        alone = self._alone[number]
        return alone is None or bool((_directions([segment.mean]) @ alone.T).min() >= _MIN_COSINE_OF_A_WORD)

    def _cosines(self, means: Sequence[bytes]) -> NDArray[np.float64]:
        return _directions(means) @ self._directions.T


def _directions(means: Sequence[bytes]) -> NDArray[np.float64]:
    """In double precision, so that the size of a batch does not tip a cosine over the threshold."""
    rows = np.array([np.frombuffer(mean, np.int8) for mean in means], np.float64, ndmin=2)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)
