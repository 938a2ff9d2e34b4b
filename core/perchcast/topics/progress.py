"""The note on the current generation, and on the edits made to its topics."""

import ast

import msgspec

from perchcast.settings import Settings
from perchcast.state.store import State

_KEY = "clustering"


class Renaming(msgspec.Struct):
    """A name from `rename`. It stands until `--topic-name` gives another than the one that it replaced."""

    name: str
    replaced: str | None


class Progress(msgspec.Struct):
    """What the current generation was made from."""

    generation: int = 0
    clustered_segment: int = 0
    sampled: int = 0
    choices: str = ""
    quality: dict[str, float] = {}
    first_segment: int = 0
    """Where the stream last turned to other subjects. No sample reaches back beyond it."""
    categories: list[tuple[str, str]] = []
    edits: int = 0
    renamed: dict[int, Renaming] = {}

    @classmethod
    def load(cls, state: State) -> "Progress":
        return state.notes.get(_KEY, cls) or cls()

    def save(self, state: State) -> None:
        state.notes.set(_KEY, self)

    def other_topic_count(self, settings: Settings) -> bool:
        """Whether `--topics` has changed since."""
        return bool(self.choices) and ast.literal_eval(self.choices)[0] != settings.topics

    def standing_names(self, settings: Settings) -> dict[int, Renaming]:
        """The renamings that `--topic-name` has not overruled."""
        flags = settings.topic_names
        return {topic: each for topic, each in self.renamed.items() if each.replaced == flags.get(topic)}

    def names(self, settings: Settings) -> dict[int, str]:
        """The name of each topic that has one."""
        renamed = {topic: each.name for topic, each in self.standing_names(settings).items()}
        return {topic: name for topic, name in (settings.topic_names | renamed).items() if name}
