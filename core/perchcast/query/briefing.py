"""A period in brief: its storylines, its top, new and rising stories, and each watch's mentions."""

from itertools import chain, islice

import msgspec

from perchcast.commands import EditLine
from perchcast.query.filters import Filter
from perchcast.query.headlines import group_headline
from perchcast.query.lines import Line, adding_news, leading
from perchcast.query.periods import Period
from perchcast.query.quotes import Quote, quote
from perchcast.query.usual import baseline, news_seconds
from perchcast.query.watch_counts import WatchCount, WatchCounter
from perchcast.state.groups import StoryRow
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.stories.headlines import SEGMENTS_READ, Said, as_headline
from perchcast.stories.naming import name_fits
from perchcast.text.clock import moment
from perchcast.text.highlights import quotation, word_marks

_RISING_FACTOR, _RISING_SECONDS = 1.5, 30  # both are needed, so that one more sentence is no rise
_DEVELOPMENTS = 3


class BriefStory(msgspec.Struct):
    """A story within the period, with its seconds of airtime.

    `airtime_before` is for as long a time before it, and `usual` for as much news in the week before. Both
    are null where nothing was recorded then.
    """

    story: int
    headline: str
    first_seen: str
    airtime: float
    airtime_before: float | None
    sources: list[str]
    quote: Quote
    usual: float | None
    is_printed: bool = False
    """Whether it stands under "Also new" or "Also rising", since it adds news to the lines above."""


class Choice(msgspec.Struct):
    """A sentence that could lead a line, with its key for `edit_line`."""

    text: str
    sentence: tuple[int, int]


class BriefStoryline(msgspec.Struct):
    """The same for a storyline. `headline` is the first of its `developments`.

    `heading` is the headline after the name. A name comes from the storyline's whole run, so it is left out
    where it does not fit the headline, unless a user gave it.
    """

    storyline: int
    name: str
    heading: str
    headline: str
    developments: list[str]
    airtime: float
    airtime_before: float | None
    sources: list[str]
    quote: Quote
    choices: list[Choice]
    edit: EditLine


class Briefing(msgspec.Struct):
    """`until` is left out of the period. `stories` and `totals` count all that the lists were cut from."""

    since: str
    until: str
    stories: int
    top: list[BriefStory]
    new: list[BriefStory]
    rising: list[BriefStory]
    watches: list[WatchCount]
    storylines: list[BriefStoryline]
    totals: dict[str, int]
    filters: list[str]
    timezone: str
    dropped: list[EditLine]


def briefing(
    state: State, where: Filter | None = None, limit: int = 10, counter: WatchCounter | None = None
) -> Briefing:
    """Each list has at most `limit` entries. A `counter` that has served before makes it quicker."""
    where = where or Filter()
    period = Period.of(state, where.selection(state))
    selection = period.selection
    aired = state.stories.ranked(selection)
    seconds = {story.id: airtime for story, airtime in aired}
    before, usual = dict[int, float](), dict[int, float]()
    if period.has_record_before(state):
        before = dict.fromkeys(seconds, 0.0) | state.airtime.seconds_by(period.before, "story")
    if week := baseline(state, selection):
        earlier, now = state.airtime.seconds_by(week.selection, "story"), news_seconds(state, selection)
        usual = {number: round(week.usual(earlier.get(number, 0), now), 1) for number in seconds}
    top = [story for story, _ in aired]
    new = {story.id: story for story in top if story.first_seen >= int(period.since)}
    rising = [
        each for each in top if usual and each.id not in new and _rose(usual[each.id], seconds[each.id])
    ]
    rising.sort(key=lambda each: usual[each.id] - seconds[each.id])

    lists = top[:limit], list(new.values())[:limit], rising[:limit]
    described = {
        number: _story(state, story, selection, seconds[number], before.get(number), usual.get(number))
        for number, story in {story.id: story for story in chain(*lists)}.items()
    }
    top_stories, new_stories, rising_stories = ([described[story.id] for story in each] for each in lists)
    lines = state.storylines.ranked(selection)
    shown, dropped = leading(state, lines, selection, period.edition(state), limit)
    told = {*(each.row.id for each in shown), *(each.storyline for each in dropped)}
    others = [story for story in chain(*lists[1:]) if story.storyline not in told]
    said = [list(islice(line.said(state, selection), _DEVELOPMENTS + 1)) for line in shown]
    above = [each.sentence for own in said for each in own[:_DEVELOPMENTS]]
    for story in adding_news(state, others, selection, above):
        described[story.id].is_printed = True
    return Briefing(
        moment(period.since),
        moment(period.until),
        len(aired),
        top_stories,
        new_stories,
        rising_stories,
        (counter or WatchCounter()).beside_usual(state, period),
        [_storyline(state, period, line, own) for line, own in zip(shown, said, strict=True)],
        {"storylines": len(lines), "top": len(top), "new": len(new), "rising": len(rising)},
        where.in_words(state),
        state.zone.name,
        dropped,
    )


def _rose(usual: float, now: float) -> bool:
    return now >= max(_RISING_FACTOR * usual, usual + _RISING_SECONDS)


def _story(
    state: State,
    story: StoryRow,
    period: Selection,
    seconds: float,
    before: float | None,
    usual: float | None,
) -> BriefStory:
    own, headline = period.of_group("story", story.id), group_headline(state, "story", story, period)
    words = {*story.worded.words, *(word for told in story.worded.languages.values() for word in told.words)}
    return BriefStory(
        story.id,
        headline,
        moment(story.first_seen),
        round(seconds, 1),
        before and round(before, 1),
        list(filter(None, state.airtime.sources(own))),
        _quote_with(state, own, words, [headline]),
        usual,
    )


def _storyline(state: State, period: Period, line: Line, said: list[Said]) -> BriefStoryline:
    """`said` has its developments, and one more sentence to quote if there is one."""
    row = line.row
    own, earlier = (p.of_group("storyline", row.id) for p in (period.selection, period.before))
    lines = [as_headline(each.sentence) for each in said[:_DEVELOPMENTS]]
    if len(said) > _DEVELOPMENTS:
        quoted = quote(state, said[-1].segment, said[-1].sentence.start, said[-1].sentence.text)
    else:
        quoted = _quote_with(
            state, own, set(f"{row.worded.label} {lines[0]}".lower().replace(",", "").split()), lines
        )
    shows_name = row.name or name_fits(row.worded.label, said[0].sentence, said[0].segment.language)
    heading = line.edit.text or (f"{row.title}: {lines[0]}" if shows_name else lines[0])
    lines[0] = line.edit.text or lines[0]
    before = round(sum(state.airtime.seconds_by(earlier, "source").values()), 1)
    return BriefStoryline(
        row.id,
        row.title,
        heading,
        lines[0],
        lines,
        round(line.seconds, 1),
        before if period.has_record_before(state) else None,
        list(filter(None, state.airtime.sources(own))),
        quoted,
        [Choice(as_headline(each.sentence), each.key) for each in line.best],
        line.edit,
    )


def _quote_with(state: State, own: Selection, words: set[str], known: list[str]) -> Quote:
    """From the first airing that has most of these words. If it can, it repeats nothing that is known."""
    segment = max(
        state.segments.spread(own, SEGMENTS_READ),
        key=lambda each: len(words.intersection(each.words.split())),
    )
    marks = word_marks(segment.text, words.intersection(segment.words.split()))
    return quote(state, segment, *quotation(segment.text, marks, known, segment.language))
