"""Write a transcript's assignment from its rows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeVar

import msgspec
import numpy as np

from perchcast.records import Assignment, Code, Record, Segment
from perchcast.state.identity import Identity
from perchcast.state.segments import SegmentRow
from perchcast.state.transcripts import TranscriptRow
from perchcast.text.clock import moment
from perchcast.text.transcript import NO_META
from perchcast.topics.assigner import Placed

_T = TypeVar("_T")
_DIGITS = 4


def assignment(
    known: Identity, row: TranscriptRow, segments: Sequence[SegmentRow], placed: Placed, generation: int
) -> Assignment:
    """A transcript's own topic, story and category are those that cover most of its text."""
    foreign = known.model.is_foreign(row.language)
    record = Assignment(
        tree_id=known.tree_id,
        id=row.id,
        revision=row.assignment_revision or row.revision,
        code_revision=row.revision,
        status="pending" if segments and not foreign else "empty",
        generation=generation,
        segments=[
            Segment(
                char_start=each.char_start,
                char_end=each.char_end,
                start=each.start,
                end=each.end,
                story=each.story,
                repeat=bool(each.repeat),
                category=each.category,
            )
            for each in segments
        ],
        language=row.language,
        foreign=foreign,
        time=row.time,
        event_time=moment(row.event_time),
        source=row.source,
        meta=msgspec.Raw(row.meta) if row.meta else NO_META,
    )
    lengths = [each.char_end - each.char_start for each in segments]
    if segments:
        record.story = _most_covered((each.story for each in segments), lengths)
        record.category = _most_covered((each.category for each in segments), lengths)
    if placed:
        _add_topics(record, placed, lengths)
    return record


def deletion(known: Identity, row: TranscriptRow, generation: int) -> list[Record]:
    """An empty code and an empty assignment, as the highest revision of an id."""
    empty = assignment(
        known, msgspec.structs.replace(row, assignment_revision=None, meta=None), [], [], generation
    )
    empty.deleted = True
    return [Code(tree_id=known.tree_id, id=row.id, revision=row.revision, nodes=[], counts=[]), empty]


def _add_topics(record: Assignment, placed: Placed, lengths: list[int]) -> None:
    for segment, (topic, label, confidence, concepts) in zip(record.segments, placed, strict=True):
        segment.topic, segment.label = topic, label
        segment.confidence, segment.concepts = round(confidence, _DIGITS), _rounded(concepts)
    record.status = "assigned"
    record.topic, record.label = _most_covered(((each.topic, each.label) for each in placed), lengths)
    own = [
        (each.confidence, n) for each, n in zip(placed, lengths, strict=True) if each.topic == record.topic
    ]
    record.confidence = round(sum(value * n for value, n in own) / sum(n for _, n in own), _DIGITS)
    record.concepts = _rounded(np.dot(lengths, [each.concepts for each in placed]) / sum(lengths))


def _most_covered(values: Iterable[_T], lengths: Iterable[int]) -> _T:
    covered: Counter[_T] = Counter()
    for value, length in zip(values, lengths, strict=True):
        covered[value] += length
    return covered.most_common(1)[0][0]


def _rounded(values: np.ndarray) -> list[float]:
    return values.astype(float).round(_DIGITS).tolist()
