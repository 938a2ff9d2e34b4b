"""Raise an alert when a watch, a name or a storyline is in far more of a day's news than usual."""

import hashlib
import math
from collections import Counter
from collections.abc import Sequence

import msgspec

from perchcast.names.edits import heir_of, key_of, name_edits
from perchcast.records import Alert, Mention, SegmentName
from perchcast.state.identity import identity
from perchcast.state.rates import RateRow
from perchcast.state.segments import SegmentRow
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow
from perchcast.text.clock import moment

# Tuned on January's TV, with `benchmarks.quality.spikes --month january`. Counts are of segments.
FACTOR = 4
SURPRISE = {"watch": 6, "name": 16, "storyline": 7}
"""The log-likelihood ratio, under a Poisson law, from which a count is a spike."""
_STERNER = 1.8  # each alert of a name or a storyline multiplies what the next one needs on that day
_FEWEST_USUAL = 0.3  # nothing is expected less often than this in a day, or in an average day's airtime
_KEPT_A_DAY = 0.85  # of the past's weight: a half-life of four days
_QUIET_DAYS, _FORGOTTEN_DAYS, _LEARNING_DAYS = 5, 30, 2
_BACKLOG_SECONDS = 2 * 86_400
_NOTE, _DAY = "spikes", 86_400


class _Stream(msgspec.Struct):
    """The latest day, and the segments of news on it and, with falling weights, before it."""

    day: int = 0
    today: int = 0
    before: float = 0
    days: int = 0
    alerts: int = 0
    """Today's, of names and storylines."""


class Spikes:
    """It counts by event time, and leaves out a day that has passed. A backlog raises nothing."""

    def __init__(self, state: State) -> None:
        self._state, self._tree_id = state, identity(state).tree_id
        self._stream = state.notes.get(_NOTE, _Stream) or _Stream()

    def add(
        self,
        row: TranscriptRow,
        segments: Sequence[SegmentRow],
        names: Sequence[list[SegmentName]],
        mentions: Sequence[Mention],
    ) -> list[Alert]:
        standings = self._state.stories.standings(each.story for each in segments)
        news = [
            place for place, each in enumerate(segments) if not (each.repeat or standings[each.story].routine)
        ]
        if (
            not news
            or row.event_time > row.arrived + _DAY / 24
            or not self._reach(self._day(row.event_time), len(news))
        ):
            return []
        watched = {
            (each.watch, sum(s.char_start <= each.char_start for s in segments) - 1) for each in mentions
        }
        counts = Counter(("watch", watch or "") for watch, place in watched if place in news)
        counts.update(("name", each.name) for place in news for each in names[place] if each.mentions > 1)
        lines = {standings[segments[place].story].storyline for place in news} - {None}
        rows = self._rates([*(("storyline", str(line)) for line in sorted(lines)), *counts])  # type: ignore[type-var]
        named_in = {
            each.name: standings[segments[place].story].storyline for place in news for each in names[place]
        }
        is_live = row.arrived - row.event_time < _BACKLOG_SECONDS and self._stream.days > _LEARNING_DAYS
        alerts = []
        for (kind, key), rate in rows.items():
            rate.today += counts[kind, key]
            line = rows.get(("storyline", str(named_in.get(key)))) if kind == "name" else None
            if is_live and not (self._is_quiet(rate) or (line and self._is_quiet(line))):
                count, before = (
                    self._storyline_counts(int(key)) if kind == "storyline" else (rate.today, rate.before)
                )
                if alert := self._alert(kind, key, count, before, segments[news[-1]].time):
                    rate.alerted = self._stream.day
                    alerts.append(alert)
                    self._stream.alerts += kind != "watch"
        self._state.notes.set(_NOTE, self._stream)
        self._state.rates.put(
            rate for (kind, _), rate in rows.items() if kind != "storyline" or rate.alerted is not None
        )
        return alerts

    def _is_quiet(self, rate: RateRow) -> bool:
        """It has had its alert. A storyline's speaks for its names too."""
        return rate.alerted is not None and self._stream.day - rate.alerted < _QUIET_DAYS

    def _day(self, time: float) -> int:
        return round(self._state.zone.day_start(time) / _DAY)

    def _reach(self, day: int, segments: int) -> bool:
        """Count some news on its day. False if that day has passed."""
        stream = self._stream
        if day < stream.day:
            return False
        if day > stream.day:
            stream.before = (stream.before + stream.today) * _KEPT_A_DAY ** (day - stream.day)
            stream.days = stream.days + 1 if day - stream.day < _FORGOTTEN_DAYS else 1
            stream.day, stream.today, stream.alerts = day, 0, 0
            self._state.rates.delete(self._state.rates.last_heard_before(day - _FORGOTTEN_DAYS))
        stream.today += segments
        return True

    def _rates(self, keys: list[tuple[str, str]]) -> dict[tuple[str, str], RateRow]:
        """Brought up to today. A row holds only a hash of its name, so no erased text stays in it."""
        numbers = {
            key: int.from_bytes(hashlib.blake2b(repr(key).encode(), digest_size=6).digest()) for key in keys
        }
        stored, day = {row.key: row for row in self._state.rates.many(numbers.values())}, self._stream.day
        for row in stored.values():
            if row.day < day:
                row.before, row.day, row.today = (
                    (row.before + row.today) * _KEPT_A_DAY ** (day - row.day),
                    day,
                    0,
                )
        return {key: stored.get(number) or RateRow(number, day) for key, number in numbers.items()}

    def _storyline_counts(self, storyline: int) -> tuple[int, float]:
        """From its stored segments, since merges bring it a past."""
        recent = Selection(storyline=storyline, since=(self._stream.day - _FORGOTTEN_DAYS) * _DAY)
        ages = Counter[int]()
        for day, count in self._state.airtime.segments_by_day(recent).items():
            ages[self._stream.day - round(day / _DAY)] += count
        return ages[0], sum(count * _KEPT_A_DAY**age for age, count in ages.items() if age > 0)

    def _alert(self, kind: str, key: str, count: int, before: float, time: float) -> Alert | None:
        stream = self._stream
        usual = before / max(stream.before, 1) * stream.today
        least = max(usual, _FEWEST_USUAL * max(1, stream.today / 100))
        needed = SURPRISE[kind] * (1 if kind == "watch" else _STERNER**stream.alerts)
        if count < FACTOR * least or count * math.log(count / least) - count + least < needed:
            return None
        title = key
        if kind == "storyline":
            if not (line := self._state.storylines.get(int(key))) or line.muted or not line.listed:
                return None
            title = line.title
        elif (
            kind == "name"
            and (edit := (edits := name_edits(self._state)).get(heir_of(edits, key_of(key))))
            and edit.muted
        ):
            return None
        text = f"{title}: in {count} segments of today's news, where {usual:.1f} would be usual"
        return Alert(
            tree_id=self._tree_id,
            kind=kind,  # type: ignore[arg-type]
            key=key,
            time=moment(time),
            count=count,
            usual=round(usual, 2),
            text=text,
        )
