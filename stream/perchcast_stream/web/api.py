"""The questions that the JSON API answers. Everything here blocks, so it runs off the event loop."""

import io
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict

from perchcast.errors import PerchcastError
from perchcast.query import export
from perchcast.query.filters import Filter
from perchcast.query.markdown import html, markdown
from perchcast.query.marking import marked_mentions, placed_hits
from perchcast.query.names import NameCount
from perchcast.query.reader import Reader
from perchcast.query.spreadsheet import Table, write_csv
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


def _story(reader: Reader, given: parameters.Story) -> object:
    told = reader.story(given.id, given.offset, given.limit, latest=given.sort == "newest")
    openings = placed_hits(reader.state, [each.opening for each in told.sources])
    sources = [asdict(each) | {"opening": hit} for each, hit in zip(told.sources, openings, strict=True)]
    return asdict(told) | {"hits": placed_hits(reader.state, told.hits), "sources": sources}


def _storyline(reader: Reader, given: parameters.Story) -> object:
    told = reader.storyline(given.id, given.offset, given.limit, latest=given.sort == "newest")
    return asdict(told) | {"hits": placed_hits(reader.state, told.hits)}


def _storylines(reader: Reader, given: parameters.Ranking) -> object:
    return reader.storyline_ranking(
        given.sort, given.offset, given.limit, everything=given.all, name=given.name
    )


def _names(reader: Reader, given: parameters.Names) -> list[NameCount]:
    return reader.names(given.kind, given.sort, given.limit, given.named_with)


def _name(reader: Reader, given: parameters.Name) -> object:
    profile = reader.name(given.name, given.limit)
    first, last = map(moment, reader.span() or (0, 0))
    return asdict(profile) | {"first": first, "last": last}


def _brief(write: Callable[[Any], object]) -> Question:
    return Question(
        parameters.Brief,
        lambda reader, given: write(reader.briefing(given.limit, given.watches)),
        is_slow=True,
    )


def _hits(reader: Reader, given: parameters.Search) -> object:
    results = reader.search(given.q, given.by, given.offset, given.limit, given.at)
    return asdict(results) | {"hits": placed_hits(reader.state, results.hits)}


def _mentions(reader: Reader, given: parameters.MentionPage) -> object:
    found, span = reader.mentions(given.q, given.watch), reader.span()
    page = found.with_totals(given.offset, given.limit, newest_first=given.sort == "newest")
    first, last = map(moment, span) if span else (None, None)
    by_hour = len(page.days) <= _MOST_DAYS_BY_HOUR and page.total <= _MOST_MENTIONS_BY_HOUR
    hours = Counter(f"{each.time[:13]}:00Z" for each in found) if by_hour else None
    left_out = [] if given.offset else found.left_out()
    marked = marked_mentions(reader.state, page.mentions)
    return asdict(page) | {
        "mentions": marked,
        "hours": hours,
        "first": first,
        "last": last,
        "left_out": left_out,
    }


def _mention_table(reader: Reader, given: parameters.Mentions) -> Table:
    if len(found := reader.mentions(given.q, given.watch)) > _MOST_CSV_MENTIONS:
        raise PerchcastError(
            f"these are {len(found):,} mentions, and a CSV has at most {_MOST_CSV_MENTIONS:,}; "
            "choose a shorter period, or run `perchcast mentions`"
        )
    return export.mentions(found)


QUESTIONS = {
    "overview": Question(parameters.Nothing, lambda reader, _: reader.overview()),
    "airtime": Question(parameters.Airtime, lambda reader, given: reader.airtime(**given.layout())),
    "airtime.csv": Question(parameters.Airtime, lambda reader, given: reader.airtime_table(**given.layout())),
    "ranking": Question(
        parameters.Ranking,
        lambda reader, given: reader.ranking(
            given.sort, given.offset, given.limit, everything=given.all, name=given.name
        ),
    ),
    "stories.csv": Question(
        parameters.Stories,
        lambda reader, given: reader.story_table(given.sort, everything=given.all),
        is_slow=True,
    ),
    "story": Question(parameters.Story, _story),
    "storylines": Question(parameters.Ranking, _storylines),
    "storylines.csv": Question(
        parameters.Stories,
        lambda reader, given: reader.storyline_table(given.sort, everything=given.all),
        is_slow=True,
    ),
    "storyline": Question(parameters.Story, _storyline, is_slow=True),
    "compare": Question(
        parameters.Comparison, lambda reader, given: reader.compare(given.limit), is_slow=True
    ),
    "names": Question(parameters.Names, _names, is_slow=True),
    "names.csv": Question(
        parameters.Names, lambda reader, given: export.names(_names(reader, given)), is_slow=True
    ),
    "name": Question(parameters.Name, _name, is_slow=True),
    "alerts": Question(
        parameters.Alerts,
        lambda reader, given: replace(reader, where=Filter(given.since, given.until)).alerts(given.limit),
    ),
    "edits": Question(parameters.Nothing, lambda reader, _: reader.corrections()),
    "broadcasts": Question(
        parameters.Listing, lambda reader, given: reader.broadcasts(given.offset, given.limit)
    ),
    "transcript": Question(parameters.Transcript, lambda reader, given: reader.transcript(given.id)),
    "hits": Question(parameters.Search, _hits, is_slow=True),
    "mentions": Question(parameters.MentionPage, _mentions, is_slow=True),
    "mentions.csv": Question(parameters.Mentions, _mention_table, is_slow=True),
    "watches": Question(parameters.Nothing, lambda reader, _: reader.watches()),
    "watch_counts": Question(Filter, lambda reader, _: reader.watch_counts(), is_slow=True),
    "brief": _brief(lambda found: found),
    "brief.md": _brief(markdown),
    "brief.html": _brief(html),
    "node": Question(parameters.Node, lambda reader, given: reader.node(given.id)),
}
