"""What editors have made of the lines of briefings."""

from perchcast.commands import EditLine
from perchcast.state.store import State

_NOTE = "line/"


def line_edits(state: State, edition: str | None = None) -> list[EditLine]:
    """Of one edition, or of all."""
    return state.notes.with_prefix(f"{_NOTE}{edition} " if edition else _NOTE, EditLine)


def save_line_edit(state: State, edit: EditLine) -> EditLine:
    """Gives the one that it replaces. One that changes nothing is not kept."""
    key, empty = f"{_NOTE}{edit.edition} {edit.storyline}", EditLine(edit.edition, edit.storyline)
    before = state.notes.get(key, EditLine) or empty
    if edit == empty:
        state.notes.delete([key])
    else:
        state.notes.set(key, edit)
    return before
