"""The numbered list of edits, and which of them can be taken back."""

import time
from collections.abc import Iterable, Sequence

import msgspec

from perchcast.engine.reversals import RestoreMute, RestoreName, Reversal
from perchcast.errors import PerchcastError
from perchcast.state.edits import EditRow
from perchcast.state.store import State

_NOTE = "last edit"


def record(state: State, message: str, targets: Iterable[str], reversals: Sequence[Reversal] | None) -> int:
    """Add an edit, and give its number. With None for `reversals`, it is final."""
    state.notes.set(_NOTE, number := (state.notes.get(_NOTE, int) or 0) + 1)
    packed = None if reversals is None else msgspec.json.encode(reversals)
    state.edits.put(
        [EditRow(number, time.time(), message, msgspec.json.encode(sorted({*targets})).decode(), packed)]
    )
    return number


def undoable(state: State, number: int | None) -> tuple[EditRow, list[Reversal]]:
    """An edit and its reversals. Raises `PerchcastError` with the cause if it cannot be taken back."""
    if (row := state.edits.latest_standing() if number is None else state.edits.get(number)) is None:
        raise PerchcastError(
            "there is no edit to undo; merges that an earlier release made are final"
            if number is None
            else f"there is no edit {number}; `perchcast edits` lists them"
        )
    if row.undone:
        raise PerchcastError(f"edit {row.edit} has been undone already")
    if row.reversal is None:
        raise PerchcastError(
            f"edit {row.edit} ({row.message}) is final; to undo an earlier one, give its number"
        )
    for target in msgspec.json.decode(row.targets):
        later = [each for each in state.edits.about(target) if each.edit > row.edit and not each.undone]
        if later := [each for each in later if _aspect(each) == _aspect(row)]:
            raise PerchcastError(f"edit {later[-1].edit} has changed {target} since; undo that first")
    return row, msgspec.json.decode(row.reversal, type=list[Reversal])


def _aspect(row: EditRow) -> type | None:
    """A name, a mute and a place do not depend on each other."""
    first = next(iter(msgspec.json.decode(row.reversal or b"[]", type=list[Reversal])), None)
    return type(first) if isinstance(first, RestoreName | RestoreMute) else None
