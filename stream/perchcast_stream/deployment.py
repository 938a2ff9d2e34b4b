"""What the stages of one process are told."""

import logging
from dataclasses import dataclass, field

from perchcast.errors import PerchcastError
from perchcast.vectors.model import ModelInfo
from perchcast_stream.kafka.connection import Connection
from perchcast_stream.kafka.layout import PARTITIONS, Layout

log = logging.getLogger(__name__)

SKIP_LOST = "start once with --skip-lost to go on without them, and publish again what you still have"


@dataclass
class Deployment:
    """`perchcast serve --help` describes each choice."""

    connection: Connection
    layout: Layout
    model: ModelInfo
    """`Service.prepare` turns its pruning off, if the deployment began without."""
    partitions: int = PARTITIONS
    key_as_id: bool = False
    skip_lost: bool = False
    checkpoint_mb: float = 64
    threads: int | None = None
    standby: bool = False
    topic_ids: dict[str, str] = field(default_factory=dict)
    """Kafka's id of each topic, by its full name. `Service.prepare` fills it in."""


def stop_or_skip(problem: str, skip_lost: bool) -> None:
    """Input is lost. `problem` says which, and after a semicolon what to do."""
    if not skip_lost:
        raise PerchcastError(problem)
    log.warning("Going on without what is lost: %s", problem.partition(";")[0])


def created_anew(topic: str) -> str:
    """The problem of a topic whose id is not the one that the state has read from."""
    return (
        f"{topic} was deleted and created anew, and what it still held is lost; "
        "start once with --skip-lost to follow the new one from its start"
    )
