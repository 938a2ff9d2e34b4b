"""Choose the sentences that say what happened, from what some segments said. No word is generated."""

import heapq
import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from perchcast.fitted import arrays, network
from perchcast.state.segments import SegmentRow
from perchcast.stories.openings import opening_logit, opening_probability, slots
from perchcast.text.breaks import any_phrase
from perchcast.text.cleaning import without_markup
from perchcast.text.frequencies import RARE, zipf_frequencies
from perchcast.text.lexicon import speech_habits, stop_words, word_lists
from perchcast.text.splitting import sentence_spans
from perchcast.text.tokens import folded
from perchcast.text.words import content_words, stem

SEGMENTS_READ = 12
MAX_CHARACTERS, SPAN_WORDS = 240, 20
_CHARACTERS_READ = 2000  # of a segment; a report says what happened before it turns to talk
_JUDGED = 25  # sentences; only the most central are judged
_FEWEST_TERMS = 7  # a sentence with fewer content words gains nothing by being short
_NEIGHBOURS = 2  # on either side; they tell a scripted report from talk
_USUAL_OPENING = 0.3  # stands in for the neighbours of a lone sentence
_OWN_SOURCE = 0.2  # the weight of a source's own other reports, beside those of other sources
_SAID_ALREADY = 0.1  # what is left of a word's weight once a chosen sentence has it
_LEAST_SCORE, _LEAST_NEWSWORTHINESS = 0.15, 0.5  # of a further sentence, beside the first
_MOST_REPEATED = 0.4  # of the weight of its words
_NO_HEADLINE, _NOT_YET, _MOST_CAPITALS, _LEAST_DISTINCT = 0.02, 0.6, 0.75, 0.6
_CAPITAL = regex.compile(r"\b\p{Lu}")
_FINAL_MARKS = regex.compile(r"(?r)(?:[,;: ]|(?<!\.\p{L})\.)+$")  # "U.S." keeps its full stop
_IS_OPEN = regex.compile(r"(?:[,?]|\.\.\.|…)$")
_REPORTER = regex.compile(r"(?i)^[> ]*(?:(?:reporter|anchor): )?")  # any other speaker's claim keeps the name
_LINK = regex.compile(r"(?:\w+,? ){0,2}?\w+, |(?i:and|but|so|now) ")


class Sentence(NamedTuple):
    """On one line. `start` is its place in its segment's text."""

    text: str
    start: int
    terms: dict[str, float]
    """Each stem's rarity."""
    place: int
    """Its number in the segment."""
    is_whole: bool
    neighbours: tuple[str, ...] = ()

    @property
    def prominence(self) -> float:
        """From 2 down to 1. A report opens with what happened, and goes on to the background."""
        return 1 + 0.5**self.place


class Said(NamedTuple):
    sentence: Sentence
    segment: SegmentRow
    newsworthiness: float = 0
    """The probability that it could be printed as it is."""

    @property
    def key(self) -> tuple[int, int]:
        """It names the sentence, and holds none of its words."""
        return self.segment.segment, zlib.crc32(self.sentence.text.encode())


