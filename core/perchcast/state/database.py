"""The SQLite connection, and the journal of changes made through it."""

import contextlib
import sqlite3
import time
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal

import msgspec

from perchcast.errors import PerchcastError
from perchcast.state.packing import index_terms, terms, unpack_body
from perchcast.state.permissions import keep_group_access, private_file
from perchcast.text.tokens import tokens
from perchcast.text.zones import zone

OLDEST_SQLITE = (3, 27)  # for VACUUM INTO
_BUSY_SECONDS = 30
_SCRUB_SECONDS = 2  # a scrub waits for the disk, and expiry would call for one at every commit
_MOST_FREE = 0.1  # of the file; less than that is soon filled by new input
_PAGES_AT_ONCE = 256  # a few megabytes

Row = Sequence[Any]


class Change(msgspec.Struct):
    """Rows of one table, as the journal holds them. The first field is the key that finds a row.

    Fields are named, so an entry still replays after its table has gained a column.
    """

    action: Literal["put", "update", "delete"]
    table: str
    fields: tuple[str, ...]
    rows: list[Row]


class Database:
    """Every write goes through `change`, so that the journal misses none."""

    def __init__(self, path: Path, *, write: bool) -> None:
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise PerchcastError(
                f"SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later is needed, and this Python has "
                f"{sqlite3.sqlite_version}; use a newer Python build"
            )
        self.path = path
        self.changes: list[Change] = []
        """What was written since the last commit."""
        # A writer that was killed before its scrub has left its log.
        self._erased, self._next_scrub = write and Path(f"{path}-wal").exists(), 0.0
        self._sql = _connect(private_file(path)) if write else _connect_reader(path)
        self.index_terms: dict[bytes, tuple[str, str]] = {}
        """Those of the bodies that are being added, so that the triggers need not work them out again."""
        self._sql.create_function("tokens_of", 1, lambda body: self._terms_of(body)[0])
        self._sql.create_function("terms_of", 1, lambda body: self._terms_of(body)[1])
        self._sql.create_function("casefold", 1, str.casefold)
        self.zone = zone("UTC")
        """Whose days the running totals count."""
        self._sql.create_function("day_start", 1, lambda time: self.zone.day_start(time))
        self._sql.create_function("local", 1, lambda time: self.zone.local(time))
        self._merging = self._shrinking = self._interrupted = False

    def _terms_of(self, packed: bytes) -> tuple[str, str]:
        if packed not in self.index_terms:
            body = unpack_body(packed)
            self.index_terms = {packed: (index_terms(tokens(body.text)), terms(body.leaves))}
        return self.index_terms[packed]

    def query(self, sql: str, *parameters: Any) -> sqlite3.Cursor:
        """Read rows."""
        if self._interrupted:
            raise sqlite3.OperationalError("interrupted")
        return self._sql.execute(sql, parameters)

    def value(self, sql: str, *parameters: Any) -> Any:
        """Read the first column of the first row, if there is one."""
        row = self.query(sql, *parameters).fetchone()
        return row and row[0]

    def column(self, sql: str, *parameters: Any) -> list[Any]:
        """Read the first column of every row."""
        return [row[0] for row in self.query(sql, *parameters)]

    def script(self, sql: str) -> None:
        """Run statements that the journal does not record, such as a schema."""
        self._sql.executescript(sql)

    def change(self, change: Change) -> None:
        """Nothing lasts until `commit`."""
        if change.rows:
            self._sql.executemany(_statement(change.action, change.table, change.fields), change.rows)
            self.changes.append(change)

    def put(self, table: str, fields: Sequence[str], rows: Iterable[Row]) -> None:
        """Add rows, or overwrite these fields of the rows that have their keys."""
        self.change(Change("put", table, tuple(fields), list(rows)))

    def update(self, table: str, fields: Sequence[str], rows: Iterable[Row]) -> None:
        """Set the other fields wherever the first has the row's value."""
        self.change(Change("update", table, tuple(fields), list(rows)))

    def delete(self, table: str, field: str, keys: Iterable[Any]) -> None:
        """Remove the rows in which a field has one of these values."""
        self.change(Change("delete", table, (field,), [(key,) for key in keys]))

    def commit(self) -> None:
        """Commit the changes to disk, all or none."""
        self._sql.commit()
        self._erased |= any((each.action, each.table) == ("delete", "transcripts") for each in self.changes)
        self.changes = []
        self.scrub()

    def scrub(self) -> None:
        """Empty the write-ahead log, if it holds deleted text. A reader that needs it defers this."""
        if self._erased and not self.changes and time.monotonic() >= self._next_scrub:
            self._sql.execute("PRAGMA busy_timeout = 0")
            self._erased = bool(self.value("PRAGMA wal_checkpoint(TRUNCATE)"))  # its first column is "busy"
            self._sql.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")
            self._next_scrub = 0 if self._erased else time.monotonic() + _SCRUB_SECONDS

    def purge_index(self) -> None:
        """Merge the inverted index, which until then only marks deleted words. Call it after a commit."""
        self.query("INSERT INTO postings (postings) VALUES ('optimize')")
        self._sql.commit()
        self._erased = True

    def compact(self) -> None:
        """Call it after a commit."""
        self.purge_index()
        self._sql.execute("VACUUM")
        self._erased, self._next_scrub = True, 0
        self.scrub()

    def shrink(self) -> bool:
        """Give some free room back to the disk, once there is much. Returns whether more is waiting.

        The inverted indexes only mark what is deleted, so they are merged first. Call it after a commit.
        """
        free, pages = self.value("PRAGMA freelist_count"), self.value("PRAGMA page_count")
        begins = not self._shrinking and free > max(_PAGES_AT_ONCE, _MOST_FREE * pages)
        if self.changes or not (begins or self._shrinking):
            return False
        if begins or self._merging:
            # A negative number starts a merge of everything. Fewer than two changes say that it is done.
            pages = -_PAGES_AT_ONCE if begins else _PAGES_AT_ONCE
            self._shrinking, self._merging = True, False
            for index in ("postings", "leaf_postings"):
                before = self._sql.total_changes
                self.query(f"INSERT INTO {index} ({index}, rank) VALUES ('merge', ?)", pages)
                self._merging |= self._sql.total_changes - before >= 2
            self._sql.commit()
        else:
            self.script(f"PRAGMA incremental_vacuum({_PAGES_AT_ONCE})")
            self._shrinking = free > _PAGES_AT_ONCE
            self._erased |= not self._shrinking  # the file is cut when the log is next emptied
        return True

    def check(self) -> None:
        """Read every page, and raise `sqlite3.DatabaseError` if the structure is damaged."""
        for verdict in self.column("PRAGMA quick_check(10)"):
            # SQLite 3.44.0 to 3.45.0 write in order to check an FTS5 index, which a reader may not do.
            if verdict != "ok" and not verdict.endswith("attempt to write a readonly database"):
                raise sqlite3.DatabaseError(" ".join(verdict.split()))

    def interrupt(self) -> None:
        """Make another thread's query fail, and every later one."""
        self._interrupted = True
        with contextlib.suppress(sqlite3.ProgrammingError):  # it has just been closed
            self._sql.interrupt()

    def copy_to(self, path: Path) -> None:
        """Write the last commit to a new file, without the index's deleted words.

        The writer need not stop.
        """
        with contextlib.closing(_connect_reader(self.path)) as source:
            source.execute("VACUUM INTO ?", [str(private_file(path))])
        with contextlib.closing(_connect(path)) as copy:
            if copy.execute("SELECT 1 FROM sqlite_master WHERE name = 'postings'").fetchone():
                copy.executescript(
                    "PRAGMA secure_delete = ON; INSERT INTO postings (postings) VALUES ('optimize')"
                )

    def close(self) -> None:
        """Drop what was not committed."""
        self._sql.close()


