"""Work out the next generation of topics. It only reads, so it can run in another thread or process."""

from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np

from perchcast.concepts.batch import unit
from perchcast.concepts.sources import fit_concepts
from perchcast.concepts.terms import terms_of
from perchcast.records import Example, Topic
from perchcast.settings import Settings
from perchcast.state.identity import identity
from perchcast.state.notes import counters
from perchcast.state.store import State
from perchcast.text.stopwords import speech_habits
from perchcast.topics.clustering import Clustering
from perchcast.topics.labels import distinctive_words, label
from perchcast.topics.lineage import inherit
from perchcast.topics.partition import group_means, partition
from perchcast.topics.quality import internal_scores
from perchcast.topics.sample import ANCHORS, draw_sample
from perchcast.topics.space import Ints, Matrix, Space, nearest_centre

_EXAMPLES, _EXAMPLE_CHARACTERS = 3, 240
_SHARED_PART = 0.8  # taking all of it away would leave a lone topic no direction


@dataclass(frozen=True)
class Generation:
    """A clustering, and a record for every topic that it keeps, adds or retires.

    It covers the segments up to `last_segment`. If all of those are gone, it has no clustering.
    """

    last_segment: int
    number: int = 0
    clustering: Clustering | None = None
    topics: list[Topic] = field(default_factory=list)
    quality: dict[str, float] = field(default_factory=dict)
    sampled: int = 0


def recluster(folder: Path, settings: Settings) -> Generation:
    """The generation after the committed one."""
    with State(folder) as state:
        state.freeze()
        last_segment = counters(state.notes).segment
        sample = draw_sample(state, settings.sample, Clustering.load(state))
        if sample is None:
            return Generation(last_segment)
        tree_id, model = identity(state).tree_id, identity(state).model
        known = {topic.topic: topic for topic in state.topics.all()}
    batch, weights, before, concepts_before = sample
    number = 1 + max((topic.generation for topic in known.values()), default=0)

    [concepts] = fit_concepts(batch, settings, model, [settings.resolution], concepts_before)
    described = concepts.describe(batch)
    space = Space.fit(described, weights, settings.topics)
    points = space.points(described)
    centres = partition(points, weights, before, settings.topics, settings.seed)
    occupied, groups = np.unique(nearest_centre(points, centres), return_inverse=True)
    lineage = inherit(before, groups, weights, max(known, default=-1) + 1)

    directions = _directions(batch.means, weights, groups)
    cosines = np.einsum("ij,ij->i", batch.means, directions[groups])
    by_cosine = np.argsort(-cosines, kind="stable")
    members = [by_cosine[groups[by_cosine] == group] for group in range(len(occupied))]
    unwanted = speech_habits(model.language) | settings.stop_words
    word_lists = distinctive_words(terms_of(batch, over_leaves=False), weights, groups, unwanted)

    topics, anchors = [], []
    for topic, words, rows in zip(lineage.ids.tolist(), word_lists, members, strict=True):
        central = [batch.segments[row] for row in rows[:ANCHORS]]
        anchors += [(topic, segment.segment) for segment in central]
        excerpts = {" ".join(each.text.split())[:_EXAMPLE_CHARACTERS]: each.id for each in central}
        old = known.get(topic)
        name = settings.topic_names.get(topic) or label(words, old.label if old else None)
        topics.append(
            Topic(
                tree_id=tree_id,
                topic=topic,
                generation=number,
                label=name or f"topic {topic}",
                words=words,
                size=round(weights[rows].sum()),
                examples=[Example(name, text) for text, name in excerpts.items()][:_EXAMPLES],
                born=old.born if old else number,
                split_from=old.split_from if old else lineage.split_from.get(topic),
            )
        )
    topics += [
        msgspec.structs.replace(
            old, generation=number, retired=number, size=0, merged_into=lineage.merged_into.get(old.topic)
        )
        for old in known.values()
        if old.retired is None and old.topic not in lineage.ids
    ]
    typical = np.array([max(np.median(cosines[rows]), 1e-3) for rows in members], np.float32)
    clustering = Clustering(
        concepts, space, lineage.ids, centres[occupied], directions, typical, np.array(anchors)
    )
    quality = internal_scores(points, groups)
    quality["stability"] = 1.0 if before is None else float(np.mean(before == lineage.ids[groups]))
    return Generation(last_segment, number, clustering, topics, quality, len(batch))


def _directions(means: Matrix, weights: Matrix, groups: Ints) -> Matrix:
    """Each group's mean, less most of its part along the mean of all."""
    shared = unit(np.average(means, axis=0, weights=weights))
    own = group_means(means, weights, groups)
    return unit(own - _SHARED_PART * np.outer(own @ shared, shared))
