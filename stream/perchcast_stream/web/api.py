"""The questions that the JSON API answers. Everything here blocks, so it runs off the event loop."""

import threading
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict

from perchcast.codes.tree import Tree
from perchcast.errors import PerchcastError
from perchcast.query import airtime, briefing, broadcasts, nodes, stories, top_stories
from perchcast.query.mentions import Mentions, query_mentions, watch_mentions
from perchcast.query.search import queries
from perchcast.query.search.ranking import Finder, Results
from perchcast.query.spreadsheet import as_csv
from perchcast.query.watch_counts import WatchCounter
from perchcast.state.identity import identity
from perchcast.state.store import State
from perchcast.text.clock import moment
from perchcast.vectors.embedder import Embedder
from perchcast.watches.reporting import COLUMNS
from perchcast.watches.saved import list_watches
from perchcast_stream.web import parameters
from perchcast_stream.web.marking import marked_mentions, placed_hits

_STORY_COLUMNS = "story headline airtime first_seen last_seen sources topic routine muted merged_into"
_MOST_CSV_MENTIONS = 100_000  # about 40 MB, which are held in memory
_MOST_DAYS_BY_HOUR, _MOST_MENTIONS_BY_HOUR = 3, 2000


class Unavailable(PerchcastError):
    """The state cannot be read just now."""


class _Asked(NamedTuple):
    state: State
    given: Any
    """The checked parameters. Where the question takes filters, this is also the filter."""
    tree: Tree
    search: Callable[[State, Tree, Any], Results]
    counter: WatchCounter


class Api:
    """Each answer opens the database anew, because a restore may have replaced the file."""

    def __init__(self, folder: Path, tree: Callable[[], Tree | None], embedder: Embedder | None) -> None:
        self._folder, self._tree, self._embedder = folder, tree, embedder
        self._finder, self._counter = Finder(), WatchCounter()
        self._loading = threading.Lock()

    def answer(self, name: str, given: dict[str, str]) -> bytes:
        """The body of the response to one of `QUESTIONS`."""
        shape, question = QUESTIONS[name]
        checked = parameters.parse(given, shape)
        try:
            if (tree := self._tree()) is None:
                raise PerchcastError("the state is being restored; try again shortly")
            state = State(self._folder)
        except PerchcastError as error:
            raise Unavailable(str(error)) from None
        with state:
            state.freeze()
            result = question(_Asked(state, checked, tree, self._search, self._counter))
        return result if isinstance(result, bytes) else msgspec.json.encode(result)

    def _search(self, state: State, tree: Tree, given: parameters.Search) -> Results:
        query = queries.build(state, given.q, given.by, lambda: tree, lambda: self._loaded(state), given.at)
        return self._finder.page(state, query, given, given.offset, given.limit)

    def _loaded(self, state: State) -> Embedder:
        model = identity(state).model
        with self._loading:
            if self._embedder is None or self._embedder.info.tag != model.tag:
                self._embedder = Embedder(model.pinned_name, model.language, threads=1)
            return self._embedder


def _airtime(asked: _Asked) -> airtime.Airtime:
    state, given, *_ = asked
    return airtime.airtime(state, given, given.step, given.by, given.top, given.sources)


def _airtime_csv(asked: _Asked) -> bytes:
    return as_csv(airtime.SHARES[asked.given.by].__struct_fields__, _airtime(asked).rows)


def _stories(asked: _Asked) -> object:
    state, given, *_ = asked
    found = stories.listed(state, given, given.sort, given.offset + given.limit, everything=given.all)
    return found[given.offset :]


def _stories_csv(asked: _Asked) -> bytes:
    state, given, *_ = asked
    return as_csv(_STORY_COLUMNS.split(), stories.listed(state, given, given.sort, everything=given.all))


def _ranking(asked: _Asked) -> object:
    state, given, *_ = asked
    return top_stories.ranking(state, given, given.sort, given.offset, given.limit, everything=given.all)


