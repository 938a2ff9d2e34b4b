import base64
import json
import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
from confluent_kafka import Producer
from confluent_kafka.admin import ConfigResource

from harness.deployment import spawned, wait_for
from perchcast.samples import NEWSCASTS
from tests.faults.traffic import BAD
from tests.stream.traffic import EAGER, code_ids, ids, last_line, send_some, sentence

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_published_files_come_out_as_codes_assignments_topics_metrics_and_a_page(deployment):
    service = deployment.serve("--topics", 5, start=spawned)
    assert deployment.run("publish", NEWSCASTS).returncode == 0
    assigned = deployment.assigned(12)

    topics = {topic["topic"] for topic in deployment.records("topics")}
    assert all(len(each["segments"]) > 1 and each["topic"] in topics for each in assigned.values())
    assert {(code["id"], code["revision"]) for code in deployment.records("codes")} == {
        (each["id"], each["code_revision"]) for each in assigned.values()
    }
    assert all(message.key().decode() in assigned for message in deployment.messages("assignments"))

    tailed = deployment.run("tail", "--to-end", "--json").stdout.splitlines()
    assert list(map(json.loads, tailed)) == deployment.records("assignments")
    shown = deployment.run("tail", "--to-end", "--show", "topics", "--show", "codes").stdout
    assert deployment.records("topics")[0]["label"] in shown and min(assigned) in shown

    assert (
        service.get("/healthz")[0] == service.get("/readyz")[0] == service.get("/", service.token)[0] == 200
    )
    assert service.get("/api/overview")[0] == 401
    assert json.loads(service.get("/api/hits?q=ferry+fire", service.token)[1])["hits"]
    wait_for(lambda: service.metric("perchcast_assignments_total", status="assigned") == 12, "the metrics")
    assert (
        service.metric("perchcast_transcripts_total")
        == service.metric("perchcast_embed_messages_total")
        == 12
    )
    assert service.metric("perchcast_words_total") == service.metric("perchcast_embed_words_total") > 0
    segments = sum(len(each["segments"]) for each in assigned.values())
    assert service.metric("perchcast_topic_segments_total") == segments

    service.send_signal(signal.SIGINT)
    assert service.ended() == 0
    assert "Traceback" not in service.log and list(deployment.state.glob("tree-*.safetensors"))


def test_one_bad_message_in_ten_is_rejected_with_its_reason_and_the_rest_are_assigned(deployment):
    bad = [
        *BAD,
        ("wrong_language", b'{"text": "Guten Abend", "language": "qz"}'),
        ("too_many_words", b"word " * 300_001),
        ("too_many_words", b"ferry," * 300_001),
        ("too_large", json.dumps({"cues": [{"text": "hello", "speaker": "x" * 513}]}).encode()),
    ]
    service = deployment.serve(*EAGER)
    for number, (_, value) in enumerate(bad):
        send_some(deployment, 9, 9 * number)
        deployment.send(value, f"bad{number}", partition=1)

    assert sorted(deployment.assigned(90)) == ids(90)
    deployment.drain()
    rejected = deployment.records("rejected")
    assert [each["reason"] for each in rejected] == [reason for reason, _ in bad]
    assert [each.key().decode() for each in deployment.messages("rejected")] == [f"bad{n}" for n in range(10)]
    assert rejected[0]["origin"].items() >= {"topic": deployment.input, "partition": 1}.items()
    assert base64.b64decode(rejected[0]["original"]) == bad[0][1]
    assert base64.b64decode(rejected[4]["original"]) == bad[4][1]
    wait_for(lambda: service.metric("perchcast_rejections_total") == 10, "the metrics")


