"""Add to hits and mentions what the page needs to mark them and to name their stories."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import asdict

from perchcast.query.search.hits import Hit
from perchcast.records import Mention
from perchcast.state.store import State
from perchcast.text.links import link
from perchcast.watches.matcher import Match
from perchcast.watches.reporting import second


def placed_hits(state: State, hits: Sequence[Hit]) -> list[dict[str, Any]]:
    """Each with its story's `headline`, its `title`, `url` and `segment`, and its passage's range."""
    named = state.stories.headlines(hit.story for hit in hits)
    segments = {(each.id, each.char_start): each for each in state.segments.of(*{hit.id for hit in hits})}
    rows, placed = {row.id: row for row in state.transcripts.many({hit.id for hit in hits})}, []
    for hit in hits:
        passage = hit.passage.strip("…")
        start = hit.char_start + (own := segments[hit.id, hit.char_start]).text.find(passage)
        extra = {
            "headline": named.get(hit.story),
            "title": rows[hit.id].title,
            "url": link(rows[hit.id].url, second(Match(start, start, [own]))),
            "segment": own.segment,
            "passage_start": start,
            "passage_end": start + len(passage),
        }
        placed.append(asdict(hit) | extra)
    return placed


def marked_mentions(state: State, mentions: Sequence[Mention]) -> list[dict[str, Any]]:
    """Each with `headline` and `title`."""
    titles = {row.id: row.title for row in state.transcripts.many({each.id for each in mentions})}
    named = state.stories.headlines(each.story for each in mentions)
    return [asdict(each) | {"headline": named.get(each.story), "title": titles[each.id]} for each in mentions]
