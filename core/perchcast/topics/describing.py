"""Write the records of a generation's topics."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from perchcast.records import Example, Topic, TopicWording
from perchcast.state.segments import SegmentRow
from perchcast.text.lexicon import speech_habits
from perchcast.topics.labels import distinctive_words, label
from perchcast.topics.space import Ints, Matrix

_EXAMPLES, _EXAMPLE_CHARACTERS = 3, 240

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
            lists = distinctive_words(documents, groups, unwanted | speech_habits(language), language)
            for topic, own in zip(ids.tolist(), lists, strict=True):
                if own:
                    words[topic][language] = own
    return words


def worded(topic: Topic, words: Words, multilingual: bool) -> Topic:
    """The record with these words. Its own are those of the first language that tells it."""
    languages = {
        language: TopicWording(label(own, old.label if (old := topic.languages.get(language)) else None), own)
        for language, own in words.items()
    }
    return replace(topic, words=next(iter(words.values()), []), languages=languages if multilingual else {})


def labelled(topic: Topic, name: str | None, unwanted: frozenset[str] = frozenset()) -> Topic:
    """The record under a user's name, or else under its leading words."""

    def wording(old: Topic | TopicWording) -> TopicWording:
        words = [word for word in old.words if word not in unwanted]
        return TopicWording(name or label(words, old.label) or f"topic {topic.topic}", words)

    own, languages = wording(topic), {language: wording(each) for language, each in topic.languages.items()}
    return replace(topic, label=own.label, words=own.words, languages=languages)


def examples(segments: Sequence[SegmentRow], closeness: Matrix, members: Ints) -> Iterator[Example]:
    """The starts of the most central of these members, with no text twice."""
    seen: set[str] = set()
    for row in members[np.argsort(-closeness[members], kind="stable")]:
        text = " ".join(segments[row].text.split())[:_EXAMPLE_CHARACTERS]
        if text not in seen:
            seen.add(text)
            yield Example(segments[row].id, text)
        if len(seen) == _EXAMPLES:
            return
