"""The note on the current generation, and on the edits made to its topics."""

import ast

import msgspec

from perchcast.settings import Settings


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
    names: dict[int, str] = {}
    """The names that users have given to topics."""
    own_labels: dict[int, str] = {}
    """The labels that those topics had."""

    def other_topic_count(self, settings: Settings) -> bool:
        """Whether `--topics` has changed since."""
        return bool(self.choices) and ast.literal_eval(self.choices)[0] != settings.topics
