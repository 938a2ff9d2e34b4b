"""Group topics by their likeness, for those who want ten and not forty."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from perchcast.records import Topic
from perchcast.state.segments import SegmentRow
from perchcast.topics.edits import TALK
from perchcast.topics.labels import label
from perchcast.topics.partition import fixed_count
from perchcast.topics.space import Ints, Matrix, Space, nearest_centre

GROUPS = 10
# A topic is only talk if its segments use its leading words this much less than those of the median topic do.
_LEADING_WORDS, _TALK_SHARE = 5, 0.35


def grouped(
    concepts: Matrix, topics: Ints, count: int, seed: int, before: Ints | None = None
) -> dict[int, int]:
    """Each topic joins the group that has most of its segments when they are divided as by `--topics`."""
    points = Space.fit(concepts, count).points(concepts)
    groups = nearest_centre(points, fixed_count(points, before, count, seed))
    return {topic: int(np.bincount(groups[topics == topic]).argmax()) for topic in np.unique(topics).tolist()}


def with_parents(
    records: Mapping[int, Topic],
    phrases: Mapping[int, str],
    segments: Sequence[SegmentRow],
    concepts: Matrix,
    topics: Ints,
    seed: int,
) -> dict[int, Topic]:
    """The records of the segments' topics. A group is named by the `phrases` of its largest ones."""
    ids = sorted(np.unique(topics).tolist(), key=lambda topic: -records[topic].size)
    if len(ids) <= GROUPS:
        return {topic: replace(records[topic], parent=None) for topic in ids}
    use = {
        topic: _use(records[topic], [segments[row] for row in np.flatnonzero(topics == topic).tolist()])
        for topic in ids
    }
    parents = {topic: TALK for topic in ids if use[topic] < _TALK_SHARE * np.median([*use.values()])}
    rows = ~np.isin(topics, list(parents))
    known = {each: row for row, each in enumerate(sorted({records[t].parent or TALK for t in ids} - {TALK}))}
    before = np.array([known.get(records[topic].parent or TALK, -1) for topic in topics[rows].tolist()])
    groups = grouped(
        concepts[rows], topics[rows], min(GROUPS, len(ids) // 2), seed, before if known else None
    )
    for group in set(groups.values()):
        own = [topic for topic in ids if groups.get(topic) == group]
        name = label([phrases[topic] for topic in own], records[own[0]].parent or "")
        parents |= dict.fromkeys(own, name)
    return {topic: replace(records[topic], parent=parents[topic]) for topic in ids}


def _use(topic: Topic, segments: Sequence[SegmentRow]) -> float:
    """How many of the topic's leading words a segment of it has, on average."""
    leading = (topic.languages.get(each.language, topic).words[:_LEADING_WORDS] for each in segments)
    return float(
        np.mean([len({*own} & {*each.words.split()}) for own, each in zip(leading, segments, strict=True)])
    )
