"""Which column or JSON field holds what, however its name is spelled."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

Row = dict[Any, Any]
"""A table's row or a JSON object. Its keys are strings, so a role that it lacks looks up None."""

# Each role's names, best first, without case, spaces or punctuation.
_NAMES = {
    "text": "text transcript transcription transcripttext body content caption utterance sentence dialogue",
    "id": "id",
    "time": "time datetime timestamp publishedat published publishdate publishedon pubdate airedat",
    "date": "date airdate datum",
    "source": "source station channel medianame outlet",
    "language": "language lang languagecode",
    "speaker": "speaker speakername speakerlabel speakerid",
    "start": "start starttime startms starts startseconds begin",
    "end": "end endtime endms ends endseconds stop",
    "duration": "duration dur",
    "recording": "file filename episode episodeid recording recordingid",
    "title": "title headline",
    "url": "url link",
}


class Fields(NamedTuple):
    """For each role, its name in a row, or None."""

    text: str | None
    id: str | None
    time: str | None
    date: str | None
    source: str | None
    language: str | None
    speaker: str | None
    start: str | None
    end: str | None
    duration: str | None
    recording: str | None
    title: str | None
    url: str | None
    is_utc: bool
    """Whether its times are known to be in UTC, though they name no zone."""


class Columns(NamedTuple):
    """Those that a user has named."""

    text: str | None = None
    time: str | None = None
    source: str | None = None


ANY_COLUMNS = Columns()
# In the TV News Archive's tables, `source` is the cable company, and `date` lacks the time of day.
_TV_ARCHIVE, _TV_ARCHIVE_COLUMNS = (
    {"contributor", "identifier", "starttime"},
    Columns(None, "starttime", "contributor"),
)


@lru_cache(maxsize=64)  # the rows of a file nearly always share their names
def fields_of(names: tuple[str, ...], columns: Columns = ANY_COLUMNS) -> Fields:
    """Give each role the best of these names."""
    spellings = {_plain(name): name for name in reversed(names)}
    spellings |= {name: name for name in names if name in spellings}
    roles = {
        role: next((spellings[name] for name in wanted.split() if name in spellings), None)
        for role, wanted in _NAMES.items()
    }
    usual = _TV_ARCHIVE_COLUMNS if spellings.keys() >= _TV_ARCHIVE else ANY_COLUMNS
    for role, given, known in zip(Columns._fields, columns, usual, strict=True):
        if (name := given or known) is not None:
            name = name if name in names else spellings.get(_plain(name))
            roles = {each: None if own == name else own for each, own in roles.items()} | {role: name}
    return Fields(**roles, is_utc=usual.time is not None and roles["time"] == spellings[usual.time])


def not_found(names: list[str], columns: Columns, role: str = "text") -> str:
    """Say what was looked for and what was there."""
    found = ", ".join(repr(name[:30]) for name in names[:12]) or "nothing"
    return f"no {getattr(columns, role) or role!r} among {found}; name the right one with --{role}-column"


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())
