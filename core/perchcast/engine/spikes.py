"""Raise an alert when a watch, a name or a storyline is in far more of a day's news than usual."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from cachetools import LRUCache

from perchcast.query.alerts import alert_record
from perchcast.query.saved_watches import saved_watch
from perchcast.query.scanning import places_among
from perchcast.query.usual import BASELINE_DAYS, MOST_SEGMENTS_READ, Baseline, baseline, news_seconds
from perchcast.records import Alert, Mention, SegmentName
from perchcast.state.alerts import ALL, AlertKind, AlertRow
from perchcast.state.groups import Standing
from perchcast.state.name_edits import heir_of, key_of, name_edits
from perchcast.state.segments import SegmentRow
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow
from perchcast.text.zones import DAY

log = logging.getLogger(__name__)

# Tuned on January's TV, with `benchmarks.quality.spikes --month january`. Counts are of segments.
FACTOR = 4
SURPRISE = {"watch": 9, "name": 16, "storyline": 7}
"""The log-likelihood ratio, under a Poisson law, from which a count is a spike."""
THRESHOLD_GROWTH = 1.8  # each alert of a name or a storyline multiplies what the next one needs on that day
_FEWEST_USUAL = 0.3  # nothing is expected less often than this in a day, or in 100 segments
_QUIET_DAYS, _LEARNING_DAYS = 5, 2
_LIVE_SECONDS = 2 * DAY  # a transcript that is dated further from its arrival raises nothing
_CLOCK_AHEAD_SECONDS = 3600

Subject = tuple[AlertKind, str]


@dataclass
class _Day:
    """A day's counts so far, and for watches that are newer than the week before it, their counts in that."""

    period: Selection
    counts: Counter[tuple[str, str]]
    new_watches: dict[tuple[str, int | None], tuple[int, Baseline | None]] = field(default_factory=dict)


class Spikes:
    """Each segment counts on the day on which it aired. A day's counts are read from the archive once."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._days: LRUCache[int, _Day] = LRUCache(2 * BASELINE_DAYS)
        self._ahead: set[str | None] = set()
        self._heard: dict[int, dict[Subject, tuple[float, int | None]]] = defaultdict(dict)

    def count(
        self,
        row: TranscriptRow,
        segments: Sequence[SegmentRow],
        names: Mapping[int, list[SegmentName]],
        mentions: Sequence[Mention],
        standings: Mapping[int | None, Standing],
    ) -> None:
        """Take note of a new transcript, once its segments are stored with their names and mentions."""
        self._warn_of_clock(row)
        is_live = abs(row.arrived - row.event_time) < _LIVE_SECONDS
        for segment in segments:
            if segment.repeat or standings[segment.story].routine:
                continue
            line, start = standings[segment.story].storyline, self._state.zone.day_start(segment.time)
            watches = {each.watch or "" for each in mentions if each.segment == segment.segment}
            subjects: list[Subject] = [("watch", watch) for watch in sorted(watches)]
            subjects += [("name", each.name) for each in names[segment.segment] if each.mentions > 1]
            if start in self._days:
                self._days[start].counts.update([ALL, *subjects])
            if line is not None:
                subjects.append(("storyline", str(line)))
            if is_live:
                self._heard[start] |= dict.fromkeys(subjects, (segment.time, line))

    def alerts(self) -> list[Alert]:
        """For what has been counted since the last call. The storylines must have their names by now."""
        heard, self._heard = self._heard, defaultdict(dict)
        raised = [
            self._raise_if_spike(self._day(start), subject, *own[subject])
            for start, own in heard.items()
            for subject in sorted(own, key=lambda each: each[0] != "storyline")  # which speaks for its names
        ]
        return [alert_record(self._state, each) for each in raised if each]

    def _warn_of_clock(self, row: TranscriptRow) -> None:
        if (ahead := row.event_time - row.arrived) > _CLOCK_AHEAD_SECONDS and row.source not in self._ahead:
            self._ahead.add(row.source)
            log.warning(
                "The source %r dates %r %.1f hours ahead; check its clock, or the zone of times that name "
                "none, which is --timezone %s. Past two days ahead, it raises no alerts.",
                *(row.source, row.id, ahead / 3600, self._state.zone.name),
            )

    def _day(self, start: int) -> _Day:
        if start not in self._days:
            period = Selection(since=start, until=self._state.zone.next_day(start))
            self._days[start] = _Day(period, self._state.alerts.tally(period))
        return self._days[start]

    def _raise_if_spike(self, day: _Day, subject: Subject, time: float, line: int | None) -> AlertRow | None:
        state, (kind, key) = self._state, subject
        count, least = day.counts[subject], _FEWEST_USUAL * max(1, day.counts[ALL] / 100)
        whole = state.storylines.get(int(key)) if kind == "storyline" else None
        if whole and whole.published and not whole.muted and _is_spike(whole.segments, least, SURPRISE[kind]):
            count = self._storyline_count(key, day.period)
        if not _is_spike(count, least, SURPRISE[kind]) or self._is_hidden(subject):
            return None
        since, until = (state.zone.next_day(time, days) for days in (1 - _QUIET_DAYS, _QUIET_DAYS))
        recent = state.alerts.between(since, until)
        alerted = {(each.kind, each.key) for each in recent}
        lines = state.storylines.many(int(each.key) for each in recent if each.kind == "storyline")
        alerted |= {("storyline", str(each.whole)) for each in lines}
        if subject in alerted or (kind == "name" and ("storyline", str(line)) in alerted):
            return None
        if (usual := self._usual(day, subject)) is None:
            return None
        today = [each for each in recent if state.zone.day_start(each.time) == day.period.since]
        growth = 1 if kind == "watch" else THRESHOLD_GROWTH ** sum(each.kind != "watch" for each in today)
        if not _is_spike(count, max(usual, least), SURPRISE[kind] * growth):
            return None
        state.alerts.put([alert := AlertRow(state.alerts.next_number(), kind, key, time, count, usual)])
        return alert

    def _is_hidden(self, subject: Subject) -> bool:
        kind, key = subject
        edits = name_edits(self._state) if kind == "name" else {}
        return bool((edit := edits.get(heir_of(edits, key_of(key)))) and edit.muted)

    def _usual(self, day: _Day, subject: Subject) -> float | None:
        """None while the state is still learning what is usual."""
        state, (kind, key) = self._state, subject
        week = baseline(state, day.period)
        if week is None or len(starts := state.airtime.segments_by_day(week.selection)) < _LEARNING_DAYS:
            return None
        if kind == "storyline":
            count = self._storyline_count(key, week.selection)
        elif kind == "watch" and (watch := saved_watch(state, key)).is_newer_than(state, week.selection):
            if (key, watch.first_segment) not in day.new_watches:
                read = baseline(state, day.period, MOST_SEGMENTS_READ)
                places = places_among(state, {key: watch.wanted}, read.selection) if read else ()
                found = {place.first_segment for _, place in places}
                day.new_watches[key, watch.first_segment] = (
                    len(found - state.segments.routine_among(found)),
                    read,
                )
            count, week = day.new_watches[key, watch.first_segment]
        else:
            count = sum(self._day(start).counts[subject] for start in starts)
        return week and week.usual(count, news_seconds(state, day.period))

    def _storyline_count(self, key: str, period: Selection) -> int:
        """From its stored segments, since merges bring it a past."""
        return self._state.segments.count(replace(period, storyline=int(key)), repeats=False)


def _is_spike(count: int, expected: float, surprise: float) -> bool:
    return count >= FACTOR * expected and count * math.log(count / expected) - count + expected >= surprise
