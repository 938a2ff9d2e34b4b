"""Topics and categories on real TV, as streamed.

`python -m benchmarks.quality.tv_topics DATA [--month january]`.

An affair has five clips. Its own topic holds a quarter of it, and is half made of it. Whether a label fits is
for a reader to judge, so it prints the largest topics, and 100 segments drawn by airtime.
"""

import random
from collections import Counter, defaultdict

import numpy as np

from benchmarks import television
from perchcast.categories.classifier import Classifier, embed_wording
from perchcast.concepts.batch import unit
from perchcast.query.filters import TopicHeirs
from perchcast.query.topics import listed_topics
from perchcast.state.store import State
from perchcast.vectors.embedder import Embedder

_FEWEST_CLIPS, _LARGEST, _LISTS, _ENOUGH_SECONDS, _SEGMENTS = 5, 10, 20, 900, 100


def categories(pairs: list) -> None:
    """A clip counts under its first category, and any of its categories is right."""
    right, aired = Counter(), Counter()
    for segment, clip, seconds in pairs:
        wanted = clip.row["categories"]
        aired[wanted[0]] += seconds
        right[wanted[0]] += seconds * any(
            each in (segment.category or "").replace(",", "").split() for each in wanted
        )
    shares = {name: right[name] / seconds for name, seconds in aired.items() if seconds >= _ENOUGH_SECONDS}
    print(f"categories: accuracy {right.total() / aired.total():.3f}, mean {np.mean([*shares.values()]):.3f}")
    print("  " + ", ".join(f"{name} {share:.2f}" for name, share in shares.items()))


def narrow_lists(state: State, pairs: list) -> None:
    """Lists of two or three of the largest affairs, by their names. A clip has the category of most of it."""
    aired, chance, embedder = Counter(), random.Random(0), Embedder()
    for _, clip, seconds in pairs:
        aired[clip.label] += seconds
    sample = unit([each.mean_vector for each in state.segments.latest_in(["en"], 10_000, editorial=True)])
    segments, found, null = sorted({s.segment: s for s, *_ in pairs}.items()), [], []
    vectors, ids = unit([each.mean_vector for _, each in segments]), [each.id for _, each in segments]
    for number in range(_LISTS):
        names = chance.sample(list(dict(aired.most_common(_LARGEST))), 2 + number % 2)
        classifier = Classifier.learn(sample, embed_wording(tuple((each, "") for each in names), embedder))
        given = dict(zip(dict(segments), classifier.predict(vectors, ids), strict=True))
        by_clip = defaultdict(Counter)
        for segment, clip, seconds in pairs:
            by_clip[clip.row["id"], clip.label][given[segment.segment]] += seconds
        main = [(label, own.most_common(1)[0][0]) for (_, label), own in by_clip.items()]
        found += [got == names.index(label) for label, got in main if label in names]
        null += [got is None for label, got in main if label not in names]
    print(
        f"narrow lists: {np.mean(found):.1%} of their clips get them, and {np.mean(null):.1%} of others null"
    )


def own_topics(state: State, pairs: list) -> None:
    heirs, by_label, by_topic, clips = TopicHeirs(state), defaultdict(Counter), Counter(), defaultdict(set)
    for segment, clip, seconds in pairs:
        by_label[clip.label][topic := heirs.heir(segment.topic)] += seconds
        by_topic[topic] += seconds
        clips[clip.label].add(clip.row["id"])
    affairs = {label: own for label, own in by_label.items() if len(clips[label]) >= _FEWEST_CLIPS}
    without = [
        label
        for label, own in affairs.items()
        if not any(seconds >= max(own.total() / 4, by_topic[topic] / 2) for topic, seconds in own.items())
    ]
    print(f"{len(affairs) - len(without)} of {len(affairs)} affairs have their own topic; not {without}")


def main() -> None:
    given = television.arguments(__doc__)
    with State(television.archive(given.data, given.month)) as state:
        pairs = list(television.in_clips(state, television.days(given.data, given.month)))
        categories(pairs)
        narrow_lists(state, pairs)
        own_topics(state, pairs)
        topics, heirs = listed_topics(state, television.selection(given.month), False), TopicHeirs(state)
        segments = state.segments.aired(television.selection(given.month), -1)
        whole, poor = (
            sum(each.airtime for each in segments if wanted or each.unfit) for wanted in (True, False)
        )
        print(f"{len(topics)} topics; {poor / whole:.1%} of the airtime fits none")
        for each in sorted(topics, key=lambda each: -each.airtime)[:_LARGEST]:
            print(f"  {each.airtime / whole:.1%} {each.label} (in {each.parent})")
        for each in random.Random(0).choices(segments, [each.airtime for each in segments], k=_SEGMENTS):
            common = Counter(word for word in each.words.split() if len(word) > 4).most_common(9)
            print(f"  [{heirs.label(each.topic)}{'; a poor fit' * each.unfit}] {' '.join(dict(common))}")


if __name__ == "__main__":
    main()
