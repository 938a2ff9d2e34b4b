"""Memory and live delay during a `resend`: `python -m benchmarks.speed.resend DATA FOLDER`.

A deployment adopts a copy of a state of 5,000 hours with 100 watches, built in FOLDER the first time.
"""

import argparse
import itertools
import shutil
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks import corpora
from benchmarks.speed import large_states
from harness.deployment import Deployment, Process, local_broker, wait_for

_LIVE_BEFORE = 30


def live_delay(deployment: Deployment, service: Process, text: str) -> float:
    """The seconds from sending one transcript until its results are committed."""
    before, started = service.metric("perchcast_transcripts_total"), time.perf_counter()
    deployment.send(text)
    wait_for(lambda: service.metric("perchcast_transcripts_total") > before, "a live transcript")
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    given = parser.parse_args()
    large = large_states.built(given.data, given.folder, 5000)
    texts = itertools.cycle(row["text"] for row in corpora.rows(given.data, "ag_news_test"))
    with local_broker() as broker, Deployment(broker.address, broker.folder.parent) as deployment:
        shutil.copytree(large, deployment.state)
        service = deployment.serve("--recluster-every", 10**9, "--recluster-seconds", 10**9).ready()
        live_delay(deployment, service, next(texts))  # it has the made-up state's storylines merged
        calm = [live_delay(deployment, service, next(texts)) for _ in range(_LIVE_BEFORE)]
        deployment.send({"command": "resend"}, topic=f"{deployment.name}.commands")
        started, busy, memory = time.perf_counter(), [], []
        while not (answers := [each for each in deployment.records("commands") if each.get("finished")]):
            busy.append(live_delay(deployment, service, next(texts)))
            memory.append(psutil.Process(service.pid).memory_info().rss / 1e6)
            time.sleep(1)
    print(f"{answers[0]['message']} in {time.perf_counter() - started:.0f} s")
    print("peak resident MB in each fifth:", *(round(max(part)) for part in np.array_split(memory, 5)))
    for name, delays in (("before", calm), ("during", busy)):
        print(
            f"delay {name}: median {np.median(delays):.2f} s, at most {max(delays):.2f} s, of {len(delays)}"
        )


if __name__ == "__main__":
    main()
