"""Find the matches in a segment's text, and the stretch that shows most of them."""

import unicodedata
from bisect import bisect_left

import regex

from perchcast.text.words import content_words

Marks = list[tuple[int, int]]

_EXCERPT, _LEAD_IN = 320, 60  # characters: three lines on the page
_TOKEN = regex.compile(r"[\p{L}\p{N}\p{M}]+")
_ACCENTS = regex.compile(r"[\u0300-\u036f]+")


def folded(word: str) -> str:
    """As the index compares words."""
    return word.lower() if word.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", word.lower()))


def word_marks(text: str, wanted: set[str], literal: list[str]) -> Marks:
    """Where the wanted content words stand, and any of `literal` that is none of them, such as a number."""
    words = content_words(text, frozenset())
    spans = zip(words.starts.tolist(), words.ends.tolist(), strict=True)
    marks = [span for form, span in zip(words.forms, spans, strict=True) if form in wanted]
    return _apart(marks + [span for word in set(literal) - wanted for span in phrase_marks(text, word)])


def phrase_marks(text: str, phrase: str) -> Marks:
    """Where a phrase stands, whatever its case, accents and punctuation."""
    wanted, tokens = [folded(word) for word in _TOKEN.findall(phrase)], list(_TOKEN.finditer(text))
    forms = [folded(token[0]) for token in tokens]
    marks = [
        (tokens[first].start(), tokens[first + len(wanted) - 1].end())
        for first, form in enumerate(forms)
        if [form] == wanted[:1] and forms[first : first + len(wanted)] == wanted
    ]
    # In a script without spaces, the phrase is part of a token.
    inside = rf"(?<![\p{{Latin}}\d]){regex.escape(phrase)}(?![\p{{Latin}}\d])"
    return _apart(marks or [match.span() for match in regex.finditer(inside, text, regex.IGNORECASE)])


def _apart(marks: Marks) -> Marks:
    kept: Marks = []
    for mark in sorted(marks):
        if not kept or kept[-1][1] <= mark[0]:
            kept.append(mark)
    return kept


def excerpt(text: str, marks: Marks) -> tuple[str, Marks]:
    """The stretch with the most marks, cut at spaces, and the marks' ranges in it."""
    starts = [start for start, _ in marks]
    reach = _EXCERPT - 2 * _LEAD_IN
    densest = max(range(len(marks)), key=lambda i: bisect_left(starts, starts[i] + reach) - i, default=None)
    anchor = 0 if densest is None else starts[densest]
    first = max(0, min(anchor - _LEAD_IN, len(text) - _EXCERPT))
    last = min(len(text), first + _EXCERPT)
    if first:
        first = max(first, text.find(" ", first, anchor) + 1)
    if last < len(text) and (space := text.rfind(" ", last - _LEAD_IN, last)) > 0:
        last = space
    before, after = "…" * (first > 0), "…" * (last < len(text))
    shift = len(before) - first
    inside = [(start + shift, min(end, last) + shift) for start, end in marks if first <= start < last]
    return before + text[first:last].rstrip() + after, inside
