"""Cluster one corpus in every way asked for, and score each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from perchcast.concepts.batch import SegmentBatch
from perchcast.concepts.sources import fit_concepts
from perchcast.concepts.terms import terms_of
from perchcast.errors import PerchcastError
from perchcast.settings import ConceptSource
from perchcast.state.identity import identity, remembered_settings
from perchcast.state.store import State
from perchcast.text.lexicon import speech_habits
from perchcast.topics.labels import distinctive_words
from perchcast.topics.partition import chosen_count, fixed_count
from perchcast.topics.quality import external_scores, internal_scores, silhouette
from perchcast.topics.space import Ints, Matrix, Space, nearest_centre

_FEWEST_SEGMENTS = 10


class Cell(msgspec.Struct, omit_defaults=True):
    """One clustering's scores. The paper's three are taken in the cell's own space.

    They rise as the resolution falls, whatever the topics are worth. `shared_silhouette` is taken over the
    segments' mean word vectors, which are the same for every cell, so it does compare sources.
    """

    concepts: ConceptSource
    resolution: int
    topics: int
    silhouette: float | None = None
    calinski_harabasz: float | None = None
    davies_bouldin: float | None = None
    shared_silhouette: float | None = None
    accuracy: float | None = None
    ami: float | None = None


@dataclass(frozen=True)
class Trial:
    """A cell, with each segment's point and group."""

    cell: Cell
    points: Matrix
    groups: Ints


class Study:
    """The latest segments of a state. `labels` gives the true class of any transcripts, by id."""

    def __init__(self, state: State, labels: dict[str, str]) -> None:
        self.settings, self.model = remembered_settings(state), identity(state).model
        segments = state.segments.latest(self.settings.sample)
        if len(segments) < _FEWEST_SEGMENTS:
            raise PerchcastError(f"a study needs {_FEWEST_SEGMENTS} segments or more, not {len(segments)}")
        self.batch = SegmentBatch.of(segments, state.leaves.points)
        names, self._owners = np.unique([segment.id for segment in segments], return_inverse=True)
        self._lengths = np.array([segment.char_end - segment.char_start for segment in segments])
        self._labelled = np.array([name in labels for name in names])
        self.labels = np.array([labels[name] for name in names[self._labelled]])

    def trials(
        self, source: ConceptSource, resolutions: Sequence[int], counts: Sequence[int | None], seed: int
    ) -> Iterator[Trial]:
        """Every resolution with every number of topics; None is the number that the data choose."""
        settings = replace(self.settings, concepts=source, seed=seed)
        fitted = fit_concepts(self.batch, settings, self.model, resolutions)
        for resolution, concepts in zip(resolutions, fitted, strict=True):
            described = concepts.describe(self.batch)
            for count in counts:
                points = Space.fit(described, count).points(described)
                centres = (
                    fixed_count(points, None, count, seed) if count else chosen_count(points, None, seed)
                )
                groups = nearest_centre(points, centres)
                yield self.trial(Cell(source, resolution, count or len(centres)), points, groups)

    def trial(self, cell: Cell, points: Matrix, groups: Ints) -> Trial:
        scores = internal_scores(points, groups) | self.against_labels(groups)
        shared = silhouette(self.batch.means, groups)
        return Trial(msgspec.structs.replace(cell, shared_silhouette=shared, **scores), points, groups)

    def words(self, groups: Ints) -> list[list[str]]:
        """The distinctive words of each group that has segments."""
        return distinctive_words(
            terms_of(self.batch, over_leaves=False),
            np.unique(groups, return_inverse=True)[1],
            frozenset().union(*map(speech_habits, self.model.languages)),
            self.model.languages[0],
        )

    def against_labels(self, groups: Ints) -> dict[str, float]:
        """Accuracy and AMI over the labelled transcripts, if there are two classes or more."""
        if len(set(self.labels)) < 2:
            return {}
        return external_scores(self.labels, self.by_transcript(groups)[self._labelled])

    def by_transcript(self, groups: Ints) -> Ints:
        """For each transcript, in the order of their ids, the group that covers most of it."""
        covered = np.zeros((len(self._labelled), groups.max() + 1))
        np.add.at(covered, (self._owners, groups), self._lengths)
        return covered.argmax(axis=1)


def merit(cell: Cell, wanted: int) -> tuple[float, ...]:
    """Ranks cells: by AMI where there are labels, else by shared silhouette at the k nearest to `wanted`."""
    if cell.ami is not None:
        return (cell.ami,)
    return -abs(cell.topics - wanted), -1 if cell.shared_silhouette is None else cell.shared_silhouette
