"""Find the phrases and names that some texts share, such as "Los Angeles" and "air crash"."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from perchcast.text.cleaning import without_markup
from perchcast.text.frequencies import RARE, zipf_frequencies
from perchcast.text.lexicon import speech_habits, stop_words
from perchcast.text.words import content_words, stem

_MOST_WORDS, _CHARACTERS_READ, _CANDIDATES = 3, 4000, 40
_MOST_USES = 4  # in one text
_USUAL_SHARE = 0.5  # a word that stands in a phrase this often is shown in it
_NAME_SHARE = 0.7  # of its uses have a capital


class Phrase(NamedTuple):
    """In lower case, and as it is mostly written."""

    words: tuple[str, ...]
    written: str

    @property
    def is_name(self) -> bool:
        return self.written[:1].isupper()


class Phrases:
    """The runs of content words in some texts."""

    def __init__(self, texts: Iterable[str], language: str) -> None:
        self._language = language
        self.uses: Counter[tuple[str, ...]] = Counter()
        self.holders: Counter[str] = Counter()
        """For each word, a sum over the texts that have it, which grows slowly with its uses in each."""
        self._texts: Counter[tuple[str, ...]] = Counter()
        self._written: dict[str, Counter[str]] = defaultdict(Counter)
        for text in texts:
            runs, written = _runs(text[:_CHARACTERS_READ], language)
            self.uses.update({run: min(count, _MOST_USES) for run, count in runs.items()})
            self._texts.update(runs.keys())
            for run, count in runs.items():
                if len(run) == 1:
                    self.holders[run[0]] += 1 + math.log(count) / 2  # type: ignore[assignment]
            for (form, spelling), count in written.items():
                self._written[form][spelling] += count

    def around(self, word: str) -> Phrase:
        """The longest phrase in which a word mostly stands; the word alone if there is none."""
        least = max(2, _USUAL_SHARE * self.uses[word,])
        fewest = min(2, self._texts[word,])
        runs = [
            run for run, n in self.uses.items() if n >= least and word in run and self._texts[run] >= fewest
        ]
        words = max(runs, key=lambda run: (len(run), self.uses[run]), default=(word,))
        return Phrase(words, " ".join(map(self._spelling, words)))

    def distinct(self, ranked: Iterable[str]) -> list[Phrase]:
        """The phrase around each word, without those that share a word with an earlier one."""
        found, taken = [], set[str]()
        for word in ranked:
            if stem(word, self._language) not in taken:
                phrase = self.around(word)
                stems = {stem(each, self._language) for each in phrase.words}
                found += [phrase] * taken.isdisjoint(stems)
                taken |= stems
        return found

    def is_common_noun(self, phrase: Phrase) -> bool:
        """Or at least no name, and no title such as "president", which often has a capital."""
        own = self._written[phrase.words[0]]
        return own[phrase.words[0]] >= _NAME_SHARE * own.total() or self._language == "de"

    def _spelling(self, word: str) -> str:
        own = self._written[word]
        capitals = Counter({each: count for each, count in own.items() if not each.islower()})
        return capitals.most_common(1)[0][0] if capitals.total() > _NAME_SHARE * own.total() > 0 else word


def short_name(
    texts: Sequence[str],
    language: str,
    rarity: Callable[[list[str]], list[float]],
    unwanted: frozenset[str],
    previous: str = "",
    names: Sequence[Sequence[str]] = (),
) -> str:
    """The most telling name and the most telling other phrase, as in "Los Angeles fires".

    The `previous` name stays while its words are among the most telling, so that it does not flicker.
    `names` has those that a tagger found in each text; without them, capitals tell what is a name.
    """
    phrases, unwanted = Phrases(texts, language), unwanted | speech_habits(language)
    words = [word for word in phrases.holders if word not in unwanted]
    if not words:
        return ""
    zipf = zipf_frequencies(language)
    scores = {
        word: (phrases.holders[word] * own) ** 1.5 * min(2, 6 - zipf.get(word, RARE))
        for word, own in zip(words, rarity(words), strict=True)
    }
    by_stem: Counter[str] = Counter()
    for word, score in scores.items():
        by_stem[stem(word, language)] += score
    ranked = sorted(words, key=lambda word: (-by_stem[stem(word, language)], -scores[word]))[:_CANDIDATES]
    leading = phrases.distinct(ranked[:12])
    name = _telling_name(names, rarity) or next((each for each in leading if each.is_name), None)
    own = {stem(word, language) for word in (name.words if name else ())}
    other = next(
        (
            each
            for each in leading
            if phrases.is_common_noun(each) and own.isdisjoint(stem(w, language) for w in each.words)
        ),
        None,
    )
    leading = [name, *(each for each in leading if own.isdisjoint(each.words))] if name else leading
    if previous and set(previous.lower().split()) <= {
        word for each in leading[:4] for word in each.written.lower().split()
    }:
        return previous
    text = " ".join(each.written for each in ([name, other] if name and other else leading[:2]))
    return text[:1].upper() + text[1:]


def _telling_name(
    names: Sequence[Sequence[str]], rarity: Callable[[list[str]], list[float]]
) -> Phrase | None:
    """The one that most texts have and few others do. Spellings that end in one word count together."""
    holders, spellings = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for own in names:
        last_words = {each: forms[-1] for each in own if (forms := content_words(each, frozenset()).forms)}
        holders.update(set(last_words.values()))
        for each, word in last_words.items():
            spellings[word][each] += 1
    if not (words := sorted(word for word, count in holders.items() if count >= max(2, len(names) / 4))):
        return None
    _, best = max((holders[word] ** 1.5 * own, word) for word, own in zip(words, rarity(words), strict=True))
    ((written, _),) = spellings[best].most_common(1)
    return Phrase(tuple(written.lower().split()), written)


@lru_cache(512)
def _runs(text: str, language: str) -> tuple[Counter[tuple[str, ...]], Counter[tuple[str, str]]]:
    """The runs of up to three content words, and how each word is written where its case says something."""
    text = without_markup(text)
    found, has_case = content_words(text, stop_words(language)), not text.isupper()
    starts, ends, habits = found.starts.tolist(), found.ends.tolist(), speech_habits(language)
    runs, written, first = Counter[tuple[str, ...]](), Counter[tuple[str, str]](), 0
    for place, form in enumerate(found.forms):
        spelling = text[starts[place] : ends[place]]
        if not place or text[ends[place - 1] : starts[place]] not in (" ", "\n", "-"):
            first = place
        if form in habits and spelling.islower():
            first = place + 1
        runs.update(
            tuple(found.forms[start : place + 1])
            for start in range(max(first, place + 1 - _MOST_WORDS), place + 1)
        )
        if has_case and text[max(0, starts[place] - 3) : starts[place]].rstrip()[-1:] not in ".!?":
            written[form, spelling] += 1
    return runs, written
