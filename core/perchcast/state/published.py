"""The topics and stories, as last published."""

import msgspec

from perchcast.records import Story, Topic
from perchcast.state.database import Database


def topics(db: Database, *, retired: bool = False) -> list[Topic]:
    """The live topics by id, and the retired ones too on request."""
    found = [
        msgspec.json.decode(row[0], type=Topic)
        for row in db.query("SELECT record FROM topics ORDER BY topic")
    ]
    return [topic for topic in found if retired or topic.retired is None]


def stories(db: Database) -> list[Story]:
    """The stories within retention, oldest first."""
    return [
        msgspec.json.decode(row[0], type=Story)
        for row in db.query("SELECT record FROM stories ORDER BY story")
    ]
