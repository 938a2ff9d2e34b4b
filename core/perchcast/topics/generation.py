"""The result of a re-clustering."""

from dataclasses import dataclass

from perchcast.records import Topic
from perchcast.topics.clustering import Clustering


@dataclass(frozen=True)
class Generation:
    """A clustering, and a record for every topic that it keeps, adds or retires."""

    number: int
    clustering: Clustering
    topics: list[Topic]
    quality: dict[str, float]
    last_segment: int
    sampled: int
