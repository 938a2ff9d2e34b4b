"""What the stages of one process are told."""

from dataclasses import dataclass, field

from perchcast.vectors.model import ModelInfo
from perchcast_stream.kafka.connection import Connection
from perchcast_stream.kafka.layout import PARTITIONS, Layout

SKIP_LOST = "start once with --skip-lost to go on without them, and publish again what you still have"


@dataclass(frozen=True)
class Deployment:
    """`perchcast serve --help` describes each choice."""

    connection: Connection
    layout: Layout
    model: ModelInfo
    partitions: int = PARTITIONS
    key_as_id: bool = False
    skip_lost: bool = False
    checkpoint_mb: float = 64
    threads: int | None = None
    topic_ids: dict[str, str] = field(default_factory=dict)
    """Kafka's id of each topic that exists, by its full name. `Service.prepare` fills it in."""

    def has_topic(self, part: str) -> bool:
        """Whether `NAME.<part>` existed at the start. Only those in `layout.OPTIONAL` may not have."""
        return self.layout[part] in self.topic_ids
