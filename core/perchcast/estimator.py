"""The Python API, in the manner of scikit-learn."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from numbers import Integral
from pathlib import Path
from typing import Any, Literal, Self, get_args

import msgspec
import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from perchcast.categories.lists import read_categories
from perchcast.codes.matrix import code_matrix
from perchcast.engine import offline
from perchcast.engine.pipeline import Engine
from perchcast.errors import BadValue, PerchcastError, Unusable
from perchcast.query.broadcasts import Timeline
from perchcast.query.comparison import Comparison
from perchcast.query.filters import By, Filter
from perchcast.query.minutes import WINDOW_SECONDS, Field, minutes
from perchcast.query.names import NameCount, NameSort
from perchcast.query.reader import Caches, Reader
from perchcast.query.search.hits import Hit
from perchcast.query.topics import ListedTopic
from perchcast.reading.python_objects import plain, read_objects
from perchcast.records import Assignment, Mention, NameKind, Story, Storyline, Topic
from perchcast.settings import ConceptSource, Settings
from perchcast.state.copies import copy_state
from perchcast.state.groups import Order
from perchcast.state.identity import identity, remembered_settings
from perchcast.state.store import FILE, State
from perchcast.text.language_tags import served_languages
from perchcast.text.transcript import Transcript
from perchcast.text.words import word_keys
from perchcast.topics.schedule import Flow
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.embedder import Embedder

Texts = Iterable[str | Mapping[str, Any] | None]

_End = Literal["oldest", "newest"]
_ROWS = "rows fitted"  # the note that numbers transcripts without an id
_LIVE = ("_state", "_engine", "_embedder", "_caches")


class Perchcast(TransformerMixin, BaseEstimator):
    """Ancestor codes (Payan and McCallum, 2019) and Bag-of-Concepts topics (Villatoro-Tello et al., 2020).

    `X` is a data frame, or holds strings or mappings with the fields of an input message. The parameters are
    the command line's options of the same names. Until `save`, the state lies in a temporary folder.

    >>> model = Perchcast(topics=2).partial_fit(["Heavy rain and storms", "The striker scored a goal"])
    >>> [rain] = model.predict(["Rain is forecast"])
    >>> "rain" in model.topics_[rain].words
    True
    """

    def __init__(
        self,
        topics: int | Literal["auto"] | None = None,
        *,
        language: str = "en",
        model: str | None = None,
        categories: str | os.PathLike[str] | Iterable[str] | None = None,
        concepts: ConceptSource = Settings.concepts,
        resolution: int = Settings.resolution,
        ancestors: int = Settings.ancestors,
        tree_mb: int = Settings.tree_mb,
        seed: int = Settings.seed,
    ) -> None:
        self.topics, self.language, self.model, self.categories = topics, language, model, categories
        self.concepts, self.resolution = concepts, resolution
        self.ancestors, self.tree_mb, self.seed = ancestors, tree_mb, seed

    def fit(self, X: Texts, y: object = None) -> Self:
        """Start a new tree, and cluster once more when all of `X` is in it."""
        self._fit(read_objects(X))
        return self

    def partial_fit(self, X: Texts, y: object = None) -> Self:
        """Grow the tree, and re-cluster when that is due. If any of `X` is unusable, none is added."""
        self._learn(read_objects(X), getattr(self, "_state", None), Flow.PAUSED)
        return self

    def fit_transform(self, X: Texts, y: object = None) -> sparse.csr_array:
        """`fit` and then `transform`, going through `X` only once."""
        self._fit(transcripts := read_objects(X))
        return self._codes(transcripts)

    def fit_predict(self, X: Texts, y: object = None) -> np.ndarray:
        """`fit`, and give each transcript's topic as `predict` does."""
        return self.fit(X).labels_

    def transform(self, X: Texts) -> sparse.csr_array:
        """A row of counts for each transcript, with the tree left as it is.

        Columns are node ids. A grown tree has more of them, and the old ones keep their meaning.
        """
        self._fitted()
        return self._codes(read_objects(X))

    def predict(self, X: Texts) -> np.ndarray:
        """Each transcript's topic id, or -1 for one with no content words. Nothing is learned."""
        return _topic_ids(self.predict_assignments(X))

    def predict_assignments(self, X: Texts) -> list[Assignment]:
        """As `predict`, with each one's label, confidence and segments, and whether its topic `fits`."""
        return list(map(self._fitted().predict, self._embedded(read_objects(X))))

    def predict_categories(self, X: Texts) -> np.ndarray:
        """The name of each transcript's category, or None where none fits."""
        engine = self._fitted()
        if not engine.settings.categories:
            raise BadValue("this model has no categories; set `categories`, and call fit or partial_fit")
        return np.array([engine.predict(item).category for item in self._embedded(read_objects(X))], object)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """The names of `transform`'s columns."""
        return np.array([f"node{node}" for node in range(self._fitted().tree.nodes)], object)

    @property
    def topics_(self) -> dict[int, Topic]:
        """The live topics by id, as `perchcast.topics` would carry them."""
        return {topic.topic: topic for topic in self._fitted().state.topics.live()}

    def segments(self, *, limit: int | None = None, **where: Any) -> list[dict[str, Any]]:
        """The rows of `export segments`, ready for `pandas.DataFrame`."""
        return list(islice(self._reader(where).segment_table().rows, _limit(limit)))

    def list_topics(self, *, limit: int | None = None, **where: Any) -> list[ListedTopic]:
        """As the command `topics` lists them: each with its airtime, and the largest first."""
        return sorted(self._reader(where).topics(), key=lambda each: -each.airtime)[: _limit(limit)]

    def show(self, id: str) -> Timeline:
        """One fitted transcript, segment by segment."""
        return self._reader({}).transcript(str(id))

    def stories(
        self, *, sort: Order = "oldest", all: bool = False, limit: int | None = None, **where: Any
    ) -> list[Story]:
        """The stories of the fitted transcripts. Routine, muted and merged ones need `all`.

        Here and below, `where` takes `since`, `until`, `source`, `topic`, `category`, `language`,
        `storyline`, `query` and `watch`. A list means any of its values.
        """
        return self._reader(where).groups("story", _choice("sort", sort, Order), everything=all)[
            : _limit(limit)
        ]

    def storylines(
        self, *, sort: Order = "oldest", all: bool = False, limit: int | None = None, **where: Any
    ) -> list[Storyline]:
        """The running affairs of the fitted transcripts. Muted ones, and the shortest, need `all`."""
        order = _choice("sort", sort, Order)
        return self._reader(where).groups("storyline", order, everything=all)[: _limit(limit)]

    def names(
        self,
        *,
        kind: NameKind | None = None,
        named_with: str | None = None,
        sort: NameSort = "mentions",
        limit: int = 20,
        **where: Any,
    ) -> list[NameCount]:
        """The people, places and organisations that were named most, or are rising."""
        kind, sort = kind and _choice("kind", kind, NameKind), _choice("sort", sort, NameSort)
        return self._reader(where).names(kind, sort, _limit(limit), named_with)

    def airtime(
        self,
        by: Field | Iterable[Field] = "source",
        *,
        window: float = WINDOW_SECONDS,
        limit: int | None = None,
        **where: Any,
    ) -> list[dict[str, Any]]:
        """Rows of news airtime as the command `airtime` prints them, ready for `pandas.DataFrame`."""
        fields = [_choice("by", each, Field) for each in ([by] if isinstance(by, str) else by)]
        return minutes(self._fitted().state, _filter(where), fields, window).rows[: _limit(limit)]

    def search(self, text: str, *, by: By = "meaning", limit: int = 10, **where: Any) -> list[Hit]:
        """The fitted passages that suit some words, an exact phrase or a transcript's id, best first."""
        return self._reader(where).search(str(text), _choice("by", by, By), 0, _limit(limit)).hits

    def compare(self, *, limit: int = 10, **where: Any) -> Comparison:
        """The sources side by side, on their largest storylines."""
        return self._reader(where).compare(_limit(limit))

    def mentions(
        self, query: str | None = None, *, sort: _End = "oldest", limit: int | None = None, **where: Any
    ) -> list[Mention]:
        """Every place in the fitted transcripts where a query or a `watch` matches, in order of time."""
        found = self._reader(where).mentions(None if query is None else str(query))
        return list(found.page(0, _limit(limit), newest_first=_choice("sort", sort, _End) == "newest"))

    def save(self, folder: str | Path, *, overwrite: bool = False) -> None:
        """Write a state that `load` and the commands can open. One already there needs `overwrite`."""
        engine = self._fitted()
        if Path(folder, FILE).exists() and not overwrite:
            raise PerchcastError(f"{folder} already holds a state; pass overwrite=True to replace it")
        self._state.commit()
        engine.snapshot()
        copy_state(self._state, Path(folder))

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Open a copy of a state, whether `save`, `discover` or `serve` wrote it."""
        with State(Path(folder)) as state:
            model, stored = identity(state).model, remembered_settings(state)
            chosen = {name: getattr(stored, name) for name in cls().get_params() if hasattr(stored, name)}
            chosen["categories"] = [": ".join(filter(None, each)) for each in stored.categories] or None
            loaded = cls(language=model.language, model=model.name, **chosen)
            copy_state(state, copy := _temporary_folder())
        loaded._resume(copy)
        return loaded

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the bytes of the state's database, and only the name of the encoder."""
        values = {name: value for name, value in super().__getstate__().items() if name not in _LIVE}
        if self.__sklearn_is_fitted__():
            self._state.commit()
            with tempfile.TemporaryDirectory(prefix="perchcast-") as folder:
                self._state.copy_to(Path(folder, FILE))
                values[FILE] = Path(folder, FILE).read_bytes()
        return values

    def __setstate__(self, values: dict[str, Any]) -> None:
        super().__setstate__({name: value for name, value in values.items() if name != FILE})
        if FILE in values:
            (folder := _temporary_folder()).joinpath(FILE).write_bytes(values[FILE])
            self._resume(folder)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_engine")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.dict = tags.input_tags.allow_nan = True
        tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _fitted(self) -> Engine:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError("call fit, partial_fit or load first")
        return self._engine

    def _reader(self, where: dict[str, Any]) -> Reader:
        self._fitted()
        return Reader(self._state, _filter(where), self._caches)

    def _fit(self, transcripts: list[Transcript]) -> None:
        if not transcripts:
            raise BadValue("there are no transcripts to fit")
        self._learn(transcripts, None, Flow.ENDED)

    def _learn(self, transcripts: list[Transcript], state: State | None, flow: Flow) -> None:
        """Add to this state or a new one, under the present parameters."""
        settings, embedder = self._settings(), self._embedder_for(state)
        _check(embedder, transcripts)
        if state is not None:
            _check(self._engine, transcripts)
        if state is None:
            self._attach(_owned_state(_temporary_folder()), settings, embedder)
        elif embedder is not self._embedder or settings.over(self._engine.settings) != self._engine.settings:
            self._attach(state, settings, embedder)
        first = self._state.notes.get(_ROWS, int) or 0
        self._state.notes.set(_ROWS, first + len(transcripts))
        for number, transcript in enumerate(transcripts, first):
            transcript.id = transcript.id or f"row-{number}"
        fed = offline.feed(self._engine, offline.embed_ahead(embedder, transcripts))
        names = [stored[0] for stored, _ in fed if stored]
        offline.renew(self._engine, flow)
        self.labels_ = _topic_ids(self._engine.assignments(names))
        """The topic of each transcript that was last fitted."""

    def _settings(self) -> Settings:
        chosen: dict[str, Any] = {
            name: _whole(name, getattr(self, name)) for name in ("resolution", "ancestors", "tree_mb", "seed")
        }
        chosen["topics"] = None if plain(self.topics) in (None, "auto") else _whole("topics", self.topics)
        chosen["concepts"] = _choice("concepts", self.concepts, ConceptSource)
        try:
            chosen["categories"] = () if self.categories is None else read_categories(self.categories)
            return Settings(**chosen, given=frozenset(chosen))
        except (TypeError, AttributeError):
            raise BadValue('`categories` must be a list of strings, a file\'s path or "iptc"') from None
        except PerchcastError as error:
            raise BadValue(str(error).removeprefix("--").replace("tree-mb", "tree_mb")) from None

    def _embedder_for(self, state: State | None) -> Embedder:
        """A state goes on with the very model that made it, and may gain languages."""
        if not isinstance(self.language, str) or not isinstance(self.model, str | os.PathLike | None):
            raise BadValue('`language` and `model` must be strings, such as "en,de" and "owner/name"')
        name = None if self.model is None else os.fspath(self.model)
        if state is None:
            return Embedder(name, self.language)
        made_by = identity(state).model
        name = made_by.pinned_name if name in (None, made_by.name) else name
        if name == made_by.pinned_name and served_languages(self.language) == made_by.languages:
            return self._embedder
        embedder = Embedder(name, self.language, grown_with=made_by)
        made_by.require(embedder.info)
        return embedder

    def _resume(self, folder: Path) -> None:
        """Take over a temporary folder's state as it was left, whatever the parameters are by now."""
        state = _owned_state(folder)
        model = identity(state).model
        self._attach(state, Settings(given=frozenset()), Embedder.of(model))

    def _attach(self, state: State, settings: Settings, embedder: Embedder) -> None:
        self._engine = engine = Engine(state, settings, embedder.info, lambda: embedder)
        self._state = state
        self._embedder = embedder
        self._caches = Caches(lambda: engine.tree, embedder)

    def _embedded(self, transcripts: list[Transcript]) -> Iterator[Embedded]:
        _check(self._embedder, transcripts)
        return offline.embed_ahead(self._embedder, transcripts)

    def _codes(self, transcripts: list[Transcript]) -> sparse.csr_array:
        tree, ancestors = self._engine.tree, _whole("ancestors", self.ancestors)
        codes = [
            tree.code(tree.locate(item.vectors, word_keys(item.words)), ancestors)
            for item in self._embedded(transcripts)
        ]
        return code_matrix(codes, tree.nodes)


