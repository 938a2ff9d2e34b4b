"""A reader's copy of a tree that another process may be growing."""

import threading
from pathlib import Path

from perchcast.codes.tree import Tree
from perchcast.state.database import Database
from perchcast.state.identity import identity
from perchcast.state.snapshots import catch_up, load_tree


class FollowedTree:
    """Call it for the tree as of the last commit."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._held: tuple[object, Tree] | None = None
        self._lock = threading.Lock()

    def __call__(self) -> Tree:
        with self._lock, Database(self._folder) as db:
            made_as = identity(db).tree_id, db.note("settings")["tree_mb"]
            leaves = db.value("SELECT coalesce(max(leaf) + 1, 0) FROM leaves")  # fewer after a restore
            if self._held is None or self._held[0] != made_as or self._held[1].leaves > leaves:
                self._held = made_as, load_tree(db)
            catch_up(db, self._held[1])
            return self._held[1]
