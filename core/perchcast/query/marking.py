"""Add to hits and mentions what the page needs to mark them and to name their stories."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import asdict

from perchcast.query.search.hits import Hit
from perchcast.records import Mention
from perchcast.state.store import State


def placed_hits(state: State, hits: Sequence[Hit]) -> list[dict[str, Any]]:
    """Each with `headline`, and with `passage_start` and `passage_end`, its passage's range in the text."""
    named = state.stories.headlines(hit.story for hit in hits)
    segments = {(each.id, each.char_start): each for each in state.segments.of(*{hit.id for hit in hits})}
    placed = []
    for hit in hits:
        passage = hit.passage.strip("…")
        start = hit.char_start + segments[hit.id, hit.char_start].text.find(passage)
        extra = {
            "headline": named.get(hit.story),
            "passage_start": start,
            "passage_end": start + len(passage),
        }
        placed.append(asdict(hit) | extra)
    return placed


def marked_mentions(state: State, mentions: Sequence[Mention]) -> list[dict[str, Any]]:
    """Each with `headline`."""
    named = state.stories.headlines(each.story for each in mentions)
    return [asdict(each) | {"headline": named.get(each.story)} for each in mentions]
