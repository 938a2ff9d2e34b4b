"""The parts of an engine that take long to load. A standby keeps these up to date with the journal."""

from cachetools import LRUCache

from perchcast.engine.groups import load_recent
from perchcast.state.identity import identity
from perchcast.state.snapshots import capacity, catch_up, load_tree
from perchcast.state.store import State
from perchcast.stories.recent import Recent
from perchcast.watches.features import Features

_CACHED_FEATURES = 20_000  # about 40 MB


class WarmState:
    """The tree and the recent segments. Once an engine has them, nothing else may change them."""

    def __init__(self, state: State, tree_mb: int | None = None) -> None:
        self.tree, self.recent = load_tree(state, tree_mb), Recent(identity(state).model.dimensions)
        self.features: LRUCache[int, Features] = LRUCache(_CACHED_FEATURES)
        """For the watches by meaning. A segment's never change."""
        load_recent(state, self.recent)

    def catch_up(self, state: State, tree_mb: int | None = None) -> None:
        """To a later commit of the same state. Without a budget, the tree has the one that is stored."""
        if self.tree.capacity != capacity(state, tree_mb):
            self.tree = load_tree(state, tree_mb)
        catch_up(state, self.tree)
        load_recent(state, self.recent)
