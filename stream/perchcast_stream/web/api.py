"""The questions that the JSON API answers. Everything here blocks, so it runs off the event loop."""

import io
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict

from perchcast.errors import PerchcastError
from perchcast.query import export
from perchcast.query.airtime import period_span
from perchcast.query.broadcasts import latest, overview
from perchcast.query.corrections import corrections
from perchcast.query.filters import Filter
from perchcast.query.groups import ranking
from perchcast.query.markdown import html, markdown
from perchcast.query.minutes import Minutes, minutes
from perchcast.query.names import NameCount
from perchcast.query.questions import questions
from perchcast.query.reader import Reader
from perchcast.query.saved_watches import list_watches
from perchcast.query.spreadsheet import Table, write_csv
from perchcast.query.stories import coverage
from perchcast.query.storylines import unfolding
from perchcast.state.groups import Kind
from perchcast.text.clock import moment
from perchcast_stream.web import parameters

_MOST_CSV_MENTIONS = 100_000  # about 40 MB, which are held in memory
_MOST_DAYS_BY_HOUR, _MOST_MENTIONS_BY_HOUR = 3, 2000


class Question(NamedTuple):
    """`ask` gets the checked parameters. A slow question may read the text of a whole archive."""

    parameters: type[msgspec.Struct]
    ask: Callable[[Reader, Any], object]
    is_slow: bool = False

    def body(self, reader: Reader, given: Any) -> bytes:
        if isinstance(result := self.ask(reader, given), Table):
            write_csv(result, file := io.BytesIO())
            return file.getvalue()
        return result.encode() if isinstance(result, str) else msgspec.json.encode(result)


def _group(tell: Callable[..., object], reader: Reader, given: parameters.Story) -> object:
    return tell(
        reader.state, given.id, reader.where, given.offset, given.limit, latest=given.sort == "newest"
    )


def _ranking(kind: Kind) -> Question:
    def ask(reader: Reader, given: parameters.Ranking) -> object:
        page = reader.where.selection(reader.state), given.sort, given.offset, given.limit
        found = ranking(reader.state, kind, *page, everything=given.all, name=given.name)._asdict()
        if kind == "storyline":
            return {"storylines": found.pop("groups")} | found
        own = zip(found.pop("groups"), found.pop("curves"), strict=True)
        return found | {"stories": [asdict(story) | {"curve": curve} for story, curve in own]}

    return Question(parameters.Ranking, ask)


def _names(reader: Reader, given: parameters.Names) -> list[NameCount]:
    return reader.names(given.kind, given.sort, given.limit, given.named_with)


def _name(reader: Reader, given: parameters.Name) -> object:
    profile = reader.name(given.name, given.limit)
    first, last = map(moment, reader.span() or (0, 0))
    return asdict(profile) | {"first": first, "last": last}


def _brief(write: Callable[[Any, bool], object]) -> Question:
    return Question(
        parameters.Brief,
        lambda reader, given: write(reader.briefing(given.limit), given.with_watches),
        is_slow=True,
    )


def _mentions(reader: Reader, given: parameters.MentionPage) -> object:
    found, span = (
        reader.mentions(given.q),
        period_span(reader.state, msgspec.structs.replace(given, watch=None).selection(reader.state)),
    )
    page = found.with_totals(given.offset, given.limit, newest_first=given.sort == "newest")
    first, last = map(moment, span) if span else (None, None)
    by_hour = len(page.days) <= _MOST_DAYS_BY_HOUR and page.total <= _MOST_MENTIONS_BY_HOUR
    hours = Counter(f"{each.time[:13]}:00Z" for each in found) if by_hour else None
    left_out = [] if given.offset else found.left_out()
    titles = {row.id: row.title for row in reader.state.transcripts.many({each.id for each in page.mentions})}
    named = reader.state.stories.titles(each.story for each in page.mentions)
    marked = [
        asdict(each) | {"headline": named.get(each.story), "title": titles[each.id]} for each in page.mentions
    ]
    return asdict(page) | {
        "mentions": marked,
        "hours": hours,
        "first": first,
        "last": last,
        "left_out": left_out,
    }


