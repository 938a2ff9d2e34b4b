"""Choose the sentences that say what happened, from what some segments said. No word is generated."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from perchcast.state.segments import SegmentRow
from perchcast.stories.openings import opening_probability
from perchcast.text.cleaning import without_markup
from perchcast.text.frequencies import RARE, zipf_frequencies
from perchcast.text.lexicon import speech_habits, stop_words, word_lists
from perchcast.text.splitting import sentence_spans
from perchcast.text.tokens import folded
from perchcast.text.words import content_words, stem

SEGMENTS_READ = 12
MAX_CHARACTERS, SPAN_WORDS = 240, 20
_CHARACTERS_READ = 2000  # of a segment; a report says what happened before it turns to talk
_JUDGED = 60  # sentences; only the most central are judged for their style
_FEWEST_TERMS = 7  # a sentence with fewer content words gains nothing by being short
_LEAD_BONUS = 1.5  # for a segment's first sentence; it halves with each later one
_REPORT = 0.7
_FRAGMENT = 0.1
_OWN_SOURCE = 0.2  # the weight of a source's own other reports, beside those of other sources
_SAID_ALREADY = 0.1  # what is left of a word's weight once a chosen sentence has it
_LEAST_SHARE_OF_FIRST, _MOST_REPEATED = 0.02, 0.4  # of a further sentence's score, and of its words' weight
_IS_OPEN = regex.compile(r"(?:[,?]|\.\.\.|…)$")
_LINK = regex.compile(r"(?:\w+,? ){0,2}?\w+, |(?i:and|but|so|now) ")


class Sentence(NamedTuple):
    """On one line. `start` is its place in its segment's text."""

    text: str
    start: int
    terms: dict[str, float]
    """Each stem's rarity."""
    prior: float
    """Higher for a segment's first sentences, and low for a piece of one."""


class Said(NamedTuple):
    sentence: Sentence
    segment: SegmentRow


def telling_sentences(segments: Sequence[SegmentRow], language: str) -> Iterator[Said]:
    """The best first, and then those that add something to it.

    A sentence must read like a report's opening, and its words must be borne out by the other sources.
    """
    segments = [each for each in segments if not each.repeat] or segments
    said = [Said(sentence, each) for each in segments for sentence in _sentences(each.text, language)]
    support, fading = _support(said), dict[str, float]()

    def centrality(each: Said) -> float:
        terms, shared = each.sentence.terms, support[each.segment.source or each.segment.id]
        weight = sum([rarity * rarity * shared[term] * fading.get(term, 1) for term, rarity in terms.items()])
        return each.sentence.prior * weight / math.sqrt(max(len(terms), _FEWEST_TERMS))

    first = None
    while said:
        best, score = said[0], -1.0
        for central, each in sorted(zip(map(centrality, said), said, strict=True), key=lambda pair: -pair[0])[
            :_JUDGED
        ]:
            if central <= score:  # style is slow to judge, and only lowers a score
                break
            if (judged := central * _style(each.sentence.text, language)) > score:
                best, score = each, judged
        first = score if first is None else first
        if fading and score <= _LEAST_SHARE_OF_FIRST * first:
            return
        yield best
        fading |= dict.fromkeys([*best.sentence.terms, ""], _SAID_ALREADY)
        said = [each for each in said if not repeats(each.sentence, best.sentence)]


def headline_of(segments: Sequence[SegmentRow], language: str) -> str:
    """Empty only if they have no text."""
    best = next(telling_sentences(segments, language), None)
    return as_headline(best.sentence) if best else ""


def is_report(said: Said, language: str) -> bool:
    """Whether it is a whole sentence that reads like news."""
    return said.sentence.prior >= 1 and opening_probability(said.sentence.text, language) >= _REPORT


def as_headline(sentence: Sentence) -> str:
    return sentence.text.rstrip(".,;: ")


def repeats(one: Sentence, other: Sentence) -> bool:
    shared = math.fsum(one.terms[term] for term in one.terms.keys() & other.terms.keys())
    return shared >= _MOST_REPEATED * min(math.fsum(each.terms.values()) for each in (one, other))


def _support(said: Sequence[Said]) -> dict[str, dict[str, float]]:
    """For each source, how far the others use each of its terms. Every source weighs about the same."""
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for sentence, segment in said:
        uses[segment.source or segment.id].update(sentence.terms.keys())
    damped = {name: {term: 1 + math.log(n) for term, n in own.items()} for name, own in uses.items()}
    total: dict[str, float] = defaultdict(float)
    for own in damped.values():
        for term, weight in own.items():
            total[term] += weight
    return {
        name: {term: total[term] - weight + _OWN_SOURCE * (weight - 0.9) for term, weight in own.items()}
        for name, own in damped.items()
    }


@lru_cache(2**12)
def _style(text: str, language: str) -> float:
    return opening_probability(text, language) ** 2


@lru_cache(1024)
def _sentences(text: str, language: str) -> list[Sentence]:
    """Whole sentences, and stretches of speech that has no sentence ends."""
    spans, found = sentence_spans(text[:_CHARACTERS_READ]), []
    for place, (start, end) in enumerate(
        spans[: -1 if len(spans) > 1 and len(text) > _CHARACTERS_READ else None]
    ):
        line = without_link(" ".join(without_markup(text[start:end]).split()).strip("> "), language)
        if len(line) <= MAX_CHARACTERS:
            prior = (1 + _LEAD_BONUS / 2**place) * (
                _FRAGMENT if line[:1].islower() or _IS_OPEN.search(line) else 1
            )
            found += [Sentence(line, start, _terms(line, language), prior)] * bool(line)
        elif len(line) > 2 * MAX_CHARACTERS or len(spans) < 3:
            words = line.split(" ")
            parts = (" ".join(words[n : n + SPAN_WORDS]) for n in range(0, max(1, len(words) - 10), 2))
            found += [
                Sentence(each[:MAX_CHARACTERS], start, _terms(each, language), _FRAGMENT / 2)
                for each in parts
            ]
    opening = " ".join(without_markup(text[:MAX_CHARACTERS]).split())
    return found or [Sentence(opening, 0, _terms(opening, language), _FRAGMENT / 2)]


def without_link(sentence: str, language: str) -> str:
    """The sentence without a presenter's empty first words.

    >>> without_link("And finally, a seal has moved in", "en"), without_link("Police say, it is over", "en")
    ('A seal has moved in', 'Police say, it is over')
    """
    if not (link := _LINK.match(sentence)) or link.end() == len(sentence):
        return sentence
    words = link[0].lower().replace(",", "").split()
    is_empty = all(each in stop_words(language) or each in speech_habits(language) for each in words)
    if not (is_empty or " ".join(words) in word_lists(language).transitions):
        return sentence
    rest = sentence[link.end() :]
    return rest[0].upper() + rest[1:] if sentence[0].isupper() else rest


def _terms(text: str, language: str) -> dict[str, float]:
    return dict(filter(None, (_term(word, language) for word in content_words(text, frozenset()).forms)))


@lru_cache(2**15)
def _term(word: str, language: str) -> tuple[str, float] | None:
    """Its stem, and its rarity in the language, from 0 to 3."""
    if word in stop_words(language) or word in speech_habits(language):
        return None
    return stem(word, language), min(3, max(0.1, 6.5 - zipf_frequencies(language).get(folded(word), RARE)))
