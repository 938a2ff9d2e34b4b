"""What a user can choose about the engine."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

from perchcast.errors import PerchcastError

ConceptSource = Literal["joint", "contextual", "fasttext", "bert", "lda", "lsa", "tree-lda", "tree-lsa"]

MAX_TOPICS = 500
MAX_RESOLUTION = 1000


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The defaults serve every corpus in the benchmarks; docs/configuration.md describes each field."""

    topics: int | None = None
    concepts: ConceptSource = "joint"
    resolution: int = 50
    fasttext_vectors: Path | None = None
    ancestors: int = 2
    tree_mb: int = 1024
    retention_days: float = 90
    sample: int = 10_000
    recluster_every: int = 2000
    recluster_seconds: float = 900
    lateness_hours: float = 24
    stop_words: frozenset[str] = frozenset()
    topic_names: dict[int, str] = field(default_factory=dict)
    seed: int = 0

    def __post_init__(self) -> None:
        if self.concepts not in get_args(ConceptSource):
            raise PerchcastError(f"--concepts must be one of: {', '.join(get_args(ConceptSource))}")
        limits = {
            "topics": (1, MAX_TOPICS),
            "resolution": (2, MAX_RESOLUTION),
            "ancestors": (1, 10),
            "tree_mb": (1, 2**18),
            "retention_days": (0.001, 36_500),
            "sample": (10, 10**6),
            "recluster_every": (1, 10**9),
            "recluster_seconds": (0.1, 10**9),
            "lateness_hours": (0, 10**6),
            "seed": (0, 2**31),
        }
        for name, (least, most) in limits.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise PerchcastError(f"--{name.replace('_', '-')} must be from {least:,} to {most:,}")

    def remembered(self) -> dict[str, object]:
        """What a state keeps of its last writer's settings, for those who read or load it."""
        names = ("topics", "concepts", "resolution", "ancestors", "tree_mb", "seed")
        return {name: getattr(self, name) for name in names}

    def clustering_choices(self) -> str:
        """The settings whose change calls for a new generation."""
        words, names = sorted(self.stop_words), sorted(self.topic_names.items())
        return repr((self.topics, self.concepts, self.resolution, words, names))
