"""A state folder, opened: one writer, and any number of readers that see only what it has committed."""

import contextlib
import logging
import tempfile
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

import msgspec
from filelock import AcquireReturnProxy, FileLock, Timeout

from perchcast.errors import PerchcastError
from perchcast.state import migration
from perchcast.state.airtime import Airtime
from perchcast.state.alerts import Alerts
from perchcast.state.chances import Chances
from perchcast.state.database import Change, Database, is_damage, replace_database
from perchcast.state.edits import Edits
from perchcast.state.groups import Groups, Kind, Stories, Storylines
from perchcast.state.index import Index
from perchcast.state.leaves import Leaves
from perchcast.state.names import Names
from perchcast.state.notes import ZONE, Arrays, Notes
from perchcast.state.permissions import private_folder
from perchcast.state.segments import Segments
from perchcast.state.sent import Deletions, Erasures, Placements, SentMentions
from perchcast.state.topics import Topics
from perchcast.state.transcripts import Transcripts
from perchcast.text.zones import Zone, zone

log = logging.getLogger(__name__)

FORMAT = 4
FILE = "state.sqlite"
MOST_BYTES_CHECKED_AT_START = 128 * 2**20  # a fraction of a second
_UPGRADED = "upgrade.partial"


class Damaged(PerchcastError):
    """The file is not a readable state."""


class InUse(PerchcastError):
    """Another process is writing this state."""


class NoState(PerchcastError):
    """Nothing has been written to the folder."""


class State:
    """A writer upgrades an older format. A reader leaves it alone, and reads an upgraded copy.

    With `upgrade` off, a reader makes no copy, and may use only `notes` and `leaves`, which every format has.
    """

    def __init__(
        self, folder: Path, *, write: bool = False, upgrade: bool = True, check: bool = True
    ) -> None:
        self.folder, self.writable = folder, write
        self.checked = False
        """Whether `check` ran at the opening. It does for a writer, if the state is small."""
        self._exit = contextlib.ExitStack()
        try:
            self._db = db = self._open_writer(check) if write else self._open_reader(upgrade)
        except BaseException as error:
            self.close()
            if is_damage(error):
                raise Damaged(f"{folder / FILE} is damaged ({error}); restore a backup") from error
            raise
        self.notes, self.arrays, self.leaves = Notes(db), Arrays(db), Leaves(db)
        self.transcripts, self.segments, self.index = Transcripts(db), Segments(db), Index(db)
        self.placements, self.deletions, self.mentions = Placements(db), Deletions(db), SentMentions(db)
        self.topics, self.stories, self.airtime = Topics(db), Stories(db), Airtime(db)
        self.storylines, self.names, self.edits = Storylines(db), Names(db), Edits(db)
        self.alerts, self.erasures, self.chances = Alerts(db), Erasures(db), Chances(db)
        if db.value("PRAGMA user_version") == FORMAT:
            db.zone = zone(db.value("SELECT zone FROM totals_zone") or "UTC")

    @property
    def zone(self) -> Zone:
        """Where its days begin, and whose clocks the times that name no zone are read by."""
        return self._db.zone

    def groups(self, kind: Kind) -> Groups[Any]:
        return self.stories if kind == "story" else self.storylines

    def set_zone(self, name: str | None) -> None:
        self.notes.set(ZONE, name)
        self._follow_zone()

    def _follow_zone(self) -> None:
        if (name := self.notes.get(ZONE, str) or "UTC") != self.zone.name:
            self.airtime.count_again(zone(name))

    def purge_index(self) -> None:
        """Take erased words out of the index's files.

        It reads the whole index, so call it after erasures alone.
        """
        self._db.purge_index()

    def freeze(self) -> None:
        """From now on, a reader sees one commit, while the writer goes on."""
        self._db.query("BEGIN")

    def journal_entry(self) -> bytes:
        """Everything written since the last commit, for `replay` to repeat on a copy of that commit."""
        return msgspec.msgpack.encode((FORMAT, self._db.changes))

    def replay(self, entry: bytes) -> None:
        """Repeat what `journal_entry` recorded, in this or an older format."""
        version, changes = msgspec.msgpack.decode(entry, type=tuple[int, msgspec.Raw])
        if version > FORMAT:
            raise PerchcastError(f"the journal has format {version}, and this Perchcast reads up to {FORMAT}")
        if version < FORMAT:
            migration.replay(self._db, version, changes)
        else:
            for change in msgspec.msgpack.decode(changes, type=list[Change]):
                self._db.change(change)
        self._follow_zone()

    @property
    def changed(self) -> bool:
        """Whether there is anything to commit."""
        return bool(self._db.changes)

    def commit(self) -> None:
        """Commit the changes to disk, all or none."""
        self._db.commit()

    def scrub(self) -> None:
        """Overwrite deleted text that an earlier commit had to leave in the files. Call it when idle."""
        self._db.scrub()

    def compact(self) -> None:
        """Write the file anew. SQLite overwrites a deleted row, but rarely keeps a stale copy elsewhere."""
        self._db.compact()

    def shrink(self) -> bool:
        """Give some free room back to the disk. Returns whether it did, and so should be called again."""
        return self._db.shrink()

    def check(self) -> None:
        """Read the whole file, and raise `sqlite3.DatabaseError` if its structure is damaged."""
        self._db.check()

    def interrupt(self) -> None:
        """Make another thread's query or `check` fail, and every later one."""
        self._db.interrupt()

    def copy_to(self, path: Path) -> None:
        """Write the last commit to a new file, which is a whole state. The writer need not stop."""
        self._db.copy_to(path)

    def close(self) -> None:
        """Drop what was not committed, and let another writer in."""
        self._exit.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _connect(self, path: Path) -> tuple[Database, int]:
        db = self._exit.enter_context(contextlib.closing(Database(path, write=self.writable)))
        if (found := db.value("PRAGMA user_version")) > FORMAT:
            raise PerchcastError(
                f"{self.folder} has state format {found}, and this Perchcast reads up to {FORMAT}; upgrade it"
            )
        return db, found

    def _open_writer(self, check: bool) -> Database:
        self._exit.enter_context(writer_lock(self.folder))
        db, found = self._connect(path := self.folder / FILE)
        if 0 < found < FORMAT:
            log.info("Upgrading %s from state format %d", self.folder, found)
            _upgrade(db, upgraded := self.folder / _UPGRADED)
            db.query("COMMIT")
            if db.value("PRAGMA wal_checkpoint(TRUNCATE)"):  # so that the old file is whole without its log
                raise InUse(f"another process is reading {self.folder}; stop it until the upgrade is done")
            db.close()
            replace_database(upgraded, path)
            db, found = self._connect(path)
        _set_up(db, new=not found)
        self.checked = check and path.stat().st_size <= MOST_BYTES_CHECKED_AT_START
        if self.checked:
            db.check()
        return db

    def _open_reader(self, upgrade: bool) -> Database:
        if not (path := self.folder / FILE).exists():
            raise NoState(f"{self.folder} holds no state; give --state the folder that was written")
        db, found = self._connect(path)
        if not found:
            raise NoState(f"{self.folder} holds no state yet")
        if found < FORMAT and upgrade:
            written = [(each.st_size, each.st_mtime_ns) for each in map(Path.stat, _data_files(path))]
            self._copy = _upgraded_copy(path.resolve(), tuple(written))  # it lasts while this holds it
            db, _ = self._connect(Path(self._copy.name, FILE))
        db.script("PRAGMA query_only = ON")
        return db


