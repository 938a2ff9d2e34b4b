"""An engine whose parts a test or a benchmark can look at."""

from perchcast.engine import Engine


class OpenEngine(Engine):
    @property
    def state(self):
        return self._state

    @property
    def tree(self):
        return self._tree
