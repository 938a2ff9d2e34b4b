"""Write a transcript's assignment from its segments."""

from collections.abc import Sequence

import msgspec
import numpy as np

from perchcast.records import Assignment, Segment
from perchcast.state.segments import StoredSegment
from perchcast.topics.clustering import Placement

_DIGITS = 4


def outline(segments: Sequence[StoredSegment]) -> list[Segment]:
    """Where the segments lie, with no topics yet."""
    return [
        Segment(char_start=each.char_start, char_end=each.char_end, start=each.start, end=each.end)
        for each in segments
    ]


def assigned(
    pending: Assignment, placement: Placement, labels: dict[int, str], generation: int
) -> Assignment:
    """Fill in the topics. The transcript's own is the one that covers most of its text."""
    topics, confidences, concepts = placement
    lengths = np.array([segment.char_end - segment.char_start for segment in pending.segments])
    covered = (topics[:, None] == topics) @ lengths
    main = int(topics[covered.argmax()])
    segments = [
        msgspec.structs.replace(
            segment, topic=topic, label=labels[topic], confidence=confidence, concepts=shares
        )
        for segment, topic, confidence, shares in zip(
            pending.segments, topics.tolist(), _rounded(confidences), _rounded(concepts), strict=True
        )
    ]
    in_main = lengths * (topics == main)
    return msgspec.structs.replace(
        pending,
        status="assigned",
        generation=generation,
        topic=main,
        label=labels[main],
        confidence=round(float(in_main @ confidences / in_main.sum()), _DIGITS),
        concepts=_rounded(lengths @ concepts / lengths.sum()),
        segments=segments,
    )


def _rounded(values: np.ndarray) -> list:
    return values.astype(float).round(_DIGITS).tolist()
