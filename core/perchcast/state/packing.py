"""A segment's text, words, leaves and vector as they are stored: in less than half of their size."""

import sqlite3
import zlib
from functools import lru_cache
from typing import NamedTuple

import msgspec
import numpy as np

from perchcast.text.tokens import Tokens
from perchcast.text.transcript import Turns

_WINDOW_BITS, _MEMORY_LEVEL = 13, 6  # a segment is about a kilobyte, and small buffers are quick to set up
_RAW = -15  # for reading: no zlib header, and any window
_LEAF_BYTES, _CUE_BYTES, _CHECKSUM_BYTES = 4, 12, 4
_CONCEPT_STEPS = 10_000
_CACHED_BODIES = 4096  # about 20 MB; the stories that are on air read their segments again and again


class Body(NamedTuple):
    """The fields of `SegmentRow` that share one blob."""

    leaves: bytes
    words: str
    text: str
    cues: bytes | None
    turns: Turns = ()


def pack_text(words: str, text: str, cues: bytes | None, turns: Turns = ()) -> list[bytes]:
    """The part of a body that needs no tree. The content words all stand in the text, their dictionary."""
    encoded, starts = text.encode(), _transposed(cues or b"", (-1, _CUE_BYTES))
    speakers = [_deflate(msgspec.msgpack.encode(turns))] if turns else []
    return [_deflate(words.encode(), encoded.lower()), _deflate(encoded), _deflate(starts), *speakers]


def pack_body(leaves: bytes, packed_text: list[bytes]) -> bytes:
    """A CRC-32, and then a MessagePack array of four raw Deflate streams, or five with speakers."""
    parts = msgspec.msgpack.encode([_deflate(_transposed(leaves, (-1, _LEAF_BYTES))), *packed_text])
    return _checksum(parts) + parts


@lru_cache(_CACHED_BODIES)
def unpack_body(packed: bytes) -> Body:
    """A failed checksum is reported as SQLite reports a damaged page."""
    if _checksum(parts := packed[_CHECKSUM_BYTES:]) != packed[:_CHECKSUM_BYTES]:
        raise sqlite3.DatabaseError("a segment fails its checksum")
    leaves, words, text, cues, *turns = msgspec.msgpack.decode(parts)
    text = zlib.decompress(text, _RAW)
    return Body(
        _transposed(zlib.decompress(leaves, _RAW), (_LEAF_BYTES, -1)),
        zlib.decompressobj(_RAW, text.lower()).decompress(words).decode(),
        text.decode(),
        _transposed(zlib.decompress(cues, _RAW), (_CUE_BYTES, -1)) or None,
        msgspec.msgpack.decode(zlib.decompress(turns[0], _RAW), type=Turns) if turns else (),
    )


def pack_mean(mean: bytes) -> bytes:
    """It is kept apart from the body, since ranking needs nothing else."""
    return zlib.compress(mean, wbits=_WINDOW_BITS)


def unpack_mean(packed: bytes) -> bytes:
    try:
        return zlib.decompress(packed)
    except zlib.error:
        raise sqlite3.DatabaseError("a segment's vector fails its checksum") from None


def pack_concepts(concepts: np.ndarray) -> bytes:
    """To the four decimals that a record has."""
    return _deflate(_transposed(np.rint(concepts * _CONCEPT_STEPS).astype("<i4").tobytes(), (-1, 4)))


def unpack_concepts(packed: bytes) -> np.ndarray:
    return np.frombuffer(_transposed(zlib.decompress(packed, _RAW), (4, -1)), "<i4") / _CONCEPT_STEPS


def index_terms(found: Tokens) -> str:
    """Every form of a text's tokens, which is how the inverted index holds them."""
    return " ".join([*found.forms, *(form for own in found.variants.values() for form, _ in own)])


def terms(leaves: bytes) -> str:
    """Node ids as decimal words, which is how the inverted index holds them."""
    return " ".join(map(str, np.frombuffer(leaves, "<i4").tolist()))


def _deflate(data: bytes, dictionary: bytes = b"") -> bytes:
    compressor = zlib.compressobj(wbits=-_WINDOW_BITS, memLevel=_MEMORY_LEVEL, zdict=dictionary)
    return compressor.compress(data) + compressor.flush()


def _transposed(data: bytes, shape: tuple[int, int]) -> bytes:
    """Numbers compress better with all their first bytes together, then their second bytes, and so on."""
    return np.frombuffer(data, np.uint8).reshape(shape).T.tobytes()


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)
