"""A story's words and headline, both taken from its own reports."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from perchcast.records import StoryWording
from perchcast.state.groups import Wording
from perchcast.state.segments import SegmentRow
from perchcast.stories.headlines import SEGMENTS_READ, headline_of
from perchcast.stories.profiles import DocumentFrequencies
from perchcast.text.lexicon import speech_habits
from perchcast.text.words import stem

WORDS = 10
SINGLE_USE_DISCOUNT = 0.8  # a word that only one segment has counts a fifth


def story_wording(
    members: Sequence[SegmentRow],
    served: Sequence[str],
    background: DocumentFrequencies,
    unwanted: frozenset[str],
) -> Wording:
    """`members` are in order of arrival. The first language `served` that tells the story leads."""
    told, languages = dict.fromkeys(each.language for each in members), {}
    for language in dict.fromkeys([*(each for each in served if each in told), *told]):
        own = [each for each in members if each.language == language]
        words = _key_words(own, language, background, unwanted | speech_habits(language))
        first = SEGMENTS_READ // 3  # the first reports say what happened
        later = sorted(own[first:], key=lambda each: -len(set(words).intersection(each.words.split(" "))))
        languages[language] = StoryWording(headline_of([*own[:first], *later[:first]], language), words)
    leading = next(iter(languages.values()), StoryWording("", []))
    return Wording("", leading.headline, leading.words, languages)


def _key_words(
    members: Sequence[SegmentRow], language: str, background: DocumentFrequencies, unwanted: frozenset[str]
) -> list[str]:
    """By tf-idf, best first. Spellings of one name share a stem or a leaf, and only the first is kept."""
    holders: Counter[str] = Counter()
    leaves: dict[str, list[int]] = defaultdict(list)
    for member in members:
        holders.update(dict.fromkeys(words := member.words.split(" "), 1))
        for word, leaf in zip(words, member.leaf_nodes.tolist(), strict=True):
            leaves[word].append(leaf)
    rarities = background.rarities(holders)
    scores = {
        word: (count - SINGLE_USE_DISCOUNT) * math.log1p(len(leaves[word]) / count) * rarity**2
        for (word, count), rarity in zip(holders.items(), rarities, strict=True)
        if word not in unwanted
    }
    chosen: list[str] = []
    taken: set[str | int] = set()
    for word in sorted(scores, key=scores.__getitem__, reverse=True):
        marks: set[str | int] = {stem(word, language), Counter(leaves[word]).most_common(1)[0][0]}
        if taken.isdisjoint(marks):
            chosen.append(word)
        taken |= marks
        if len(chosen) == WORDS:
            break
    return chosen
