"""Work out the next generation of topics."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec
import numpy as np

from perchcast.categories.classifier import Classifier, Wording
from perchcast.concepts.batch import SegmentBatch
from perchcast.concepts.sources import fit_concepts
from perchcast.records import Topic
from perchcast.settings import Settings
from perchcast.state.identity import Identity
from perchcast.topics import describing, edits, grouping
from perchcast.topics.clustering import SHARED, Clustering, group_residuals, topics_of
from perchcast.topics.lineage import Lineage, inherit, starting_division
from perchcast.topics.partition import SMALLEST_GROUP, chosen_count, fixed_count
from perchcast.topics.progress import Progress
from perchcast.topics.quality import internal_scores
from perchcast.topics.sample import Sample
from perchcast.topics.schedule import is_provisional
from perchcast.topics.space import Ints, Matrix, Space, nearest_centre
from perchcast.topics.subjects import Subjects

# The first samples after a turn are small, and a topic founded on a handful of segments would stay for good.
_SMALLEST_AFTER_TURN = 12
# A topic keeps its words while it has fewer segments than this, and than half of those that founded it.
_ENOUGH_FOR_WORDS = 30
_SAMPLED_SHARE = 0.75  # of the segments at least, since repeats and adverts are left out


@dataclass(frozen=True)
class Generation:
    """A clustering, and a record for every topic that it keeps, adds or retires.

    It covers the segments up to `last_segment`, and knows of so many `edits`. With no segments to learn
    from, it has no clustering.
    """

    last_segment: int
    edits: int
    number: int = 0
    clustering: Clustering | None = None
    classifier: Classifier | None = None
    topics: list[Topic] = field(default_factory=list)
    quality: dict[str, float] = field(default_factory=dict)
    first_segment: int = 0
    sampled: int = 0


@dataclass(frozen=True)
class Past:
    """What the state knew when the re-clustering began."""

    identity: Identity
    progress: Progress
    clustering: Clustering | None
    topics: edits.Known
    last_segment: int


def next_generation(past: Past, sample: Sample, settings: Settings, categories: Wording | None) -> Generation:
    """Given the categories, it has a classifier."""
    previous = past.clustering
    batch, before, model = sample.batch, sample.before, past.identity.model

    strongest = None if before is None else before.concepts.argmax(axis=1)
    [concepts] = fit_concepts(batch, settings, model, [settings.resolution], strongest)
    described = concepts.describe(batch)
    space = Space.fit(described, settings.topics)
    points = space.points(described)
    smallest = max(
        SMALLEST_GROUP, min(_SMALLEST_AFTER_TURN, settings.sample // 16) if sample.first_segment else 0
    )
    start = (
        starting_division(previous, before.topics, settings.topics, smallest) if previous and before else None
    )
    if settings.topics:
        centres = fixed_count(points, start, settings.topics, settings.seed)
    else:
        is_steady = not is_provisional(min(past.progress.sampled, len(batch)) / _SAMPLED_SHARE, settings)
        older = np.array([each.segment <= past.progress.clustered_segment for each in batch.segments])
        centres = chosen_count(points, start, settings.seed, smallest, older if is_steady else None)
    occupied, groups = np.unique(nearest_centre(points, centres), return_inverse=True)

    lineage, subjects = _name_groups(past, sample, groups, settings)
    topics = topics_of(subjects, lineage.ids, batch.means, groups)
    residual = group_residuals(subjects, lineage.ids[groups], topics, batch.means).mean(axis=0)
    clustering = Clustering(concepts, space, subjects, lineage.ids, centres[occupied], residual)
    number = 1 + max((topic.generation for topic in past.topics.values()), default=0)
    records = {
        each.topic: each for each in _records(past, number, batch, topics, clustering, lineage, settings)
    }
    retired = [edits.retired(past.topics[topic], number, heir) for topic, heir in lineage.retired.items()]
    quality = internal_scores(points, groups)
    quality["stability"] = 1.0 if before is None else float(np.mean(before.topics == topics))
    return Generation(
        past.last_segment,
        past.progress.edits,
        number,
        clustering,
        None if categories is None else Classifier.learn(batch.means, categories),
        [*_grouped(records, past, batch, described, topics, subjects, settings.seed), *retired],
        quality,
        sample.first_segment,
        len(batch),
    )


def _name_groups(past: Past, sample: Sample, groups: Ints, settings: Settings) -> tuple[Lineage, Subjects]:
    """The id of each group, and the subjects of all topics that go on."""
    vectors, next_id = sample.batch.means, max(past.topics, default=-1) + 1
    if past.clustering is None or sample.before is None:
        return Lineage(next_id + np.arange(groups.max() + 1), {}, {}), Subjects.of(vectors, next_id + groups)
    old = past.clustering.subjects
    # A topic that a user merged keeps its subject, and its segments are published under the heir's id.
    merged = [topic for topic in old.ids.tolist() if past.topics[topic].retired is not None]
    lineage = inherit(
        past.clustering,
        vectors,
        sample.before.topics,
        groups,
        next_id=next_id,
        edited={
            *past.progress.names,
            *(topic.topic for topic in past.topics.values() if topic.muted),
            *merged,
            *(edits.heir_of(past.topics, topic) for topic in merged),
        },
        turned=sample.first_segment > past.progress.first_segment,
        resized=past.progress.other_topic_count(settings),
    )
    kept = old.select(~np.isin(old.ids, list(lineage.retired)))
    # A subject learns only from segments that no silent topic claims. A new one needs a first guess for that.
    topics = lineage.ids[groups]
    guessed = kept.with_others(_heard(vectors, topics))
    unclaimed = topics_of(guessed, lineage.ids, vectors, groups) == topics
    return lineage, kept.updated(_heard(vectors, np.where(unclaimed, topics, SHARED))).with_others(guessed)


def _heard(vectors: np.ndarray, topics: Ints) -> Subjects:
    subjects = Subjects.of(vectors, topics)
    return subjects.select(subjects.ids != SHARED)


def _records(
    past: Past,
    number: int,
    batch: SegmentBatch,
    topics: Ints,
    clustering: Clustering,
    lineage: Lineage,
    settings: Settings,
) -> Iterator[Topic]:
    """A topic with a group is described anew. One without keeps its words, label and examples."""
    subjects, languages = clustering.subjects, past.identity.model.languages
    heirs = np.array([edits.heir_of(past.topics, topic) for topic in subjects.ids.tolist()])
    rows, grouped = subjects.rows(topics), heirs[np.isin(subjects.ids, clustering.ids)]
    closeness = np.vecdot(batch.means, subjects.directions[rows])
    words = describing.topic_words(batch.segments, heirs[rows], languages, settings.stop_words)
    names = past.progress.names
    taken: list[str] = []
    for topic in np.unique(heirs).tolist():  # the older of two topics keeps its label
        record = past.topics.get(topic) or _newborn(past, topic, number, lineage.split_from.get(topic))
        members = np.flatnonzero(heirs[rows] == topic)
        record = msgspec.structs.replace(record, generation=number, size=len(members))
        founding = subjects.counts[subjects.rows(topic)] if record.words else 0
        is_heard = topic in grouped or not record.words
        if is_heard and len(members) >= np.clip(founding / 2, 1, _ENOUGH_FOR_WORDS):
            central = [batch.segments[row] for row in members[np.argsort(-closeness[members], kind="stable")]]
            record = describing.worded(record, words[topic], central, taken, len(languages) > 1)
            record.examples = list(describing.examples(central))
        yield (record := describing.labelled(record, names.get(topic), settings.stop_words))
        taken.append(record.label)


def _grouped(
    records: edits.Known,
    past: Past,
    batch: SegmentBatch,
    concepts: Matrix,
    topics: Ints,
    subjects: Subjects,
    seed: int,
) -> Iterator[Topic]:
    """The records with their parents. A topic with no segments goes with the nearest that has some."""
    heirs = np.array([edits.heir_of(past.topics, topic) for topic in topics.tolist()])
    phrases = {
        topic: describing.labelled(each, None).label.partition(", ")[0] for topic, each in records.items()
    }
    heard = grouping.with_parents(records, phrases, batch.segments, concepts, heirs, seed)
    on_air = subjects.select(np.isin(subjects.ids, heirs) | ~np.isin(subjects.ids, heirs).any())
    for topic, record in records.items():
        nearest = heard.get(int(on_air.nearest(subjects.centroids[subjects.rows(topic), None])[0]), record)
        yield heard.get(topic) or msgspec.structs.replace(record, parent=nearest.parent)


def _newborn(past: Past, topic: int, number: int, parent: int | None) -> Topic:
    return Topic(
        tree_id=past.identity.tree_id,
        topic=topic,
        generation=number,
        label="",
        words=[],
        size=0,
        examples=[],
        born=number,
        split_from=parent,
    )
