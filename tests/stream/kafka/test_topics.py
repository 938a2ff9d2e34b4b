"""Topics that are deleted, created anew, shared or blocked under a deployment."""

import asyncio
import json
import time

import pytest
from confluent_kafka import Producer

from harness.deployment import wait_for
from perchcast_stream.kafka import metadata
from perchcast_stream.kafka.connection import Connection
from tests.stream import sabotage
from tests.stream.traffic import EAGER, code_ids, ids, last_line, send_some, sentence


def test_a_deleted_output_stops_the_writer_by_name_and_the_next_start_creates_it(deployment):
    service = deployment.serve(*EAGER).ready()
    deployment.delete_topic(assignments := f"{deployment.name}.assignments")
    send_some(deployment, 3)
    assert f"{assignments} was deleted" in last_line(service)
    assert assignments not in deployment.admin.list_topics().topics  # or it would have the broker's defaults

    deployment.serve(*EAGER).ready()
    deployment.assigned(3)
    assert code_ids(deployment) == ids(3)


def _without_the_watchdog():
    from perchcast_stream.kafka import watchdog

    watchdog._EVERY_SECONDS = 3600


def test_an_input_created_anew_is_noticed_though_it_outgrew_the_old_and_that_was_stamped_ahead(deployment):
    def send(numbers, **more):
        for number in numbers:
            deployment.send(sentence(number), partition=0, **more)  # its id is its offset, which comes again
        deployment.flush()

    service = deployment.serve(*EAGER, start=sabotage.with_(_without_the_watchdog))
    send(range(3), timestamp=int(time.time() + 3000) * 1000)
    deployment.drain()
    with service.paused():
        deployment.recreate_topic(deployment.input, 2)
        send(range(3, 12))
    assert f"{deployment.input} was deleted" in last_line(service)

    said = last_line(deployment.serve(*EAGER))
    assert f"{deployment.input} was deleted and created anew" in said and "--skip-lost" in said
    deployment.serve("--skip-lost", *EAGER)
    assert len(deployment.assigned(12)) == len(set(code_ids(deployment))) == len(code_ids(deployment))


def test_captions_created_anew_are_noticed_though_they_outgrew_the_old(deployment):
    began = int(time.time()) - 3600  # within the broker's retention

    def send(numbers):
        for number in numbers:  # a minute apart, so that each ends the passage before it
            stamp = (began + 60 * number) * 1000
            deployment.send(f"caption {number}", "channel", deployment.captions, partition=0, timestamp=stamp)
        deployment.flush()

    def heard():
        return [cue["text"] for passage in deployment.records("passages") for cue in passage["cues"]]

    writer = deployment.serve(role="tree", start=sabotage.with_(_without_the_watchdog)).ready()
    send(range(2))
    wait_for(lambda: not deployment.lag("tree", deployment.captions), "the captions")
    with writer.paused():
        deployment.recreate_topic(deployment.captions, 2)
        send(range(2, 8))
    assert f"{deployment.captions} was deleted" in last_line(writer)

    said = last_line(deployment.serve(role="tree"))
    assert f"{deployment.captions} was deleted and created anew" in said and "--skip-lost" in said
    writer = deployment.serve("--skip-lost", role="tree")
    wait_for(lambda: len(heard()) >= 7, "the passages")
    assert heard()[:7] == [f"caption {number}" for number in range(7)]
    assert writer.stop() == 0
    deployment.serve(role="tree").ready()


def test_messages_behind_an_open_transaction_are_lag_and_a_stall_though_others_flow(deployment):
    service = deployment.serve(*EAGER).ready()
    producer = Producer(deployment.client | {"transactional.id": deployment.name})
    producer.init_transactions()
    producer.begin_transaction()
    producer.produce(deployment.input, json.dumps({"id": "open", "text": sentence(0)}), partition=0)
    producer.produce(deployment.captions, "a caption", partition=0)
    producer.flush()
    deployment.send({"id": "behind", "text": sentence(1)}, partition=0)

    def stalled():
        deployment.send({"id": "flowing", "text": sentence(2)}, partition=1)
        return service.metric("perchcast_stalled_seconds", stage="embed") > 0

    wait_for(stalled, "a stall")
    assert service.metric("perchcast_embed_messages_total") > 0
    wait_for(lambda: service.metric("perchcast_lag_messages", stage="embed") == 2, "the lag")
    assert service.metric("perchcast_lag_messages", stage="captions") == 1

    producer.commit_transaction()
    producer.close()
    assert deployment.assigned(3).keys() == {"open", "behind", "flowing"}


def _that_may_not_ask_for_all_topics():
    import os

    from aiokafka.protocol.metadata import MetadataRequest

    build = MetadataRequest.build
    MetadataRequest.build = lambda self, kind: os._exit(9) if self._topics is None else build(self, kind)


def test_the_service_asks_only_for_its_own_topics(deployment):
    service = deployment.serve(*EAGER, start=sabotage.with_(_that_may_not_ask_for_all_topics))
    send_some(deployment, 2)
    deployment.assigned(2)
    assert service.metric("perchcast_kafka_up") == 1 and service.stop() == 0


@pytest.mark.parametrize("has_ids", [True, False])
def test_topics_are_described_with_an_id_where_the_broker_has_them(deployment, monkeypatch, has_ids):
    async def describe():
        async with Connection(deployment.brokers).admin() as admin:
            return (await metadata.describe(admin._client, [deployment.input, "no-such-topic"])).topics

    if not has_ids:
        monkeypatch.setattr(metadata._Request, "_CLASSES", metadata._Request._CLASSES[:1])
    before = asyncio.run(describe())
    assert before.keys() == {deployment.input}
    deployment.recreate_topic(deployment.input, 3)
    old, new = before[deployment.input], asyncio.run(describe())[deployment.input]
    assert (old.partitions, new.partitions, new.replicas) == (2, 3, 1)
    assert metadata.is_anew(old.id, new.id) == has_ids
