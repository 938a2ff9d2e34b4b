"""The parameters that each question takes, and the refusal of any others."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated, Any, Literal

import msgspec
import regex

from perchcast.errors import PerchcastError
from perchcast.query.filters import MOST_HITS, By, Filter, whole_story
from perchcast.query.minutes import WINDOW_SECONDS, Field
from perchcast.query.names import NameSort
from perchcast.records import NameKind
from perchcast.state.airtime import Grouping, Period
from perchcast.state.groups import Order
from perchcast.state.selection import Selection
from perchcast.state.store import State

_Number = Annotated[int, msgspec.Meta(ge=0, le=2**53)]  # JavaScript counts no further
_Few = Annotated[int, msgspec.Meta(ge=1, le=MOST_HITS)]
_Many = Annotated[int, msgspec.Meta(ge=1, le=1000)]


class Nothing(msgspec.Struct, forbid_unknown_fields=True):
    pass


class Airtime(Filter, frozen=True):
    story: _Number | None = None
    step: Period | None = None
    by: Grouping = "topic"
    top: _Many | None = None
    sources: _Many | None = None

    def layout(self) -> dict[str, Any]:
        return {"by": self.by, "step": self.step, "top": self.top, "sources": self.sources}

    def selection(self, state: State) -> Selection:
        story = None if self.story is None else whole_story(state, self.story).id
        return dataclasses.replace(super().selection(state), story=story)


class Listing(Filter, frozen=True):
    offset: _Number = 0
    limit: _Many = 100


class Stories(Filter, frozen=True):
    sort: Order = "newest"
    all: bool = False


class Ranking(Stories, frozen=True):
    sort: Order = "airtime"
    name: str = ""
    offset: _Number = 0
    limit: _Many = 100


class Names(Filter, frozen=True, rename={"named_with": "with"}):
    kind: NameKind | None = None
    named_with: str | None = None
    sort: NameSort = "mentions"
    limit: _Many = 20


class Name(Filter, frozen=True, kw_only=True):
    name: str
    limit: _Few = 10


class Search(Filter, frozen=True, kw_only=True):
    q: str
    by: By = "meaning"
    at: _Number | None = None
    offset: _Number = 0
    limit: _Few = 10


class Mentions(Filter, frozen=True):
    q: str | None = None


class MentionPage(Mentions, frozen=True):
    sort: Literal["oldest", "newest"] = "oldest"
    offset: _Number = 0
    limit: _Many = 100


class Comparison(Filter, frozen=True):
    offset: _Number = 0
    limit: _Few = 10


class Brief(Filter, frozen=True):
    limit: _Few = 10
    with_watches: bool = False


class Minutes(Filter, frozen=True):
    by: list[Field] = msgspec.field(default_factory=lambda: ["source"])
    window: Annotated[int, msgspec.Meta(ge=0, le=3600)] = WINDOW_SECONDS


class Questions(Filter, frozen=True, kw_only=True):
    name: str
    limit: _Few = 5


class Alerts(Filter, frozen=True):
    limit: _Many = 100


class Transcript(Nothing):
    id: str


class Story(Filter, frozen=True, kw_only=True):
    id: _Number
    sort: Literal["oldest", "newest"] = "newest"
    offset: _Number = 0
    limit: _Few = MOST_HITS


class Node(Nothing):
    id: str | None = None


def parse(pairs: Iterable[tuple[str, str]], shape: type[msgspec.Struct]) -> Any:
    """Check a query string. A refusal names the parameter, and what it can be."""
    values = defaultdict(list)
    for name, value in pairs:
        values[name].append(value)
    given = {name: own if len(own) > 1 else own[0] for name, own in values.items()}
    fields = {field.encode_name: field for field in msgspec.inspect.type_info(shape).fields}  # type: ignore[attr-defined]
    if unknown := [name for name in given if name not in fields]:
        raise PerchcastError(f"unknown parameter {unknown[0]!r}; this takes {', '.join(fields) or 'none'}")
    given |= {name: values[name] for name in given if _takes_list(fields[name].type)}
    if absent := [name for name, field in fields.items() if field.required and name not in given]:
        raise PerchcastError(f"the parameter {absent[0]!r} is required")
    try:
        return msgspec.convert(given, shape, strict=False)
    except msgspec.ValidationError as error:
        kind = fields[name := regex.findall(r"`\$\.(\w+)(?:\[\d+\])?`$", str(error))[0]].type
        allowed = "given once" if values[name][1:] and not _takes_list(kind) else _allowed(kind)
        raise PerchcastError(f"the parameter {name!r} must be {allowed}") from None


def _takes_list(kind: Any) -> bool:
    return any(isinstance(each, msgspec.inspect.ListType) for each in getattr(kind, "types", [kind]))


def _allowed(kind: Any) -> str:
    match kind:
        case msgspec.inspect.UnionType():
            return _allowed(kind.types[0])
        case msgspec.inspect.ListType():
            return _allowed(kind.item_type)
        case msgspec.inspect.BoolType():
            return "true or false"
        case msgspec.inspect.LiteralType():
            return f"one of: {', '.join(map(str, kind.values))}"
    return f"a whole number from {kind.ge} to {kind.le}"
