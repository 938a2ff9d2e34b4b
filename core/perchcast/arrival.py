"""One transcript on its way through the engine's steps."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from perchcast.codes.arrays import Nodes
from perchcast.records import Record
from perchcast.state.segments import SegmentRow
from perchcast.state.transcripts import TranscriptRow
from perchcast.text.clock import Clock
from perchcast.topics.assigner import Placed
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.windows import quantised

_WORDS_A_SECOND = 2.4  # a 15-minute newscast has about 2,100 words


@dataclass
class Arrival:
    """Each step reads what the steps before it filled in, and may add records to publish."""

    item: Embedded
    row: TranscriptRow
    repeats: list[bool] = field(default_factory=list)
    segments: list[SegmentRow] = field(default_factory=list)
    placed: Placed = ()
    records: list[Record] = field(default_factory=list)


def segment_rows(item: Embedded, row: TranscriptRow, leaves: Nodes, first_number: int) -> list[SegmentRow]:
    """Cut an embedded transcript into rows, with no topics yet."""
    transcript, text = item.transcript, item.transcript.full_text
    edges = [*item.segments.tolist(), [len(item.words), len(text)]]
    clock = Clock(transcript)
    rows = []
    for number, ((first, char_start), (last, char_end)) in enumerate(pairwise(edges), first_number):
        start, end = clock.span(char_start, char_end)
        own_text = text[char_start:char_end]
        total = item.vectors[first:last].sum(axis=0, keepdims=True, dtype=np.float32)
        rows.append(
            SegmentRow(
                segment=number,
                id=transcript.id,
                time=row.event_time + (start or 0),
                source=transcript.source,
                topic=None,
                char_start=char_start,
                char_end=char_end,
                start=start,
                end=end,
                airtime=(end or 0) - (start or 0) if (end or 0) > (start or 0) else spoken_seconds(own_text),
                mean=quantised(total).tobytes(),
                leaves=leaves[first:last].astype("<i4").tobytes(),
                words=" ".join(item.words[first:last]),
                text=own_text,
                language=row.language,
                cues=clock.cue_starts(char_start, char_end),
            )
        )
    return rows


def spoken_seconds(text: str) -> float:
    """How long a text takes to say, for where there are no times."""
    return len(text.split()) / _WORDS_A_SECOND
