"""Add to hits and mentions what the page needs to mark them and to name their stories."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import asdict

from perchcast.query.search.hits import Hit
from perchcast.records import Mention
from perchcast.state.store import State

_MOST_MARKED_CHARACTERS = 200  # a longer mention is a whole segment, from a watch by meaning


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
    """Each with `headline`, and with `words`, the matching words as they stand in its excerpt."""
    named = state.stories.headlines(each.story for each in mentions)
    texts = {
        name: "".join(each.text for each in state.segments.of(name)) for name in {m.id for m in mentions}
    }
    marked = []
    for each in mentions:
        words = " ".join(texts[each.id][each.char_start : each.char_end].split())
        short = len(words) <= _MOST_MARKED_CHARACTERS
        marked.append(asdict(each) | {"headline": named.get(each.story), "words": words if short else None})
    return marked
