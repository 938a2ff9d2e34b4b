"""A state holds its owner's transcripts, so nobody else may read what is created for it."""

import stat
from pathlib import Path


def private_folder(path: Path) -> None:
    """One that exists keeps its mode."""
    path.mkdir(stat.S_IRWXU, parents=True, exist_ok=True)


def private_file(path: Path) -> Path:
    """Create it empty, unless it exists. SQLite gives its log the database's mode."""
    if not path.exists():
        path.touch(stat.S_IRUSR | stat.S_IWUSR)
    return path


def keep_group_access(old: Path, new: Path) -> None:
    """For a file that replaces another. A mode that lets everyone read was a default, and is not kept."""
    if old.exists() and not (mode := stat.S_IMODE(old.stat().st_mode)) & stat.S_IRWXO:
        new.chmod(mode)
