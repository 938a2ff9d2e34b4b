"""Segments as the database keeps them."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from perchcast.codes.arrays import Nodes, Point
from perchcast.state.database import Database
from perchcast.text.clock import Clock
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.windows import quantised

_WORDS_A_SECOND = 2.4  # a 15-minute newscast has about 2,100 words


class StoredSegment(NamedTuple):
    """A row of `segments`; schema.sql explains the columns."""

    segment: int
    id: str
    time: float
    source: str | None
    topic: int | None
    char_start: int
    char_end: int
    start: float | None
    end: float | None
    airtime: float
    mean: bytes
    leaves: bytes
    words: str
    text: str

    @property
    def mean_vector(self) -> Point:
        return np.frombuffer(self.mean, np.int8)

    @property
    def leaf_nodes(self) -> Nodes:
        return np.frombuffer(self.leaves, "<i4")


def select_segments(db: Database, clause: str, *parameters: Any) -> list[StoredSegment]:
    """The rows that an SQL clause, such as `WHERE id = ?`, picks."""
    return list(map(StoredSegment._make, db.query(f"SELECT * FROM segments {clause}", *parameters)))


def stored_segments(item: Embedded, leaves: Nodes, first_number: int, time: float) -> list[StoredSegment]:
    """Cut an embedded transcript into rows, with no topics yet."""
    transcript, text = item.transcript, item.transcript.full_text
    edges = [*item.segments.tolist(), [len(item.words), len(text)]]
    clock = Clock(transcript)
    rows = []
    for number, ((first, char_start), (last, char_end)) in enumerate(pairwise(edges), first_number):
        start, end = clock.span(char_start, char_end)
        passage = text[char_start:char_end]
        timed = start is not None and end is not None and end > start
        rows.append(
            StoredSegment(
                segment=number,
                id=transcript.id,
                time=time + (start or 0),
                source=transcript.source,
                topic=None,
                char_start=char_start,
                char_end=char_end,
                start=start,
                end=end,
                airtime=end - start if timed else len(passage.split()) / _WORDS_A_SECOND,  # type: ignore[operator]
                mean=quantised(
                    item.vectors[first:last].sum(axis=0, keepdims=True, dtype=np.float32)
                ).tobytes(),
                leaves=leaves[first:last].astype("<i4").tobytes(),
                words=" ".join(item.words[first:last]),
                text=passage,
            )
        )
    return rows
