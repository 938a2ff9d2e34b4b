"""An engine whose parts a test or a benchmark can look at."""

from harness import invented
from perchcast.engine.pipeline import Engine


class OpenEngine(Engine):
    def __init__(self, state, settings, model):
        super().__init__(state, settings, model, invented.Embedder if model == invented.MODEL else None)

    @property
    def state(self):
        return self._state

    @property
    def tree(self):
        return self._tree