def writer_lock(folder: Path) -> AcquireReturnProxy:
    """Keep other writers out of a folder, which is made if need be."""
    private_folder(folder)
    try:
        return FileLock(folder / "lock", thread_local=False).acquire(timeout=0)
    except Timeout:
        raise InUse(f"another process is writing {folder}; stop it first") from None


def _set_up(db: Database, *, new: bool) -> None:
    if new:  # these can be chosen only before anything is written
        db.script("PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL;")
    db.script(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;"
        "PRAGMA cache_size = -32000; PRAGMA journal_size_limit = 67108864; PRAGMA secure_delete = ON;"
    )
    if new:
        schema = files(__package__).joinpath("schema.sql").read_text("utf-8")
        db.script(f"BEGIN; {schema} PRAGMA user_version = {FORMAT}; COMMIT;")
    Index(db).bring_up_to_date()


def _upgrade(old: Database, path: Path) -> None:
    """Write the state to a new file, so that an upgrade that fails or is killed leaves the old one whole."""

    def remove() -> None:
        for file in path.parent.glob(f"{path.name}*"):
            file.unlink()

    remove()
    try:
        with contextlib.closing(Database(path, write=True)) as new:
            _set_up(new, new=True)
            migration.migrate(old, new, old.value("PRAGMA user_version"))
            new.value("PRAGMA wal_checkpoint(TRUNCATE)")  # closing would do it too, but hide a full disk
    except BaseException:
        remove()
        raise


def _data_files(path: Path) -> list[Path]:
    return [each for each in (path, Path(f"{path}-wal")) if each.exists() and each.stat().st_size]


@lru_cache(1)  # the page opens the state anew for each request
def _upgraded_copy(path: Path, written: object) -> tempfile.TemporaryDirectory[str]:
    copy = tempfile.TemporaryDirectory(prefix="perchcast-")
    log.info("%s has an older format, so a temporary copy is upgraded and read", path.parent)
    with contextlib.closing(Database(path, write=False)) as original:
        _upgrade(original, Path(copy.name, FILE))
    return copy