class Sentences:
    """Those of some segments in one language, and how far each source's words are borne out by the others."""

    def __init__(self, segments: Sequence[SegmentRow], language: str) -> None:
        segments, self._language = [each for each in segments if not each.repeat] or segments, language
        self.said = [
            Said(sentence, each) for each in segments for sentence in _sentences(each.text, language)
        ]
        self._support = _support(self.said)

    def features(self, each: Said) -> list[float]:
        """What `benchmarks.fitting.headlines` weighs."""
        sentence, shared = each.sentence, self._support[_speaker(each.segment)]
        around = [opening_probability(text, self._language) for text in sentence.neighbours]
        borne_out = sum([rarity for term, rarity in sentence.terms.items() if shared[term] >= 1])
        return [
            opening_logit(sentence.text, self._language),
            sum(around) / len(around) if around else _USUAL_OPENING,
            0.5**sentence.place,
            sentence.is_whole,
            borne_out / (sum(sentence.terms.values()) or 1),
            math.log1p(len(sentence.terms)),
        ]

    def ranked(self, said: Sequence[Said], fading: Mapping[str, float]) -> list[tuple[float, Said]]:
        """The most central of them with their scores, best first. `fading` lowers some terms' weights."""

        def centrality(each: Said) -> float:
            terms, shared = each.sentence.terms, self._support[_speaker(each.segment)]
            weight = sum([rarity**2 * shared[term] * fading.get(term, 1) for term, rarity in terms.items()])
            return weight / math.sqrt(max(len(terms), _FEWEST_TERMS))

        def promise(pair: tuple[float, Said]) -> float:
            central, (sentence, *_) = pair
            return central * sentence.prominence * (1 if sentence.is_whole else 0.1)

        central = heapq.nlargest(_JUDGED, zip(map(centrality, said), said, strict=True), key=promise)
        odds = self._newsworthiness([each for _, each in central])
        scored = []
        for (weight, each), own in zip(central, odds, strict=True):
            fitness, timeliness = _factors(each.sentence.text, self._language)
            score = math.sqrt(weight) * each.sentence.prominence * own * fitness * timeliness
            scored.append((score, each._replace(newsworthiness=own * fitness)))
        return sorted(scored, key=lambda pair: -pair[0])

    def _newsworthiness(self, said: Sequence[Said]) -> list[float]:
        """Only English has labelled sentences, and so a judge that also knows their wording."""
        if self._language != "en":
            return network("headlines").probabilities(list(map(self.features, said))).tolist()
        features = [[*self.features(each), _wording_logit(each.sentence.text)] for each in said]
        return network("headlines_english").probabilities(features).tolist()


@lru_cache(2**13)
def _wording_logit(sentence: str) -> float:
    return float(arrays("headlines_english")["words"][slots(sentence, "en", "en")].sum(dtype=float))


@lru_cache(2**13)
def _factors(sentence: str, language: str) -> tuple[float, float]:
    """The first is low for a chant, a list of names or talk, and the second for what has yet to happen."""
    words, lists = content_words(sentence, frozenset()).forms, word_lists(language)
    is_list = not sentence.isupper() and len(_CAPITAL.findall(sentence)) > _MOST_CAPITALS * len(words) > 2
    if (is_list and language != "de") or len({*words}) < _LEAST_DISTINCT * len(words):
        return _NO_HEADLINE, 1
    if any_phrase(tuple(lists.talk)).search(sentence):
        return _NO_HEADLINE, 1
    return 1, _NOT_YET if any_phrase(tuple(lists.futures)).search(sentence) else 1


def telling_sentences(sentences: Sentences) -> Iterator[Said]:
    """The best first, and then those that add something to it."""
    fading = dict[str, float]()
    if not (said := sentences.said):
        return
    score, best = sentences.ranked(said, fading)[0]
    least_score, least_odds = _LEAST_SCORE * score, _LEAST_NEWSWORTHINESS * best.newsworthiness
    yield best
    while said := [each for each in said if not repeats(each.sentence, best.sentence)]:
        fading |= dict.fromkeys(best.sentence.terms, _SAID_ALREADY)
        good = [
            each
            for score, each in sentences.ranked(said, fading)
            if score > least_score and each.newsworthiness >= least_odds
        ]
        if not good:
            return
        yield (best := good[0])


def headline_of(segments: Sequence[SegmentRow], language: str) -> str:
    """Empty only if they have no text."""
    best = next(telling_sentences(Sentences(segments, language)), None)
    return as_headline(best.sentence) if best else ""


def as_headline(sentence: Sentence) -> str:
    return _FINAL_MARKS.sub("", sentence.text)


def repeats(one: Sentence, other: Sentence) -> bool:
    shared = math.fsum(one.terms[term] for term in one.terms.keys() & other.terms.keys())
    return shared >= _MOST_REPEATED * min(math.fsum(each.terms.values()) for each in (one, other))


