"""Write the records of a generation's topics."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from msgspec.structs import replace

from perchcast.records import Example, Topic, TopicWording
from perchcast.state.segments import SegmentRow
from perchcast.text.lexicon import speech_habits
from perchcast.text.phrases import Phrases
from perchcast.topics.labels import distinctive_words, label
from perchcast.topics.space import Ints

_EXAMPLES, _EXAMPLE_CHARACTERS = 3, 240
_TEXTS_FOR_PHRASES = 12
_STORY_DAMPING = (
    0.5  # a story's segments weigh as the root of their number, so that no one story names a topic
)

Words = dict[str, list[str]]
"""By language, in the order in which they are served."""


def topic_words(
    segments: Sequence[SegmentRow], topics: Ints, languages: Sequence[str], unwanted: frozenset[str]
) -> dict[int, Words]:
    """Each topic's words in each language that tells it. A language is compared only with itself."""
    spoken = np.array([each.language if each.language in languages else languages[0] for each in segments])
    words: dict[int, Words] = defaultdict(dict)
    for language in languages:
        if len(rows := np.flatnonzero(spoken == language)):
            ids, groups = np.unique(topics[rows], return_inverse=True)
            documents = [segments[row].words.split() for row in rows.tolist()]
            stories = Counter(segments[row].story for row in rows.tolist())
            weights = [stories[segments[row].story] ** -_STORY_DAMPING for row in rows.tolist()]
            sources, avoided = (
                [segments[row].source for row in rows.tolist()],
                unwanted | speech_habits(language),
            )
            lists = distinctive_words(documents, groups, avoided, language, weights, sources)
            for topic, own in zip(ids.tolist(), lists, strict=True):
                if own:
                    words[topic][language] = own
    return words


def worded(
    topic: Topic, words: Words, central: Sequence[SegmentRow], taken: Sequence[str], multilingual: bool
) -> Topic:
    """The record with these words, and a label unlike those `taken`. `central` has its most typical first."""
    languages = {}
    for language, own in words.items():
        texts = (each.text for each in central if each.language == language)
        phrases = Phrases(islice(texts, _TEXTS_FOR_PHRASES), language).distinct(own)
        old = topic.languages.get(language, topic).label
        languages[language] = TopicWording(label([" ".join(each.words) for each in phrases], old, taken), own)
    first = next(iter(languages.values()), TopicWording("", []))  # of the first language that tells it
    return replace(topic, label=first.label, words=first.words, languages=languages if multilingual else {})


def labelled(topic: Topic, name: str | None, unwanted: frozenset[str] = frozenset()) -> Topic:
    """The record under a user's name, or else under its leading words."""

    def wording(old: Topic | TopicWording) -> TopicWording:
        words = [word for word in old.words if word not in unwanted]
        parts = old.label.split(", ")
        still_fits = all({*words} & {*part.split()} and unwanted.isdisjoint(part.split()) for part in parts)
        return TopicWording(
            name or (old.label if still_fits else label(words)) or f"topic {topic.topic}", words
        )

    own, languages = wording(topic), {language: wording(each) for language, each in topic.languages.items()}
    return replace(topic, label=own.label, words=own.words, languages=languages)


def examples(central: Sequence[SegmentRow]) -> Iterator[Example]:
    """The starts of the first of these, with no text twice."""
    seen: set[str] = set()
    for segment in central:
        text = " ".join(segment.text.split())[:_EXAMPLE_CHARACTERS]
        if text not in seen:
            seen.add(text)
            yield Example(segment.id, text)
        if len(seen) == _EXAMPLES:
            return
