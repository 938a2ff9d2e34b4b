"""A search hit, with the reasons for it."""

from collections import defaultdict

import msgspec

from perchcast.query.filters import TopicHeirs
from perchcast.query.search.queries import Query
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.text.clock import moment
from perchcast.text.highlights import Marks, excerpt, word_marks
from perchcast.text.links import link
from perchcast.text.tokens import folded
from perchcast.watches.matcher import Match
from perchcast.watches.reporting import second

_SHARED_NODES, _WORDS_A_NODE = 8, 4


class Shared(msgspec.Struct):
    """A node under which both the query and the segment have words (Payan and McCallum, Figure 3)."""

    node: int
    query_words: list[str]
    words: list[str]


class Hit(msgspec.Struct):
    """A segment. `passage` is its stretch with the most matches, and `marks` are their ranges in that."""

    id: str
    score: float
    time: str
    source: str | None
    topic: int | None
    label: str | None
    char_start: int
    char_end: int
    start: float | None
    end: float | None
    passage: str
    marks: list[tuple[int, int]]
    shared: list[Shared]
    story: int | None = None
    weak: bool = False
    """It shares too little with the query to count as an answer."""
    headline: str | None = None
    title: str | None = None
    url: str | None = None
    segment: int = 0
    passage_start: int = 0
    passage_end: int = 0
    speaker: str | None = None
    """Of the first marked word."""


def describe(
    state: State,
    segment: SegmentRow,
    score: float,
    query: Query,
    weights: dict[int, float],
    heirs: TopicHeirs,
    weak: bool = False,
    marks: Marks | None = None,
) -> Hit:
    """`weights` say which of the query's leaves tell most."""
    shared = _shared(segment, query, weights)
    if marks is None:
        literal = [spelling for word in query.literal for spelling in query.spellings(word)]
        marks = word_marks(segment.text, {*literal, *(word for node in shared for word in node.words)})
    (passage, marks), row = excerpt(segment.text, marks), state.transcripts[segment.id]
    start = segment.char_start + segment.text.find(passage.strip("…"))
    return Hit(
        segment.id,
        round(score, 4),
        moment(segment.time),
        segment.source,
        heirs.heir(segment.topic),
        heirs.label(segment.topic),
        segment.char_start,
        segment.char_end,
        segment.start,
        segment.end,
        passage,
        marks,
        shared,
        segment.story,
        weak,
        state.stories.titles([segment.story]).get(segment.story),
        row.title,
        link(row.url, second(Match(start, start, [segment]))),
        segment.segment,
        start,
        start + len(passage.strip("…")),
        segment.speaker_at(start + (marks[0][0] - passage.startswith("…") if marks else 0)),
    )


def _shared(segment: SegmentRow, query: Query, weights: dict[int, float]) -> list[Shared]:
    """The query's own words come first, and then the nodes that tell most."""
    asked: dict[int, list[str]] = defaultdict(list)
    for word, leaf in zip(query.words, query.leaves, strict=False):
        asked[leaf].append(word)
    literal = {} if asked else {folded(each): word for word in query.words for each in query.spellings(word)}
    nodes: dict[int, Shared] = {}
    strengths: dict[int, float] = defaultdict(float)
    for word, leaf in zip(segment.words.split(), segment.leaf_nodes.tolist(), strict=True):
        strength = weights.get(leaf, 0)
        if leaf in asked:
            node, query_words = leaf, asked[leaf]
        elif literal and (same := literal.get(folded(word))):
            node, query_words, strength = leaf, [same], float("inf")
        elif relative := query.relatives.get(leaf):
            node, query_words = relative.node, [relative.word]
        else:
            continue
        nodes.setdefault(node, Shared(node, query_words, [])).words.append(word)
        strengths[node] += strength
    return [
        Shared(node, _few(nodes[node].query_words), _few(nodes[node].words))
        for node in sorted(nodes, key=strengths.__getitem__, reverse=True)[:_SHARED_NODES]
    ]


def _few(words: list[str]) -> list[str]:
    return list(dict.fromkeys(words))[:_WORDS_A_NODE]
