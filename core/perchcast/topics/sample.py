"""The bounded sample that a re-clustering works on."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from perchcast.concepts.batch import SegmentBatch
from perchcast.state.identity import identity
from perchcast.state.store import State
from perchcast.topics.change import segments_since_change
from perchcast.topics.clustering import Clustering, Placement, stored_anchors
from perchcast.topics.progress import Progress
from perchcast.topics.subjects import Subjects


class Sample(NamedTuple):
    """Segments in order of arrival, and where the previous generation puts them."""

    batch: SegmentBatch
    first_segment: int
    before: Placement | None = None


def draw_sample(state: State, size: int, progress: Progress, previous: Clustering | None) -> Sample | None:
    """The latest segments that are no repeats, as far back as the stream's last turn to other subjects."""
    languages, first_segment = identity(state).model.languages, progress.first_segment
    latest = state.segments.latest_in(languages, size, editorial=True)
    if not latest and previous is None:
        # What is pending must get a topic.
        latest = state.segments.latest_in(languages, size, editorial=False)
    if not latest:
        return None
    latest = [each for each in latest if each.segment >= first_segment] or latest
    batch = SegmentBatch.of(latest, state)
    if previous is None:
        return Sample(batch, first_segment)
    before = previous.place(batch)
    since_change = segments_since_change(before.residuals, size, progress.sampled)
    if since_change is None:
        return Sample(batch, first_segment, before)
    batch = SegmentBatch.of(latest[-since_change:], state)
    return Sample(batch, batch.segments[0].segment, previous.place(batch))


def previous_clustering(state: State, progress: Progress) -> Clustering | None:
    """The stored clustering. One of format 1 gets its subjects from the segments that it was made from."""
    clustering = Clustering.load(state)
    if clustering is None or clustering.subjects.counts.any():
        return clustering
    last, subjects = progress.clustered_segment, clustering.subjects
    numbers = [*range(last - progress.sampled + 1, last + 1), *stored_anchors(state)[:, 1].tolist()]
    if segments := state.segments.many(numbers):
        batch = SegmentBatch.of(segments, state)
        subjects = Subjects.of(batch.means, clustering.place(batch).topics).with_others(subjects)
    # A rough centroid would otherwise pass for one that is known from a single segment, and match anything.
    counts = np.where(subjects.counts, subjects.counts, progress.sampled // len(subjects.ids) + 1)
    return replace(clustering, subjects=replace(subjects, counts=counts))
