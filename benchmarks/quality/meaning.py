"""Matches by meaning on real TV: `python -m benchmarks.quality.meaning DATA [watches] [elsewhere] [--month
january]`.
"""

import argparse
from collections import Counter, defaultdict

import numpy as np

from benchmarks import television
from perchcast.query.filters import Filter
from perchcast.query.reader import Reader
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.vectors.embedder import Embedder
from perchcast.watches.meaning import SubjectMatcher, embed_subject

# A subject as a user might type it, and the labels that are on it.
SUBJECTS = {
    "january": {
        "the war in Gaza": ["Gaza ceasefire and hostages"],
        "wildfires in California": ["Los Angeles fires"],
        "deportation of migrants": ["Immigration crackdown and deportations"],
        "plane crash in Washington": ["Washington air crash"],
        "Hegseth's nomination as defense secretary": ["Hegseth confirmation"],
        "inauguration ceremony": ["Trump inauguration"],
        "pardons for Capitol rioters": ["January 6 pardons"],
        "Kennedy and vaccines": ["RFK Jr. confirmation"],
        "New Orleans truck attack": ["New Orleans attack"],
        "hush money sentencing": ["Trump hush money sentencing"],
        "TikTok ban": ["TikTok ban"],
        "freeze of federal funding": ["Federal funding freeze"],
        "Jimmy Carter's funeral": ["Jimmy Carter's death and funeral"],
        "tariffs": ["Tariffs"],
    },
    "february": {
        "layoffs of federal workers by DOGE": ["DOGE and federal layoffs"],
        "peace talks on Ukraine": ["Ukraine war and peace talks"],
        "the war in Gaza": ["Gaza ceasefire and hostages", "Trump's Gaza takeover plan"],
        "deportation of migrants": ["Immigration crackdown and deportations"],
        "tariffs": ["Tariffs"],
        "corruption case against mayor Eric Adams": ["Eric Adams case"],
        "cuts to USAID and foreign aid": ["USAID dismantling"],
        "the Pope's health": ["Pope Francis in hospital"],
        "Republican budget and tax cuts": ["Republican budget and tax bill"],
        "Super Bowl": ["Super Bowl"],
    },
}


def labelled_segments(state: State, data, month: str) -> list[tuple[SegmentRow, television.Clip]]:
    """Each segment that lies mostly in one labelled clip."""
    pairs = television.in_clips(state, television.days(data, month))
    return [
        (segment, clip) for segment, clip, seconds in pairs if seconds > (segment.end - segment.start) / 2
    ]


def watches(given: argparse.Namespace) -> None:
    subjects, embedder, counts = SUBJECTS[given.month], Embedder(), []
    with State(television.archive(given.data, given.month)) as state:
        pairs = labelled_segments(state, given.data, given.month)
    label_of = {segment.segment: clip.label for segment, clip in pairs}
    matcher = SubjectMatcher({text: embed_subject(text, embedder) for text in subjects}, "en")
    found = matcher.match([segment for segment, _ in pairs])
    for text, labels in subjects.items():
        own = [label_of[match.segments[0].segment] in labels for match in found.get(text, [])]
        counts.append([sum(own), len(own), sum(label in labels for label in label_of.values())])
        print(f"{text}: {counts[-1][0]} right of {len(own)}, and {counts[-1][2]} to find")
    right, matched, wanted = np.sum(counts, axis=0)
    print(f"precision {right / matched:.3f}, recall {right / wanted:.3f}")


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
    measures = {each.__name__: each for each in (watches, elsewhere)}
    for measure in (arguments := television.arguments(__doc__, measures)).measures:
        measures[measure](arguments)
