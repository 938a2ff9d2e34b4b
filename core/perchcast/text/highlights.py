"""Find the matches in a segment's text, and the stretch that shows most of them."""

from bisect import bisect_left
from itertools import pairwise

from perchcast.text.breaks import SENTENCE_END
from perchcast.text.cleaning import without_markup
from perchcast.text.tokens import tokens
from perchcast.text.words import content_words

Marks = list[tuple[int, int]]

_EXCERPT, _LEAD_IN = 320, 60  # characters: three lines on the page
_SHORTEST_QUOTE = 40


def word_marks(text: str, wanted: set[str], literal: list[str]) -> Marks:
    """Where the wanted content words stand, and any of `literal` that is none of them, such as a number."""
    words = content_words(text, frozenset())
    spans = zip(words.starts.tolist(), words.ends.tolist(), strict=True)
    marks = [span for form, span in zip(words.forms, spans, strict=True) if form in wanted]
    return _apart(marks + [span for word in set(literal) - wanted for span in phrase_marks(text, word)])


def phrase_marks(text: str, phrase: str) -> Marks:
    """Where a phrase stands, whatever its case, accents and punctuation."""
    wanted, (forms, starts, ends) = tokens(phrase).forms, tokens(text)
    return _apart(
        [
            (int(starts[first]), int(ends[first + len(wanted) - 1]))
            for first, form in enumerate(forms)
            if [form] == wanted[:1] and forms[first : first + len(wanted)] == wanted
        ]
    )


def _apart(marks: Marks) -> Marks:
    kept: Marks = []
    for mark in sorted(marks):
        if not kept or kept[-1][1] <= mark[0]:
            kept.append(mark)
    return kept


def excerpt(text: str, marks: Marks) -> tuple[str, Marks]:
    """The stretch with the most marks, cut at spaces, and the marks' ranges in it."""
    first, last = _densest(text, marks)
    before, after = "…" * (first > 0), "…" * (last < len(text))
    shift = len(before) - first
    inside = [(start + shift, min(end, last) + shift) for start, end in marks if first <= start < last]
    return before + text[first:last].rstrip() + after, inside


def _densest(text: str, marks: Marks) -> tuple[int, int]:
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
    return first, last


def quotation(text: str, marks: Marks, known: str) -> tuple[int, str]:
    """The place and the text of the sentence with most marked words, if possible one that lacks `known`."""
    starts = [start for start, _ in marks]

    def line(first: int, end: int) -> str:
        return " ".join(without_markup(text[first:end]).split())

    def inside(first: int, end: int) -> Marks:
        return marks[bisect_left(starts, first) : bisect_left(starts, end)]

    def worth(span: tuple[int, int]) -> tuple[bool, int]:
        said, words = line(*span), {text[start:end].lower() for start, end in inside(*span)}
        return bool(words) and len(said) >= _SHORTEST_QUOTE and known not in said, len(words)

    edges = {len(text) - len(text.lstrip()), *(each.end() for each in SENTENCE_END.finditer(text)), len(text)}
    first, end = max(pairwise(sorted(edges)), key=worth, default=(0, 0))
    if end - first <= _EXCERPT:
        return first, line(first, end)
    start, stop = _densest(text[first:end], [(a - first, b - first) for a, b in inside(first, end)])
    return first + start, "…" * (start > 0) + line(first + start, first + stop) + "…" * (first + stop < end)
