"""Load what a re-clustering needs. It only reads, so it can run in another thread or process."""

from pathlib import Path

from perchcast.categories.classifier import Wording
from perchcast.settings import Settings
from perchcast.state.identity import identity
from perchcast.state.notes import counters
from perchcast.state.store import State
from perchcast.topics import edits
from perchcast.topics.clustering import Clustering
from perchcast.topics.progress import Progress
from perchcast.topics.reclustering import Generation, Past, next_generation
from perchcast.topics.sample import draw_sample, with_subjects

CLUSTERING = "clustering"
"""The key of the current generation's note, and of its arrays."""


def load_progress(state: State) -> Progress:
    return state.notes.get(CLUSTERING, Progress) or Progress()


def load_clustering(state: State) -> Clustering | None:
    return Clustering.from_arrays(arrays) if (arrays := state.arrays.get(CLUSTERING)) else None


def recluster(folder: Path, settings: Settings, categories: Wording | None = None) -> Generation:
    """The generation after the committed one. Given the categories, it has a classifier."""
    with State(folder) as state:
        state.freeze()
        known, progress, last_segment = identity(state), load_progress(state), counters(state.notes).segment
        previous, points = load_clustering(state), state.leaves.points
        if (
            previous and not previous.subjects.counts.any()
        ):  # format 1 noted only each topic's central segments
            anchors = (state.arrays.get(CLUSTERING) or {})["anchors"][:, 1].tolist()
            sampled = range(progress.clustered_segment - progress.sampled + 1, progress.clustered_segment + 1)
            previous = with_subjects(
                previous, state.segments.many([*sampled, *anchors]), points, progress.sampled
            )
        latest = state.segments.latest_in(known.model.languages, settings.sample, editorial=True)
        if not latest and previous is None:  # what is pending must get a topic
            latest = state.segments.latest_in(known.model.languages, settings.sample, editorial=False)
        if not latest:
            return Generation(last_segment, progress.edits)
        sample = draw_sample(latest, points, settings.sample, progress, previous)
        past = Past(known, progress, previous, _known_topics(state), last_segment)
    return next_generation(past, sample, settings, categories)


def _known_topics(state: State) -> edits.Known:
    """A silent topic gets no new examples, and must not keep the old ones beyond retention."""
    topics = state.topics.all()
    quoted = {example.id for topic in topics if topic.retired is None for example in topic.examples}
    expired = quoted - {row.id for row in state.transcripts.many(quoted)}
    return {topic.topic: edits.without_examples(topic, expired) for topic in topics}
