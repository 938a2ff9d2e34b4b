"""`tv_clips_2025` as a channel would air it: a source's clips of one day in a row, with no boundary given."""

import argparse
import shutil
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import msgspec

from benchmarks import corpora
from perchcast.categories.lists import read_categories
from perchcast.commands import AddWatch
from perchcast.engine import offline
from perchcast.engine.pipeline import Engine
from perchcast.records import Alert
from perchcast.settings import Settings
from perchcast.state.segments import SegmentRow
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.text.transcript import Cue, Transcript, epoch_seconds
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.embedder import Embedder

MONTHS = {"january": "train", "february": "test"}
PERIODS = {"january": ("2025-01-01", "2025-01-31"), "february": ("2025-02-01", "2025-02-28")}
STEADY_WATCHES = "president", "police", "family", "money", "America"


class Clip(NamedTuple):
    """A clip's row, and its seconds in the day's transcript."""

    row: dict
    start: float
    end: float

    @property
    def label(self) -> str | None:
        return self.row.get("label")


class Day(NamedTuple):
    transcript: Transcript
    clips: list[Clip]


def clips(data: Path, month: str) -> list[dict]:
    """In order of time."""
    rows = (row for row in corpora.rows(data, "tv_clips_2025") if row["split"] == MONTHS[month])
    return sorted(rows, key=lambda row: row["time"])


def days(data: Path, month: str) -> list[Day]:
    """In order of time."""
    grouped = defaultdict(list)
    for row in clips(data, month):
        grouped[f"{row['source']} {row['time'][:10]}"].append(row)
    found = []
    for name, rows in grouped.items():
        cues, own, start = [], [], 0.0
        for row in rows:
            cues += [Cue(each["text"], start + each["start"], start + each["end"]) for each in row["cues"]]
            own.append(Clip(row, start, start := max(each.end for each in cues)))
        found.append(Day(Transcript(id=name, cues=cues, time=rows[0]["time"], source=rows[0]["source"]), own))
    return found


def archive(data: Path, month: str) -> Path:
    """A state of all days up to this month's end, with the IPTC categories. Its `alerts.json` has the alerts.

    Each transcript arrives an hour after it began. The state is cached; delete it to have it made anew.
    """
    if (folder := corpora.CACHE / f"tv-to-{month}").joinpath("alerts.json").exists():
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    months = list(MONTHS)[: list(MONTHS).index(month) + 1]
    embedder = Embedder()
    items = offline.embed_ahead(embedder, [day.transcript for each in months for day in days(data, each)])
    (folder / "alerts.json").write_bytes(msgspec.json.encode(follow(folder, embedder, items)))
    return folder


def follow(folder: Path, embedder: Embedder, items: Iterable[Embedded], timezone: str = "UTC") -> list[Alert]:
    """Make a state of transcripts as they arrive, and give its alerts."""
    alerts = []
    with State(folder, write=True) as state, mock.patch("perchcast.engine.archive.time", wraps=time) as clock:
        settings = Settings(categories=read_categories("iptc"), timezone=timezone)
        engine = Engine(state, settings, embedder.info, lambda: embedder)
        for watch in STEADY_WATCHES:
            engine.apply(AddWatch(watch, watch))
        for item in items:
            clock.time.return_value = epoch_seconds(item.transcript.time, state.zone.info) + 3600
            for _, records in offline.feed(engine, [item]):
                alerts += [each for each in records if isinstance(each, Alert)]
        offline.renew(engine)
        engine.snapshot()
    return alerts


def selection(month: str) -> Selection:
    first, last = map(epoch_seconds, PERIODS[month])
    return Selection(since=first, until=last + 86_400)


def in_clips(state: State, own: Iterable[Day]) -> Iterator[tuple[SegmentRow, Clip, float]]:
    """Each stored segment and labelled clip that share some seconds, with how many."""
    for day in own:
        for segment in state.segments.aired(_of_day(day), -1):
            start = segment.time - epoch_seconds(day.transcript.time)
            for clip in (each for each in day.clips if each.label):
                if (
                    shared := min(clip.end, start + segment.end - segment.start) - max(clip.start, start)
                ) > 0:
                    yield segment, clip, shared


def labelled_seconds(state: State, own: Iterable[Day]) -> dict[int, Counter[str]]:
    """For each segment in labelled clips, its seconds under each label."""
    found = defaultdict(Counter)
    for segment, clip, seconds in in_clips(state, own):
        found[segment.segment][clip.label] += seconds
    return dict(found)


def _of_day(day: Day) -> Selection:
    began = epoch_seconds(day.transcript.time)
    return Selection(since=began, until=began + day.clips[-1].end, sources=(day.transcript.source,))


def arguments(description: str, measures: Iterable[str] = ()) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("measures", nargs="*", default=list(measures))
    parser.add_argument("--month", choices=MONTHS, default="february")
    return parser.parse_intermixed_args()
