"""How each kind of edit is taken back.

They are stored with the edit, so their fields are part of the format.
"""

import msgspec

from perchcast.names.edits import NameEdit
from perchcast.stories.corrections import Place
from perchcast.watches.saved import SavedWatch


class _Reversal(msgspec.Struct, tag=True):
    pass


class RestoreName(_Reversal):
    kind: str
    id: int
    name: str


class RestoreMute(_Reversal):
    kind: str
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
    """For each segment, the story that it had joined."""
    published: dict[int, bool]


class RestoreWatch(_Reversal):
    name: str
    watch: SavedWatch | None


class RestoreCategories(_Reversal):
    categories: list[tuple[str, str]]


class RestoreNameEdit(_Reversal):
    edit: NameEdit


Reversal = (
    RestoreName
    | RestoreMute
    | PartTopic
    | PartStory
    | PartStoryline
    | PutStoryBack
    | PutSegmentsBack
    | RestoreWatch
    | RestoreCategories
    | RestoreNameEdit
)
