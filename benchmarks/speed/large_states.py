"""Large states, made by airing the BBC episodes of a real one again and again on fifty sources."""

import shutil
import sqlite3
import tarfile
import time
from contextlib import closing
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from benchmarks import corpora
from benchmarks.quality.watches import set_up_desk
from harness.engines import OpenEngine
from perchcast.engine import offline
from perchcast.settings import Settings
from perchcast.state.copies import copy_state
from perchcast.state.groups import StoryRow
from perchcast.state.identity import identity
from perchcast.state.notes import COUNTERS, Counters
from perchcast.state.packing import index_terms, terms, unpack_body
from perchcast.state.store import FILE, State
from perchcast.stories.active import CAPACITY
from perchcast.text.clock import moment
from perchcast.text.tokens import tokens
from perchcast.vectors.model import default_model
from perchcast.vectors.prepared import model_info

BBC = "bbc_global_news_asr"
EPISODES, SOURCES, HOURS_A_DAY = 100, 50, 10
_COPIED = {"contents": "word_count, mean, body", "names": "found", "mentions": "places"}
_FORMAT_1 = Path(__file__).parents[2] / "tests/core/state/format-1.tar.xz"


def built(data: Path, folder: Path, hours: int) -> Path:
    """The state of this many hours in `folder`, which is made the first time."""
    if not (real := folder / "real").exists():
        real_state(data, real)
    if not (large := folder / str(hours)).exists():
        multiplied(real, large, hours)
    return large


def real_state(data: Path, folder: Path) -> None:
    """The first episodes, with categories and 100 watches."""
    with State(folder, write=True) as state:
        engine = OpenEngine(state, Settings(), model_info(default_model("en"), "en"))
        set_up_desk(engine, data)
        list(offline.discover(engine, corpora.stream(data, BBC, EPISODES)))


def multiplied(real: Path, folder: Path, hours: float) -> None:
    """Each copy has its own transcripts and stories, and the storylines run through all.

    The last episode has just aired.
    """
    with State(real) as source:
        copy_state(source, folder)
        segments = source.segments.latest(len(source.segments))
        transcripts = sorted(source.transcripts.many({e.id for e in segments}), key=lambda row: row.revision)
        stories, lines = (
            source.stories.many({each.story for each in segments}),
            source.storylines.after(-1, -1),
        )
    real_hours = sum(each.airtime for each in segments) / 3600
    copies, last, last_story = (
        round(hours / real_hours),
        segments[-1].segment,
        max(stories[-1].id, lines[-1].id) + 1,
    )
    pause = 86_400 * real_hours / len(transcripts) / (SOURCES * HOURS_A_DAY)
    began = time.time() - copies * len(transcripts) * pause
    with State(folder, write=True) as state:
        for table in _COPIED:
            state._db.script(f"CREATE TEMP TABLE original_{table} AS SELECT * FROM {table}")
        state._db._sql.create_function(
            "tokens_of", 1, cache(lambda body: index_terms(tokens(unpack_body(body).text)))
        )
        state._db._sql.create_function("terms_of", 1, cache(lambda body: terms(unpack_body(body).leaves)))
        state.storylines.delete(row.id for row in lines if row.merged_into is not None)
        state.storylines.put(
            replace(row, segments=copies * row.segments) for row in lines if row.merged_into is None
        )
        state.mentions.delete(each.segment for each in segments)
        state.transcripts.delete(row.id for row in transcripts)
        state.stories.delete(range(last_story + CAPACITY))
        for copy in range(copies):
            aired = {}
            for number, row in enumerate(transcripts, copy * len(transcripts)):
                when, channel = began + number * pause, f"channel {number % SOURCES}"
                row = replace(row, id=f"{copy}/{row.id}", revision=number, source=channel)
                aired[row.id] = replace(row, time=moment(when), event_time=when, arrived=when)
            own = [
                replace(
                    each,
                    segment=copy * last + each.segment,
                    id=(row := aired[f"{copy}/{each.id}"]).id,
                    time=row.event_time + (each.start or 0),
                    source=row.source,
                    story=copy * last_story + each.story,
                    report=each.report and copy * last + each.report,
                )
                for each in segments
            ]
            times = {}
            for each in own:
                times.setdefault(each.story, []).append(each.time)
            active = (copies - copy) * len(stories) <= CAPACITY
            state.stories.put(
                _moved(row, story, copy * last, times[story], active)
                for row in stories
                if (story := copy * last_story + row.id) in times
            )
            state.transcripts.put(aired.values())
            fields = state.segments._fields  # the contents are copied as they are packed, to save time
            state._db.put("segments", fields, ([getattr(each, name) for name in fields] for each in own))
            for table, columns in _COPIED.items():
                state._db.query(
                    f"INSERT INTO {table} SELECT segment + ?, {columns} FROM original_{table}", copy * last
                )
            state.commit()
        end = copies * last
        state.notes.set(COUNTERS, Counters(revision=2 * copies * len(transcripts), segment=end))
        state.notes.set(
            "stories", {"story": copies * last_story, "storyline": copies * last_story, "followed": end}
        )
        state.notes.set("storylines", {"segment": end})
        state.notes.set("clustering", state.notes.get("clustering", dict) | {"clustered_segment": end})
        state.commit()


def _moved(row: StoryRow, story: int, shift: int, times: list[float], active: bool) -> StoryRow:
    first, last = min(times), max(times)
    return replace(
        row,
        id=story,
        storyline_part=row.storyline,
        first_seen=first,
        last_seen=last,
        updated=last,
        last_segment=row.last_segment + shift,
        direction=row.direction if active else None,
    )


def in_format_1(large: Path, folder: Path) -> None:
    """The same archive as the first release stored it, but for its inverted index, which no upgrade reads."""
    folder.mkdir()
    with tarfile.open(_FORMAT_1) as fixture:
        (folder / FILE).write_bytes(fixture.extractfile(f"state/{FILE}").read())
    for snapshot in large.glob("tree-*"):
        shutil.copy(snapshot, folder)
    with State(large) as state, closing(sqlite3.connect(folder / FILE)) as old, old:
        old.executescript("DROP TRIGGER index_segment; DROP TRIGGER forget_segment;")
        for table in ("leaves", "transcripts", "pending", "segments", "topics", "stories", "arrays"):
            old.execute(f"DELETE FROM {table}")
        note = msgspec.json.encode(identity(state))
        old.execute("UPDATE notes SET value = ? WHERE key = 'identity'", [note])
        progress = "CAST(json_set(CAST(value AS TEXT), '$.segment', ?) AS BLOB)"
        old.execute(
            f"UPDATE notes SET value = {progress} WHERE key = 'progress'", [state.segments.numbers()[-1]]
        )
        old.executemany("INSERT INTO leaves VALUES (?, ?, ?, ?)", state._db.query("SELECT * FROM leaves"))
        rows = state._db.query("SELECT id, revision, digest, stamp, arrived, time, source FROM transcripts")
        old.executemany("INSERT INTO transcripts VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        for first in state.segments.numbers()[::10_000]:
            rows = (msgspec.structs.astuple(e)[:14] for e in state.segments.between(first, first + 10_000))
            old.executemany(f"INSERT INTO segments VALUES ({', '.join('?' * 14)})", rows)
