"""How much news airtime there was within a filter, by any fields. It is the table that users publish."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import msgspec

from perchcast.errors import PerchcastError
from perchcast.query.filters import Filter, TopicHeirs, mentioning
from perchcast.query.saved_watches import saved_watches, unread
from perchcast.query.scanning import Place, places_among
from perchcast.state.airtime import UNFIT
from perchcast.state.chances import LIKELY
from perchcast.state.database import as_list
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.watches.expressions import Expression
from perchcast.watches.meaning import Subject

Field = Literal["source", "day", "week", "month", "topic", "storyline", "category", "watch"]
WINDOW_SECONDS = 15
IN_DOUBT = 0.25, 0.75
"""Between these probabilities, a segment may as well belong as not."""

_CHANNEL = ("source", "day", "week", "month")  # a share is of all news that has the same values in these
_Sums = dict[tuple, tuple[float, int]]


class Minutes(NamedTuple):
    """`total` has the rows' sums, unless they overlap. `method` says in words how it was counted."""

    columns: list[str]
    rows: list[dict[str, Any]]
    total: dict[str, Any] | None
    method: str


def minutes(
    state: State, where: Filter, by: Sequence[Field] = ("source",), window: float = WINDOW_SECONDS
) -> Minutes:
    """Periods are in order, and within each the rows with most airtime come first."""
    if not 0 <= window <= 3600:
        raise PerchcastError("the window is from 0 to 3,600 seconds")
    by, watches, queries = list(dict.fromkeys(by)), where.watches(state), where.queries(state)
    base = msgspec.structs.replace(where, watch=None).selection(state)
    if "watch" in by and not (
        watches := watches or {each.name: each.wanted for each in saved_watches(state)}
    ):
        raise PerchcastError("there are no watches; `perchcast watch add` saves one")
    counter = _Counter(state, base, [each for each in by if each != "watch"], window, queries)
    if "watch" in by:
        rows: list[dict[str, Any]] = [
            {"watch": name} | row for name in watches for row in counter.rows({name: watches[name]})
        ]
    else:
        rows = counter.rows(watches)
    rows.sort(key=lambda row: ([row[each] for each in by if each in _CHANNEL[1:]], -row["seconds"]))
    labels = [f"{each}_label" for each in by if each in ("topic", "storyline")]
    columns = [*by, *labels, "seconds", "share", "segments", *_further_columns(watches, queries)]
    total = (
        None if "watch" in by else next(iter(_Counter(state, base, [], window, queries).rows(watches)), None)
    )
    rows = [{name: row.get(name) for name in columns} for row in rows]
    return Minutes(columns, rows, total, _method(state, where, watches, queries, window, "source" in by))


