"""What editors have done, and what they have muted."""

import msgspec

from perchcast.names.edits import name_edits
from perchcast.records import Edit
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


def list_edits(state: State) -> list[Edit]:
    """The latest thousand, in order."""
    rows = reversed(state.edits.latest(_MOST_LISTED))
    return [
        Edit(row.edit, moment(row.time), row.message, bool(row.undone), row.reversal is None) for row in rows
    ]


def corrections(state: State) -> Corrections:
    stories = filter(None, (row.last_record() for row in state.stories.muted()))
    muted = [
        *(Muted("storyline", row.storyline, row.title) for row in state.storylines.muted()),
        *(Muted("story", story.story, story.headline) for story in stories),
        *(Muted("topic", topic.topic, topic.label) for topic in state.topics.live() if topic.muted),
        *(
            Muted("name", key, each.name or key.title())
            for key, each in name_edits(state).items()
            if each.muted
        ),
    ]
    return Corrections(list_edits(state), muted)