def _temporary_folder() -> Path:
    return Path(tempfile.mkdtemp(prefix="perchcast-"))


def _owned_state(folder: Path) -> State:
    """Its folder goes when it does."""
    state = State(folder, write=True)
    weakref.finalize(state, shutil.rmtree, folder, ignore_errors=True)
    return state


def _check(taker: Embedder | Engine, transcripts: list[Transcript]) -> None:
    for number, transcript in enumerate(transcripts):
        try:
            taker.check(transcript)
        except Unusable as error:
            raise BadValue(f"row {number}: {error}") from None


def _topic_ids(assignments: Iterable[Assignment]) -> np.ndarray:
    return np.array([-1 if each.topic is None else each.topic for each in assignments], np.int64)


def _whole(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise BadValue(f"`{name}` must be a whole number, not {value!r}")
    return int(value)


def _limit(value: Any) -> int:
    if value is None:
        return 2**31
    if _whole("limit", value) < 1:
        raise BadValue("`limit` must be 1 or more")
    return int(value)


def _choice(name: str, value: Any, choices: Any) -> Any:
    if (chosen := plain(value)) not in get_args(choices):
        raise BadValue(f"`{name}` must be one of {', '.join(get_args(choices))}, not {value!r}")
    return chosen


def _filter(where: dict[str, Any]) -> Filter:
    try:
        return msgspec.convert(plain(where), Filter)
    except msgspec.ValidationError as error:
        raise BadValue(f"{error}; the filters are {', '.join(Filter.__struct_fields__)}") from None
