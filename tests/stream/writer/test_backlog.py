import time
from collections import Counter

import psutil

from harness.deployment import wait_for
from tests.stream import sabotage
from tests.stream.traffic import code_ids, ids, send_some, sentence


def test_a_backlog_waits_for_the_topics_in_kafka_and_not_in_memory(deployment, tmp_path):
    gate = tmp_path / "gate"
    deployment.serve(role="embed")
    start = sabotage.with_(sabotage.reclustering_that_waits, gate)
    writer = deployment.serve("--topics", 4, "--recluster-every", 200, role="tree", start=start).ready()
    send_some(deployment, 1200)
    wait_for(lambda: not deployment.lag("embed", deployment.input), "the worker")
    wait_for(lambda: writer.metric("perchcast_transcripts_total") >= 400, "two periods")
    before = psutil.Process(writer.pid).memory_info().rss

    headers = deployment.messages("vectors")[0].headers()  # repeats of it make a large backlog cheaply
    for _ in range(250):
        deployment.send(bytes(800_000), topic=f"{deployment.name}.vectors", headers=headers)
    deployment.flush()
    wait_for(lambda: writer.metric("perchcast_lag_messages", stage="tree") >= 1050, "the lag to show")
    time.sleep(1)
    assert writer.metric("perchcast_transcripts_total") == 400
    assert psutil.Process(writer.pid).memory_info().rss - before < 60e6

    gate.touch()
    generations = Counter(each["generation"] for each in deployment.assigned(1200).values())
    assert len(generations) >= 3 and max(generations.values()) <= 2 * 400
    wait_for(lambda: writer.metric("perchcast_replays_total") >= 250, "the repeats to be dropped")
    assert code_ids(deployment) == ids(1200)


def test_the_first_topics_wait_for_what_is_still_being_embedded(deployment, tmp_path):
    gate = tmp_path / "gate"
    service = deployment.serve(start=sabotage.with_(sabotage.model_that_waits_on, "hemlock", gate)).ready()
    deployment.send({"id": "first", "text": sentence(0)})
    wait_for(lambda: deployment.records("assignments"), "the first transcript")
    deployment.send({"id": "slow", "text": "pure hemlock"})
    time.sleep(6)  # twice the pause that brings the first topics
    assert not service.metric("perchcast_generation")
    gate.touch()
    assert {each["generation"] for each in deployment.assigned(2).values()} == {1}
