"""Turn an embedded transcript into parts of bounded size, and a part into the rows of its segments."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import msgspec
import numpy as np

from perchcast.codes.arrays import Nodes
from perchcast.names import tagging
from perchcast.records import SegmentName
from perchcast.state.packing import index_terms, pack_text
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow
from perchcast.text.clock import Clock
from perchcast.text.tokens import tokenizer_version, tokens
from perchcast.text.transcript import Transcript, turns_of, turns_within
from perchcast.text.words import content_words, word_keys
from perchcast.vectors.embedded import Embedded, Piece, Prepared
from perchcast.vectors.embedder import Embedder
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


def embed(embedder: Embedder, transcripts: Sequence[Transcript]) -> list[Embedded]:
    """All that is done before the writer."""
    return [prepare(embedder.info, item) for item in embedder.embed(transcripts)]


def prepare(model: ModelInfo, item: Embedded) -> Embedded:
    """Do all that depends on this transcript alone, unless that is done."""
    if item.prepared and item.prepared.tokenizer == tokenizer_version():
        return item
    clock, names = _clock(item := replace(item, prepared=None)), []
    if silences := clock.silences():
        clock = _clock(item := item.cut_at(silences))
    if item.starts is not None and not model.is_foreign(item.language):
        language, starts = item.language or model.languages[0], item.starts.astype(np.int64)
        names = tagging.spans(model, item.transcript.full_text, starts, item.vectors, language)
    return replace(item, prepared=Prepared(tokenizer_version(), pieces_of(item, clock), list(names)))


def pieces_of(item: Embedded, clock: Clock | None = None) -> list[Piece]:
    """One for each segment. Only those that a new cut has made are worked out here."""
    known = {(each.char_start, each.char_end): each for each in item.prepared.pieces} if item.prepared else {}
    text, pieces, turns = item.transcript.full_text, [], turns_of(item.transcript)
    for words, (first, end) in _ranges(item):
        if (piece := known.get((first, end))) is None:
            clock, found = clock or _clock(item), tokens(text[first:end])
            (start, stop), airtime = clock.span(first, end), clock.airtime(first, end)
            cues, total = clock.cue_starts(first, end), item.vectors[words].sum(axis=0, dtype=np.float32)
            piece = Piece(
                first,
                end,
                start,
                stop,
                airtime,
                cues,
                quantised(total[None]).tobytes(),
                word_keys(found.forms).astype("<u4").tobytes(),
                found.starts.astype("<i4").tobytes(),
                index_terms(found),
                pack_text(
                    " ".join(item.words[words]), text[first:end], cues, turns_within(turns, first, end)
                ),
            )
        pieces.append(piece)
    return pieces


def _clock(item: Embedded) -> Clock:
    """Cuts at repeats do not count, so that airtime does not depend on what has aired before."""
    cuts = (
        [each.char_start for each in item.prepared.pieces] if item.prepared else item.segments[:, 1].tolist()
    )
    return Clock(item.transcript, set(cuts))


def _ranges(item: Embedded) -> list[tuple[slice, tuple[int, int]]]:
    """Each segment's words, and its characters."""
    edges = [*item.segments.tolist(), [len(item.words), item.char_range[1]]]
    return [(slice(first, last), (start, end)) for (first, start), (last, end) in pairwise(edges)]


def names_of(item: Embedded, segments: Sequence[SegmentRow]) -> dict[int, list[SegmentName]]:
    """By segment, of a prepared transcript or a part of one."""
    first, end = item.char_range
    spans = [
        tagging.Span(*each)
        for each in (item.prepared.names if item.prepared else ())
        if first <= each[1] < end
    ]
    found = tagging.listed(item.transcript.full_text, spans, [each.char_start for each in segments])
    return {segment.segment: own for segment, own in zip(segments, found, strict=True)}


def stored_names(
    state: State, model: ModelInfo, segments: Sequence[SegmentRow]
) -> dict[int, list[SegmentName]]:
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
        return {}
    needed, rows = np.unique(leaves, return_inverse=True)
    spans = tagging.spans(
        model, text, np.array(starts), state.leaves.points(needed.tolist())[rows], segments[0].language
    )
    listed = tagging.listed(text, spans, [each.char_start - segments[0].char_start for each in segments])
    return {segment.segment: own for segment, own in zip(segments, listed, strict=True)}


def previous_passage(state: State, row: TranscriptRow) -> SegmentRow | None:
    """The segment of live captions that the source was saying just before this passage began."""
    last = state.segments.last_passage_before(
        row.source, row.event_time - _LONGEST_PASSAGE_SECONDS, row.event_time
    )
    if last is None or last.start is None or last.end is None:
        return None
    return last if row.event_time - (last.time + last.end - last.start) <= _PAUSE_SECONDS else None


def segment_rows(
    item: Embedded, pieces: Sequence[Piece], row: TranscriptRow, leaves: Nodes, first_number: int
) -> list[SegmentRow]:
    """The rows have no topics or stories yet."""
    text, leaves, turns = item.transcript.full_text, leaves.astype("<i4"), turns_of(item.transcript)
    return [
        SegmentRow(
            segment=number,
            id=row.id,
            time=row.event_time + (piece.start or 0),
            source=row.source,
            topic=None,
            char_start=piece.char_start,
            char_end=piece.char_end,
            start=piece.start,
            end=piece.end,
            airtime=piece.airtime,
            mean=piece.mean,
            leaves=leaves[words].tobytes(),
            words=" ".join(item.words[words]),
            text=text[piece.char_start : piece.char_end],
            language=row.language,
            cues=piece.cues,
            turns=turns_within(turns, piece.char_start, piece.char_end),
        )
        for number, (piece, (words, _)) in enumerate(zip(pieces, _ranges(item), strict=True), first_number)
    ]
