"""How each kind of edit is taken back.

They are stored with the edit, so their fields are part of the format.
"""

import msgspec

from perchcast.commands import EditLine, Kind
from perchcast.query.saved_watches import SavedWatch
from perchcast.state.groups import Routine
from perchcast.state.name_edits import NameEdit


class Place(msgspec.Struct):
    """Whether a story is news, and in which storyline. `published` is whether it was listed."""

    story: int
    routine: Routine | None
    storyline: int | None
    published: bool


class _Reversal(msgspec.Struct, tag=True):
    pass


class RestoreName(_Reversal):
    kind: Kind
    id: int
    name: str


class RestoreMute(_Reversal):
    kind: Kind
    id: int
    muted: bool


class PartTopic(_Reversal):
    topic: int
    size: int
    retired: int | None


class PartStory(_Reversal):
    part: Place


class PartStoryline(_Reversal):
    storyline: int


class PutStoryBack(_Reversal):
    place: Place


class PutSegmentsBack(_Reversal):
    stories: dict[int, int]
    """For each segment's origin, the story that it had joined."""
    published: dict[int, bool]


class RestoreWatch(_Reversal):
    name: str
    watch: SavedWatch | None


class RestoreAnswers(_Reversal):
    name: str
    answers: dict[int, list[bool]]


class RestoreCategories(_Reversal):
    categories: list[tuple[str, str]]


class RestoreNameEdit(_Reversal):
    edit: NameEdit


class RestoreLine(_Reversal):
    edit: EditLine


class RestoreMention(_Reversal):
    name: str
    origin: int
    key: str


class RestoreAudiences(_Reversal):
    audiences: dict[str, int]


Reversal = (
    RestoreName
    | RestoreMute
    | PartTopic
    | PartStory
    | PartStoryline
    | PutStoryBack
    | PutSegmentsBack
    | RestoreWatch
    | RestoreAnswers
    | RestoreCategories
    | RestoreNameEdit
    | RestoreLine
    | RestoreMention
    | RestoreAudiences
)
