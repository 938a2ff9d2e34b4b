"""A state of 5,000 hours beside one of 50,000: `python -m benchmarks.speed.scale DATA FOLDER [PART…]`.

The parts are `build`, `compare`, `ask` and `upgrade`. The states stay in FOLDER, and need 10 GB.
"""

import argparse
import asyncio
import gzip
import hashlib
import logging
import multiprocessing
import shutil
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import count, islice
from pathlib import Path

import msgspec
import numpy as np

from benchmarks import corpora
from benchmarks.speed import large_states
from benchmarks.timing import seconds
from perchcast.engine.pipeline import Engine
from perchcast.settings import Settings
from perchcast.state.identity import identity
from perchcast.state.snapshots import TreeCopy
from perchcast.state.store import FILE, State
from perchcast.text.clock import moment
from perchcast_stream.web.answering import Answerer
from perchcast_stream.web.api import QUESTIONS
from perchcast_stream.writer import journal
from perchcast_stream.writer.binding import Binding
from perchcast_stream.writer.checkpoints import Manifest, is_due

HOURS, DAY = (5000, 50_000), 86_400
# What the front page asks when it opens. The briefing comes after the rest has been drawn.
OVERVIEW = {
    "overview": {},
    "storylines": {"limit": "8"},
    "airtime": {"by": "topic", "sources": "4"},
    "broadcasts": {"limit": "6"},
}
SEARCHES = ["ship ablaze", "interest rates", "ceasefire talks in Gaza", "volcano", "election results"]
RARE_NAME = "Namibia"  # it is said twice in the real episodes


def build(data: Path, folder: Path) -> None:
    for hours in HOURS:
        large_states.built(data, folder, hours)


def opened(state: State) -> Engine:
    return Engine(state, Settings(given=frozenset()), identity(state).model)


def start(folder: Path) -> None:
    with State(folder, write=True) as state:
        opened(state).stats()


def checkpointing(data: Path, folder: Path) -> dict[str, float]:
    """A day's journal is scaled up from 20 episodes. The upload's time is left out; it follows the bytes."""
    with State(folder, write=True) as state, tempfile.TemporaryDirectory(dir=folder) as scratch:
        started = time.perf_counter()
        state.copy_to(copy := Path(scratch, FILE))
        with copy.open("rb") as file:
            hashlib.file_digest(file, "sha256")
        copying, size = time.perf_counter() - started, copy.stat().st_size
        engine, before = opened(state), state.segments.numbers()[-1]
        engine.add(list(islice(corpora.stream(data, large_states.BBC), 20)))
        hours = sum(each.airtime for each in state.segments.after(before, 10**6)) / 3600
        daily = len(state.journal_entry()) / hours * large_states.SOURCES * large_states.HOURS_A_DAY
        last = Manifest(Binding("", "", ""), journal.Position(), "", 0, 1, size, "", made=0)
        for days in count(0.1, 0.1):  # nothing of this is committed
            state.notes.set(journal.JOURNAL, journal.Position(size=round(days * daily)))
            if is_due(last, state, 64 * 2**20, days * DAY):
                break
    return {
        "a day's journal, MB": daily / 1e6,
        "days between checkpoints": days,
        "one checkpoint, s": copying,
        "a day's checkpointing on average, s": copying / days,
    }


def asker(folder: Path) -> Callable[[str, dict[str, str]], bytes]:
    """With the tree loaded, as a service has it."""
    (tree := TreeCopy(folder))()
    answerer = Answerer(folder, tree, None)
    return lambda name, given: asyncio.run(answerer.answer(QUESTIONS[name], list(given.items())))


