"""Erased and expired text leaves Kafka."""

import contextlib
import time
from functools import partial

import pytest
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition
from confluent_kafka.admin import ConfigResource

from examples.warehouse import PARTS, open_warehouse, take
from harness.deployment import Deployment, wait_for
from harness.forking import Forked
from perchcast_stream.broker.node import Broker, free_port
from tests.stream import sabotage
from tests.stream.traffic import EAGER, sentence

NAME = "Quillon Varrick"
REPORTS = [
    f"Police have arrested the banker {NAME} over a fraud at the harbour pension fund.",
    f"The banker {NAME} was arrested by police, who suspect fraud at the harbour pension fund.",
]


def _with_days_as_seconds():
    from perchcast_stream.kafka import layout
    from perchcast_stream.writer import upkeep

    layout._COMPACTED |= {"max.compaction.lag.ms": "1000", "segment.ms": "1000"}
    upkeep._TOUCH_SECONDS = 2


def _with_daily_segments_and_checkpoints(seconds):
    from perchcast_stream.kafka import layout
    from perchcast_stream.writer import checkpoints

    layout._CUT_BY_THE_WRITER |= {"segment.ms": str(1000 * seconds), "file.delete.delay.ms": "0"}
    checkpoints.DAY = seconds


def _with_retention_in_seconds(*, compacts):
    from perchcast.engine import archive
    from perchcast_stream.writer import upkeep

    archive.DAY = upkeep.DAY = 1
    sabotage.short_caption_pause(1)
    if compacts:
        _with_days_as_seconds()


def held(deployment, part):
    """All that a new consumer would read."""
    values = b""
    with contextlib.closing(
        Consumer(
            deployment.client
            | {"group.id": "new", "enable.partition.eof": True, "auto.offset.reset": "earliest"}
        )
    ) as consumer:
        consumer.assign([TopicPartition(f"{deployment.name}.{part}", 0, OFFSET_BEGINNING)])
        while not (message := consumer.poll(60)).error():
            values += message.value()
        assert message.error().code() == KafkaError._PARTITION_EOF
    return values.decode()


def settings(deployment, part):
    topic = ConfigResource("TOPIC", f"{deployment.name}.{part}")
    return {
        name: each.value for name, each in deployment.admin.describe_configs([topic])[topic].result().items()
    }


def test_a_deleted_name_is_retracted_and_compacted_away_though_nothing_more_is_sent(deployment):
    service = deployment.serve(
        *EAGER, "--retention-days", 30, start=sabotage.with_(_with_days_as_seconds)
    ).ready()
    assert (
        settings(deployment, "codes").items()
        >= {"cleanup.policy": "compact,delete", "retention.ms": "2592000000"}.items()
    )
    commands = f"{deployment.name}.commands"
    deployment.send({"command": "add_watch", "name": "w", "query": "varrick"}, topic=commands)
    wait_for(lambda: service.metric("perchcast_watches"), "the watch")
    for number, text in enumerate(REPORTS):
        deployment.send({"id": f"r{number}", "text": text})
    deployment.assigned(2)
    assert NAME in deployment.records("stories")[-1]["headline"] and NAME in held(deployment, "topics")
    time.sleep(1.1)  # so that the deletion starts a segment, which only the writer's touch can close
    deployment.send({"command": "delete", "ids": ["r0", "r1"]}, topic=commands)
    wait_for(lambda: not any(NAME in held(deployment, part) for part in ("stories", "topics")), "compaction")
    assert [each["retracted"] for each in deployment.records("mentions")] == [False, False, True, True]
    assert deployment.records("stories")[-1]["removed"] == "erased"
    deployment.send({"id": "again", "text": REPORTS[0]})
    (rejection,) = wait_for(lambda: deployment.records("rejected"), "the rejection")
    assert (rejection["reason"], rejection["original"]) == ("erased", None)


@pytest.mark.parametrize("compacts", [False, True])
def test_a_late_consumer_gets_no_expired_text_and_a_running_one_loses_nothing(deployment, compacts):
    """Days pass as seconds. Input goes on, so that compaction keeps merging old segments with new ones."""
    scaled = sabotage.with_(partial(_with_retention_in_seconds, compacts=compacts))
    service = deployment.serve(*EAGER, "--retention-days", 8, start=scaled).ready()
    deployment.send(
        {"command": "add_watch", "name": "w", "query": "varrick"}, topic=f"{deployment.name}.commands"
    )
    wait_for(lambda: service.metric("perchcast_watches"), "the watch")
    deployment.send({"id": "r0", "text": REPORTS[0], "title": NAME, "meta": {"guest": NAME}})
    deployment.send(REPORTS[1], "north", deployment.captions)
    deployment.send(f'{{"text": 1, "title": "{NAME}"}}')
    deployment.assigned(2)
    parts = ["assignments", "stories", "storylines", "mentions", "passages", *["topics"] * compacts]
    assert all(NAME in held(deployment, part) for part in ("assignments", "mentions", "passages"))
    assert held(deployment, "rejected")
    sent = []

    def is_gone():
        deployment.send({"id": f"t{len(sent)}", "text": sentence(len(sent))})
        sent.append([len(deployment.records(part)) for part in PARTS])  # the running consumer keeps up
        return not held(deployment, "rejected") and not any(NAME in held(deployment, part) for part in parts)

    wait_for(is_gone, "the text to leave")
    assert f't{len(sent) - 2}"' in wait_for(
        lambda: deployment.drain() or held(deployment, "assignments"), "the rest"
    )
    with contextlib.closing(open_warehouse(":memory:")) as db:
        for part in PARTS:
            for record in deployment.records(part):  # which fails on a null value
                take(db, part, record)
        assert db.execute("SELECT count(DISTINCT id) FROM segments").fetchone() == (len(sent) + 2,)
        assert db.execute("SELECT count(*) FROM mentions").fetchone() == (2,)


@pytest.mark.outside
def test_deleted_text_leaves_the_disk_of_an_idle_journal(tmp_path):
    checks = {"log.retention.check.interval.ms": 500, "log.initial.task.delay.ms": 0}
    with (
        Broker(tmp_path / "kafka", free_port(), checks) as broker,
        Deployment(broker.address, tmp_path, partitions=1, start=Forked) as deployment,
    ):

        def on_disk():
            logs = [
                *broker.folder.glob("data/*.journal-0/*.log*"),
                *broker.folder.glob("data/*.checkpoints-0/*.log*"),
            ]
            with contextlib.suppress(FileNotFoundError):  # it has just been deleted
                return any(b"arrick" in log.read_bytes() for log in logs)
            return True

        deployment.serve(*EAGER, start=sabotage.with_(_with_daily_segments_and_checkpoints, 4)).ready()
        deployment.send({"id": "r0", "text": REPORTS[0]})
        deployment.assigned(1)
        assert on_disk()
        deployment.send({"command": "delete", "ids": ["r0"]}, topic=f"{deployment.name}.commands")
        wait_for(lambda: not on_disk(), "the segments to go", 60)
        broker.process.kill()
