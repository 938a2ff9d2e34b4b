"""What editors have said of names: which are one, what to call them, and which to leave out."""

import msgspec

from perchcast.state.store import State
from perchcast.text.tokens import tokens

_NOTE = "name/"


class NameEdit(msgspec.Struct, omit_defaults=True):
    key: str
    name: str = ""
    merged_into: str = ""
    muted: bool = False


def key_of(name: str) -> str:
    """The same for spellings that differ in case, accents or punctuation."""
    return " ".join(tokens(name).forms)


def name_edits(state: State) -> dict[str, NameEdit]:
    return {each.key: each for each in state.notes.with_prefix(_NOTE, NameEdit)}


def save_name_edit(state: State, edit: NameEdit) -> None:
    if edit == NameEdit(edit.key):
        state.notes.delete([_NOTE + edit.key])
    else:
        state.notes.set(_NOTE + edit.key, edit)


def heir_of(edits: dict[str, NameEdit], key: str) -> str:
    while key in edits and edits[key].merged_into:
        key = edits[key].merged_into
    return key
