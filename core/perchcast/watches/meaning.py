"""The subject of a watch by meaning, and its mentions, which are whole segments."""

from typing import TYPE_CHECKING

import msgspec
import numpy as np

from perchcast.errors import PerchcastError
from perchcast.state.segments import SegmentRow
from perchcast.text.highlights import word_marks
from perchcast.text.transcript import Transcript
from perchcast.text.words import stem
from perchcast.vectors.windows import quantised
from perchcast.watches.matcher import Match

if TYPE_CHECKING:
    from perchcast.vectors.embedder import Embedder


class Subject(msgspec.Struct):
    """A description's content words and their mean vector in int8, or the segments that a storyline had.

    Segments are given by their `origin`, which outlasts a correction.
    """

    words: list[str] = []
    mean: bytes = b""
    language: str = ""
    seeds: list[int] = []
    answers: dict[int, list[bool]] = {}
    """For each segment, whether it is on the subject. The last answer counts."""
    number: int = 0
    """Its key in the state; 0 until the writer has taken it up."""

    def match(self, segment: SegmentRow) -> Match:
        """With the description's words marked."""
        own = {stem(word, segment.language) for word in self.words}
        said = {word for word in segment.words.split() if stem(word, segment.language) in own}
        marks = word_marks(segment.text, said) if said else []
        placed = [(segment.char_start + start, segment.char_start + end) for start, end in marks]
        return Match(segment.char_start, segment.char_end, [segment], placed or None)


def embed_subject(text: str, embedder: "Embedder") -> Subject:
    """Refuses a text that has no content word."""
    (item,) = embedder.embed([Transcript(id="subject", text=text)])
    if not item.words:
        raise PerchcastError("a subject needs a word that is not a stop word or a number")
    mean = quantised(item.vectors.sum(axis=0, keepdims=True, dtype=np.float32)).tobytes()
    return Subject(item.words, mean, item.language or "")
