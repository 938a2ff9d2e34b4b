"""What editors have done, and what they have muted."""

import re

import msgspec

from perchcast.records import Edit
from perchcast.state.name_edits import name_edits
from perchcast.state.store import State
from perchcast.text.clock import moment

_MOST_LISTED = 1000


class Muted(msgspec.Struct):
    kind: str
    id: int | str
    name: str


class Corrections(msgspec.Struct):
    edits: list[Edit]
    muted: list[Muted]
    titles: dict[str, dict[int, str]]
    """By kind and id, for the topics, stories and storylines that the edits speak of."""


def list_edits(state: State) -> list[Edit]:
    """The latest thousand, in order."""
    rows = reversed(state.edits.latest(_MOST_LISTED))
    return [
        Edit(row.edit, moment(row.time), row.message, bool(row.undone), row.reversal is None) for row in rows
    ]


def corrections(state: State) -> Corrections:
    muted = [
        *(
            Muted(table.kind, row.id, row.title)
            for table in (state.storylines, state.stories)
            for row in table.flagged("muted")
            if row.segments and row.merged_into is None
        ),
        *(Muted("topic", topic.topic, topic.label) for topic in state.topics.live() if topic.muted),
        *(
            Muted("name", key, each.name or key.title())
            for key, each in name_edits(state).items()
            if each.muted
        ),
    ]
    edits = list_edits(state)
    ids = {int(each) for edit in edits for each in re.findall(r"\b[0-9]{1,15}\b", edit.message)}
    titles: dict[str, dict[int, str]] = {
        table.kind: {row.id: row.title for row in table.many(ids) if row.title}
        for table in (state.storylines, state.stories)
    }
    return Corrections(
        edits, muted, titles | {"topic": {each.topic: each.label for each in state.topics.all()}}
    )
