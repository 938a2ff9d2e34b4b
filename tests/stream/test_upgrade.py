"""A deployment of the first release goes on under this code. It is judged only from outside."""

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import time
from functools import partial
from pathlib import Path

import pytest
from confluent_kafka import Producer

from tests.harness.deployment import spawned, wait_for
from tests.stream.traffic import EAGER, code_ids, ids, send_some, sentence

RELEASE = "d8443cd"
RARE = "Zeppelins carried marmalade and bassoons over the glacier"


@pytest.fixture(scope="module")
def released(request):
    """Starts the release's `perchcast`. Its source and compiled kernels stay in pytest's cache."""
    folder = request.config.cache.mkdir(f"release-{RELEASE}")
    if not (folder / "stream").exists():
        command = ["git", "archive", RELEASE, "core", "stream"]
        archive = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True)
        assert archive.stdout, f"this needs the history, as `git fetch --unshallow` gives: {archive.stderr}"
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
    path = {"PYTHONPATH": os.pathsep.join(str(folder / part) for part in ("core", "stream"))}
    locate = [sys.executable, "-c", "import perchcast_stream; print(perchcast_stream.__file__)"]
    assert subprocess.check_output(locate, env=os.environ | path, text=True).startswith(str(folder))
    return partial(_spawn_with, path | {"NUMBA_OPT": "0"})  # which compiles sooner


def _spawn_with(more, arguments, environment):
    return spawned(arguments, environment | more)


@contextlib.contextmanager
def writer_held_back(deployment):
    """It cannot read past an open transaction among the vectors."""
    producer = Producer(deployment.client | {"transactional.id": deployment.name})
    producer.init_transactions()
    producer.begin_transaction()
    producer.produce(f"{deployment.name}.vectors", "never committed")
    producer.flush()
    yield
    producer.abort_transaction()
    producer.close()


def leaves(code):
    return {node for node in code["nodes"] if node % 2 == 0}


@pytest.mark.parametrize("source", ["its folder", "Kafka alone"])
def test_a_release_killed_with_input_in_flight_goes_on_from(source, deployment, released):
    old = deployment.serve(*EAGER, start=released)
    deployment.send({"id": "rare", "text": RARE})
    send_some(deployment, 10)
    deployment.assigned(11)
    long_ago = int(time.time() - 60) * 1000
    deployment.send("a caption that waits", "channel", deployment.captions, timestamp=long_ago)
    deployment.drain()
    send_some(deployment, 10, 10)
    with writer_held_back(deployment):
        send_some(deployment, 10, 20)
        wait_for(lambda: not deployment.lag("embed", deployment.input), "vectors that no writer has taken")
        send_some(deployment, 10, 30)
        old.kill()
        old.ended()
    assert "t20" not in code_ids(deployment)
    if source == "Kafka alone":
        shutil.rmtree(deployment.state)

    deployment.send({"id": "twin", "text": RARE})
    deployment.send({"id": "t0", "text": sentence(0)})
    deployment.send({"id": "t1", "text": "The harbour has reopened"})
    deployment.send("a caption after a pause", "channel", deployment.captions)
    service = deployment.serve(*EAGER)
    caption = wait_for(lambda: service.require_alive() or deployment.records("passages"), "a passage")[0]
    assert [cue["text"] for cue in caption["cues"]] == ["a caption that waits"]
    deployment.assigned(43)
    deployment.drain()
    assert service.stop() == 0
    assert ("Rebuilding" in service.log) == (source == "Kafka alone")

    passages = [each["id"] for each in deployment.records("passages")]
    named = [name for name in code_ids(deployment) if name not in passages]
    assert named == sorted([*ids(40), "t1", "rare", "twin"])
    codes, assignments = deployment.records("codes"), deployment.records("assignments")
    assert len({each["tree_id"] for each in codes + assignments}) == 1
    revisions = [each["revision"] for each in assignments]
    assert len(set(revisions)) == len(revisions)
    rare, twin = (code for code in codes if code["id"] in ("rare", "twin"))
    assert leaves(rare) == leaves(twin) != set()
    found = deployment.run("search", "marmalade", "--by", "phrase", "--state", deployment.state, "--json")
    assert {json.loads(line)["id"] for line in found.stdout.splitlines()} == {"rare", "twin"}