def _story(asked: _Asked) -> object:
    state, given, *_ = asked
    told = stories.coverage(state, given.id, given.source, given.offset, given.limit)
    openings = placed_hits(state, [each.opening for each in told.sources])
    sources = [asdict(each) | {"opening": hit} for each, hit in zip(told.sources, openings, strict=True)]
    return asdict(told) | {"hits": placed_hits(state, told.hits), "sources": sources}


def _transcripts(asked: _Asked) -> list[broadcasts.Timeline]:
    state, given, *_ = asked
    return broadcasts.latest(state, given, given.limit, offset=given.offset)


def _broadcasts(asked: _Asked) -> object:
    state, given, *_ = asked
    total = state.airtime.count_transcripts(given.selection(state))
    return {"total": total, "offset": given.offset, "transcripts": _transcripts(asked)}


def _search(asked: _Asked) -> Results:
    return asked.search(asked.state, asked.tree, asked.given)


def _hits(asked: _Asked) -> object:
    results = _search(asked)
    return asdict(results) | {"hits": placed_hits(asked.state, results.hits)}


def _all_mentions(asked: _Asked) -> Mentions:
    state, given, *_ = asked
    if (given.q is None) == (given.watch is None):
        raise PerchcastError("give either 'q', a query, or 'watch', the name of a watch")
    return query_mentions(state, given.q, given) if given.q else watch_mentions(state, given.watch, given)


def _mentions(asked: _Asked) -> object:
    state, given, *_ = asked
    found = _all_mentions(asked)
    page = found.with_totals(given.offset, given.limit, newest_first=given.sort == "newest")
    span = airtime.usual_span(state, given.selection(state))
    first, last = map(moment, span) if span else (None, None)
    by_hour = len(page.days) <= _MOST_DAYS_BY_HOUR and page.total <= _MOST_MENTIONS_BY_HOUR
    hours = Counter(f"{each.time[:13]}:00Z" for each in found) if by_hour else None
    extra = {"mentions": marked_mentions(state, page.mentions), "hours": hours, "first": first, "last": last}
    return asdict(page) | extra


def _mentions_csv(asked: _Asked) -> bytes:
    if len(found := _all_mentions(asked)) > _MOST_CSV_MENTIONS:
        raise PerchcastError(
            f"these are {len(found):,} mentions, and a CSV has at most {_MOST_CSV_MENTIONS:,}; "
            "choose a shorter period, or run `perchcast mentions`"
        )
    return as_csv(COLUMNS, found)


def _brief(asked: _Asked) -> briefing.Briefing:
    return briefing.briefing(asked.state, asked.given, asked.given.limit, asked.counter)


QUESTIONS: dict[str, tuple[type[msgspec.Struct], Callable[[_Asked], object]]] = {
    "overview": (parameters.Nothing, lambda asked: broadcasts.overview(asked.state)),
    "airtime": (parameters.Airtime, _airtime),
    "airtime.csv": (parameters.Airtime, _airtime_csv),
    "stories": (parameters.StoryPage, _stories),
    "stories.csv": (parameters.Stories, _stories_csv),
    "ranking": (parameters.Ranking, _ranking),
    "story": (parameters.Story, _story),
    "transcripts": (parameters.Listing, _transcripts),
    "broadcasts": (parameters.Listing, _broadcasts),
    "transcript": (parameters.Transcript, lambda asked: broadcasts.timeline(asked.state, asked.given.id)),
    "search": (parameters.Search, lambda asked: _search(asked).hits),
    "hits": (parameters.Search, _hits),
    "mentions": (parameters.MentionPage, _mentions),
    "mentions.csv": (parameters.Mentions, _mentions_csv),
    "watches": (parameters.Nothing, lambda asked: list_watches(asked.state)),
    "brief": (parameters.Brief, _brief),
    "brief.md": (parameters.Brief, lambda asked: briefing.markdown(_brief(asked)).encode()),
    "node": (parameters.Node, lambda asked: nodes.explain(asked.state, asked.tree, asked.given.id)),
}