def test_ids_repeats_corrections_and_empty_messages_follow_the_contract(deployment):
    deployment.serve(*EAGER)
    deployment.send("Plain text about the harbour", "channel 1", partition=1)
    deployment.send({"id": "silence", "cues": [{"text": None, "start": 0}]}, partition=0)
    for text, stamp in (("snow", 2000), ("snow", 3000), ("football", 4000), ("stale election", 1000)):
        deployment.send({"id": "a", "text": text, "meta": {"text": text}}, partition=0, timestamp=stamp)
    deployment.send({"id": "far", "text": "a timestamp out of this world"}, partition=0, timestamp=2**62)

    assigned = deployment.assigned(4)
    assert assigned.keys() == {f"{deployment.input}-1-0", "silence", "a", "far"}
    assert assigned["silence"]["status"] == "empty"
    assert assigned["a"]["meta"] == {"text": "football"}
    assert code_ids(deployment).count("a") == 2


def test_the_key_is_the_id_on_request(deployment):
    deployment.serve("--key-as-id", *EAGER)
    deployment.send("The ferry is on fire", "from the key")
    deployment.send({"id": "its own", "text": "Rain tomorrow"}, "ignored")
    assert deployment.assigned(2).keys() == {"from the key", "its own"}


def test_aborted_input_is_ignored_and_markers_leave_no_lag(deployment):
    service = deployment.serve(*EAGER).ready()
    producer = Producer(deployment.client | {"transactional.id": deployment.name})
    producer.init_transactions()
    for name, kept in (("x0", False), ("t0", True), ("x1", False), ("t1", True), ("x2", False)):
        producer.begin_transaction()
        producer.produce(deployment.input, json.dumps({"id": name, "text": sentence(1)}), partition=0)
        producer.flush()
        producer.commit_transaction() if kept else producer.abort_transaction()
    producer.close()
    deployment.drain()
    assert service.stop() == 0

    deployment.serve(*EAGER)
    deployment.send({"id": "t2", "text": sentence(2)}, partition=0)
    deployment.assigned(3)
    assert code_ids(deployment) == ids(3)


def test_a_dead_reclustering_process_is_replaced_and_none_outlives_a_killed_service(deployment):
    service = deployment.serve(*EAGER, start=spawned).ready()
    (child,) = [
        each for each in psutil.Process(service.pid).children() if "spawn_main" in str(each.cmdline())
    ]
    child.suspend()
    send_some(deployment, 5)
    wait_for(lambda: service.metric("perchcast_reclustering_running"), "a re-clustering")
    child.kill()

    deployment.assigned(5)
    assert service.metric("perchcast_reclusterings_total", outcome="failure") == 1
    assert service.metric("perchcast_reclustering_consecutive_failures") == 0
    service.kill()
    assert service.ended() == -signal.SIGKILL  # which waits for every child to close the log


def test_a_topic_that_was_created_with_defaults_gets_the_settings_it_needs(deployment):
    deployment.create_topic(journal := f"{deployment.name}.journal", 1, {"segment.ms": "86400000"})
    deployment.serve(role="tree").ready()
    (settings,) = deployment.admin.describe_configs([ConfigResource("topic", journal)]).values()
    assert settings.result()["retention.ms"].value == "-1"
    assert settings.result()["segment.ms"].value == "86400000"


def test_the_page_asks_for_its_token_and_the_metrics_do_not(deployment):
    deployment.environment["PERCHCAST_HTTP_TOKEN"] = "a token of sufficient length"
    service = deployment.serve(role="tree").ready()
    assert service.get("/")[0] == service.get("/api/overview")[0] == 401
    assert service.metric("perchcast_kafka_up") == 1


def test_a_port_in_use_gets_one_line(deployment):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--http-port" in last_line(
            deployment.serve("--http-port", taken.getsockname()[1], role="tree")
        )


def test_the_example_consumer_sees_what_the_example_producer_sends(deployment):
    deployment.serve(*EAGER).ready()
    subprocess.run(
        [sys.executable, EXAMPLES / "producer.py", deployment.brokers, deployment.input], check=True
    )
    command = [sys.executable, EXAMPLES / "consumer.py", deployment.brokers, deployment.name]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as consumer:
        try:
            line = consumer.stdout.readline()
        finally:
            consumer.kill()
    (assignment,) = deployment.assigned(1).values()
    assert line == f"evening-news-2026-03-01 {assignment['revision']} {assignment['label']}\n"
