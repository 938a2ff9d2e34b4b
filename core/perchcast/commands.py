"""What a desk can ask of a state. As JSON, each has its name in the field `command`."""

from typing import Annotated, Any, Literal

import msgspec

from perchcast.errors import PerchcastError

MAX_COMMAND_BYTES, MAX_IDS = 500_000, 1000

Kind = Literal["topic", "story", "storyline"]
Id = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]
Ids = Annotated[list[Id], msgspec.Meta(min_length=1, max_length=MAX_IDS)]
Text = Annotated[str, msgspec.Meta(min_length=1, max_length=200)]
Keys = Annotated[list[Id | Text], msgspec.Meta(min_length=1, max_length=MAX_IDS)]


class _Command(msgspec.Struct, tag_field="command", forbid_unknown_fields=True, omit_defaults=True):
    pass


class AddWatch(_Command, tag="add_watch"):
    """Save a watch, in place of any that has its name. One by meaning may start from a storyline instead."""

    name: str
    query: str = ""
    by: Literal["query", "meaning"] = "query"
    storyline: Id | None = None
    suggest: bool = False
    """Whether the answer names recent spellings that the query misses."""


class DismissMention(_Command, tag="dismiss_mention"):
    """Take a wrong mention out of a watch's counts and reports."""

    name: str
    segment: Id
    char_start: Id


class AnswerWatch(_Command, tag="answer_watch"):
    """Tell a watch by meaning which segments are on its subject, and which are not."""

    name: str
    yes: Annotated[list[Id], msgspec.Meta(max_length=MAX_IDS)] = []
    no: Annotated[list[Id], msgspec.Meta(max_length=MAX_IDS)] = []


class RemoveWatch(_Command, tag="remove_watch"):
    """Stop a watch."""

    name: str


class ListWatches(_Command, tag="list_watches"):
    """The answer holds the watches. Nothing changes."""


class Rename(_Command, tag="rename"):
    """An empty name gives back its own. A person, place or organisation has its name for an id."""

    kind: Kind | Literal["name"]
    id: Id | Text
    name: str


class Merge(_Command, tag="merge"):
    """Make these part of another. Each goes on drawing its own segments, which count for the whole."""

    kind: Kind | Literal["name"]
    ids: Keys
    into: Id | Text


class Mute(_Command, tag="mute"):
    """Leave these out of lists and briefings. They still get their segments."""

    kind: Kind | Literal["name"]
    ids: Keys


class Unmute(_Command, tag="unmute"):
    """List these again."""

    kind: Kind | Literal["name"]
    ids: Keys


class Move(_Command, tag="move"):
    """Put stories into a storyline, or segments into a story or a storyline. With no `into`, a new one."""

    kind: Literal["story", "segment"]
    ids: Ids
    to: Literal["story", "storyline"]
    into: Id | None = None


class Mark(_Command, tag="mark"):
    """Say whether stories or segments are news."""

    kind: Literal["story", "segment"]
    ids: Ids
    mark: Literal["news", "routine"]


class EditLine(_Command, tag="edit_line"):
    """Set a storyline's line in a briefing, in place of any earlier edit of it.

    `edition` and `sentence` are as the briefing gives them. `place` counts from 1.
    """

    edition: Annotated[str, msgspec.Meta(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}(\+[0-9]{1,7})?$")]
    storyline: Id
    text: Annotated[str, msgspec.Meta(max_length=500)] = ""
    sentence: tuple[Id, Id] | None = None
    dropped: bool = False
    place: Annotated[int, msgspec.Meta(ge=1, le=1000)] | None = None


class Undo(_Command, tag="undo"):
    """Take back an edit; by default the latest that stands."""

    edit: Id | None = None


class ListEdits(_Command, tag="list_edits"):
    """The answer holds the latest edits. Nothing changes."""


class Delete(_Command, tag="delete"):
    """Erase transcripts. With `allow_again`, only let those that were erased be sent again."""

    ids: Annotated[list[str], msgspec.Meta(min_length=1, max_length=MAX_IDS)]
    allow_again: bool = False


class Reassign(_Command, tag="reassign"):
    """Assign stored transcripts anew. `since` and `until` are event times, in ISO 8601."""

    since: str | None = None
    until: str | None = None


class Resend(_Command, tag="resend"):
    """Send the stored results again, unchanged. `since` and `until` are event times, in ISO 8601."""

    since: str | None = None
    until: str | None = None


class SetCategories(_Command, tag="set_categories"):
    """Each line is `name` or `name: description`. With no lines, there are no categories."""

    categories: list[str]


class SetAudiences(_Command, tag="set_audiences"):
    """Each source's audience, for reports. With none, they show none."""

    audiences: dict[str, Annotated[int, msgspec.Meta(ge=0, le=10**10)]]


class Configure(_Command, tag="configure"):
    """Change some of the options that a state remembers, by their names in `Settings`."""

    options: dict[str, Any]


Command = (
    AddWatch
    | DismissMention
    | SetAudiences
    | AnswerWatch
    | RemoveWatch
    | ListWatches
    | Rename
    | Merge
    | Mute
    | Unmute
    | Move
    | Mark
    | EditLine
    | Undo
    | ListEdits
    | Delete
    | Reassign
    | Resend
    | SetCategories
    | Configure
)


def parse_command(message: bytes) -> Command:
    """Raises `PerchcastError`, with the cause, for anything else."""
    if len(message) > MAX_COMMAND_BYTES:
        raise PerchcastError(f"a command has at most {MAX_COMMAND_BYTES:,} bytes, not {len(message):,}")
    try:
        return msgspec.json.decode(message, type=Command)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise PerchcastError(f"this is no valid command: {str(error)[:200]}") from None


def encode_command(command: Command) -> bytes:
    """The message for a command, checked as the writer will check it."""
    try:
        message = msgspec.json.encode(command)
    except UnicodeError:
        raise PerchcastError("the command is not valid Unicode; check the terminal's encoding") from None
    parse_command(message)
    return message
