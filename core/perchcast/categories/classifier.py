"""Give segments their categories, knowing nothing of those but their names and descriptions."""

from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray

from perchcast.concepts.batch import unit
from perchcast.settings import Categories
from perchcast.state.store import State
from perchcast.text.transcript import Transcript
from perchcast.vectors.model import ModelInfo

Matrix = NDArray[np.float32]

_KEY = "categories"
_MIN_COSINE = 0.05


@dataclass(frozen=True)
class Classifier:
    """A row for each category."""

    name_vectors: Matrix

    @classmethod
    def learn(
        cls, vectors: Matrix, categories: Categories, model: ModelInfo, previous: "Classifier | None"
    ) -> "Classifier":
        """`previous` is for the same list, and spares loading the model."""
        return cls(previous.name_vectors if previous else name_vectors(categories, model))

    def predict(self, vectors: Matrix) -> list[int | None]:
        """Each segment's place on the list, or None where no category fits."""
        cosines = vectors @ self.name_vectors.T
        return [int(row.argmax()) if row.max() >= _MIN_COSINE else None for row in cosines]

    @staticmethod
    def save(classifier: "Classifier | None", state: State) -> None:
        if classifier:
            state.arrays.set(_KEY, asdict(classifier))
        elif state.arrays.get(_KEY):
            state.arrays.delete(_KEY)

    @classmethod
    def load(cls, state: State) -> "Classifier | None":
        return cls(**arrays) if (arrays := state.arrays.get(_KEY)) else None


def name_vectors(categories: Categories, model: ModelInfo) -> Matrix:
    """Each category as the mean word vector of its name and description."""
    from perchcast.vectors.embedder import Embedder

    texts = [Transcript(id=name, text=f"{name}: {description}") for name, description in categories]
    embedded = Embedder(model.pinned_name, model.language, threads=1).embed(texts)
    return unit(np.stack([each.vectors.sum(axis=0, dtype=np.float32) for each in embedded]))
