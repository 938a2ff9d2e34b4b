"""What a user can change about topics. Each function checks all ids, and returns the changed records."""

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from perchcast.errors import PerchcastError
from perchcast.records import Topic, TopicWording
from perchcast.text.words import WordSet, all_words

MAX_NAME_CHARACTERS = 120  # a name stands in every segment's record, which has room for that

TALK = "talk and leftovers"
"""The `parent` of the topics that have no subject."""

Known = dict[int, Topic]


def renamed(known: Known, topic: int, name: str, own_label: str | None) -> Topic:
    """With an empty name, the topic gets its own label back."""
    if len(name) > MAX_NAME_CHARACTERS or not name.isprintable():
        raise PerchcastError(f"a topic's name is at most {MAX_NAME_CHARACTERS} printable characters")
    from perchcast.topics.describing import labelled  # it imports scikit-learn, which a reader is spared

    record = _unmerged(known, topic)
    return labelled(replace(record, label=own_label or record.label), name)


def merged(known: Known, topics: Iterable[int], into: int, generation: int) -> list[Topic]:
    """The heir comes first."""
    heir, parts = _unmerged(known, into), [_unmerged(known, topic) for topic in dict.fromkeys(topics)]
    if heir.retired is not None:
        raise PerchcastError(f"topic {into} is retired; merge into one that `perchcast topics` lists")
    if not (parts := [part for part in parts if part is not heir]):
        raise PerchcastError(f"name another topic to merge into topic {into}")
    return [
        replace(heir, size=heir.size + sum(part.size for part in parts)),
        *(retired(part, generation, into) for part in parts),
    ]


def unmerged(known: Known, topic: int, size: int, retired: int | None) -> list[Topic]:
    heir = known[heir_of(known, topic)]
    part = replace(known[topic], size=size, retired=retired, merged_into=None)
    return [replace(heir, size=max(0, heir.size - size)), part]


def muted(known: Known, topics: Iterable[int], mute: bool) -> list[Topic]:
    return [replace(_unmerged(known, topic), muted=mute) for topic in dict.fromkeys(topics)]


def without_examples(topic: Topic, transcript_ids: Collection[str]) -> Topic:
    return replace(topic, examples=[each for each in topic.examples if each.id not in transcript_ids])


def without_words(topic: Topic, gone: WordSet, name: str | None) -> Topic:
    """A `name` that a user gave it stays."""

    def wording(old: Topic | TopicWording) -> TopicWording:
        words = [word for word in old.words if word not in gone]
        return TopicWording(name or label_without(old.label, gone, words) or f"topic {topic.topic}", words)

    own, languages = wording(topic), {language: wording(each) for language, each in topic.languages.items()}
    parent = topic.parent and (
        topic.parent if topic.parent == TALK else label_without(topic.parent, gone, [])
    )
    return replace(topic, label=own.label, words=own.words, languages=languages, parent=parent or None)


def label_without(label: str, gone: WordSet, words: list[str]) -> str:
    """One of the topic's other `words` stands in for each phrase that has to go."""
    phrases, spare = label.split(", "), [word for word in words if word not in all_words(label)]
    return ", ".join([*(each for each in phrases if not gone.occurs_in(each)), *spare][: len(phrases)])


def retired(topic: Topic, generation: int, heir: int | None) -> Topic:
    return replace(
        topic, generation=generation, retired=topic.retired or generation, size=0, merged_into=heir
    )


def heir_of(known: Known, topic: int) -> int:
    """The topic itself, or the one that it was merged into in the end."""
    while topic in known and (heir := known[topic].merged_into) is not None:
        topic = heir
    return topic


def _unmerged(known: Known, topic: int) -> Topic:
    if topic not in known:
        raise PerchcastError(f"there is no topic {topic}; `perchcast topics` lists them")
    if (heir := heir_of(known, topic)) != topic:
        raise PerchcastError(f"topic {topic} was merged into topic {heir}; use that id")
    return known[topic]
