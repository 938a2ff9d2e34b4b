"""How long output stops when the leader goes: `python -m benchmarks.speed.takeover DATA FOLDER`.

Two writers hold a state of 5,000 hours, built in FOLDER the first time. The standby's page is asked
throughout.
"""

import argparse
import shutil
import signal
import time
from pathlib import Path

from benchmarks import corpora
from benchmarks.speed import large_states
from harness.deployment import Deployment, local_broker, wait_for

_QUIET = ("--standby", "--recluster-every", 10**9, "--recluster-seconds", 10**9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    given = parser.parse_args()
    large = large_states.built(given.data, given.folder, 5000)
    texts = (row["text"] for row in corpora.rows(given.data, "ag_news_test"))
    with local_broker() as broker, Deployment(broker.address, broker.folder.parent) as deployment:
        folders = [shutil.copytree(large, deployment.state), deployment.folder / "second"]
        deployment.serve(role="embed").ready()
        leader = deployment.serve(*_QUIET, role="tree", state=folders[0]).ready()
        deployment.send(next(texts))  # the first has the made-up state's storylines merged, which takes long
        deployment.assigned(1)
        for number in (signal.SIGKILL, signal.SIGTERM):
            standby = deployment.serve(*_QUIET, role="tree", state=folders[1]).ready()
            before, answers = len(deployment.messages("codes")), []
            leader.send_signal(number)
            started = time.perf_counter()
            time.sleep(1)  # so that the one that is stopping takes no part of it
            deployment.send(next(texts))

            def has_resumed(standby=standby, before=before, answers=answers) -> bool:
                asked = time.perf_counter()
                answers.append((standby.get("/api/overview", standby.token)[0], time.perf_counter() - asked))
                time.sleep(0.4)
                return len(deployment.messages("codes")) > before

            wait_for(has_resumed, "output")
            statuses, seconds = zip(*answers, strict=True)
            print(f"{number.name}: output after {time.perf_counter() - started:.1f} s;", end=" ")
            print(
                f"the page answered {statuses.count(200)} of {len(answers)} times, within "
                f"{max(seconds):.1f} s"
            )
            leader.ended()
            leader, folders = standby, folders[::-1]


if __name__ == "__main__":
    main()
