"""Names: `python -m benchmarks.quality.names DATA [earnings] [german] [people] [--month january]`.

A name is found if a span of its kind overlaps it. No German corpus has labelled names, so there the teacher's
tags stand for them, though it learned English alone.
"""

import argparse
from collections import Counter
from collections.abc import Callable

import regex

from benchmarks import corpora, television
from benchmarks.fitting import teacher
from perchcast.names import tagging
from perchcast.query.names import Naming
from perchcast.state.store import State
from perchcast.text.transcript import Transcript
from perchcast.vectors.embedder import Embedder

_KINDS = {"PERSON": "person", "ORG": "organisation", "GPE": "place", "LOC": "place", "PER": "person"}
_PASSAGE_WORDS, _PASSAGES_A_CALL, _GERMAN_PASSAGES = 150, 8, 150

Spans = list[tuple[int, int, str]]


def _print_scores(title: str, truth: list[Spans], found: list[Spans]) -> None:
    counts = Counter()
    for pair in zip(truth, found, strict=True):
        for side, (own, other) in enumerate([pair, pair[::-1]]):
            for start, end, kind in own:
                counts[kind, side, any(s < end and start < e and k == kind for s, e, k in other)] += 1
    scores = {}
    for kind in ("person", "organisation", "place"):
        recall, precision = (
            counts[kind, side, True] / max(1, counts[kind, side, True] + counts[kind, side, False])
            for side in (0, 1)
        )
        scores[kind] = 2 * precision * recall / max(precision + recall, 1e-9)
    print(f"{title}: F1", ", ".join(f"{kind} {score:.2f}" for kind, score in scores.items()), flush=True)


def _ours(embedder: Embedder, texts: list[str], form: Callable[[str], str] = str) -> list[Spans]:
    language = embedder.info.languages[0]
    items = embedder.embed([Transcript(id="", text=form(text), language=language) for text in texts])
    found = (
        tagging.spans(embedder.info, each.transcript.text, each.starts, each.vectors, language)
        for each in items
    )
    return [[(start, end, kind) for kind, start, end in own] for own in found]


def _teachers(name: str, texts: list[str]) -> list[Spans]:
    return [
        [(*span, _KINDS[kind]) for *span, kind in own if kind in _KINDS]
        for _, own in teacher.tag(name, texts)
    ]


def earnings(given: argparse.Namespace) -> None:
    """Eight passages of each call, evenly spread."""
    texts, truth = [], []
    for row in (
        each for each in corpora.rows(given.data, "earnings21_names") if each["source"] == "reference"
    ):
        words = [each.span() for each in regex.finditer(r"\S+", row["text"])]
        step = (len(words) - _PASSAGE_WORDS) // _PASSAGES_A_CALL
        for first in range(0, step * _PASSAGES_A_CALL, step):
            start, end = words[first][0], words[first + _PASSAGE_WORDS - 1][1]
            texts.append(row["text"][start:end])
            truth.append(
                [
                    (
                        words[each["start_word"]][0] - start,
                        words[each["end_word"] - 1][1] - start,
                        _KINDS[each["type"]],
                    )
                    for each in row["names"]
                    if each["type"] in _KINDS
                    and first <= each["start_word"] < each["end_word"] <= first + _PASSAGE_WORDS
                ]
            )
    _print_scores("the teacher", truth, _teachers("earnings", texts))
    for title, form in (("Perchcast", str), ("in lower case", str.lower), ("in capitals", str.upper)):
        _print_scores(title, truth, _ours(Embedder(), texts, form))


def german(given: argparse.Namespace) -> None:
    texts = [
        teacher.passages(row["text"])[0] for row in corpora.rows(given.data, "10kgnad")[:_GERMAN_PASSAGES]
    ]
    truth, embedder = _teachers("german", texts), Embedder(language="de")
    for title, form in (("German, against the teacher", str), ("in lower case", str.lower)):
        _print_scores(title, truth, _ours(embedder, texts, form))


def people(given: argparse.Namespace) -> None:
    """The month's top 50, for a reader to judge."""
    with State(television.archive(given.data, given.month)) as state:
        for each in Naming(state, television.selection(given.month)).most_named("person", 50):
            print(f"{each.mentions:5} {each.name}: {', '.join(each.spellings)}")
        stored, words = state._db.query(
            "SELECT (SELECT sum(length(found) + 8) FROM names), (SELECT sum(word_count) FROM contents)"
        ).fetchone()
        spoken = sum(len(each.text.split()) for each in state.segments.latest(10**9))
        print(f"{stored / spoken:.2f} bytes a word, and {stored / words:.2f} a content word")


if __name__ == "__main__":
    measures = {each.__name__: each for each in (earnings, german, people)}
    for measure in (arguments := television.arguments(__doc__, measures)).measures:
        measures[measure](arguments)
