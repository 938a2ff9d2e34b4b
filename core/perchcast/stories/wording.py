"""A story's words and headline, both taken from its own reports."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

import regex

from perchcast.records import StoryWording
from perchcast.state.segments import SegmentRow
from perchcast.stories.profiles import DocumentFrequencies, word_terms
from perchcast.stories.style import BEST_STYLE, news_style, without_lead_in
from perchcast.text.cleaning import without_markup
from perchcast.text.lexicon import speech_habits
from perchcast.text.splitting import sentence_spans
from perchcast.text.words import content_words, stem

WORDS = 10
SINGLE_USE_DISCOUNT = 0.8  # a word that only one segment has counts a fifth
KEY_WORD_EXPONENT = 0.8  # of its tf-idf, which gives its weight in a headline
# A headline's score is the weight of the story's words in it, times these.
LENGTH_EXPONENT = -0.3  # of its number of words
LEAD_BONUS = 0.5  # a report's first sentence says what happened; the bonus halves with each later one
NAME_BONUS = 1.2  # a headline says who or where
FRAGMENT_PENALTY, CLAUSE_PENALTY = 0.5, 0.85
MIN_WORDS, MAX_WORDS, SPAN_WORDS = 6, 26, 14
_KEY_WORDS = 25
_CACHED_TOKENS = 2**15  # about 10 MB
_SEGMENTS_READ, _CHARACTERS_READ, _MAX_CHARACTERS = 8, 2000, 240

_NAME = regex.compile(r" \p{Lu}")
_CLAUSE_BREAK = regex.compile(
    r"[,;:，،]\s*(?=\D)|\s[-–—]+\s|\s(?=(?:as|after|but|while|which|amid|following)\s)"
)


def wording(
    members: Sequence[SegmentRow], language: str, background: DocumentFrequencies, unwanted: frozenset[str]
) -> StoryWording:
    """`members` are in one language, in order of arrival."""
    weights = _key_words(members, language, background, unwanted | speech_habits(language))
    by_stem = {stem(word, language): weight for word, weight in weights.items()}
    originals = [each for each in members if not each.repeat] or members
    openers = {each.id: each for each in reversed(originals)}
    candidates = [
        (factor * _coverage(text, by_stem, language), text)
        for member in _most_telling(originals, weights)
        for text, factor in _candidates(member, language, member is openers[member.id])
    ]
    headline = _best(candidates, language).rstrip(".,;: ")
    return StoryWording(headline[:_MAX_CHARACTERS], list(weights)[:WORDS])


def _best(candidates: list[tuple[float, str]], language: str) -> str:
    """Style is slow to judge, so it is judged only where it can decide."""
    best, headline = -1.0, ""
    for score, text in sorted(candidates, key=lambda candidate: -candidate[0]):
        if score * BEST_STYLE <= best:
            break
        if (score := score * news_style(text, language)) > best:
            best, headline = score, text
    return headline


def _key_words(
    members: Sequence[SegmentRow], language: str, background: DocumentFrequencies, unwanted: frozenset[str]
) -> dict[str, float]:
    """By tf-idf, best first. Spellings of one name share a stem or a leaf, and only the first is kept."""
    holders: Counter[str] = Counter()
    leaves: dict[str, list[int]] = defaultdict(list)
    for member in members:
        holders.update(dict.fromkeys(words := member.words.split(" "), 1))
        for word, leaf in zip(words, member.leaf_nodes.tolist(), strict=True):
            leaves[word].append(leaf)
    rarities = background.idf(word_terms(" ".join(holders))).tolist()
    scores = {
        word: (count - SINGLE_USE_DISCOUNT) * math.log1p(len(leaves[word]) / count) * rarity**2
        for (word, count), rarity in zip(holders.items(), rarities, strict=True)
        if word not in unwanted
    }
    chosen: dict[str, float] = {}
    taken: set[str | int] = set()
    for word in sorted(scores, key=scores.__getitem__, reverse=True):
        marks: set[str | int] = {stem(word, language), Counter(leaves[word]).most_common(1)[0][0]}
        if taken.isdisjoint(marks):
            chosen[word] = scores[word] ** KEY_WORD_EXPONENT
        taken |= marks
        if len(chosen) == _KEY_WORDS:
            break
    return chosen


def _most_telling(members: Sequence[SegmentRow], weights: dict[str, float]) -> list[SegmentRow]:
    """The first reports, which say what happened, and those that have most of the story's words."""
    first = _SEGMENTS_READ // 2
    later = sorted(members[first:], key=lambda each: -len(weights.keys() & each.words.split(" ")))
    return [*members[:first], *later[: _SEGMENTS_READ - first]]


def _candidates(segment: SegmentRow, language: str, opens_report: bool) -> Iterator[tuple[str, float]]:
    """Sentences, the opening clauses of long ones, and spans of unpunctuated speech, each with its factor."""
    text = " ".join(without_markup(segment.text[:_CHARACTERS_READ]).split())
    sentences = [text[start:end].strip("> ") for start, end in sentence_spans(text)]
    if len(sentences) > 1 and len(segment.text) > _CHARACTERS_READ:
        del sentences[-1]  # it was cut short
    for place, sentence in enumerate(filter(None, sentences)):
        lead = 1 + opens_report * LEAD_BONUS / 2**place
        for part, factor in _parts(without_lead_in(sentence, language)):
            yield part, lead * factor * (NAME_BONUS if _NAME.search(part) else 1)


def _parts(sentence: str) -> Iterator[tuple[str, float]]:
    words = sentence.split(" ")
    whole = FRAGMENT_PENALTY if sentence[0].islower() else 1
    if len(words) <= MAX_WORDS:
        unspaced = len(sentence) > 8 * MIN_WORDS
        yield sentence, whole if len(words) >= MIN_WORDS or unspaced else FRAGMENT_PENALTY * whole
        return
    for match in _CLAUSE_BREAK.finditer(sentence):
        if 2 * MIN_WORDS <= len((clause := sentence[: match.start()]).split(" ")) <= MAX_WORDS:
            yield clause, whole * CLAUSE_PENALTY
    for first in range(0, len(words) - SPAN_WORDS + 1, 3):
        yield " ".join(words[first : first + SPAN_WORDS]), FRAGMENT_PENALTY**2


def _coverage(text: str, weights: dict[str, float], language: str) -> float:
    stems = [each for token in text.split(" ") for each in _stems(token, language)]
    weight = math.fsum(weights[each] for each in weights.keys() & stems)
    return weight * max(len(stems), 2 * MIN_WORDS) ** LENGTH_EXPONENT


@lru_cache(_CACHED_TOKENS)
def _stems(token: str, language: str) -> tuple[str, ...]:
    """Of the words between two spaces. The small letter lets "US" count as an acronym."""
    return tuple(stem(word, language) for word in content_words(f"{token} a", frozenset()).forms)
