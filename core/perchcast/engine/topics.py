"""The current generation of topics: it places segments, takes edits, and gives way to the next."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from perchcast.categories.classifier import Classifier, Wording, embed_wording
from perchcast.codes.arrays import Point
from perchcast.concepts.batch import SegmentBatch, unit
from perchcast.concepts.terms import TermConcepts
from perchcast.engine.outbox import Outbox
from perchcast.engine.reclustering import CLUSTERING, load_clustering, load_progress
from perchcast.records import Topic, TopicWording
from perchcast.settings import Categories, Settings
from perchcast.state.identity import SETTINGS, identity
from perchcast.state.notes import counters
from perchcast.state.packing import pack_concepts
from perchcast.state.segments import SegmentRow
from perchcast.state.sent import PlacementRow
from perchcast.state.store import State
from perchcast.text.words import WordSet, all_words
from perchcast.topics import edits
from perchcast.topics.change import ChangeDetector
from perchcast.topics.reclustering import Generation
from perchcast.topics.schedule import Schedule
from perchcast.topics.space import Matrix

if TYPE_CHECKING:
    from perchcast.vectors.embedder import Embedder

log = logging.getLogger(__name__)

_CLASSIFIER, _CATEGORY_SAMPLE = "categories", 2000
_CHECKS_IN_A_SAMPLE = 50  # how often the stream is checked for a change of subjects
LEAST_CONFIDENCE = 0.6
"""Below it, a segment fits no topic, and airtime counts it apart."""
DIGITS = 4  # of confidences and concepts, as they are published and stored


class PlacedSegment(NamedTuple):
    topic: int
    label: str
    confidence: float | None
    concepts: np.ndarray


class TopicAssigner:
    """Every change of a topic is stored, and goes into the outbox."""

    def __init__(
        self,
        state: State,
        settings: Settings,
        leaf_points: Point,
        outbox: Outbox,
        embedder: Callable[[], "Embedder"],
    ) -> None:
        self._state, self.settings, self._leaf_points, self._embedder = state, settings, leaf_points, embedder
        self._model, self._outbox, last_segment = identity(state).model, outbox, counters(state.notes).segment
        self.progress = progress = load_progress(state)
        self._clustering, stored = load_clustering(state), state.arrays.get(_CLASSIFIER)
        self._classifier = Classifier(**stored) if stored and "prototypes" in stored else None
        self._detector, self._last_watched = ChangeDetector(settings.sample), last_segment
        self._worded: tuple[Categories, Wording | None] = (), None
        self._alarmed, self._check_every = False, max(1, settings.sample // _CHECKS_IN_A_SAMPLE)
        self._forgotten: set[str] = set()
        self._read_topics()
        self.schedule = Schedule(
            settings,
            sampled=progress.sampled,
            waiting=last_segment - progress.clustered_segment,
            outdated=progress.choices not in ("", settings.clustering_choices()),
        )
        if self._known and progress.other_topic_count(settings):
            log.warning(
                "--topics has changed for new transcripts; run `perchcast reassign` to bring history up to it"
            )

    @property
    def has_clustering(self) -> bool:
        return self._clustering is not None

    def is_check_due(self, last_segment: int) -> bool:
        """Whether to `place` the segments up to this one now, so that a change is found where it comes."""
        return (
            self.has_clustering
            and last_segment // self._check_every > self._last_watched // self._check_every
        )

    def category_wording(self) -> Wording | None:
        """The embedder is called only when the list has changed."""
        if (categories := self.settings.categories) and categories != self._worded[0]:
            self._worded = categories, embed_wording(categories, self._embedder())
        return self._worded[1] if categories else None

    def set_categories(self, categories: Categories) -> bool:
        """Take up a list, and say whether the stored segments had another. The topics stay as they are."""
        if categories != self.settings.categories:
            self.settings = replace(self.settings, categories=categories)
            self._state.notes.set(SETTINGS, self.settings.note())
            self._edit([])
        is_new = tuple(self.progress.categories) != self.settings.categories
        if self._clustering and (is_new or (categories and not self._classifier)):
            latest = self._state.segments.latest_in(self._model.languages, _CATEGORY_SAMPLE, editorial=True)
            wording = self.category_wording()
            self._classifier = Classifier.learn(_means(latest), wording) if wording and latest else None
            self.progress.categories = list(self.settings.categories)
            self._store_classifier()
            self._store([])
        return is_new and self.has_clustering

    def place(self, segments: Sequence[SegmentRow]) -> dict[int, PlacedSegment]:
        """Give those in a served language their topics and categories. Nothing is stored."""
        segments = [each for each in segments if not self._model.is_foreign(each.language)]
        if self._clustering is None or not segments:
            return {}
        batch, subjects = SegmentBatch.of(segments, self._leaf_points), self._clustering.subjects
        topics, concepts, residuals = self._clustering.place(batch)
        self._watch_for_change(segments, residuals)
        ids = [edits.heir_of(self._known, topic) for topic in topics.tolist()]
        self.categorise(segments)
        confidences = subjects.confidences(batch.means, topics).astype(float).round(DIGITS).tolist()
        for segment, topic, confidence in zip(segments, ids, confidences, strict=True):
            segment.topic, segment.generation = topic, self.progress.generation
            segment.unfit = confidence < LEAST_CONFIDENCE
        concepts = concepts.astype(float).round(DIGITS)
        placed = map(PlacedSegment, ids, [self.labels[each] for each in ids], confidences, concepts)
        return dict(zip((each.segment for each in segments), placed, strict=True))

    def categorise(self, segments: Sequence[SegmentRow]) -> None:
        """Nothing is stored."""
        found: list[int | None] = [None] * len(segments)
        if self._classifier and segments:
            found = self._classifier.predict(_means(segments), [each.id for each in segments])
        for segment, category in zip(segments, found, strict=True):
            segment.category = None if category is None else self.settings.categories[category][0]

    def store_placed(self, placed: dict[int, PlacedSegment]) -> None:
        """Keep what `resend` needs."""
        self._state.placements.put(
            PlacementRow(number, each.label, each.confidence or 0, pack_concepts(each.concepts))
            for number, each in placed.items()
        )

    def adopt(self, generation: Generation, last_segment: int) -> list[Topic]:
        """Switch to what `recluster` returned, and give its topics.

        A generation that began before an edit would undo it, so it is dropped, and another is due at once.
        """
        progress = self.progress
        if generation.edits != progress.edits:
            self.schedule.restart(progress.sampled, last_segment - progress.clustered_segment)
            self.schedule.outdate()
            return []
        progress.clustered_segment = generation.last_segment
        turned = generation.first_segment > progress.first_segment
        topics = [edits.without_examples(topic, self._forgotten) for topic in generation.topics]
        self._forgotten.clear()
        if generation.clustering is not None:
            progress.generation, progress.sampled = generation.number, generation.sampled
            progress.first_segment, progress.quality = generation.first_segment, generation.quality
            progress.choices = self.settings.clustering_choices()
            progress.categories = list(self.settings.categories)
            self._clustering, self._classifier = generation.clustering, generation.classifier
            self._state.arrays.set(CLUSTERING, self._clustering.to_arrays())
            self._store_classifier()
        if self._alarmed or turned:
            self._detector, self._alarmed = ChangeDetector(self.settings.sample), False
        growing = progress.first_segment > 0 and progress.sampled < self.settings.sample
        self.schedule.restart(progress.sampled, last_segment - progress.clustered_segment, turned=growing)
        self._store(topics)
        return topics

    def rename(self, topic: int, name: str) -> str:
        """An empty name gives the topic its label back. Returns the name that it had."""
        name, progress = " ".join(name.split()), self.progress
        record = edits.renamed(self._known, topic, name, progress.own_labels.get(topic))
        before = progress.names.get(topic, "")
        if name:
            progress.names[topic] = name
            if not before:
                progress.own_labels[topic] = self._known[topic].label
        else:
            progress.names.pop(topic, None)
            progress.own_labels.pop(topic, None)
        self._edit([record])
        return before

    def merge(self, topics: Iterable[int], into: int) -> list[Topic]:
        """From now on, `into` gets the segments on these topics' subjects.

        Returns their records as they were.
        """
        heir, *parts = edits.merged(self._known, topics, into, self.progress.generation)
        before = [self._known[each.topic] for each in parts]
        self._edit([heir, *parts])
        return before

    def unmerge(self, topic: int, size: int, retired: int | None) -> None:
        """Take back a merge.

        The topic keeps the segments that it had, and gets those that come from now on.
        """
        self._edit(edits.unmerged(self._known, topic, size, retired))

    def mute(self, topics: Sequence[int], muted: bool) -> list[Topic]:
        """A muted topic still gets its segments. Returns the records as they were."""
        changed = edits.muted(self._known, topics, muted)
        before = [self._known[each.topic] for each in changed]
        self._edit(changed)
        return before

    def forget(self, transcript_ids: Iterable[str]) -> None:
        """Take these transcripts' text out of all examples, and out of a generation that is on its way."""
        self._forgotten |= (names := set(transcript_ids))
        if quoting := [
            each for each in self._known.values() if any(one.id in names for one in each.examples)
        ]:
            self._store([edits.without_examples(topic, names) for topic in quoting])

    def forget_words(self, gone: WordSet) -> None:
        """Take words that no text has any more out of all topics, and out of the concepts' vocabulary."""
        progress, known = self.progress, self._known.values()
        for topic, label in progress.own_labels.items():
            progress.own_labels[topic] = edits.label_without(label, gone, [])
        self._store([edits.without_words(each, gone, progress.names.get(each.topic)) for each in known])
        if (clustering := self._clustering) and isinstance(before := clustering.concepts, TermConcepts):
            self._clustering = replace(clustering, concepts=before.without(gone))
            if self._clustering.concepts is not before:
                self._state.arrays.set(CLUSTERING, self._clustering.to_arrays())

    def own_words(self) -> set[str]:
        """The words that the topics have taken from the text."""
        labels, words = list(self.progress.own_labels.values()), set[str]()
        for topic in self._known.values():
            labels += [topic.parent] if topic.parent and topic.parent != edits.TALK else []
            for wording in (TopicWording(topic.label, topic.words), *topic.languages.values()):
                words.update(wording.words)
                if topic.topic not in self.progress.names and wording.label != f"topic {topic.topic}":
                    labels.append(wording.label)
        return words.union(*map(all_words, labels))

    def _edit(self, topics: list[Topic]) -> None:
        self.progress.edits += 1
        self._store(topics)

    def _store(self, topics: list[Topic]) -> None:
        topics = [each for each in topics if each != self._known.get(each.topic)]
        self._state.topics.put(topics)
        self._state.notes.set(CLUSTERING, self.progress)
        self._read_topics()
        self._outbox.add(topics)

    def _store_classifier(self) -> None:
        if self._classifier:
            self._state.arrays.set(_CLASSIFIER, asdict(self._classifier))
        else:
            self._state.arrays.delete(_CLASSIFIER)

    def _read_topics(self) -> None:
        self._known = {topic.topic: topic for topic in self._state.topics.all()}
        self.labels = {topic.topic: topic.label for topic in self._known.values() if topic.retired is None}

    def _watch_for_change(self, segments: Sequence[SegmentRow], residuals: Matrix) -> None:
        """When the stream turns, re-cluster at once: until then, new subjects are given the old ones' ids."""
        if segments[0].segment <= self._last_watched:
            return
        is_due, self._last_watched = self.is_check_due(segments[-1].segment), segments[-1].segment
        self._detector.add(residuals[[not each.repeat for each in segments]])
        if is_due and not self._alarmed and self._detector.changed(self.progress.sampled):
            self._alarmed = True
            self.schedule.count(self.settings.recluster_every)


def _means(segments: Sequence[SegmentRow]) -> Matrix:
    return unit(np.stack([each.mean_vector for each in segments]))
