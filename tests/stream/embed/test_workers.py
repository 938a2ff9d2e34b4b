import re
import time

import psutil
from confluent_kafka import TopicPartition

from harness.deployment import wait_for
from harness.forking import SESSION_SECONDS
from perchcast.vectors.model import default_model
from tests.stream import sabotage
from tests.stream.traffic import EAGER, code_ids, ids, last_line, send_some, sentence


def test_workers_share_the_partitions_and_one_can_leave(deployment):
    workers = [deployment.serve("--threads", 1, role="embed") for _ in range(2)]
    deployment.serve(*EAGER, role="tree")
    wait_for(
        lambda: all(worker.log.rpartition("Embedding")[2].count("transcripts/") == 1 for worker in workers),
        "",
    )
    send_some(deployment, 40)
    deployment.drain()
    shares = [worker.metric("perchcast_embed_messages_total") for worker in workers]
    assert min(shares) > 0 and sum(shares) == 40

    assert workers[0].stop() == 0
    send_some(deployment, 40, 40)
    deployment.assigned(80)
    assert code_ids(deployment) == ids(80)


def test_a_worker_with_another_model_is_refused_before_it_takes_anything(deployment):
    deployment.serve(role="tree").ready()
    send_some(deployment, 3)
    said = last_line(deployment.serve("--model", default_model("en"), "--language", "de", role="embed"))
    assert re.search(rf"use --model {default_model('en')}(@\w+)? --language en", said)
    assert not deployment.messages("vectors")


def test_a_transcript_that_fails_the_model_is_rejected_alone(deployment):
    send_some(deployment, 10)
    deployment.send({"id": "bad", "text": "pure hemlock"})
    send_some(deployment, 10, 10)
    deployment.serve(*EAGER, start=sabotage.with_(sabotage.model_that_fails_on, "hemlock"))
    assert sorted(deployment.assigned(20)) == ids(20)
    deployment.drain()
    (rejection,) = deployment.records("rejected")
    assert rejection["reason"] == "embedding_failed" and "choked" in rejection["detail"]


def test_a_model_that_fails_on_everything_stops_the_worker_and_rejects_nothing(deployment):
    send_some(deployment, 3)
    worker = deployment.serve(role="embed", start=sabotage.with_(sabotage.model_that_fails_on, ""))
    assert "harmless text" in last_line(worker)
    assert not deployment.messages("vectors")


def _without_memory_while(file):
    from perchcast.vectors.embedder import Embedder
    from perchcast_stream.embed import converter

    embed, converter._MEMORY_WAITS = Embedder.embed, ()

    def failing(self, transcripts):
        if file.exists():
            raise RuntimeError("CUDA out of memory")
        return embed(self, transcripts)

    Embedder.embed = failing


def test_a_worker_outlasts_a_lack_of_memory_and_rejects_nothing(deployment, tmp_path):
    service = deployment.serve(*EAGER, start=sabotage.with_(_without_memory_while, tmp_path / "full")).ready()
    (tmp_path / "full").touch()
    send_some(deployment, 3)
    wait_for(lambda: service.require_alive() or service.log.count("out of memory") > 1, "two warnings")
    assert service.get("/readyz")[0] == 503 and service.get("/readyz?page")[0] == 200
    (tmp_path / "full").unlink()
    assert sorted(deployment.assigned(3)) == ids(3) and not deployment.records("rejected")


def test_a_three_hour_transcript_crosses_in_chunks_with_no_rebalance_and_no_growing_buffer(
    deployment, tmp_path
):
    gate = tmp_path / "gate"
    service = deployment.serve(start=sabotage.with_(sabotage.model_that_waits_on, "marathon", gate)).ready()
    text = "marathon " + " ".join(sentence(number) for number in range(2400))
    assert len(text.split()) > 27_000
    deployment.send({"id": "long", "text": text})
    deployment.flush()
    wait_for(gate.with_suffix(".reached").exists, "the model to start")
    before = psutil.Process(service.pid).memory_info().rss

    for _ in range(200):
        deployment.send(b"\xff" * 1_000_000)
    deployment.flush()
    time.sleep(SESSION_SECONDS + 1)  # however fast the machine, the model now outlasts the group's session
    assert psutil.Process(service.pid).memory_info().rss - before < 60e6
    assert service.metric("perchcast_lag_messages", stage="embed") == 201
    assert service.metric("perchcast_stalled_seconds", stage="embed") > 0
    gate.touch()

    assert deployment.assigned(1)["long"]["segments"][-1]["char_end"] == len(text)
    deployment.drain()
    assert service.log.count("Embedding") == 1
    assert service.metric("perchcast_replays_total") == 0


def test_input_that_retention_took_stops_the_service_until_told_to_skip_it(deployment):
    def send(number):
        deployment.send({"id": f"t{number}", "text": sentence(number)}, partition=0)
        deployment.flush()

    service = deployment.serve(*EAGER)
    send(0)
    deployment.drain()
    assert service.stop() == 0
    for number in (1, 2, 3):
        send(number)
    for done in deployment.admin.delete_records([TopicPartition(deployment.input, 0, 3)]).values():
        done.result()

    said = last_line(deployment.serve(*EAGER))
    assert "offsets 1 to 2" in said and "--skip-lost" in said
    deployment.serve("--skip-lost", *EAGER)
    assert deployment.assigned(2).keys() == {"t0", "t3"}
