"""The page's "Where else?" on real TV: `python -m benchmarks.quality.elsewhere DATA [--month january]`."""

import argparse
from collections import Counter, defaultdict

import numpy as np

from benchmarks import television
from perchcast.query.filters import Filter
from perchcast.query.reader import Reader
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State


def labelled_segments(state: State, data, month: str) -> list[tuple[SegmentRow, television.Clip]]:
    """Each segment that lies mostly in one labelled clip."""
    pairs = television.in_clips(state, television.days(data, month))
    return [
        (segment, clip) for segment, clip, seconds in pairs if seconds > (segment.end - segment.start) / 2
    ]


def elsewhere(given: argparse.Namespace) -> None:
    """A clip is asked about by its longest segment.

    As many clips that share their label stand beside the lone ones.
    """
    where = Filter(*television.PERIODS[given.month])
    with Reader.open(television.archive(given.data, given.month), where) as reader:
        by_clip = defaultdict(list)
        for segment, clip in labelled_segments(reader.state, given.data, given.month):
            by_clip[clip.label, clip.row["id"]].append(segment)
        sizes = Counter(label for label, _ in by_clip)
        lone, shared = (
            [key for key in by_clip if (sizes[key[0]] == 1) == is_lone] for is_lone in (True, False)
        )
        for title, keys in (
            ("no other clip has", lone),
            ("others have too", shared[:: len(shared) // len(lone)]),
        ):
            asked = [max(by_clip[key], key=lambda each: each.airtime) for key in keys]
            totals = [reader.search(each.id, "transcript", 0, 1, each.char_start).total for each in asked]
            print(
                f"of {len(keys)} clips whose label {title}, "
                f"{np.mean(np.equal(totals, 0)):.0%} get no good hit"
            )


if __name__ == "__main__":
    elsewhere(television.arguments(__doc__))
