"""A storyline's short name: a phrase that several sources said, or else keywords with commas between them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from perchcast.records import SegmentName
from perchcast.state.segments import SegmentRow
from perchcast.stories.headlines import Sentence
from perchcast.text.frequencies import RARE, zipf_frequencies
from perchcast.text.lexicon import speech_habits, word_lists
from perchcast.text.phrases import Phrase, Phrases, words_of
from perchcast.text.words import content_words, stem

Rarity = Callable[[list[str]], list[float]]
"""The inverse document frequencies of some words."""

_LEAD_WORDS = 20  # content words, or a report's first two sentences
_CANDIDATES, _LEADING = 100, 20
_WORD_OR_SIGN = re.compile(r"\w+|[^\w\s-]")
_KEYWORDS, _KEPT = 3, 5


class _Tally:
    """How much some reports use each word. A source's many reports, and a report's many uses, are damped."""

    def __init__(self, reports: Sequence[SegmentRow], uses: Sequence[Mapping[str, int]]) -> None:
        per_source = Counter(each.source for each in reports)
        self.weights, sources = defaultdict[str, float](float), defaultdict(set)
        for report, own in zip(reports, uses, strict=True):
            for word, count in own.items():
                self.weights[word] += (1 + math.log(count)) / math.sqrt(per_source[report.source])
                sources[word].add(report.source)
        self.shared = [word for word in self.weights if len(sources[word]) >= min(2, len(per_source))]
        """What only one of several sources says, such as its presenter's name, is left out."""


def short_name(
    reports: Sequence[SegmentRow],
    names: Sequence[Sequence[SegmentName]],
    language: str,
    rarity: Rarity,
    unwanted: frozenset[str],
    previous: str = "",
) -> str:
    """`names` has those of each report; where there are none, capitals tell what is a name.

    The words that reports open with count most. The `previous` name stays while its words are among the
    most telling, so that it does not flicker.
    """
    leads = ({stem(word, language) for word in each.words.split()[:_LEAD_WORDS]} for each in reports)
    in_leads = Counter(root for lead in leads for root in lead)
    phrases = Phrases((each.text for each in reports), language)
    ranked = _telling_words(reports, phrases, in_leads, language, rarity, unwanted | speech_habits(language))
    leading = phrases.distinct(ranked[:_LEADING])
    name = _telling_name(reports, names, in_leads, language, rarity)
    name = name or next((each for each in leading if each.is_name), None)
    taken = {stem(word, language) for word in (name.words if name else ())}
    others = [each for each in leading if taken.isdisjoint(stem(word, language) for word in each.words)]
    nouns = [each for each in others if phrases.is_common_noun(each)] or others
    parts = [
        each.written
        for each in ([name, *nouns] if name else nouns)[: 2 * _KEPT]
        if _is_said(each.written, reports)
    ]
    parts = list({each.casefold(): each for each in parts or ranked}.values())
    if previous and {*previous.lower().replace(",", "").split()} <= {
        *" ".join(parts[:_KEPT]).lower().split()
    }:
        return previous
    pairs = (f"{first} {other}" for other in parts[1:_KEYWORDS] for first in (parts[0], parts[0].split()[-1]))
    text = next((each for each in pairs if _is_said(each, reports)), ", ".join(parts[:_KEYWORDS]))
    return text[:1].upper() + text[1:]


def name_fits(name: str, sentence: Sentence, language: str) -> bool:
    """Whether it is a phrase, of which a sentence has both parts: its last word, and one before that."""
    said = [stem(word, language) in sentence.terms for word in content_words(name, frozenset()).forms]
    return ", " not in name and any(said[-1:]) and any(said[:-1] or said)


def _is_said(phrase: str, reports: Sequence[SegmentRow]) -> bool:
    """By two sources, or twice where there is only one. A chant is not."""
    words, wanted, sources = phrase.lower().split(), _spaced(phrase), {each.source for each in reports}
    saying = {
        each.source if len(sources) > 1 else each.id for each in reports if wanted in _spaced(each.text)
    }
    return len({*words}) == len(words) and len(saying) >= min(2, len(reports))


@lru_cache(256)
def _spaced(text: str) -> str:
    """In lower case, without hyphens, and with one space on either side of each word and sign."""
    return f" {' '.join(_WORD_OR_SIGN.findall(text.lower()))} "


def _telling_words(
    reports: Sequence[SegmentRow],
    phrases: Phrases,
    in_leads: Counter[str],
    language: str,
    rarity: Rarity,
    unwanted: frozenset[str],
) -> list[str]:
    """Best first, with one form of each stem. Nouns are favoured."""
    has_determiners, zipf = bool(word_lists(language).determiners), zipf_frequencies(language)
    uses, forms = [Counter[str]() for _ in reports], defaultdict[str, list[str]](list)
    for report, own in zip(reports, uses, strict=True):
        for word, count in words_of(report.text, language).items():
            if word not in unwanted:
                own[root := stem(word, language)] += count
                forms[root].append(word)
    tally = _Tally(reports, uses)
    roots = sorted(tally.shared or tally.weights, key=lambda root: -tally.weights[root])[:_CANDIDATES]
    words = [
        max(forms[root], key=lambda w: phrases.uses[w,] * (0.2 + phrases.noun_share(w))) for root in roots
    ]
    scores = {
        word: tally.weights[root]
        * (0.5 + in_leads[root])
        * own
        * math.sqrt(min(2, max(0.1, 6 - zipf.get(word, RARE))))
        * (min(1, 0.1 + 4 * phrases.noun_share(word)) if has_determiners else 1)
        for root, word, own in zip(roots, words, rarity(words) if words else [], strict=True)
    }
    return sorted(scores, key=lambda word: -scores[word])


def _telling_name(
    reports: Sequence[SegmentRow],
    names: Sequence[Sequence[SegmentName]],
    in_leads: Counter[str],
    language: str,
    rarity: Rarity,
) -> Phrase | None:
    """One that these reports often have, and few others. Spellings that end in one word count together."""
    uses, spellings = [Counter[str]() for _ in reports], defaultdict[str, Counter[str]](Counter)
    for found, own in zip(names, uses, strict=True):
        for each in found:
            for word in content_words(each.name, frozenset()).forms[-1:]:
                own[word] += each.mentions
                spellings[word][each.name] += 1
    tally = _Tally(reports, uses)
    if not (words := [word for word in tally.shared if spellings[word].total() >= max(2, len(reports) / 5)]):
        return None
    _, best = max(
        (tally.weights[word] * own**1.5 * (1 + in_leads[stem(word, language)]) ** 0.7, word)
        for word, own in zip(words, rarity(words), strict=True)
    )
    ((written, _),) = spellings[best].most_common(1)
    return Phrase(tuple(written.lower().split()), written)
