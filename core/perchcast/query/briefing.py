"""A period in brief: its top, new and rising stories, and how often each watch was mentioned."""

import dataclasses
import time

import msgspec

from perchcast.query.filters import Filter
from perchcast.query.stories import headline
from perchcast.query.watch_counts import WatchCount, WatchCounter
from perchcast.records import Story
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.text.clock import moment
from perchcast.text.highlights import quotation, word_marks
from perchcast.text.transcript import epoch_seconds
from perchcast.watches.matcher import Match
from perchcast.watches.reporting import second

_DAY, _FIRST_SECOND = 86_400, epoch_seconds("0001-01-01")
_RISING_FACTOR, _RISING_SECONDS = 1.5, 30  # both are needed, so that one more sentence is no rise
_SEGMENTS_QUOTED_FROM = 30


class Quote(msgspec.Struct):
    """Words as they aired, with their second in the recording and their place in its text."""

    text: str
    id: str
    time: str
    source: str | None
    start: float | None
    char_start: int


class BriefStory(msgspec.Struct):
    """A story within the period. `airtime_before` is for as long a time before it; both are in seconds."""

    story: int
    headline: str
    first_seen: str
    airtime: float
    airtime_before: float
    sources: list[str]
    quote: Quote


class Briefing(msgspec.Struct):
    """`until` is left out of the period. `stories` counts all that aired in it."""

    since: str
    until: str
    stories: int
    top: list[BriefStory]
    new: list[BriefStory]
    rising: list[BriefStory]
    watches: list[WatchCount]


def briefing(
    state: State, where: Filter | None = None, limit: int = 10, counter: WatchCounter | None = None
) -> Briefing:
    """Each list has at most `limit` stories. Freeze the state first if it is being written.

    Without `until` the period ends with the latest segment, and without `since` it is a day long.
    A `counter` that has served before makes it quicker.
    """
    asked = (where or Filter()).selection(state)
    until = _end(state, asked) if asked.until is None else asked.until
    since = max(until - _DAY, _FIRST_SECOND) if asked.since is None else asked.since
    period = dataclasses.replace(asked, since=since, until=until)
    earlier = dataclasses.replace(asked, since=2 * since - until, until=since)
    aired = state.stories.ranked(period, "airtime", None, everything=False)
    seconds = {story.story: airtime for story, airtime in aired}
    before = dict.fromkeys(seconds, 0.0) | {
        story.story: airtime
        for story, airtime in state.stories.ranked(earlier, "airtime", None, everything=False)
    }
    top = [story for story, _ in aired]
    new = {story.story: story for story in top if epoch_seconds(story.first_seen) >= int(since)}
    rising = [
        each for each in top if each.story not in new and _rose(before[each.story], seconds[each.story])
    ]
    rising.sort(key=lambda each: before[each.story] - seconds[each.story])
    lists = top[:limit], list(new.values())[:limit], rising[:limit]
    described = {
        number: _describe(state, story, period, seconds[number], before[number])
        for number, story in {story.story: story for each in lists for story in each}.items()
    }
    top_stories, new_stories, rising_stories = ([described[story.story] for story in each] for each in lists)
    return Briefing(
        moment(since),
        moment(until),
        len(aired),
        top_stories,
        new_stories,
        rising_stories,
        (counter or WatchCounter()).count(state, period),
    )


def _end(state: State, asked: Selection) -> float:
    """The whole minute after the latest segment. One that is dated in the future counts only if all are."""
    so_far = dataclasses.replace(asked, until=time.time())
    latest = state.segments.latest_aired(so_far, 1) or state.segments.latest_aired(asked, 1)
    if not latest:
        return time.time() if asked.since is None else asked.since + _DAY
    return ((latest[0].time + latest[0].airtime) // 60 + 1) * 60


def _rose(before: float, now: float) -> bool:
    return now >= max(_RISING_FACTOR * before, before + _RISING_SECONDS)


def _describe(state: State, story: Story, period: Selection, seconds: float, before: float) -> BriefStory:
    own = dataclasses.replace(period, story=story.story)
    title = headline(story, period.language)
    return BriefStory(
        story.story,
        title,
        story.first_seen,
        round(seconds, 1),
        round(before, 1),
        list(filter(None, state.airtime.sources(own))),
        _quote(state, story, own, title),
    )


def _quote(state: State, story: Story, own: Selection, headline: str) -> Quote:
    """From the first airing that has most of the story's words. It does not repeat the headline."""
    words = {*story.words, *(word for told in story.languages.values() for word in told.words)}
    segment = max(
        state.segments.latest_aired(own, _SEGMENTS_QUOTED_FROM),
        key=lambda each: (not each.repeat, len(words.intersection(each.words.split()))),
    )
    place, text = quotation(segment.text, word_marks(segment.text, words), headline)
    char_start = segment.char_start + place
    start = second(Match(char_start, char_start, [segment]))
    aired = state.transcripts[segment.id].event_time + (start or 0)
    return Quote(text, segment.id, moment(aired), segment.source, start, char_start)