class _Counter:
    def __init__(
        self, state: State, base: Selection, fields: Sequence[str], window: float, queries: Mapping[str, Any]
    ) -> None:
        self._state, self._base, self._fields, self._window, self._queries = (
            state,
            base,
            fields,
            window,
            queries,
        )
        self._muted, self._heirs = state.stories.muted_ids(), TopicHeirs(state)
        self._channel = [each for each in fields if each in _CHANNEL]
        self._news = self._sums(
            replace(base.period, sources=base.sources, languages=base.languages), self._channel
        )

    def rows(self, watches: Mapping[str, Expression | Subject]) -> list[dict[str, Any]]:
        selection = mentioning(self._state, watches, self._base) if watches else self._base
        found, more = self._sums(selection, self._fields), dict[str, Mapping[tuple, Any]]()
        columns = _further_columns(watches, self._queries)
        if "window_seconds" in columns:
            more["window_seconds"] = self._near_mentions(self._queries or watches, selection)
        if "confirmed" in columns:
            confirmed, doubtful = self._by_certainty(watches)
            more["confirmed"] = {key: seconds for key, (seconds, _) in confirmed.items()}
            more["likely"] = {key: own[0] - more["confirmed"].get(key, 0) for key, own in found.items()}
            more["in_doubt"] = {key: seconds for key, (seconds, _) in doubtful.items()}
            found = dict.fromkeys(doubtful, (0.0, 0)) | found
        rows = []
        for key, (seconds, count) in found.items():
            row: dict[str, Any] = dict(zip(self._fields, key, strict=True))
            news, _ = self._news.get(tuple(row[each] for each in self._channel), (0, 0))
            row |= {"seconds": round(seconds, 1), "share": round(seconds / (news or 1), 4), "segments": count}
            rows.append(row | {name: round(own.get(key, 0), 1) for name, own in more.items()})
        titles = self._state.storylines.titles(row.get("storyline") for row in rows)
        for row in rows:
            row["storyline_label"] = titles.get(row.get("storyline"))
            row["topic_label"] = self._heirs.label(row.get("topic"))
        return rows

    def _sums(self, selection: Selection, fields: Sequence[str]) -> _Sums:
        """Without what is muted. A topic counts under its heir, and a poor fit under none."""
        totals: dict[tuple, list[Any]] = defaultdict(lambda: [0.0, 0])
        for sign, part in ((1, selection), (-1, replace(selection, story=self._muted))):
            for key, (seconds, count) in self._state.airtime.news_by(part, fields).items():
                own = totals[tuple(map(self._published, fields, key))]
                own[:] = own[0] + sign * seconds, own[1] + sign * count
        return {key: (seconds, count) for key, (seconds, count) in totals.items() if count}

    def _published(self, field: str, value: Any) -> Any:
        return value if field != "topic" else None if value == UNFIT else self._heirs.heir(value)

    def _by_certainty(self, watches: Mapping[str, Any]) -> list[_Sums]:
        chances = [row for each in watches.values() for row in self._state.chances.of_watch(each.number)]
        sure = {row.segment for row in chances if row.probability >= IN_DOUBT[1]}
        confirmed = {row.segment for row in chances if row.answered and row.probability >= LIKELY}
        doubtful = {row.segment for row in chances if row.probability > IN_DOUBT[0]} - sure
        selected = (self._state.segments.within(each, self._base) for each in (confirmed, doubtful))
        return [self._sums(replace(self._base, numbers=as_list(each)), self._fields) for each in selected]

    def _near_mentions(self, wanted: Mapping[str, Any], selection: Selection) -> Mapping[tuple, float]:
        places, seconds = defaultdict(list), Counter[tuple]()
        for _, place in places_among(self._state, wanted, selection):
            places[place.first_segment].append(place)
        for (*key, segment), (airtime, _) in self._sums(selection, [*self._fields, "segment"]).items():
            seconds[tuple(key)] += _within_window(places[segment], airtime, self._window)  # type: ignore[assignment]
        return seconds


def _within_window(places: Iterable[Place], airtime: float, window: float) -> float:
    """Of one segment, in which speech is taken to be even."""
    total = reached = 0.0
    for start, end in sorted(each.shares for each in places):
        start, end = max(reached, start * airtime - window), min(airtime, end * airtime + window)
        total, reached = total + max(0, end - start), max(reached, end)
    return total


def _further_columns(watches: Mapping[str, Any], queries: Mapping[str, Any]) -> list[str]:
    learned = [isinstance(each, Subject) for each in watches.values()]
    columns = ["window_seconds"] if queries or (learned and not any(learned)) else []
    return [*columns, "confirmed", "likely", "in_doubt"] if learned and all(learned) else columns


def _method(
    state: State,
    where: Filter,
    watches: Mapping[str, Any],
    queries: Mapping[str, Any],
    window: float,
    by_source: bool,
) -> str:
    within, columns = "; ".join(where.in_words(state)), _further_columns(watches, queries)
    text = "Whole segments of news, without adverts, weather and what is muted" + (
        f"; only {within}." if within else "."
    )
    text += f" A share is of all news on {'that source' if by_source else 'the sources'} in the same period."
    if "window_seconds" in columns:
        text += f" They overstate a query, so their time within {window:g} s of a mention is given too."
    if "confirmed" in columns:
        text += " Each is confirmed by an answer, or likely. What is in doubt could go either way."
    if any(isinstance(each, Subject) and each.number in unread(state) for each in watches.values()):
        text += " The watch is still reading older segments, so their figures may change."
    return text
