"""Copy a state of an older format into an empty database, and replay older journal entries.

A migration only reshapes rows. Migrating and then replaying an entry gives the same state as replaying it
first. So a folder, a backup or a checkpoint can be migrated wherever in the journal it stands, and the
migration itself is not journalled. What must be computed is left to `engine/upgrading.py`, which is.
"""

import logging
import time

import msgspec

from perchcast.state import format_1, format_2, format_3
from perchcast.state.airtime import Airtime
from perchcast.state.database import Change, Database
from perchcast.state.notes import UNSCRUBBED, UPGRADE, ZONE, Notes
from perchcast.text.zones import zone

log = logging.getLogger(__name__)

_ROWS_AT_ONCE, _PROGRESS_SECONDS = 5000, 10
_LATER_FORMATS = {2: format_2, 3: format_3}  # their journal entries name their tables and fields


def migrate(old: Database, new: Database, version: int) -> None:
    """`old` is only read."""
    old.query("BEGIN")
    if version >= 3:
        Airtime(new).count_again(zone(Notes(old).get(ZONE, str) or "UTC"))
    reported = time.monotonic()
    tables = {1: format_1.TABLES, 2: format_3.TABLES, 3: format_3.TABLES + format_3.TABLES_SINCE_FORMAT_3}
    for table in tables[version]:
        total, done = old.value(f"SELECT count(*) FROM {table}"), 0
        rows = old.query(f"SELECT * FROM {table}")
        fields = tuple(name for name, *_ in rows.description)
        while part := rows.fetchmany(_ROWS_AT_ONCE):
            if version == 1:
                format_1.replay(new, [(format_1.TABLES[table], part)])
            else:
                _LATER_FORMATS[version].replay(new, [Change("put", table, fields, part)])
            new.commit()
            done += len(part)
            if time.monotonic() - reported >= _PROGRESS_SECONDS:
                reported = time.monotonic()
                log.info("Upgrading the state: %d of %d %s", done, total, table)
    if version == 1:
        format_1.restore_event_times(old, new)
    if version < 3:
        Notes(new).set(UPGRADE, {})
    Notes(new).set(UNSCRUBBED, 0)
    new.commit()


def replay(db: Database, version: int, changes: msgspec.Raw) -> None:
    """Repeat a journal entry of an older format."""
    if version == 1:
        format_1.replay(db, msgspec.msgpack.decode(changes))
    else:
        _LATER_FORMATS[version].replay(db, msgspec.msgpack.decode(changes, type=list[Change]))
