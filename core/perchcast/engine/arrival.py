"""Turn an embedded transcript into parts of bounded size, and a part into the rows of its segments."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import msgspec
import numpy as np

from perchcast.codes.arrays import Nodes
from perchcast.names import tagging
from perchcast.records import SegmentName
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow
from perchcast.text.clock import Clock
from perchcast.text.words import content_words
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.model import ModelInfo
from perchcast.vectors.windows import quantised

PART_WORDS = 100_000  # the records of so many fit a Kafka message
_LONGEST_PASSAGE_SECONDS, _PAUSE_SECONDS = 300, 30


def part_id(name: str, number: int) -> str:
    """The first part keeps the transcript's id, so a transcript that grows keeps its ids too."""
    return name if number == 1 else f"{name}#part{number}"


def parts(item: Embedded) -> list[Embedded]:
    """Split at the edges of segments. Characters and seconds still count from the start of the whole."""
    text = item.transcript.full_text
    if len(text) <= 2 * PART_WORDS or item.starts is None:
        return [item]
    edges = [*item.segments.tolist(), [len(item.words), len(text)]]
    firsts, words = [0], 0
    for index, ((first, start), (last, end)) in enumerate(pairwise(edges)):
        own = max(len(text[start:end].split()), last - first)  # some scripts have no spaces
        if words and words + own > PART_WORDS:
            firsts, words = [*firsts, index], 0
        words += own
    found = []
    for number, (first, end) in enumerate(pairwise([*firsts, len(item.segments)]), 1):
        own_words = slice(edges[first][0], edges[end][0])
        found.append(
            replace(
                item,
                transcript=msgspec.structs.replace(item.transcript, id=part_id(item.transcript.id, number)),
                words=item.words[own_words],
                vectors=item.vectors[own_words],
                starts=item.starts[own_words],
                segments=item.segments[first:end] - np.array([own_words.start, 0], np.int32),
                text_end=edges[end][1],
            )
        )
    return found


def names_of(model: ModelInfo, item: Embedded, segments: Sequence[SegmentRow]) -> list[list[SegmentName]]:
    """For each segment. Text in a language that is not served has none."""
    if item.starts is None or not segments or model.is_foreign(item.language):
        return [[] for _ in segments]
    text = item.transcript.full_text
    found = tagging.spans(
        model, text, item.starts.astype(np.int64), item.vectors, item.language or model.languages[0]
    )
    return tagging.listed(text, found, [each.char_start for each in segments])


def stored_names(state: State, model: ModelInfo, segments: Sequence[SegmentRow]) -> list[list[SegmentName]]:
    """The same for a transcript whose word vectors are gone. Each word's leaf stands in for its vector."""
    text, starts, leaves = "".join(each.text for each in segments), list[int](), list[int]()
    for segment in segments:
        leaf_of = dict(zip(segment.words.split(), segment.leaf_nodes.tolist(), strict=True))
        found, first = content_words(segment.text, frozenset()), segment.char_start - segments[0].char_start
        known = [
            (first + start, leaf_of[form] // 2)
            for form, start in zip(found.forms, found.starts.tolist(), strict=True)
            if form in leaf_of
        ]
        starts, leaves = starts + [start for start, _ in known], leaves + [leaf for _, leaf in known]
    if not starts:
        return [[] for _ in segments]
    needed, rows = np.unique(leaves, return_inverse=True)
    language = segments[0].language or model.languages[0]
    spans = tagging.spans(model, text, np.array(starts), state.leaves.points(needed.tolist())[rows], language)
    return tagging.listed(text, spans, [each.char_start - segments[0].char_start for each in segments])


def previous_passage(state: State, row: TranscriptRow) -> int | None:
    """The segment of live captions that the source was saying just before this passage began."""
    last = state.segments.last_passage_before(
        row.source, row.event_time - _LONGEST_PASSAGE_SECONDS, row.event_time
    )
    if last is None or last.start is None or last.end is None:
        return None
    return last.segment if row.event_time - (last.time + last.end - last.start) <= _PAUSE_SECONDS else None


def segment_rows(
    item: Embedded, clock: Clock, row: TranscriptRow, leaves: Nodes, first_number: int
) -> list[SegmentRow]:
    """The rows have no topics yet."""
    text = item.transcript.full_text
    edges = [*item.segments.tolist(), [len(item.words), item.char_range[1]]]
    rows = []
    for number, ((first, char_start), (last, char_end)) in enumerate(pairwise(edges), first_number):
        start, end = clock.span(char_start, char_end)
        total = item.vectors[first:last].sum(axis=0, keepdims=True, dtype=np.float32)
        rows.append(
            SegmentRow(
                segment=number,
                id=row.id,
                time=row.event_time + (start or 0),
                source=row.source,
                topic=None,
                char_start=char_start,
                char_end=char_end,
                start=start,
                end=end,
                airtime=clock.airtime(char_start, char_end),
                mean=quantised(total).tobytes(),
                leaves=leaves[first:last].astype("<i4").tobytes(),
                words=" ".join(item.words[first:last]),
                text=text[char_start:char_end],
                language=row.language,
                cues=clock.cue_starts(char_start, char_end),
            )
        )
    return rows
