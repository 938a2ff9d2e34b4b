"""Topics and categories on real TV, as streamed.

`python -m benchmarks.quality.tv_topics DATA [--month january]`.

Whether a label fits is for a reader to judge, so it prints the large subjects and 100 segments with theirs.
"""

import random
from collections import Counter, defaultdict

import numpy as np

from benchmarks import television
from perchcast.query.filters import TopicHeirs
from perchcast.state.store import State

_LARGE_SHARE, _ENOUGH_SECONDS, _SEGMENTS = 0.03, 900, 100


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


def main() -> None:
    given = television.arguments(__doc__)
    with State(television.archive(given.data, given.month)) as state:
        pairs, heirs = (
            list(television.in_clips(state, television.days(given.data, given.month))),
            TopicHeirs(state),
        )
        categories(pairs)
        by_label = defaultdict(Counter)
        for segment, clip, seconds in pairs:
            by_label[clip.label][heirs.heir(segment.topic)] += seconds
        print(len(state.topics.live()), "topics")
        for label, own in sorted(by_label.items(), key=lambda each: -each[1].total()):
            if own.total() >= _LARGE_SHARE * sum(seconds for *_, seconds in pairs):
                ((topic, seconds),) = own.most_common(1)
                print(f"  {label}: {seconds / own.total():.0%} under {heirs.label(topic)}")
        segments = state.segments.aired(television.selection(given.month), -1)
        fitting = [each for each in segments if each.topic is not None and not each.unfit]
        print(
            f"{1 - len(fitting) / len(segments):.1%} of the segments have no topic, or "
            "fit none. Of the others:"
        )
        for each in random.Random(0).sample(fitting, _SEGMENTS):
            common = Counter(word for word in each.words.split() if len(word) > 5).most_common(7)
            print(f"  [{heirs.label(each.topic)}] {' '.join(dict(common))}")


if __name__ == "__main__":
    main()
