"""The watches that a state holds."""

from typing import TYPE_CHECKING, Literal, get_args

import msgspec

from perchcast.errors import Missing, PerchcastError
from perchcast.records import Watch
from perchcast.state.database import storable
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.watches.breadth import MAX_SHARE, share_of_words
from perchcast.watches.expressions import Except, Expression, Term
from perchcast.watches.meaning import Subject
from perchcast.watches.syntax import MAX_CHARACTERS, migrated, parse, parse_saved

if TYPE_CHECKING:
    from perchcast.watches.learner import Model

MAX_WATCHES, MAX_NAME_CHARACTERS = 2000, 64
NOTE, MODEL, UNREAD = "watch/", "watch model/", "unread"

WatchBy = Literal["query", "meaning"]


class SavedWatch(Watch):
    """A watch by meaning keeps its embedded subject, so that matching needs no encoder."""

    subject: Subject | None = None
    first_segment: int | None = None
    """From this one on, the state lists its mentions as they were published."""
    spellings: dict[str, list[str]] = msgspec.field(default_factory=dict)
    """Those of each `name:` when it was saved, so that the stream and the archive find the same."""
    dismissed: list[str] = msgspec.field(default_factory=list)

    def __post_init__(self) -> None:
        if self.by == "query":
            self.query = migrated(self.query)

    def is_newer_than(self, state: State, period: Selection) -> bool:
        """Whether some of the period came before it, so that its published mentions lack those."""
        return self.first_segment is None or self.first_segment > state.index.first_since(period.since)

    @property
    def wanted(self) -> Expression | Subject:
        if self.subject:
            return self.subject
        query = parse_saved(self.query, self.spellings.__getitem__ if self.spellings else None)
        return (
            Except(query, Term("dismissed", "dismissed", frozenset(self.dismissed)))
            if self.dismissed
            else query
        )


def list_watches(state: State) -> list[Watch]:
    """In the order of their names."""
    return [Watch(each.name, each.query, each.by) for each in saved_watches(state)]


def saved_watches(state: State) -> list[SavedWatch]:
    """In the order of their names."""
    return state.notes.with_prefix(NOTE, SavedWatch)


def find_watch(state: State, name: str) -> SavedWatch | None:
    return state.notes.get(NOTE + storable(name), SavedWatch)


def saved_watch(state: State, name: str) -> SavedWatch:
    """Raises `Missing` for an unknown name."""
    if (watch := find_watch(state, name)) is None:
        raise Missing(f"there is no watch {name[:MAX_NAME_CHARACTERS]!r}; `perchcast watch list` lists them")
    return watch


def learned_subject(state: State, name: str) -> Subject:
    """Raises `PerchcastError` for a watch that takes no answers."""
    if (subject := saved_watch(state, name).subject) is None:
        raise PerchcastError(f"the watch {name!r} has a query; only one by meaning learns from answers")
    return subject


def load_model(state: State, subject: Subject) -> "Model | None":
    """None while the state has no segment."""
    from perchcast.watches.learner import Model  # it imports SciPy, which most readers are spared

    return Model(**arrays) if (arrays := state.arrays.get(f"{MODEL}{subject.number}")) else None


def unread(state: State) -> dict[int, int]:
    """By a subject's number, the segment before which its latest model has yet to score the archive."""
    return state.notes.get(UNREAD, dict[int, int]) or {}


def check_watch(name: str, query: str, by: str = "query", language: str | None = None) -> None:
    """Refuse a watch that is wrong. Given the state's language, also refuse one that is too broad."""
    if not 0 < len(name) <= MAX_NAME_CHARACTERS or not name.isprintable() or name != name.strip():
        raise PerchcastError(
            f"a watch's name has 1 to {MAX_NAME_CHARACTERS} printable characters, and no space at either end"
        )
    if by not in get_args(WatchBy):
        raise PerchcastError(f"a watch is by query or by meaning, not by {by[:20]!r}")
    if query != storable(query):
        raise PerchcastError("the query is not valid Unicode; check the terminal's encoding")
    if by == "meaning":
        if not query.strip() or len(query) > MAX_CHARACTERS:
            raise PerchcastError(f"give a subject of 1 to {MAX_CHARACTERS:,} characters")
        return
    expression = parse(query)
    if language and (share := min(1, share_of_words(expression, language))) > MAX_SHARE:
        raise PerchcastError(
            f"the query would match one word in {1 / share:.0f}, which is too broad for a watch; "
            "add a rarer word to it, or count it with `mentions`"
        )
