"""Find the phrases and names that some texts share, such as "Los Angeles" and "air crash"."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from perchcast.text.cleaning import without_markup
from perchcast.text.lexicon import speech_habits, stop_words, word_lists
from perchcast.text.words import content_words, stem

_MOST_WORDS, _CHARACTERS_READ = 3, 4000
_JOINS = " ", "\n", "-"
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
        self._nouns: Counter[str] = Counter()
        self._texts: Counter[tuple[str, ...]] = Counter()
        self._written: dict[str, Counter[str]] = defaultdict(Counter)
        for text in texts:
            runs, written, nouns = _runs(text[:_CHARACTERS_READ], language)
            self.uses.update({run: min(count, _MOST_USES) for run, count in runs.items()})
            self._texts.update(runs.keys())
            self._nouns.update({word: min(count, _MOST_USES) for word, count in nouns.items()})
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

    def noun_share(self, word: str) -> float:
        """How often it ends a run that follows a determiner, as "crash" does in "the air crash"."""
        return self._nouns[word] / (self.uses[word,] + 1)

    def is_common_noun(self, phrase: Phrase) -> bool:
        """Or at least no name, and no title such as "president", which often has a capital."""
        own = self._written[phrase.words[0]]
        return own[phrase.words[0]] >= _NAME_SHARE * own.total() or self._language == "de"

    def _spelling(self, word: str) -> str:
        own = self._written[word]
        capitals = Counter({each: count for each, count in own.items() if not each.islower()})
        return capitals.most_common(1)[0][0] if capitals.total() > _NAME_SHARE * own.total() > 0 else word


def words_of(text: str, language: str) -> dict[str, int]:
    """The content words that `Phrases` reads of a text, with their counts."""
    return {
        run[0]: count for run, count in _runs(text[:_CHARACTERS_READ], language)[0].items() if len(run) == 1
    }


@lru_cache(512)
def _runs(
    text: str, language: str
) -> tuple[Counter[tuple[str, ...]], Counter[tuple[str, str]], Counter[str]]:
    """The runs of up to three content words, the spellings whose case is telling, and the likely nouns."""
    text = without_markup(text)
    found, has_case = content_words(text, stop_words(language)), not text.isupper()
    starts, ends, habits = found.starts.tolist(), found.ends.tolist(), speech_habits(language)
    runs, written, first = Counter[tuple[str, ...]](), Counter[tuple[str, str]](), 0
    gaps = [text[end:start] for end, start in zip([0, *ends], [*starts, len(text)], strict=True)]
    nouns, determiners, is_determined = Counter[str](), word_lists(language).determiners, False
    for place, form in enumerate(found.forms):
        spelling = text[starts[place] : ends[place]]
        if not place or gaps[place] not in _JOINS:
            first, is_determined = place, "".join(gaps[place].lower().split()[-1:]) in determiners
        if is_determined and gaps[place + 1] not in _JOINS:
            nouns[form] += 1
        if form in habits and spelling.islower():
            first = place + 1
        runs.update(
            tuple(found.forms[start : place + 1])
            for start in range(max(first, place + 1 - _MOST_WORDS), place + 1)
        )
        if has_case and text[max(0, starts[place] - 3) : starts[place]].rstrip()[-1:] not in ".!?":
            written[form, spelling] += 1
    return runs, written, nouns
