"""A transcript with its word vectors, and its compact binary form."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np
from numpy.typing import NDArray

from perchcast.records import NameKind
from perchcast.text.transcript import Transcript

_CUT_REACH = 6  # content words: a new cut takes the place of one that is this near


class Piece(msgspec.Struct, array_like=True):
    """What follows from one segment's own text and vectors. The first fields are as in `SegmentRow`."""

    char_start: int
    char_end: int
    start: float | None
    end: float | None
    airtime: float
    cues: bytes | None
    mean: bytes
    token_keys: bytes
    """A hash of each token, and below its first character in the segment, both in 32 bits."""
    token_starts: bytes
    terms: str
    """For the inverted index."""
    packed: list[bytes]

    @property
    def keys(self) -> NDArray[np.uint32]:
        return np.frombuffer(self.token_keys, "<u4").copy()


class Prepared(msgspec.Struct, array_like=True):
    """What an embedder has worked out so that the writer need not. It holds for one version of `tokens`."""

    tokenizer: str
    pieces: list[Piece]
    names: list[tuple[NameKind, int, int]]


@dataclass(frozen=True)
class Embedded:
    """All that the engine needs to know of one transcript."""

    transcript: Transcript
    words: list[str]
    vectors: NDArray[np.int8]
    segments: NDArray[np.int32]
    """A row for each segment: its first word, and its first character in the submitted text."""
    starts: NDArray[np.int32] | None = None
    """Each word's first character in the submitted text. Embedders of format 1 did not send it."""
    language: str | None = None
    """As tagged or detected; it may be one that is not served. Embedders of format 1 did not send it."""
    text_end: int | None = None
    """Where its last segment ends, if it is a part of a longer text."""
    is_passage: bool = False
    """Whether it was gathered from live captions, so that no consumer has its text yet."""
    prepared: Prepared | None = None
    """Embedders of formats 1 to 3 did not send it."""

    @property
    def char_range(self) -> tuple[int, int]:
        """The characters that its segments cover."""
        start = int(self.segments[0, 1]) if len(self.segments) else 0
        return start, self.text_end or len(self.transcript.full_text)

    def cut_at(self, places: Sequence[int]) -> "Embedded":
        """With segments that start at these characters too. Every segment keeps a content word."""
        if self.starts is None or not places:
            return self
        firsts = np.searchsorted(self.starts, places).tolist()
        cuts = {first: at for first, at in zip(firsts, places, strict=True) if 0 < first < len(self.starts)}
        moved = {first + step for first in cuts for step in range(-_CUT_REACH, _CUT_REACH + 1)}
        cuts |= {first: start for first, start in self.segments.tolist() if not first or first not in moved}
        return replace(self, segments=np.array(sorted(cuts.items()), np.int32))

    def to_bytes(self) -> bytes:
        """One byte per dimension and word, beside the transcript itself."""
        return msgspec.msgpack.encode(
            _Packed(
                msgspec.json.encode(self.transcript),
                self.words,
                self.vectors.shape[1],
                self.vectors.tobytes(),
                self.segments.astype("<i4").tobytes(),
                None if self.starts is None else self.starts.astype("<i4").tobytes(),
                self.language,
                prepared=self.prepared,
            )
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> "Embedded":
        """Undo `to_bytes`."""
        packed = msgspec.msgpack.decode(data, type=_Packed)
        return cls(
            msgspec.json.decode(packed.transcript, type=Transcript),
            packed.words,
            np.frombuffer(packed.vectors, np.int8).reshape(len(packed.words), packed.dimensions).copy(),
            np.frombuffer(packed.segments, "<i4").reshape(-1, 2),
            None if packed.starts is None else np.frombuffer(packed.starts, "<i4"),
            packed.language,
            prepared=packed.prepared,
        )


class _Packed(msgspec.Struct, array_like=True):
    """New fields go last, with a default, so that embedders and the writer can be upgraded in any order."""

    transcript: bytes
    words: list[str]
    dimensions: int
    vectors: bytes
    segments: bytes
    starts: bytes | None = None
    language: str | None = None
    foreign: bool = False  # only embedders of format 2 set it, and it is not read
    prepared: Prepared | None = None
