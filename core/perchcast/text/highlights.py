"""Find the matches in a segment's text, and the stretch that shows most of them."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable

from perchcast.text.cleaning import without_markup
from perchcast.text.splitting import sentence_spans
from perchcast.text.tokens import tokens

Marks = list[tuple[int, int]]

_EXCERPT, _LEAD_IN = 320, 60  # characters: three lines on the page
_SHORTEST_QUOTE = 40
_SPACES = re.compile(r"\s+")


def word_marks(text: str, wanted: Iterable[str]) -> Marks:
    """Where these words or phrases stand, whatever their case, accents and punctuation."""
    found, by_first = tokens(text), defaultdict(list)
    for forms in filter(None, (tokens(each).forms for each in wanted)):
        by_first[forms[0]].append(forms)
    return _apart(
        [
            (int(found.starts[first]), int(found.ends[first + len(forms) - 1]))
            for first, form in enumerate(found.forms)
            for forms in by_first.get(form, ())
            if found.forms[first : first + len(forms)] == forms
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


def quotation(text: str, marks: Marks, known: Iterable[str], language: str = "en") -> tuple[int, str]:
    """The place and the text of the sentence with most marked words, if possible one that lacks `known`."""
    starts = [start for start, _ in marks]

    def line(first: int, end: int) -> str:
        return " ".join(without_markup(text[first:end]).split())

    def inside(first: int, end: int) -> Marks:
        return marks[bisect_left(starts, first) : bisect_left(starts, end)]

    def worth(span: tuple[int, int]) -> tuple[bool, bool, int]:
        said, words = line(*span), {text[start:end].lower() for start, end in inside(*span)}
        is_new = not any(each[1:] in said for each in known)  # a headline may have gained a capital
        return is_new, bool(words) and len(said) >= _SHORTEST_QUOTE, len(words)

    first, end = max(sentence_spans(text, language), key=worth, default=(0, 0))
    if end - first <= _EXCERPT:
        return first, line(first, end)
    start, stop = _densest(text[first:end], [(a - first, b - first) for a, b in inside(first, end)])
    return first + start, "…" * (start > 0) + line(first + start, first + stop) + "…" * (first + stop < end)


def one_line(text: str, marks: Marks) -> tuple[str, Marks]:
    """The text without markup or line ends, and the marks' ranges in that."""
    line, moved, position = "", [], 0
    for start, end in marks:
        line = _SPACES.sub(" ", line + without_markup(text[position:start])).lstrip()
        moved.append((len(line), len(line := line + " ".join(without_markup(text[start:end]).split()))))
        position = end
    return _SPACES.sub(" ", line + without_markup(text[position:])).strip(), moved
