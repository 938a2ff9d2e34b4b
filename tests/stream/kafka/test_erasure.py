"""Erased text leaves the result topics."""

import contextlib
import time

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition
from confluent_kafka.admin import ConfigResource

from harness.deployment import wait_for
from tests.stream import sabotage
from tests.stream.traffic import EAGER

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


def held(deployment, part):
    """All that a new consumer would read."""
    values = b""
    with contextlib.closing(
        Consumer(deployment.client | {"group.id": "new", "enable.partition.eof": True})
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
