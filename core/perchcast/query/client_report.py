"""A report on some watches, for the client whom they are about."""

from collections import Counter
from collections.abc import Sequence
from itertools import starmap

import msgspec

from perchcast.query.filters import Filter
from perchcast.query.mentions import Mentions, SourceCount
from perchcast.query.names import StorylineCount
from perchcast.query.periods import Period
from perchcast.query.quotes import Quote, quote
from perchcast.query.saved_watches import saved_watch
from perchcast.query.scanning import Place
from perchcast.state.store import State
from perchcast.stories.openings import opening_probability
from perchcast.text.clock import moment
from perchcast.text.highlights import quotation

_QUOTES, _QUOTES_JUDGED = 3, 100


class WatchReport(msgspec.Struct):
    """All but `routine` leave out adverts. `share` is of the mentions of all the report's watches."""

    watch: str
    mentions: int
    mentions_before: int | None
    """Null where nothing was recorded in the period before."""
    routine: int
    share: float
    sources: list[SourceCount]
    storylines: list[StorylineCount]
    quotes: list[Quote]


class ClientReport(msgspec.Struct):
    since: str
    until: str
    watches: list[WatchReport]
    filters: list[str]
    timezone: str


def client_report(state: State, where: Filter, names: Sequence[str], limit: int) -> ClientReport:
    """The period is that of a briefing. Each watch lists at most `limit` storylines."""
    period = Period.of(state, where.selection(state))
    reports = [_report(state, name, period, limit) for name in dict.fromkeys(names)]
    for each in reports:
        each.share = round(each.mentions / max(1, sum(one.mentions for one in reports)), 4)
    return ClientReport(
        moment(period.since), moment(period.until), reports, where.in_words(state), state.zone.name
    )


def _report(state: State, name: str, period: Period, limit: int) -> WatchReport:
    watch = saved_watch(state, name)
    found, before = (
        Mentions(state, {name: watch.wanted}, each) for each in (period.selection, period.before)
    )
    news = found.in_news()
    storyline_of = state.segments.storylines({each.first_segment for each in news})
    lines = Counter(storyline_of[each.first_segment] for each in news)
    rows = [row for row in state.storylines.many(lines.keys() - {None}) if row.published and not row.muted]
    rows.sort(key=lambda row: -lines[row.id])
    return WatchReport(
        watch.name,
        len(news),
        len(before.in_news()) if period.has_record_before(state) else None,
        len(found) - len(news),
        0,
        list(starmap(SourceCount, Counter(each.source for each in news).most_common())),
        [StorylineCount(row.id, row.title, lines[row.id]) for row in rows[:limit]],
        _best_quotes(state, news[:: len(news) // _QUOTES_JUDGED + 1]),
    )


def _best_quotes(state: State, places: list[Place]) -> list[Quote]:
    """The sentences that read most like a report, each from another transcript."""
    judged = []
    for place in places:
        segment = state.segments[place.first_segment]
        marks = place.marks or [(place.char_start, place.char_end)]
        own = [(start - segment.char_start, end - segment.char_start) for start, end in marks]
        said = quote(state, segment, *quotation(segment.text, own, []))
        judged.append((opening_probability(said.text, segment.language), said))
    best: list[Quote] = []
    for _, said in sorted(judged, key=lambda each: -each[0]):
        if len(best) < _QUOTES and all(said.id != each.id and said.text != each.text for each in best):
            best.append(said)
    return best
