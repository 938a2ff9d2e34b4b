"""A transcript with its word vectors, and its compact binary form."""

from dataclasses import dataclass

import msgspec
import numpy as np
from numpy.typing import NDArray

from perchcast.text.transcript import Transcript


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
    """The served language whose stop words were left out. Embedders of format 1 did not send it."""
    foreign: bool = False
    """Whether the text names no language, and is plainly in none of those served."""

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
                self.foreign,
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
            packed.foreign,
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
    foreign: bool = False
