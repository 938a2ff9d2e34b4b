"""Load the tree from its newest sound snapshot, plus the leaves that the database has gained since."""

import logging
import shutil
import threading
import zlib
from pathlib import Path

import numpy as np
import safetensors
from safetensors.numpy import save_file

from perchcast.codes.arrays import bytes_per_leaf, used
from perchcast.codes.tree import Tree
from perchcast.errors import PerchcastError
from perchcast.state.identity import identity, remembered_settings
from perchcast.state.store import FILE, State
from perchcast.text.words import word_keys

log = logging.getLogger(__name__)

_FORMAT = "1"  # of the snapshot files, which the state's later formats did not change
_KEPT = 2
_REGROWN_AT_ONCE = 20_000


def save_snapshot(state: State, tree: Tree) -> None:
    """Write the tree's arrays, which must hold only committed leaves."""
    path = state.folder / f"tree-{tree.leaves:010}.safetensors"
    if path.exists() or not tree.leaves:
        return
    arrays = used(tree.arrays)
    partial = state.folder / "tree.partial"
    try:
        save_file(arrays, partial, _stamp(state, arrays))
        shutil.copymode(state.folder / FILE, partial)
        partial.replace(path)  # one torn by a power cut fails its checksum
    except safetensors.SafetensorError as error:
        raise OSError(f"cannot write a snapshot in {state.folder}: {error}") from error
    finally:
        partial.unlink(missing_ok=True)
    for old in snapshots(state.folder)[_KEPT:]:
        old.unlink()


def load_tree(state: State, tree_mb: int | None = None) -> Tree:
    """The tree as of the last commit. Without a budget, it keeps the one that it was last written with."""
    dimensions, leaves = identity(state).model.dimensions, len(state.leaves)
    most = capacity(state, tree_mb)
    for path in snapshots(state.folder):
        tree = Tree(dimensions, most)
        if _restore(state, path, tree, leaves):
            break
        if state.writable:
            log.warning("%s is damaged or foreign; using the snapshot before it", path)
            path.unlink()
    else:
        tree = Tree(dimensions, most)
    catch_up(state, tree)
    return tree


def capacity(state: State, tree_mb: int | None) -> int:
    """How many leaves fit this budget, or else the stored one."""
    tree_mb = tree_mb or remembered_settings(state).tree_mb
    require_budget(state, tree_mb)
    return tree_mb * 2**20 // bytes_per_leaf(identity(state).model.dimensions)


def catch_up(state: State, tree: Tree) -> None:
    """Add the leaves that the database has and the tree lacks."""
    while rows := state.leaves.between(tree.leaves, min(tree.leaves + _REGROWN_AT_ONCE, tree.capacity)):
        points = np.frombuffer(b"".join(row.point for row in rows), np.int8).reshape(len(rows), -1)
        siblings = np.array([row.sibling for row in rows], np.int32)
        tree.regrow(points, word_keys([row.word for row in rows]), siblings)


class OverBudget(PerchcastError):
    """The tree is larger than --tree-mb allows."""


def require_budget(state: State, tree_mb: int) -> None:
    """Refuse a budget that the tree has outgrown."""
    needed = (leaves := len(state.leaves)) and leaves * bytes_per_leaf(identity(state).model.dimensions)
    if needed > tree_mb * 2**20:
        raise OverBudget(
            f"the tree in {state.folder} has outgrown this budget; "
            f"give --tree-mb {needed // 2**20 + 1} or more"
        )


def snapshots(folder: Path) -> list[Path]:
    """The newest first."""
    return sorted(folder.glob("tree-*.safetensors"), reverse=True)


def _restore(state: State, path: Path, tree: Tree, most_leaves: int) -> bool:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            tree.arrays.size[:] = file.get_tensor("size")
            if not 0 < tree.leaves <= most_leaves:
                return False
            arrays = used(tree.arrays)
            for name, array in arrays.items():
                for row in range(0, len(array), _REGROWN_AT_ONCE):  # in parts, so as not to hold it twice
                    end = min(row + _REGROWN_AT_ONCE, len(array))
                    array[row:end] = file.get_slice(name)[row:end]
            return file.metadata() == _stamp(state, arrays)
    except (safetensors.SafetensorError, OSError, ValueError):
        return False


def _stamp(state: State, arrays: dict[str, np.ndarray]) -> dict[str, str]:
    """Ties a snapshot to its contents, and to the history of this very database."""
    [last] = state.leaves.many([len(arrays["points"]) - 1])
    checksum = zlib.crc32(last.point, last.sibling)
    for array in arrays.values():
        checksum = zlib.crc32(array.data, checksum)
    return {"format": _FORMAT, "tree_id": identity(state).tree_id, "crc32": f"{checksum:08x}"}


class TreeCopy:
    """A reader's copy of a tree that another process may be growing. Call it for the last commit's tree."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._held: tuple[object, Tree] | None = None
        self._lock = threading.Lock()

    def __call__(self) -> Tree:
        with self._lock, State(self._folder, upgrade=False) as state:
            made_as = identity(state).tree_id, remembered_settings(state).tree_mb
            # A restored state has fewer leaves than the copy.
            if self._held is None or self._held[0] != made_as or self._held[1].leaves > len(state.leaves):
                self._held = made_as, load_tree(state)
            catch_up(state, self._held[1])
            return self._held[1]
