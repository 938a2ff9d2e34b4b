"""What a user can choose about the engine."""

from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, get_args

import msgspec

from perchcast.errors import PerchcastError
from perchcast.text.zones import zone

ConceptSource = Literal[
    "joint", "contextual", "fasttext", "bert", "lda", "online-lda", "lsa", "tree-lda", "tree-lsa"
]
Categories = tuple[tuple[str, str], ...]
"""Each one's name, and its description or an empty string. `read_categories` makes them from a list."""

MAX_TOPICS = 500
MAX_RESOLUTION = 1000


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The defaults serve every corpus in the benchmarks. `perchcast serve --help` describes each field."""

    topics: int | None = None
    concepts: ConceptSource = "joint"
    resolution: int = 50
    fasttext_vectors: Path | None = None
    ancestors: int = 2
    tree_mb: int = 1024
    retention_days: float | None = None
    """None keeps everything."""
    sample: int = 10_000
    recluster_every: int = 2000
    recluster_seconds: float = 900
    stop_words: frozenset[str] = frozenset()
    categories: Categories = ()
    seed: int = 0
    timezone: str | None = None
    """None is the machine's, which the state then remembers."""
    given: frozenset[str] | None = field(default=None, compare=False)
    """The names of those that override what a state remembers; None is all."""

    def __post_init__(self) -> None:
        if self.concepts not in get_args(ConceptSource):
            raise PerchcastError(f"--concepts must be one of: {', '.join(get_args(ConceptSource))}")
        if any(isinstance(each, str) or len(each) != 2 for each in self.categories):
            raise PerchcastError("categories are (name, description) pairs, as read_categories gives them")
        object.__setattr__(self, "categories", tuple(map(tuple, self.categories)))
        zone(self.timezone or "UTC")
        limits = {
            "topics": (1, MAX_TOPICS),
            "resolution": (2, MAX_RESOLUTION),
            "ancestors": (1, 10),
            "tree_mb": (1, 2**18),
            "retention_days": (0.001, 36_500),
            "sample": (10, 10**6),
            "recluster_every": (1, 10**9),
            "recluster_seconds": (0.1, 10**9),
            "seed": (0, 2**31),
        }
        for name, (least, most) in limits.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise PerchcastError(f"--{name.replace('_', '-')} must be from {least:,} to {most:,}")

    def over(self, remembered: "Settings") -> "Settings":
        """The settings that were given, and a state's for the rest."""
        if self.given is None:
            return self
        return replace(remembered, **{name: getattr(self, name) for name in self.given})

    def note(self) -> dict[str, Any]:
        """As a state stores them."""
        values = {name: getattr(self, name) for name in NAMES}
        path = self.fasttext_vectors and str(self.fasttext_vectors.resolve())
        return values | {"stop_words": sorted(self.stop_words), "fasttext_vectors": path}

    def options(self) -> dict[str, Any]:
        """Those that were given, as they read back from JSON."""
        values = msgspec.json.decode(msgspec.json.encode(self.note()))
        return {name: values[name] for name in NAMES if self.given is None or name in self.given}

    @classmethod
    def from_note(cls, note: dict[str, Any]) -> "Settings":
        """Undo `note`. Settings that it lacks have their defaults."""
        return msgspec.convert(note, cls, str_keys=True, dec_hook=lambda kind, value: kind(value))

    def clustering_choices(self) -> str:
        """The settings whose change calls for a new generation."""
        return repr((self.topics, self.concepts, self.resolution, sorted(self.stop_words)))


NAMES = [each.name for each in fields(Settings) if each.name != "given"]
