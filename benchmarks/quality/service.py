"""The service with every default, beside `discover`: `python -m benchmarks.quality.service DATA [CORPUS…]`.

An outside producer sends each corpus through a real broker to a writer and two embedders, once while they run
and once before they start. The service is judged by what a consumer of its result topics ends up with.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from sklearn.metrics import adjusted_mutual_info_score

from benchmarks import corpora
from benchmarks.quality.stories import b_cubed
from harness.deployment import PERCHCAST, Deployment, local_broker, wait_for

CORPORA = ("allsides_roundups", "tv_week", "ag_news_test")
_WEEK = "2025-01-06", "2025-01-13"
_QUIET_SECONDS = 8  # longer than the pause that renews young topics


class Result(NamedTuple):
    assignments: dict[str, dict]
    stories: dict[int, dict]

    def story(self, name: str) -> object:
        story = self.assignments[name]["story"]
        merged = self.stories.get(story, {}).get("merged_into")
        return name if story is None else story if merged is None else merged

    @property
    def listed(self) -> int:
        return sum(
            bool(each["airtime"]) and not (each["routine"] or each["muted"]) and each["merged_into"] is None
            for each in self.stories.values()
        )


def corpus(data: Path, name: str) -> list[dict]:
    """In order of time, where it has times."""
    if name == "tv_week":
        rows = [row for row in corpora.rows(data, "tv_clips_2025") if _WEEK[0] <= row["time"] < _WEEK[1]]
    else:
        rows = corpora.rows(data, name)
    return sorted(rows, key=lambda row: row.get("time", ""))


def messages(rows: Iterable[dict]) -> list[dict]:
    return [{key: row[key] for key in corpora.MESSAGE_FIELDS if key in row} for row in rows]


def by_discover(rows: list[dict]) -> Result:
    with tempfile.TemporaryDirectory() as folder:

        def run(*arguments: str, stdin: str = "") -> list[dict]:
            command = [*PERCHCAST, *arguments, "--state", folder, "--json"]
            printed = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True).stdout
            return list(map(json.loads, printed.splitlines()))

        assignments = run("discover", "-", stdin="\n".join(map(json.dumps, messages(rows))))
        stories = run("stories", "--all")
    return Result({each["id"]: each for each in assignments}, {each["story"]: each for each in stories})


def by_service(brokers: str, rows: list[dict], *, backlog: bool) -> Result:
    with tempfile.TemporaryDirectory() as folder, Deployment(brokers, Path(folder)) as deployment:

        def start() -> None:
            for process in [deployment.serve(), deployment.serve(role="embed")]:
                process.ready()

        if not backlog:
            start()
        for message in messages(rows):
            deployment.send(message)
        deployment.flush()
        if backlog:
            start()
        writer = deployment.processes[0]
        wait_for(lambda: writer.metric("perchcast_transcripts_total") >= len(rows), "the input", 3600)
        deployment.assigned(len(rows))
        time.sleep(_QUIET_SECONDS)
        wait_for(lambda: not writer.metric("perchcast_reclustering_running"), "the last re-clustering")
        print(f"  {len(deployment.records('assignments')) / len(rows):.2f} assignments for each transcript")
        return Result(deployment.latest(), {each["story"]: each for each in deployment.records("stories")})


def report(title: str, rows: list[dict], result: Result) -> None:
    """Topics are scored against a row's `topic` where it has one, and otherwise against its `label`."""
    labelled = [row for row in rows if row.get("label") is not None]
    f1 = b_cubed([row["label"] for row in labelled], [result.story(row["id"]) for row in labelled])
    topics = [str(result.assignments[row["id"]]["topic"]) for row in labelled]
    ami = adjusted_mutual_info_score([str(row.get("topic", row["label"])) for row in labelled], topics)
    print(
        f"{title}: {result.listed} stories listed, story F1 {f1:.3f}, "
        f"topic AMI {ami:.3f} with {len(set(topics))} topics",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("corpora", nargs="*", default=CORPORA)
    given = parser.parse_args()
    with local_broker() as broker:
        for name in given.corpora:
            rows = corpus(given.data, name)
            report(f"{name}, discover", rows, by_discover(rows))
            report(f"{name}, running service", rows, by_service(broker.address, rows, backlog=False))
            report(f"{name}, backlog", rows, by_service(broker.address, rows, backlog=True))


if __name__ == "__main__":
    main()
