"""Compare the example's warehouse with `export`."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from confluent_kafka import OFFSET_END, TopicPartition

from examples.warehouse import PARTS, open_warehouse, take
from harness.deployment import Deployment, wait_for
from perchcast.query.reader import Reader

_COLUMNS = {
    "segments": "id source language char_start char_end category repeat airtime topic label story routine "
    "storyline",
    "stories": "story headline routine muted merged_into airtime",
    "mentions": "watch id source story char_start char_end words excerpt",
}
_KEYS = {"assignments": "id", "topics": "topic", "stories": "story", "storylines": "storyline"}
_RESULTS = (*PARTS, "codes")


def differences(records: dict[str, list[dict]], folder: Path) -> Iterator[str]:
    """`records` has those of each result topic."""
    with contextlib.closing(open_warehouse(":memory:")) as db, Reader.open(folder) as reader:
        for part in PARTS:
            for record in records[part]:
                take(db, part, record)
        tables = reader.segment_table(), reader.story_table(), reader.mention_table()
        for (name, columns), table in zip(_COLUMNS.items(), tables, strict=True):
            held = db.execute(f"SELECT {', '.join(columns.split())} FROM {name}").fetchall()
            exported = [tuple(row[column] for column in columns.split()) for row in table.rows]
            if name == "stories":  # whose airtime `export` rounds to a tenth of a second
                seconds = {row[0]: row[-1] for row in exported}
                held = [
                    (*row[:-1], seconds[row[0]]) if abs(row[-1] - seconds.get(row[0], -1)) < 0.2 else row
                    for row in held
                ]
            if not exported:
                yield f"there are no {name} to compare"
            yield from (
                f"only the warehouse's {name} have {row}" for row in Counter(held) - Counter(exported)
            )
            yield from (f"only the exported {name} have {row}" for row in Counter(exported) - Counter(held))


def published(deployment: Deployment) -> dict[str, list[dict]]:
    return {part: deployment.records(part) for part in _RESULTS}


def compacted(records: dict[str, list[dict]]) -> dict[str, list[dict]]:
    """What a consumer that starts after Kafka's compaction reads: the last record of each key."""
    return records | {
        part: list({each[key]: each for each in records[part]}.values()) for part, key in _KEYS.items()
    }


def resent(deployment: Deployment) -> dict[str, list[dict]]:
    """What `resend` gives a consumer, once the result topics are empty. A writer must be running."""
    before = published(deployment)
    emptied = [
        TopicPartition(f"{deployment.name}.{part}", 0, OFFSET_END) for part in _RESULTS if part != "topics"
    ]
    for done in deployment.admin.delete_records(
        emptied
    ).values():  # Kafka cuts no topic that is only compacted
        done.result()
    deployment.send({"command": "resend"}, "desk", f"{deployment.name}.commands")
    wait_for(
        lambda: any(each.get("message", "").startswith("sent ") for each in deployment.records("commands")),
        "resend",
    )
    return {part: records[len(before[part]) :] for part, records in published(deployment).items()}


def changes(before: dict[str, list[dict]], again: dict[str, list[dict]]) -> Iterator[str]:
    """Each id's last code and assignment must come once, and differ only in its stories, which may merge."""

    def plain(record: dict) -> dict:
        segments = [
            each | dict.fromkeys(["story", "storyline", "routine"]) for each in record.get("segments", [])
        ]
        return record | {"story": None, "storyline": None, "segments": segments}

    for part in ("codes", "assignments"):
        last = {each["id"]: plain(each) for each in before[part]}
        if sorted(each["id"] for each in again[part]) != sorted(last):
            yield f"doubled or missing: `resend` did not send each id's record on {part} once"
        for each in map(plain, again[part]):
            if fields := [name for name in each if each[name] != last[each["id"]][name]]:
                yield f"`resend` changed {', '.join(fields)} of {each['id']} on {part}"
