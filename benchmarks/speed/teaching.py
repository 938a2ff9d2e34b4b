"""Watches by meaning on a state of 5,000 hours: `python -m benchmarks.speed.teaching DATA FOLDER`.

The state is built in FOLDER the first time, and a copy is changed. Needs an idle machine.
"""

import argparse
import dataclasses
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks import corpora
from benchmarks.quality.watches import usual_watches
from benchmarks.speed import large_states
from harness.deployment import PERCHCAST
from perchcast.commands import AddWatch, AnswerWatch, RemoveWatch
from perchcast.engine import offline
from perchcast.engine.arrival import prepare
from perchcast.engine.pipeline import Engine
from perchcast.query.filters import Filter
from perchcast.query.questions import questions
from perchcast.settings import Settings
from perchcast.state.identity import identity
from perchcast.state.store import State

_SUBJECT, _ANSWERS, _NEW_EPISODES = "the coronavirus pandemic", 10, 30


def teach(folder: Path) -> None:
    """As `watch review` and the page of `view` do."""
    at_rest, waits = offline.AtRest(folder), []
    started = time.perf_counter()
    at_rest.apply(AddWatch("taught", _SUBJECT, "meaning"))
    at_rest.finish_reading()
    print(f"a new watch reads the archive in {time.perf_counter() - started:.0f} s")
    for _ in range(_ANSWERS + 1):
        with State(folder) as state:
            (question,) = questions(state, "taught", Filter(), 1).questions
        waits.append(time.perf_counter() - started)
        started = time.perf_counter()
        at_rest.apply(
            AnswerWatch("taught", **{"yes" if "virus" in question.text else "no": [question.segment]})
        )
    print(
        f"from an answer to the next question: {np.median(waits[1:]):.2f} s, and {max(waits[1:]):.2f} at most"
    )
    at_rest.finish_reading()
    started = time.perf_counter()
    subprocess.run(
        [*PERCHCAST, "airtime", "--watch", "taught", "--state", folder], check=True, capture_output=True
    )
    print(f"`airtime --watch`: {time.perf_counter() - started:.1f} s")


def hundred(data: Path, folder: Path) -> None:
    """The share of the writer's time, with no other watches, and each episode a batch of its own."""
    episodes = [row for row in corpora.rows(data, large_states.BBC) if row["split"] == "train"]
    with State(folder, write=True) as state:
        engine = Engine(state, Settings(given=frozenset()), identity(state).model)
        for name in engine.watch_names:
            engine.apply(RemoveWatch(name))
        for number, (text, _) in enumerate(usual_watches(episodes)[:100]):
            assert engine.apply(AddWatch(str(number), text, "meaning"))[-1].applied
        offline.finish_reading(engine)
        count = large_states.EPISODES + _NEW_EPISODES
        items = [prepare(engine.model, each) for each in corpora.stream(data, large_states.BBC, count)][
            -_NEW_EPISODES:
        ]
        engine.meter.step_seconds.clear()
        started = time.perf_counter()
        for item in items:
            engine.add([dataclasses.replace(item, transcript=replace(item.transcript, time=None))])
            state.commit()
        share = engine.meter.step_seconds["watches"] / (time.perf_counter() - started)
        print(f"100 watches take {share:.1%} of the writer")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    given = parser.parse_args()
    shutil.rmtree(copy := given.folder / "taught", ignore_errors=True)
    teach(shutil.copytree(large_states.built(given.data, given.folder, 5000), copy))
    hundred(given.data, copy)