def one_of(column: str) -> str:
    """A condition whose one parameter is an `as_list`, since SQLite limits the number of parameters."""
    return f"{column} IN (SELECT value FROM json_each(?))"


def as_list(values: Iterable[int] | Iterable[str]) -> str:
    """The parameter for `one_of`."""
    return msgspec.json.encode(list(values)).decode()


def storable(text: str) -> str:
    """A command line can hold lone surrogates, which SQLite refuses."""
    return text.encode(errors="replace").decode()


def replace_database(new: Path, path: Path) -> None:
    """Put a closed database in the place of another, whose log must never meet the new file."""
    for suffix in ("-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)
    keep_group_access(path, new)
    new.replace(path)


def is_damage(error: BaseException) -> bool:
    """A full disk or a missing permission is no damage. Python raises subclasses for those."""
    return type(error) is sqlite3.DatabaseError


def _connect(path: Path, options: str = "") -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?{options}"
    return sqlite3.connect(uri, timeout=_BUSY_SECONDS, check_same_thread=False, uri=True)


def _connect_reader(path: Path) -> sqlite3.Connection:
    """SQLite makes two files beside a database even to read it, unless it is told that nobody writes."""
    connection = _connect(path)
    try:
        connection.execute("PRAGMA user_version")
    except sqlite3.DatabaseError as error:
        connection.close()
        read_only = error.sqlite_errorname.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN"))
        if not read_only or Path(f"{path}-wal").exists():  # which holds commits that would be missed
            raise
        return _connect(path, "immutable=1")
    return connection


@cache
def _statement(action: str, table: str, fields: tuple[str, ...]) -> str:
    if not all(name.isidentifier() for name in (table, *fields)):  # they may come from Kafka
        raise PerchcastError(f"the journal is damaged: {table!r} with {fields!r} names no table")
    key, *others = quoted = [f'"{field}"' for field in fields]
    assignments = ", ".join(f"{field} = ?{place}" for place, field in enumerate(others, 2))
    if action == "update":
        return f"UPDATE {table} SET {assignments} WHERE {table}.{key} = ?1"
    if action == "delete":
        return f"DELETE FROM {table} WHERE {table}.{key} = ?1"
    values = ", ".join(f"?{place}" for place in range(1, len(fields) + 1))
    return (
        f"INSERT INTO {table} ({', '.join(quoted)}) VALUES ({values}) "
        f"ON CONFLICT ({key}) DO UPDATE SET {assignments}"
    )
