"""Words as they aired, with where to find them."""

import msgspec

from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.text.clock import moment
from perchcast.text.links import link
from perchcast.watches.matcher import Match
from perchcast.watches.reporting import second


class Quote(msgspec.Struct):
    """`start` is their second in the recording, to which `url` leads."""

    text: str
    id: str
    time: str
    source: str | None
    start: float | None
    char_start: int
    title: str | None = None
    url: str | None = None
    speaker: str | None = None


def quote(state: State, segment: SegmentRow, place: int, text: str) -> Quote:
    """`place` is in the segment's text."""
    row, char_start = state.transcripts[segment.id], segment.char_start + place
    start = second(Match(char_start, char_start, [segment]))
    aired = moment(row.event_time + (start or 0))
    return Quote(
        text,
        row.id,
        aired,
        row.source,
        start,
        char_start,
        row.title,
        link(row.url, start),
        segment.speaker_at(char_start),
    )