def _mention_table(reader: Reader, given: parameters.Mentions) -> Table:
    if len(found := reader.mentions(given.q)) > _MOST_CSV_MENTIONS:
        raise PerchcastError(
            f"these are {len(found):,} mentions, and a CSV has at most {_MOST_CSV_MENTIONS:,}; "
            "choose a shorter period, or run `perchcast mentions`"
        )
    return export.mentions(found)


def _minutes(reader: Reader, given: parameters.Minutes) -> Minutes:
    return minutes(reader.state, given, given.by, given.window)


def _minutes_table(reader: Reader, given: parameters.Minutes) -> Table:
    return Table(dict.fromkeys((found := _minutes(reader, given)).columns, object), found.rows)


QUESTIONS = {
    "minutes": Question(parameters.Minutes, lambda reader, given: _minutes(reader, given)._asdict()),
    "minutes.csv": Question(parameters.Minutes, _minutes_table),
    "questions": Question(
        parameters.Questions, lambda reader, given: questions(reader.state, given.name, given, given.limit)
    ),
    "overview": Question(parameters.Nothing, lambda reader, _: overview(reader.state)),
    "airtime": Question(parameters.Airtime, lambda reader, given: reader.airtime(**given.layout())),
    "airtime.csv": Question(parameters.Airtime, lambda reader, given: reader.airtime_table(**given.layout())),
    "ranking": _ranking("story"),
    "stories.csv": Question(
        parameters.Stories,
        lambda reader, given: reader.story_table(given.sort, everything=given.all),
        is_slow=True,
    ),
    "story": Question(parameters.Story, partial(_group, coverage)),
    "storylines": _ranking("storyline"),
    "storylines.csv": Question(
        parameters.Stories,
        lambda reader, given: reader.storyline_table(given.sort, everything=given.all),
        is_slow=True,
    ),
    "storyline": Question(parameters.Story, partial(_group, unfolding), is_slow=True),
    "compare": Question(
        parameters.Comparison, lambda reader, given: reader.compare(given.limit, given.offset), is_slow=True
    ),
    "compare.csv": Question(
        parameters.Comparison,
        lambda reader, given: reader.compare(given.limit, given.offset).table(),
        is_slow=True,
    ),
    "names": Question(parameters.Names, _names, is_slow=True),
    "names.csv": Question(
        parameters.Names, lambda reader, given: export.names(_names(reader, given)), is_slow=True
    ),
    "name": Question(parameters.Name, _name, is_slow=True),
    "alerts": Question(parameters.Alerts, lambda reader, given: reader.alerts(given.limit)),
    "edits": Question(parameters.Nothing, lambda reader, _: corrections(reader.state)),
    "broadcasts": Question(
        parameters.Listing,
        lambda reader, given: latest(reader.state, reader.where, given.limit, offset=given.offset),
    ),
    "transcript": Question(parameters.Transcript, lambda reader, given: reader.transcript(given.id)),
    "hits": Question(
        parameters.Search,
        lambda reader, given: reader.search(given.q, given.by, given.offset, given.limit, given.at),
        is_slow=True,
    ),
    "mentions": Question(parameters.MentionPage, _mentions, is_slow=True),
    "mentions.csv": Question(parameters.Mentions, _mention_table, is_slow=True),
    "watches": Question(parameters.Nothing, lambda reader, _: list_watches(reader.state)),
    "watch_counts": Question(Filter, lambda reader, _: reader.watch_counts(), is_slow=True),
    "brief": _brief(lambda found, _: found),
    "clips.csv": Question(Filter, lambda reader, _: reader.clip_table(), is_slow=True),
    "brief.md": _brief(markdown),
    "brief.html": _brief(html),
    "node": Question(parameters.Node, lambda reader, given: reader.node(given.id)),
}