def first_time(folder: Path, asked: dict[str, dict[str, str]]) -> float:
    """The seconds for these questions, one after the other, in a server that has answered nothing yet."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_answering, folder, asked).result()


def _answering(folder: Path, asked: dict[str, dict[str, str]]) -> float:
    answer, started = asker(folder), time.perf_counter()
    for question in asked.items():
        answer(*question)
    return time.perf_counter() - started


def questions(folder: Path) -> dict[str, float]:
    answer = asker(folder)
    latest = msgspec.json.decode(answer("overview", {}))["latest"]
    week = {"limit": "10", "since": moment(np.datetime64(latest[:-1], "s").astype(int) - 7 * DAY)}
    weekly = [(name, given and given | {"since": week["since"]}) for name, given in OVERVIEW.items()]
    answers = [answer(*question) for question in OVERVIEW.items()]
    largest = str(msgspec.json.decode(answers[1])["storylines"][0]["storyline"])
    page = {"storyline": {"id": largest, "limit": "20"}, "airtime": {"storyline": largest, "by": "language"}}
    answers.append(answer("brief", {}))
    unfolding = msgspec.json.decode(answer("storyline", page["storyline"]))
    return {
        "the largest storyline's segments": unfolding["total"],
        "its page the first time, s": first_time(folder, page),
        "its page again, s": seconds(lambda: [answer(*question) for question in page.items()]),
        "the overview, s": seconds(lambda: [answer(*question) for question in OVERVIEW.items()]),
        "the same for the latest week, s": seconds(lambda: [answer(*question) for question in weekly]),
        "a day's briefing with 100 watches, the first time, s": first_time(folder, {"brief": {}}),
        "the briefing again, s": seconds(lambda: answer("brief", {})),
        "the overview and briefing, in KB as sent": sum(len(gzip.compress(each, 6)) for each in answers)
        / 1000,
        "a week's top stories, s": seconds(lambda: answer("ranking", week)),
        "a search, s": seconds(lambda: [answer("hits", {"q": q}) for q in SEARCHES]) / len(SEARCHES),
        "a rare name's mentions, s": seconds(lambda: answer("mentions", {"q": RARE_NAME})),
        "how many those are": msgspec.json.decode(answer("mentions", {"q": RARE_NAME}))["total"],
    }


def figures(data: Path, folder: Path) -> dict[str, float]:
    with State(folder) as state, State(folder.with_name("real")) as real:
        segments = real.segments.latest(len(real.segments))
        copies = len(state.segments) / len(segments)
    hours = copies * sum(each.airtime for each in segments) / 3600
    words, size = copies * sum(len(each.text.split()) for each in segments), (folder / FILE).stat().st_size
    return {
        "hours": hours,
        "database, MB": size / 1e6,
        "bytes a word": size / words,
        "with the tree's snapshot": sum(file.stat().st_size for file in folder.iterdir()) / words,
        "a start, s": seconds(lambda: start(folder)),
        **questions(folder),
        **checkpointing(data, folder),
    }


def compare(data: Path, folder: Path) -> None:
    small, large = (figures(data, folder / str(hours)) for hours in HOURS)
    for name in small:
        print(f"| {name} | {small[name]:,.3f} | {large[name]:,.3f} | {large[name] / small[name]:.2f} |")


def ask(data: Path, folder: Path) -> None:
    """Only the questions, of the larger state."""
    for name, value in questions(folder / str(HOURS[1])).items():
        print(f"| {name} | {value:,.2f} |")


def upgrade(data: Path, folder: Path) -> None:
    """Of the smaller state. Its stories are found for one minute, and the rest is projected from that."""
    logging.basicConfig(level=logging.INFO)
    shutil.rmtree(old := folder / "format-1", ignore_errors=True)
    large_states.in_format_1(folder / str(HOURS[0]), old)
    started = time.perf_counter()
    with State(old, write=True) as state:
        print(f"rewriting: {time.perf_counter() - started:.0f} s")
        engine, started = opened(state), time.perf_counter()
        while (spent := time.perf_counter() - started) < 60 and engine.run_background_step()[1]:
            engine.state.commit()
        share = state.notes.get("stories", dict)["followed"] / len(state.segments)
        print(f"stories: {share:.1%} in {spent:.0f} s, so {spent / share / 60:.0f} minutes for all")


def main() -> None:
    parts = {part.__name__: part for part in (build, compare, ask, upgrade)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    given = parser.parse_args()
    for part in given.parts:
        parts[part](given.data, given.folder)


if __name__ == "__main__":
    main()
