"""How one storyline unfolded."""

from collections import defaultdict

import msgspec
import numpy as np

from perchcast.concepts.batch import unit
from perchcast.query.elsewhere import first_source
from perchcast.query.filters import Filter, TopicHeirs, whole_storyline
from perchcast.query.groups import records
from perchcast.query.headlines import group_headline, headline_within
from perchcast.query.names import NameCount, Naming
from perchcast.query.search.hits import Hit, describe
from perchcast.query.search.queries import Query
from perchcast.records import Storyline
from perchcast.state.database import as_list
from perchcast.state.groups import GroupRow
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.stories.linkage import summing
from perchcast.text.clock import moment
from perchcast.watches.features import FeatureMatrix, Features

_DAYS_WORDED, _STORIES_A_DAY, _NAMES = 31, 3, 12
_SEGMENTS_NAMED = 500
_SIBLINGS, _RIVALS, _SAMPLED, _SIBLING_SECONDS, _LEAST_ALIKE = 4, 100, 6, 14 * 86_400, 0.16


class DayStory(msgspec.Struct):
    """A story that began on a day. `first_source` had it first, at `first_seen`; null if that is not sure."""

    story: int
    headline: str
    airtime: float
    first_source: str | None
    first_seen: str


class Day(msgspec.Struct):
    """`sources` has each one's seconds, the largest first."""

    date: str
    headline: str
    airtime: float
    sources: dict[str, float]
    stories: list[DayStory]


class Sibling(msgspec.Struct):
    """Another storyline that may be the same affair."""

    storyline: int
    name: str
    airtime: float


class Unfolding(msgspec.Struct):
    """A storyline within a filter: its first or latest 31 `days` of `total_days`, and a page of passages.

    `names` are those of its latest 500 segments.
    """

    storyline: Storyline
    days: list[Day]
    total_days: int
    names: list[NameCount]
    hits: list[Hit]
    total: int
    offset: int
    siblings: list[Sibling]


def unfolding(
    state: State, number: int, where: Filter, offset: int, limit: int, *, latest: bool
) -> Unfolding:
    """The days and the passages begin with the latest, or with the first."""
    row = whole_storyline(state, number)
    own, direction = where.selection(state).of_group("storyline", row.id), -1 if latest else 1
    days, heirs = state.segments.numbers_by_day(own), TopicHeirs(state)
    worded = list(days)[::direction][:_DAYS_WORDED]
    words = Query(named := row.worded.label.lower().replace(",", "").split(), literal=named)
    return Unfolding(
        records(state, "storyline", [row], own)[0],
        [_day(state, max(start, own.since or start), days[start]) for start in worded],
        len(days),
        Naming(state, own, latest=_SEGMENTS_NAMED).most_named(None, _NAMES),
        [
            describe(state, each, 1, words, {}, heirs)
            for each in state.segments.aired(own, limit, offset, latest=latest)[::direction]
        ],
        sum(map(len, days.values())),
        offset,
        [] if offset else _siblings(state, row),
    )


def _siblings(state: State, line: GroupRow) -> list[Sibling]:
    """Of the largest storylines of its last weeks, those whose segments are most like its own."""
    period = Selection(since=line.last_seen - _SIBLING_SECONDS, until=line.last_seen + _SIBLING_SECONDS)
    others = [row for row, _ in state.storylines.ranked(period, limit=_RIVALS, least=60) if row.id != line.id]
    samples = [
        state.segments.spread(period.of_group("storyline", row.id), _SAMPLED) for row in [line, *others]
    ]
    if not (others and samples[0]):
        return []
    found = FeatureMatrix([Features.of(each) for own in samples for each in own])
    sizes, centred = list(map(len, samples)), unit(found.means - found.means.mean(axis=0))
    means = summing(np.repeat(np.arange(len(sizes)), sizes), np.repeat(1 / np.array(sizes), sizes))
    terms, vectors = means @ found.terms, means @ centred
    alike = ((terms[1:] @ terms[[0]].T).toarray()[:, 0] + vectors[1:] @ vectors[0]) / 2
    best = [others[place] for place in np.argsort(-alike)[:_SIBLINGS] if alike[place] >= _LEAST_ALIKE]
    return [Sibling(row.id, row.title, round(row.airtime, 1)) for row in best]


def _day(state: State, start: float, segments: list[int]) -> Day:
    own = Selection(numbers=as_list(segments))
    seconds, stories = defaultdict[str, float](float), list[DayStory]()
    for source, airtime in state.airtime.seconds_by(own, "source").items():
        seconds[source or ""] += round(airtime, 1)
    for story, airtime in state.stories.ranked(own):
        if len(stories) == _STORIES_A_DAY:
            break
        first = state.airtime.by_source(Selection(story=story.id))[0].first_seen
        if first >= start:
            headline = group_headline(state, "story", story, own)
            stories.append(
                DayStory(story.id, headline, round(airtime, 1), first_source(state, story), moment(first))
            )
    total = round(sum(seconds.values()), 1)
    return Day(state.zone.date(start), headline_within(state, own), total, dict(seconds), stories)
