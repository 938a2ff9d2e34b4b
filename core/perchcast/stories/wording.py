"""A story's words and headline, both taken from its own reports."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from perchcast.records import StoryWording
from perchcast.state.segments import SegmentRow
from perchcast.stories.headlines import SEGMENTS_READ, headline_of
from perchcast.stories.profiles import DocumentFrequencies, word_terms
from perchcast.text.lexicon import speech_habits
from perchcast.text.words import stem

WORDS = 10
SINGLE_USE_DISCOUNT = 0.8  # a word that only one segment has counts a fifth


def wording(
    members: Sequence[SegmentRow], language: str, background: DocumentFrequencies, unwanted: frozenset[str]
) -> StoryWording:
    """`members` are in one language, in order of arrival."""
    words = _key_words(members, language, background, unwanted | speech_habits(language))
    first = SEGMENTS_READ // 3  # the first reports say what happened
    later = sorted(members[first:], key=lambda each: -len(set(words).intersection(each.words.split(" "))))
    return StoryWording(headline_of([*members[:first], *later[:first]], language), words)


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
    rarities = background.idf(word_terms(" ".join(holders))).tolist()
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