def _support(said: Sequence[Said]) -> dict[str, dict[str, float]]:
    """For each source, how far the others use each of its terms. Every source weighs about the same."""
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for each in said:
        uses[_speaker(each.segment)].update(each.sentence.terms.keys())
    damped = {name: {term: 1 + math.log(n) for term, n in own.items()} for name, own in uses.items()}
    total: dict[str, float] = defaultdict(float)
    for own in damped.values():
        for term, weight in own.items():
            total[term] += weight
    return {
        name: {term: total[term] - weight + _OWN_SOURCE * (weight - 0.9) for term, weight in own.items()}
        for name, own in damped.items()
    }


def _speaker(segment: SegmentRow) -> str:
    return segment.source or segment.id


@lru_cache(1024)
def _sentences(text: str, language: str) -> list[Sentence]:
    """Whole sentences, and stretches of speech that has no sentence ends."""
    spans, found = sentence_spans(text[:_CHARACTERS_READ], language), []
    whole = spans[:-1] if len(spans) > 1 and len(text) > _CHARACTERS_READ else spans
    lines = [spoken(text[a:b], language) for a, b in whole]
    if sum(line[:1].islower() for line in lines) > len(lines) / 2:  # some recognisers begin them so
        lines = [line[0].upper() + line[1:] if line.endswith(".") else line for line in lines]
    for place, ((start, _), line) in enumerate(zip(whole, lines, strict=True)):
        if len(line) <= MAX_CHARACTERS:
            is_whole = not (line[:1].islower() or _IS_OPEN.search(line))
            around = lines[max(0, place - _NEIGHBOURS) : place] + lines[place + 1 : place + 1 + _NEIGHBOURS]
            neighbours = tuple(each[:MAX_CHARACTERS] for each in around)
            found += [Sentence(line, start, _terms(line, language), place, is_whole, neighbours)] * bool(line)
        elif len(line) > 2 * MAX_CHARACTERS or len(spans) < 3:
            words = line.split(" ")
            for first in range(0, max(1, len(words) - 10), 2):
                part = " ".join(words[first : first + SPAN_WORDS])[:MAX_CHARACTERS]
                found.append(
                    Sentence(part, start, _terms(part, language), place + first // SPAN_WORDS, False)
                )
    opening = " ".join(without_markup(text[:MAX_CHARACTERS]).split())
    return found or [Sentence(opening, 0, _terms(opening, language), 0, False)]


def spoken(sentence: str, language: str) -> str:
    """On one line, and without the marks with which captions bring in a reporter."""
    return without_link(_REPORTER.sub("", " ".join(without_markup(sentence).split()), 1), language)


def without_link(sentence: str, language: str) -> str:
    """The sentence without a presenter's empty first words.

    >>> without_link("And finally, a seal has moved in", "en"), without_link("Police say, it is over", "en")
    ('A seal has moved in', 'Police say, it is over')
    """
    if not (link := _turn(language).match(sentence)):
        link = _LINK.match(sentence)
        words = link[0].lower().replace(",", "").split() if link else []
        if not all(each in stop_words(language) or each in speech_habits(language) for each in words):
            return sentence
    if not link or link.end() == len(sentence):
        return sentence
    rest = sentence[link.end() :]
    return rest[0].upper() + rest[1:] if sentence[0].isupper() else rest


@lru_cache(256)
def _turn(language: str) -> regex.Pattern[str]:
    """A short clause with which a presenter turns to the next item."""
    return regex.compile(r"(?i)\L<cues>(?: [^ ,]+){0,6}, ", cues=word_lists(language).transitions or ["\n"])


def _terms(text: str, language: str) -> dict[str, float]:
    return dict(filter(None, (_term(word, language) for word in content_words(text, frozenset()).forms)))


@lru_cache(2**15)
def _term(word: str, language: str) -> tuple[str, float] | None:
    """Its stem, and its rarity in the language, from 0 to 3."""
    if word in stop_words(language) or word in speech_habits(language):
        return None
    return stem(word, language), min(3, max(0.1, 6.5 - zipf_frequencies(language).get(folded(word), RARE)))
