"""Write a transcript's assignment from its rows."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import msgspec
import numpy as np

from perchcast.engine.topics import DIGITS, PlacedSegment
from perchcast.records import Assignment, Code, Segment, SegmentName
from perchcast.state.groups import Standing
from perchcast.state.identity import Identity
from perchcast.state.segments import SegmentRow
from perchcast.state.transcripts import TranscriptRow
from perchcast.text.clock import moment
from perchcast.text.transcript import NO_META

_T = TypeVar("_T")


def assignment(
    known: Identity,
    row: TranscriptRow,
    segments: Sequence[SegmentRow],
    placed: Mapping[int, PlacedSegment],
    names: Mapping[int, list[SegmentName]],
    standings: Mapping[int | None, Standing],
) -> Assignment:
    """A transcript's own topic, story and category are those that cover most of its text."""
    foreign = known.model.is_foreign(row.language)
    record = Assignment(
        tree_id=known.tree_id,
        id=row.id,
        revision=row.assignment_revision or row.revision,
        code_revision=row.revision,
        status="pending" if segments and not foreign else "empty",
        generation=row.generation or next((each.generation for each in segments), 0) or 0,
        segments=[
            Segment(
                char_start=each.char_start,
                char_end=each.char_end,
                start=each.start,
                end=each.end,
                story=each.story,
                repeat=bool(each.repeat),
                category=each.category,
                airtime=round(each.airtime, 3),
                fits=not each.unfit,
                routine=standings[each.story].routine,
                storyline=standings[each.story].storyline,
                names=names.get(each.segment, []),
            )
            for each in segments
        ],
        language=row.language,
        foreign=foreign,
        time=row.time,
        event_time=moment(row.event_time),
        source=row.source,
        title=row.title,
        url=row.url,
        meta=msgspec.Raw(row.meta) if row.meta else NO_META,
        text="".join(each.text for each in segments) if row.is_passage else None,
    )
    lengths = [each.char_end - each.char_start for each in segments]
    if segments:
        record.story = _most_covered((each.story for each in segments), lengths)
        record.storyline = _most_covered((each.storyline for each in record.segments), lengths)
        record.category = _most_covered((each.category for each in segments), lengths)
    if segments and segments[0].segment in placed:
        _add_topics(record, [placed[each.segment] for each in segments], lengths)
    return record


def empty_code(deleted: Assignment) -> Code:
    """It goes with the assignment that tells of a deletion."""
    return Code(tree_id=deleted.tree_id, id=deleted.id, revision=deleted.revision, nodes=[], counts=[])


def _add_topics(record: Assignment, placed: list[PlacedSegment], lengths: list[int]) -> None:
    for segment, (topic, label, confidence, concepts) in zip(record.segments, placed, strict=True):
        segment.topic, segment.label = topic, label
        segment.confidence, segment.concepts = confidence, _rounded(concepts)
    record.status = "assigned"
    record.topic, record.label = _most_covered(((each.topic, each.label) for each in placed), lengths)
    own = [
        (each.confidence, n) for each, n in zip(placed, lengths, strict=True) if each.topic == record.topic
    ]
    fitting = (
        n
        for each, n in zip(record.segments, lengths, strict=True)
        if each.topic == record.topic and each.fits
    )
    record.fits = 2 * sum(fitting) >= sum(n for _, n in own)
    if known := [(value, n) for value, n in own if value is not None]:
        record.confidence = round(sum(value * n for value, n in known) / sum(n for _, n in known), DIGITS)
    record.concepts = _rounded(np.dot(lengths, [each.concepts for each in placed]) / sum(lengths))


def _most_covered(values: Iterable[_T], lengths: Iterable[int]) -> _T:
    covered: Counter[_T] = Counter()
    for value, length in zip(values, lengths, strict=True):
        covered[value] += length
    return covered.most_common(1)[0][0]


def _rounded(values: np.ndarray) -> list[float]:
    return values.astype(float).round(DIGITS).tolist()
