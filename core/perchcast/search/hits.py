"""A search hit, with the reasons for it."""

import unicodedata
from bisect import bisect_left
from collections import defaultdict

import msgspec
import regex

from perchcast.search.filters import Lineage, moment
from perchcast.search.queries import Query
from perchcast.state.segments import StoredSegment
from perchcast.text.words import content_words

_SHARED_NODES, _WORDS_A_NODE = 8, 4
_PASSAGE, _LEAD_IN = 320, 60  # characters
_WORD = regex.compile(r"\w+")
_ACCENTS = regex.compile(r"\p{Mn}+")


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


def describe(
    segment: StoredSegment, score: float, query: Query, weights: dict[int, float], lineage: Lineage
) -> Hit:
    """`weights` say which of the query's leaves tell most."""
    shared = _shared(segment, query, weights)
    if query.phrase is None:
        marks = _word_marks(segment.text, {word for node in shared for word in node.words})
    else:
        marks = _phrase_marks(segment.text, query.phrase)
    return Hit(
        segment.id,
        round(score, 4),
        moment(segment.time),
        segment.source,
        lineage.heir(segment.topic),
        lineage.label(segment.topic),
        segment.char_start,
        segment.char_end,
        segment.start,
        segment.end,
        *_passage(segment.text, marks),
        shared,
    )


def _shared(segment: StoredSegment, query: Query, weights: dict[int, float]) -> list[Shared]:
    asked: dict[int, list[str]] = defaultdict(list)
    for word, leaf in zip(query.words, query.leaves, strict=False):
        asked[leaf].append(word)
    literal = {_folded(word): word for word in (query.literal if query.phrase is None else query.words)}
    nodes: dict[int, Shared] = {}
    strengths: dict[int, float] = defaultdict(float)
    for word, leaf in zip(segment.words.split(), segment.leaf_nodes.tolist(), strict=True):
        if leaf in asked:
            node, query_words = leaf, asked[leaf]
        elif literal and (same := literal.get(_folded(word))):
            node, query_words = leaf, [same]
        elif leaf in query.wider:
            node, query_words = query.wider[leaf][0], [query.wider[leaf][1]]
        else:
            continue
        nodes.setdefault(node, Shared(node, _few(query_words), [])).words.append(word)
        strengths[node] += weights.get(leaf, 1)
    return [
        Shared(node, nodes[node].query_words, _few(nodes[node].words))
        for node in sorted(nodes, key=strengths.__getitem__, reverse=True)[:_SHARED_NODES]
    ]


def _few(words: list[str]) -> list[str]:
    return list(dict.fromkeys(words))[:_WORDS_A_NODE]


def _folded(word: str) -> str:
    """As the index compares words."""
    return word.lower() if word.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", word.lower()))


def _word_marks(text: str, wanted: set[str]) -> list[tuple[int, int]]:
    words = content_words(text, frozenset())
    spans = zip(words.starts.tolist(), words.ends.tolist(), strict=True)
    return [span for form, span in zip(words.forms, spans, strict=True) if form in wanted]


def _phrase_marks(text: str, phrase: str) -> list[tuple[int, int]]:
    wanted, tokens = [_folded(word) for word in _WORD.findall(phrase)], list(_WORD.finditer(text))
    forms = [_folded(token[0]) for token in tokens]
    marks: list[tuple[int, int]] = []
    for first, form in enumerate(forms):
        matches = [form] == wanted[:1] and forms[first : first + len(wanted)] == wanted
        if matches and (not marks or marks[-1][1] <= tokens[first].start()):
            marks.append((tokens[first].start(), tokens[first + len(wanted) - 1].end()))
    return marks or [match.span() for match in regex.finditer(regex.escape(phrase), text)]


def _passage(text: str, marks: list[tuple[int, int]]) -> tuple[str, list[tuple[int, int]]]:
    starts = [start for start, _ in marks]
    reach = _PASSAGE - 2 * _LEAD_IN
    densest = max(range(len(marks)), key=lambda i: bisect_left(starts, starts[i] + reach) - i, default=None)
    anchor = 0 if densest is None else starts[densest]
    first = max(0, min(anchor - _LEAD_IN, len(text) - _PASSAGE))
    last = min(len(text), first + _PASSAGE)
    if first:
        first = max(first, text.find(" ", first, anchor) + 1)
    if last < len(text) and (space := text.rfind(" ", last - _LEAD_IN, last)) > 0:
        last = space
    before, after = "…" * (first > 0), "…" * (last < len(text))
    shift = len(before) - first
    inside = [(start + shift, min(end, last) + shift) for start, end in marks if first <= start < last]
    return before + text[first:last].rstrip() + after, inside
