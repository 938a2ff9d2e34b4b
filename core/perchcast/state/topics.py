"""The latest record of every topic."""

from collections.abc import Iterable

import msgspec

from perchcast.records import Topic
from perchcast.state.database import Database


class Topics:
    """Retired topics stay, so that an old assignment can always be read."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> list[Topic]:
        """By id."""
        records = self._db.column("SELECT record FROM topics ORDER BY topic")
        return [msgspec.json.decode(record, type=Topic) for record in records]

    def live(self) -> list[Topic]:
        """Those that are not retired, by id."""
        return [topic for topic in self.all() if topic.retired is None]

    def put(self, topics: Iterable[Topic]) -> None:
        self._db.put(
            "topics", ("topic", "record"), ((each.topic, msgspec.json.encode(each)) for each in topics)
        )
