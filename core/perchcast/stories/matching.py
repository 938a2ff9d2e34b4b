"""Whether a segment, or another story, tells the same event as a story."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perchcast.stories.profiles import DocumentFrequencies, Profile
from perchcast.text.zones import DAY

# Tuned on giveme5w_events, and on the training splits of the UCI headlines and the BBC episodes.
WEIGHTS = 0.35, 0.35, 0.3  # of the cosines by words, by leaves and by mean vector
# The threshold rises with the text's content words, since a short one shares little even with its own story.
SHORT_WORDS, LONG_WORDS = 8, 100
SHORT_THRESHOLD, LONG_THRESHOLD = 0.14, 0.24
LONGEST = 2  # it goes on rising to this many times that step, or TV's long items would all be one story
CONTINUATION_BONUS = 0.17  # for the story that a source was telling just before, in live captions
SIZE_PENALTY = 0.1  # the mean of many segments is near to all that is loosely related
GAP_PENALTY, GAP_DAYS = 0.1, 3  # half of the penalty applies after a silence this long
LONG_RUN_PENALTY, LONG_RUN_SEGMENTS = 0.08, 16  # grows with a story that runs for days, such as a war
MERGE_MARGIN = 0.05
# Two languages share few words, and those are mostly names. Tuned on other NTREX languages.
CROSS_LANGUAGE_WEIGHTS = 1, 0.4, 0.3


class Features(NamedTuple):
    """A segment or a story, as far as matching goes."""

    profile: Profile
    words: float
    """Content words, on average for each segment."""
    segments: int
    first_seen: float
    last_seen: float
    languages: frozenset[str]


def margins(background: DocumentFrequencies, subject: Features, stories: Sequence[Features]) -> list[float]:
    """For each story, by how much its similarity to the subject exceeds the threshold."""
    cosines = background.cosines(subject.profile, [story.profile for story in stories])
    weights = [
        WEIGHTS if story.languages & subject.languages else CROSS_LANGUAGE_WEIGHTS for story in stories
    ]
    length = math.log(subject.words / SHORT_WORDS) / math.log(LONG_WORDS / SHORT_WORDS)
    threshold = SHORT_THRESHOLD + min(max(length, 0), LONGEST) * (LONG_THRESHOLD - SHORT_THRESHOLD)
    similarities = np.vecdot(cosines, np.array(weights)).tolist()
    return [
        similarity - threshold - _penalty(subject, story)
        for similarity, story in zip(similarities, stories, strict=True)
    ]


def _penalty(one: Features, other: Features) -> float:
    gap = max(0, one.first_seen - other.last_seen, other.first_seen - one.last_seen) / DAY
    span = (max(one.last_seen, other.last_seen) - min(one.first_seen, other.first_seen)) / DAY
    return (
        SIZE_PENALTY * (2 - one.profile.size**-0.5 - other.profile.size**-0.5)
        + GAP_PENALTY * gap / (gap + GAP_DAYS)
        + LONG_RUN_PENALTY
        * math.log(max(1, other.segments * max(1, other.words / LONG_WORDS) / LONG_RUN_SEGMENTS))
        * span
        / (span + GAP_DAYS)
    )
