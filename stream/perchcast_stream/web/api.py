"""The questions that the JSON API answers. Everything here blocks, so it runs off the event loop."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from perchcast.codes.tree import Tree
from perchcast.errors import PerchcastError
from perchcast.search import airtime, broadcasts, nodes, queries, stories
from perchcast.search.ranking import Finder
from perchcast.state.identity import identity
from perchcast.state.store import State
from perchcast.vectors.embedder import Embedder
from perchcast_stream.web import parameters
from perchcast_stream.web.spreadsheet import as_csv


class Unavailable(PerchcastError):
    """The state cannot be read just now."""


class _Asked(NamedTuple):
    state: State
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
        checked = parameters.parse(given, shape)
        try:
            if (tree := self._tree()) is None:
                raise PerchcastError("the state is being restored; try again shortly")
            state = State(self._folder)
        except PerchcastError as error:
            raise Unavailable(str(error)) from None
        with state:
            state.freeze()
            result = question(self, _Asked(state, tree, checked))
        return result if isinstance(result, bytes) else msgspec.json.encode(result)

    def _overview(self, asked: _Asked) -> object:
        return broadcasts.overview(asked.state)

    def _airtime(self, asked: _Asked) -> airtime.Airtime:
        return airtime.airtime(asked.state, asked.given, asked.given.step, asked.given.by, asked.given.top)

    def _airtime_csv(self, asked: _Asked) -> bytes:
        return as_csv(airtime.SHARES[asked.given.by].__struct_fields__, self._airtime(asked).rows)

    def _stories(self, asked: _Asked) -> object:
        given = asked.given
        return stories.listed(asked.state, given, given.sort, given.limit, everything=given.all)

    def _story(self, asked: _Asked) -> object:
        return stories.coverage(asked.state, asked.given.id)

    def _transcripts(self, asked: _Asked) -> object:
        return broadcasts.latest(asked.state, asked.given, asked.given.limit)

    def _transcript(self, asked: _Asked) -> object:
        return broadcasts.timeline(asked.state, asked.given.id)

    def _node(self, asked: _Asked) -> object:
        return nodes.explain(asked.state, asked.tree, asked.given.id)

    def _search(self, asked: _Asked) -> object:
        state, tree, given = asked
        query = queries.build(state, given.q, given.by, lambda: tree, lambda: self._loaded(state), given.at)
        return self._finder.find(state, query, given, given.limit)

    def _loaded(self, state: State) -> Embedder:
        model = identity(state).model
        with self._loading:
            if self._embedder is None or self._embedder.info.tag != model.tag:
                self._embedder = Embedder(model.pinned_name, model.language, threads=1)
            return self._embedder


QUESTIONS: dict[str, tuple[type[msgspec.Struct], Callable[[Api, _Asked], object]]] = {
    "overview": (parameters.Nothing, Api._overview),
    "airtime": (parameters.Airtime, Api._airtime),
    "airtime.csv": (parameters.Airtime, Api._airtime_csv),
    "stories": (parameters.Stories, Api._stories),
    "story": (parameters.Story, Api._story),
    "transcripts": (parameters.Listing, Api._transcripts),
    "transcript": (parameters.Transcript, Api._transcript),
    "search": (parameters.Search, Api._search),
    "node": (parameters.Node, Api._node),
}
