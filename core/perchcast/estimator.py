"""The Python API, in the manner of scikit-learn."""

import shutil
import tempfile
import uuid
import weakref
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError

from perchcast import offline
from perchcast.codes.matrix import code_matrix
from perchcast.engine import Engine
from perchcast.errors import PerchcastError
from perchcast.records import Topic
from perchcast.settings import ConceptSource, Settings
from perchcast.state.copies import copy_state
from perchcast.state.identity import identity, remembered_settings
from perchcast.state.store import FILE, State
from perchcast.text.transcript import parse_message
from perchcast.text.words import word_keys
from perchcast.topics.schedule import Flow
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.embedder import Embedder

Texts = Iterable[str | Mapping[str, Any]]


class Perchcast(TransformerMixin, BaseEstimator):
    """Ancestor codes (Payan and McCallum, 2019) and Bag-of-Concepts topics (Villatoro-Tello et al., 2020).

    A transcript is a string, or a mapping with the fields of an input message. The parameters are the
    command line's options of the same names. Until `save`, the state lies in a temporary folder.

    >>> model = Perchcast(topics=2).partial_fit(["Heavy rain and storms", "The striker scored a goal"])
    >>> [rain] = model.predict(["Rain is forecast"])
    >>> "rain" in model.topics_[rain].words
    True
    """

    def __init__(
        self,
        topics: int | None = None,
        *,
        language: str = "en",
        model: str | None = None,
        concepts: ConceptSource = Settings.concepts,
        resolution: int = Settings.resolution,
        ancestors: int = Settings.ancestors,
        tree_mb: int = Settings.tree_mb,
        seed: int = Settings.seed,
    ) -> None:
        self.topics, self.language, self.model = topics, language, model
        self.concepts, self.resolution = concepts, resolution
        self.ancestors, self.tree_mb, self.seed = ancestors, tree_mb, seed

    def fit(self, X: Texts, y: object = None) -> Self:
        """Start a new tree, and cluster once more when all of `X` is in it."""
        self._open(None)
        offline.renew(self.partial_fit(X)._engine)
        return self

    def partial_fit(self, X: Texts, y: object = None) -> Self:
        """Grow the tree, and re-cluster when that is due. If any of `X` is unusable, none is added."""
        if not self.__sklearn_is_fitted__():
            self._open(None)
        engine = self._engine
        for _ in offline.feed(engine, self._embedded(X)):
            pass
        offline.renew(engine, Flow.PAUSED)
        return self

    def transform(self, X: Texts) -> sparse.csr_array:
        """A row of counts for each transcript, with the tree left as it is.

        Columns are node ids. A grown tree has more of them, and the old ones keep their meaning.
        """
        tree = self._fitted().tree_for_reading()
        codes = [
            tree.code(tree.locate(item.vectors, word_keys(item.words)), self.ancestors)
            for item in self._embedded(X)
        ]
        return code_matrix(codes, tree.nodes)

    def predict(self, X: Texts) -> np.ndarray:
        """Each transcript's topic id, or -1 for one with no content words. Nothing is learned."""
        topics = [each.topic for each in map(self._fitted().predict, self._embedded(X))]
        return np.array([-1 if topic is None else topic for topic in topics], np.int64)

    @property
    def topics_(self) -> dict[int, Topic]:
        """The live topics by id, as `perchcast.topics` would carry them."""
        self._fitted()
        return {topic.topic: topic for topic in self._state.topics.live()}

    def save(self, folder: str | Path, *, overwrite: bool = False) -> None:
        """Write a state that `load` and the commands can open. One already there needs `overwrite`."""
        engine = self._fitted()
        if Path(folder, FILE).exists() and not overwrite:
            raise PerchcastError(f"{folder} already holds a state; pass overwrite=True to replace it")
        engine.commit()
        engine.snapshot()
        copy_state(self._state, Path(folder))

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Open a copy of a state, whether `save`, `discover` or `serve` wrote it."""
        with State(Path(folder)) as state:
            model, stored = identity(state).model, remembered_settings(state)
            chosen = {name: getattr(stored, name) for name in cls().get_params() if hasattr(stored, name)}
            loaded = cls(language=model.language, model=model.name, **chosen)
            loaded._open(state)
        return loaded

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_engine")

    def _fitted(self) -> Engine:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError("call fit, partial_fit or load first")
        return self._engine

    def _open(self, original: State | None) -> None:
        chosen = self.get_params()
        language, model = chosen.pop("language"), chosen.pop("model")
        settings, self._embedder = Settings(**chosen, given=frozenset(chosen)), Embedder(model, language)
        folder = Path(tempfile.mkdtemp(prefix="perchcast-"))
        if original is not None:
            copy_state(original, folder)
        self._state = state = State(folder, write=True)
        weakref.finalize(state, shutil.rmtree, folder, ignore_errors=True)
        self._engine = Engine(state, settings, self._embedder.info)

    def _embedded(self, texts: Texts) -> Iterator[Embedded]:
        if isinstance(texts, str | Mapping):
            raise TypeError("expected a list of transcripts, not a single one")
        messages = ({"text": str(text)} if isinstance(text, str) else text for text in texts)
        transcripts = [parse_message(msgspec.json.encode(each), uuid.uuid4().hex) for each in messages]
        for transcript in transcripts:
            self._embedder.check(transcript)
        return offline.embed_ahead(self._embedder, transcripts)
