"""Load the tree from its newest sound snapshot, plus the leaves that the database has gained since."""

import logging
import zlib
from pathlib import Path

import numpy as np
import safetensors
from safetensors.numpy import save_file

from perchcast.codes.arrays import bytes_per_leaf, used
from perchcast.codes.tree import Tree
from perchcast.errors import PerchcastError
from perchcast.state.database import FORMAT, Database
from perchcast.state.identity import identity
from perchcast.text.words import word_keys

log = logging.getLogger(__name__)

_KEPT = 2
_REGROWN_AT_ONCE = 20_000


def save_snapshot(db: Database, tree: Tree) -> None:
    """Write the tree's arrays, which must hold only committed leaves."""
    path = db.folder / f"tree-{tree.leaves:010}.safetensors"
    if path.exists() or not tree.leaves:
        return
    arrays = used(tree.arrays)
    partial = db.folder / "tree.partial"
    try:
        save_file(arrays, partial, _stamp(db, arrays))
        partial.replace(path)  # one torn by a power cut fails its checksum
    except safetensors.SafetensorError as error:
        raise OSError(f"cannot write a snapshot in {db.folder}: {error}") from error
    finally:
        partial.unlink(missing_ok=True)
    for old in snapshots(db.folder)[_KEPT:]:
        old.unlink()


def load_tree(db: Database, tree_mb: int | None = None) -> Tree:
    """The tree as of the last commit. Without a budget, it keeps the one that it was last written with."""
    dimensions, leaves = identity(db).model.dimensions, _leaf_count(db)
    capacity = (tree_mb or db.note("settings")["tree_mb"]) * 2**20 // bytes_per_leaf(dimensions)
    if leaves > capacity:
        needed = leaves * bytes_per_leaf(dimensions) // 2**20 + 1
        raise PerchcastError(
            f"the tree in {db.folder} has outgrown this budget; give --tree-mb {needed} or more"
        )
    for path in snapshots(db.folder):
        tree = Tree(dimensions, capacity)
        if _restore(db, path, tree, leaves):
            break
        if db.writable:
            log.warning("%s is damaged or foreign; using the snapshot before it", path)
            path.unlink()
    else:
        tree = Tree(dimensions, capacity)
    catch_up(db, tree)
    return tree


def catch_up(db: Database, tree: Tree) -> None:
    """Add the leaves that the database has and the tree lacks."""
    sql = "SELECT sibling, word, point FROM leaves WHERE leaf >= ? AND leaf < ? ORDER BY leaf LIMIT ?"
    while rows := db.query(sql, tree.leaves, tree.capacity, _REGROWN_AT_ONCE).fetchall():
        siblings, words, points = zip(*rows, strict=True)
        matrix = np.frombuffer(b"".join(points), np.int8).reshape(len(rows), -1)
        tree.regrow(matrix, word_keys(words), np.array(siblings, np.int32))


def _leaf_count(db: Database) -> int:
    return db.value("SELECT coalesce(max(leaf) + 1, 0) FROM leaves")


def snapshots(folder: Path) -> list[Path]:
    """The newest first."""
    return sorted(folder.glob("tree-*.safetensors"), reverse=True)


def _restore(db: Database, path: Path, tree: Tree, most_leaves: int) -> bool:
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
            return file.metadata() == _stamp(db, arrays)
    except (safetensors.SafetensorError, OSError, ValueError):
        return False


def _stamp(db: Database, arrays: dict[str, np.ndarray]) -> dict[str, str]:
    """Ties a snapshot to its contents, and to the history of this very database."""
    sibling, point = db.query(
        "SELECT sibling, point FROM leaves WHERE leaf = ?", len(arrays["points"]) - 1
    ).fetchone()
    checksum = zlib.crc32(point, sibling)
    for array in arrays.values():
        checksum = zlib.crc32(array.data, checksum)
    return {"format": str(FORMAT), "tree_id": identity(db).tree_id, "crc32": f"{checksum:08x}"}
