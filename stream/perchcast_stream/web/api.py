"""The questions that the JSON API answers. Everything here blocks, so it runs off the event loop."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from perchcast.codes.tree import Tree
from perchcast.errors import PerchcastError
from perchcast.search import airtime, broadcasts, nodes, queries
from perchcast.search.filters import MOST_HITS, By, Filter
from perchcast.search.finding import Finder
from perchcast.state.database import Database
from perchcast.state.identity import identity
from perchcast.vectors.embedder import Embedder
from perchcast_stream.web.spreadsheet import airtime_csv

_Count = Annotated[int, msgspec.Meta(ge=0, le=2**31)]


class Unavailable(PerchcastError):
    """The state cannot be read just now."""


class _Airtime(Filter, frozen=True):
    step: airtime.Step | None = None


class _Listing(Filter, frozen=True):
    limit: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 100


class _Search(Filter, frozen=True, kw_only=True):
    q: str
    by: By = "meaning"
    at: _Count | None = None
    limit: Annotated[int, msgspec.Meta(ge=1, le=MOST_HITS)] = 10


class _Transcript(msgspec.Struct, forbid_unknown_fields=True):
    id: str


class _Node(msgspec.Struct, forbid_unknown_fields=True):
    node: str | None = None


class _Asked(NamedTuple):
    db: Database
    tree: Tree
    given: Any


class Api:
    """Each answer opens the database anew, because a restore may have replaced the file."""

    def __init__(self, folder: Path, tree: Callable[[], Tree | None], embedder: Embedder | None) -> None:
        self._folder, self._tree, self._embedder = folder, tree, embedder
        self._finder = Finder()
        self._loading = threading.Lock()

    def answer(self, name: str, given: dict[str, str]) -> bytes:
        """The body of the response to one of `QUESTIONS`."""
        shape, question = QUESTIONS[name]
        parameters: object = msgspec.convert(given, shape, strict=False)
        try:
            if (tree := self._tree()) is None:
                raise PerchcastError("the state is being restored; try again shortly")
            db = Database(self._folder)
        except PerchcastError as error:
            raise Unavailable(str(error)) from None
        with db:
            db.query("BEGIN")  # one answer sees one commit
            result = question(self, _Asked(db, tree, parameters))
        return result if isinstance(result, bytes) else msgspec.json.encode(result)

    def _overview(self, asked: _Asked) -> object:
        return broadcasts.overview(asked.db)

    def _airtime(self, asked: _Asked) -> airtime.Airtime:
        return airtime.airtime(asked.db, asked.given, asked.given.step)

    def _airtime_csv(self, asked: _Asked) -> bytes:
        return airtime_csv(self._airtime(asked))

    def _stories(self, asked: _Asked) -> object:
        return broadcasts.stories(asked.db, asked.given, asked.given.limit)

    def _transcripts(self, asked: _Asked) -> object:
        return broadcasts.latest(asked.db, asked.given, asked.given.limit)

    def _transcript(self, asked: _Asked) -> object:
        return broadcasts.timeline(asked.db, asked.given.id)

    def _node(self, asked: _Asked) -> object:
        return nodes.explain(asked.db, asked.tree, asked.given.node)

    def _search(self, asked: _Asked) -> object:
        db, tree, given = asked
        query = queries.build(db, given.q, given.by, lambda: tree, lambda: self._loaded(db), given.at)
        return self._finder.find(db, query, given, given.limit)

    def _loaded(self, db: Database) -> Embedder:
        model = identity(db).model
        with self._loading:
            if self._embedder is None or self._embedder.info.fingerprint != model.fingerprint:
                self._embedder = Embedder(model.name, model.language, threads=1)
            return self._embedder


QUESTIONS: dict[str, tuple[type, Callable[[Api, _Asked], object]]] = {
    "overview": (dict, Api._overview),
    "airtime": (_Airtime, Api._airtime),
    "airtime.csv": (_Airtime, Api._airtime_csv),
    "stories": (_Listing, Api._stories),
    "transcripts": (_Listing, Api._transcripts),
    "transcript": (_Transcript, Api._transcript),
    "search": (_Search, Api._search),
    "node": (_Node, Api._node),
}
