"""`tv_clips_2025` as a channel would air it: a source's clips of one day in a row, with no boundary given."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from benchmarks import corpora
from perchcast.text.transcript import Cue, Transcript

MONTHS = {"january": "train", "february": "test"}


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
