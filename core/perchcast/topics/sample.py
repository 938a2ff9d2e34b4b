"""The bounded sample that a re-clustering works on."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from perchcast.concepts.batch import LeafPoints, SegmentBatch
from perchcast.state.segments import SegmentRow
from perchcast.topics.change import segments_since_change
from perchcast.topics.clustering import Clustering, Placement
from perchcast.topics.progress import Progress
from perchcast.topics.subjects import Subjects


class Sample(NamedTuple):
    """Segments in order of arrival, and where the previous generation puts them."""

    batch: SegmentBatch
    first_segment: int
    before: Placement | None = None


def draw_sample(
    latest: list[SegmentRow], points: LeafPoints, size: int, progress: Progress, previous: Clustering | None
) -> Sample:
    """The latest segments, as far back as the stream's last turn to other subjects."""
    first_segment = progress.first_segment
    latest = [each for each in latest if each.segment >= first_segment] or latest
    batch = SegmentBatch.of(latest, points)
    if previous is None:
        return Sample(batch, first_segment)
    before = previous.place(batch)
    since_change = segments_since_change(before.residuals, size, progress.sampled)
    if since_change is None:
        return Sample(batch, first_segment, before)
    batch = SegmentBatch.of(latest[-since_change:], points)
    return Sample(batch, batch.segments[0].segment, previous.place(batch))


def with_subjects(
    clustering: Clustering, segments: list[SegmentRow], points: LeafPoints, sampled: int
) -> Clustering:
    """A clustering of format 1 gets its subjects from the segments that it was made from."""
    subjects = clustering.subjects
    if segments:
        batch = SegmentBatch.of(segments, points)
        subjects = Subjects.of(batch.means, clustering.place(batch).topics).with_others(subjects)
    # A rough centroid would otherwise pass for one that is known from a single segment, and match anything.
    counts = np.where(subjects.counts, subjects.counts, sampled // len(subjects.ids) + 1)
    return replace(clustering, subjects=replace(subjects, counts=counts))
