"""A deployment of each earlier release goes on under this code. It is judged only from outside."""

import contextlib
import json
import shutil
import time
from functools import partial

import pytest
from confluent_kafka import Producer

from harness.deployment import spawned, wait_for
from harness.releases import release_environment
from perchcast.query.saved_watches import list_watches
from perchcast.state.store import State
from tests.faults.checker import digest
from tests.stream.traffic import EAGER, code_ids, ids, send_some, sentence

FORMAT_1, FORMAT_2, FORMAT_3 = "d8443cd", "59799de", "9940b1f"
RARE = "Zeppelins carried marmalade and bassoons over the glacier"


def released(request, commit):
    """Starts the release's `perchcast`. Its source and compiled kernels stay in pytest's cache."""
    path = release_environment(commit, request.config.cache.mkdir(f"release-{commit}"))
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


def steer(deployment):
    """Save a watch, name a topic and a story, and merge two stories. Gives what must last."""
    for number in range(4):
        subject = ["harbour ferry fire crew rescue", "bank inflation interest rates mortgage"][
            number % 2
        ].split()
        deployment.send({"id": f"s{number}", "text": " ".join(subject[:: 1 if number < 2 else -1])})
    assigned = deployment.assigned(15)
    kept, merged, topic = assigned["s0"]["story"], assigned["s1"]["story"], assigned["s0"]["topic"]
    for command in (
        {"command": "add_watch", "name": "airships", "query": "zeppelins"},
        {"command": "merge", "kind": "story", "ids": [merged], "into": kept},
        {"command": "rename", "kind": "story", "id": kept, "name": "Our story"},
        {"command": "rename", "kind": "topic", "id": topic, "name": "Our topic"},
    ):
        deployment.send(command, "command", f"{deployment.name}.commands")
    wait_for(lambda: sum(each.get("applied", 0) for each in deployment.records("commands")) == 4, "the edits")
    return kept, merged, topic


def assert_edits_stand(deployment, kept, merged, topic):
    with State(deployment.state) as state:
        assert [watch.name for watch in list_watches(state)] == ["airships"]
        assert state.stories[merged].merged_into == kept and state.stories[kept].title == "Our story"
        assert {each.topic: each.label for each in state.topics.all()}[topic] == "Our topic"
    assert [each["id"] for each in deployment.records("mentions")] == ["twin"]


@pytest.mark.parametrize("commit", [FORMAT_1, FORMAT_2, FORMAT_3])
def test_a_release_killed_with_input_in_flight_goes_on_from_its_folder_and_from_kafka(
    commit, deployment, request
):
    old = deployment.serve(*EAGER, start=released(request, commit))
    deployment.send({"id": "rare", "text": RARE})
    send_some(deployment, 10)
    deployment.assigned(11)
    edits = steer(deployment) if commit != FORMAT_1 else None  # which took no commands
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

    deployment.send({"id": "twin", "text": RARE})
    deployment.send({"id": "t0", "text": sentence(0)})
    deployment.send({"id": "t1", "text": "The harbour has reopened"})
    deployment.send("a caption after a pause", "channel", deployment.captions)
    service = deployment.serve(*EAGER)
    caption = wait_for(lambda: service.require_alive() or deployment.records("passages"), "a passage")[0]
    assert [cue["text"] for cue in caption["cues"]] == ["a caption that waits"]
    deployment.assigned(47 if edits else 43)
    deployment.drain()
    assert service.stop() == 0
    assert "Upgrading" in service.log and "Rebuilding" not in service.log
    from_its_folder = digest(deployment.state)
    shutil.rmtree(deployment.state)
    rebuilt = deployment.serve(role="tree").ready()  # from the release's checkpoint, and both journals
    assert rebuilt.stop() == 0 and "Rebuilding" in rebuilt.log
    assert digest(deployment.state) == from_its_folder
    if edits:
        assert_edits_stand(deployment, *edits)

    passages = [each["id"] for each in deployment.records("passages")]
    named = [name for name in code_ids(deployment) if name not in passages and name[0] != "s"]
    assert named == sorted([*ids(40), "t1", "rare", "twin"])
    codes, assignments = deployment.records("codes"), deployment.records("assignments")
    assert len({each["tree_id"] for each in codes + assignments}) == 1
    revisions = [each["revision"] for each in assignments]
    assert len(set(revisions)) == len(revisions)
    rare, twin = (code for code in codes if code["id"] in ("rare", "twin"))
    assert leaves(rare) == leaves(twin) != set()
    found = deployment.run("search", "marmalade", "--by", "phrase", "--state", deployment.state, "--json")
    assert {json.loads(line)["id"] for line in found.stdout.splitlines()} == {"rare", "twin"}
