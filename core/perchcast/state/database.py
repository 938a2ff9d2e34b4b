"""The SQLite file that holds a whole state, and the record of changes made to it."""

import contextlib
import sqlite3
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
from filelock import AcquireReturnProxy, FileLock, Timeout

from perchcast.errors import PerchcastError

FORMAT = 1
FILE = "state.sqlite"

# Every way to change a state. Journals store these names, so a released name keeps its parameters.
_STATEMENTS = {
    "note": "INSERT OR REPLACE INTO notes VALUES (?, ?)",
    "forget_note": "DELETE FROM notes WHERE key = ?",
    "leaf": "INSERT INTO leaves VALUES (?, ?, ?, ?)",
    "transcript": "INSERT INTO transcripts VALUES (?, ?, ?, ?, ?, ?, ?)",
    "restamp": "UPDATE transcripts SET stamp = ?2 WHERE id = ?1",
    "forget": "DELETE FROM transcripts WHERE id = ?",
    "pending": "INSERT INTO pending VALUES (?, ?)",
    "settled": "DELETE FROM pending WHERE id = ?",
    "segment": "INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    "segment_topic": "UPDATE segments SET topic = ?2 WHERE segment = ?1",
    "topic": "INSERT OR REPLACE INTO topics VALUES (?, ?)",
    "story": "INSERT OR REPLACE INTO stories VALUES (?, ?, ?, ?)",
    "forget_stories": "DELETE FROM stories WHERE updated < ?",
    "arrays": "INSERT OR REPLACE INTO arrays VALUES (?, ?)",
}

Row = Sequence[Any]


class Damaged(PerchcastError):
    """The file is not a readable state."""


class InUse(PerchcastError):
    """Another process is writing this state."""


class NoState(PerchcastError):
    """Nothing has been written to the folder."""


class Database:
    """One writer, and any number of readers that see only what it has committed."""

    def __init__(self, folder: Path, *, write: bool = False) -> None:
        self.folder, self.writable = folder, write
        self._changes: list[tuple[str, list[Row]]] = []
        self._exit = contextlib.ExitStack()
        try:
            self._open(write)
        except BaseException:
            self.close()
            raise

    def _open(self, write: bool) -> None:
        path = self.folder / FILE
        if write:
            self._exit.enter_context(writer_lock(self.folder))
        elif not path.exists():
            raise NoState(f"{self.folder} holds no state; give --state the folder that was written")
        self._sql = sqlite3.connect(path, timeout=30, check_same_thread=False)
        self._exit.callback(self._sql.close)
        self._sql.create_function("terms", 1, terms, deterministic=True)
        try:
            self._check(write)
        except sqlite3.OperationalError:  # a full disk or a missing permission is not damage
            raise
        except sqlite3.DatabaseError as error:
            raise Damaged(f"{path} is damaged ({error}); restore a backup") from error

    def _check(self, write: bool) -> None:
        found = self.value("PRAGMA user_version")
        if found > FORMAT:
            raise PerchcastError(
                f"{self.folder} has state format {found}, and this Perchcast reads up to {FORMAT}; upgrade it"
            )
        if not write:
            if not found:
                raise NoState(f"{self.folder} holds no state yet")
            self._sql.execute("PRAGMA query_only = ON")
            return
        self._sql.executescript(
            "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "PRAGMA foreign_keys = ON; PRAGMA cache_size = -32000; PRAGMA journal_size_limit = 67108864;"
        )
        if not found:
            schema = files(__package__).joinpath("schema.sql").read_text("utf-8")
            self._sql.executescript(f"BEGIN; {schema} PRAGMA user_version = {FORMAT}; COMMIT;")
        elif (verdict := self.value("PRAGMA quick_check(1)")) != "ok":
            raise sqlite3.DatabaseError(" ".join(verdict.split()))

    def query(self, sql: str, *parameters: Any) -> sqlite3.Cursor:
        """Read rows."""
        return self._sql.execute(sql, parameters)

    def value(self, sql: str, *parameters: Any) -> Any:
        """Read the first column of the first row, if there is one."""
        row = self.query(sql, *parameters).fetchone()
        return row and row[0]

    def write(self, statement: str, rows: Iterable[Row]) -> None:
        """Change the state. Nothing lasts until `commit`."""
        if rows := list(rows):
            self._sql.executemany(_STATEMENTS[statement], rows)
            self._changes.append((statement, rows))

    def note(self, key: str, default: Any = None) -> Any:
        """Read a small JSON value."""
        value = self.value("SELECT value FROM notes WHERE key = ?", key)
        return default if value is None else msgspec.json.decode(value)

    def set_note(self, key: str, value: Any) -> None:
        """Write a small JSON value."""
        self.write("note", [(key, msgspec.json.encode(value))])

    def changes(self) -> bytes:
        """Everything written since the last commit, for `apply` to repeat on a copy of that commit."""
        return msgspec.msgpack.encode((FORMAT, self._changes))

    def apply(self, changes: bytes) -> None:
        """Repeat what `changes` recorded."""
        version, statements = msgspec.msgpack.decode(changes)
        if version > FORMAT:
            raise PerchcastError(f"the journal has format {version}, and this Perchcast reads up to {FORMAT}")
        for statement, rows in statements:
            self.write(statement, rows)

    def commit(self) -> None:
        """Make every change last, or none."""
        self._sql.commit()
        self._changes = []

    def copy_to(self, path: Path) -> None:
        """Write the last commit to a new file, which is a whole state. The writer need not stop."""
        with contextlib.closing(sqlite3.connect(self.folder / FILE, timeout=30)) as source:  # not query-only
            source.execute("VACUUM INTO ?", [str(path)])

    def close(self) -> None:
        """Drop what was not committed, and let another writer in."""
        self._exit.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def writer_lock(folder: Path) -> AcquireReturnProxy:
    """Keep other writers out of a folder, which is made if need be."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(folder / "lock", thread_local=False).acquire(timeout=0)
    except Timeout:
        raise InUse(f"another process is writing {folder}; stop it first") from None


def terms(leaves: bytes) -> str:
    """The `code` column of the inverted index."""
    return " ".join(map(str, np.frombuffer(leaves, "<i4").tolist()))
