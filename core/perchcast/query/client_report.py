"""A report on some watches, for the client whom they are about."""

from collections import Counter
from collections.abc import Sequence

import msgspec
from msgspec.structs import asdict

from perchcast.errors import PerchcastError
from perchcast.query.filters import Filter
from perchcast.query.mentions import Mentions
from perchcast.query.names import StorylineCount
from perchcast.query.periods import Period
from perchcast.query.quotes import Quote, quote
from perchcast.query.saved_watches import saved_watch
from perchcast.query.scanning import Place
from perchcast.query.spreadsheet import Table
from perchcast.state.notes import AUDIENCES
from perchcast.state.store import State
from perchcast.stories.openings import opening_probability
from perchcast.text.clock import moment
from perchcast.text.highlights import quotation

_QUOTES, _JUDGED, _MOST_DAYS, _MOST_CLIPS = 3, 5, 62, 20_000
_SAME_CLIP_SECONDS = 60  # an item may be cut in two, and its audience must not count twice


class Clip(msgspec.Struct):
    """One item on air, however often it has the words, with the sentence that reads most like a report."""

    watch: str
    quote: Quote
    mentions: int
    audience: int | None


class Channel(msgspec.Struct):
    source: str | None
    mentions: int
    clips: int
    audience: int | None
    """Its audience times its clips, where that is known."""


class WatchReport(msgspec.Struct):
    """All but `routine` leave out adverts. `share` is of the mentions of all the report's watches."""

    watch: str
    mentions: int
    mentions_before: int | None
    """Null where nothing was recorded in the period before."""
    routine: int
    share: float
    sources: list[Channel]
    storylines: list[StorylineCount]
    quotes: list[Quote]
    clips: list[Clip]
    """In order of time."""
    clips_before: int | None
    audience: int | None
    days: dict[str, int]
    """The mentions on each day, or in each month of a long period."""


class ClientReport(msgspec.Struct):
    since: str
    until: str
    watches: list[WatchReport]
    filters: list[str]
    timezone: str
    title: str
    period: str
    """In words."""

    def table(self) -> Table:
        """A row for each clip."""
        columns = {"watch": str, "time": str, "source": str, "title": str, "speaker": str, "text": str}
        rows = (asdict(clip) | asdict(clip.quote) for each in self.watches for clip in each.clips)
        return Table(columns | {"mentions": int, "audience": int, "url": str, "id": str}, rows)


def client_report(state: State, where: Filter, names: Sequence[str], limit: int) -> ClientReport:
    """The period is that of a briefing. Each watch lists at most `limit` storylines."""
    period = Period.of(state, where.selection(state))
    reports = [_report(state, name, period, limit) for name in dict.fromkeys(names)]
    for each in reports:
        each.share = round(each.mentions / max(1, sum(one.mentions for one in reports)), 4)
    title = f"{', '.join(each.watch for each in reports)} on air"
    return ClientReport(
        moment(period.since),
        moment(period.until),
        reports,
        where.in_words(state),
        state.zone.name,
        title,
        period.in_words(state),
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
    given = {name.casefold(): n for name, n in (state.notes.get(AUDIENCES, dict[str, int]) or {}).items()}
    if len(items := _items(state, news)) > _MOST_CLIPS:
        raise PerchcastError(
            f"a report has at most {_MOST_CLIPS:,} clips, not {len(items):,}; choose a shorter period"
        )
    judged = [_best_quote(state, own) for own in items]
    clips = [
        Clip(name, said, len(own), given.get((said.source or "").casefold()))
        for own, (_, said) in zip(items, judged, strict=True)
    ]
    channels = []
    for source, mentions in Counter(each.source for each in news).most_common():
        own = [each.audience for each in clips if each.quote.source == source]
        channels.append(Channel(source, mentions, len(own), own[0] and own[0] * len(own)))
    earlier = before.in_news() if period.has_record_before(state) else None
    best = {said.text: said for _, said in sorted(judged, key=lambda each: -each[0])}
    return WatchReport(
        watch.name,
        len(news),
        None if earlier is None else len(earlier),
        len(found) - len(news),
        0,
        channels,
        [StorylineCount(row.id, row.title, lines[row.id]) for row in rows[:limit]],
        [*best.values()][:_QUOTES],
        sorted(clips, key=lambda each: each.quote.time),
        None if earlier is None else len(_items(state, earlier)),
        sum(each.audience or 0 for each in clips) if given else None,
        _days(state, period, news),
    )


def _items(state: State, places: list[Place]) -> list[list[Place]]:
    """A clip has the mentions in one report of a story, and any that follow one of them closely."""
    reports = state.segments.reports({each.first_segment for each in places})
    clips, of_report, latest = list[list[Place]](), dict[object, list[Place]](), dict[str, list[Place]]()
    for place in places:
        if (report := (place.source, reports[place.first_segment])) not in of_report:
            clip = latest.get(place.id, [])
            if not (clip and 0 < place.time - clip[-1].time <= _SAME_CLIP_SECONDS):
                clips.append(clip := [])
            of_report[report] = clip
        of_report[report].append(place)
        latest[place.id] = of_report[report]
    return clips


def _best_quote(state: State, places: list[Place]) -> tuple[float, Quote]:
    judged = []
    for place in places[:_JUDGED]:
        segment = state.segments[place.first_segment]
        marks = place.marks or [(place.char_start, place.char_end)]
        own = [(start - segment.char_start, end - segment.char_start) for start, end in marks]
        said = quote(state, segment, *quotation(segment.text, own, [], segment.language))
        judged.append((opening_probability(said.text, segment.language) - ("…" in said.text), said))
    return max(judged, key=lambda each: each[0])


def _days(state: State, period: Period, places: list[Place]) -> dict[str, int]:
    days, time = list[str](), period.since
    while time < period.until and len(days) <= _MOST_DAYS:
        days.append(state.zone.date(time))
        time = state.zone.next_day(time)
    if len(days) > _MOST_DAYS:
        return dict(Counter(state.zone.date(each.time)[:7] for each in places))
    return dict.fromkeys(days, 0) | Counter(state.zone.date(each.time) for each in places)
