import base64
import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import OffsetSpec

from harness.deployment import Deployment, wait_for
from perchcast.errors import PerchcastError
from perchcast.reading import read_paths
from perchcast.samples import NEWSCASTS
from perchcast.state.store import FILE, State
from perchcast_stream.writer.binding import back_up
from tests.faults.checker import digest
from tests.stream import sabotage
from tests.stream.traffic import EAGER, code_ids, ids, last_line, send_some


def settled(deployment, count, *options, first=0):
    """Run the service over some transcripts, until it has nothing left to do."""
    service = deployment.serve(*EAGER, *options)
    send_some(deployment, count, first)
    deployment.assigned(first + count)
    deployment.drain()

    def clustered():
        with State(deployment.state) as state:
            return (
                state.notes.get("clustering", dict)["clustered_segment"]
                == state.notes.get("counters", dict)["segment"]
            )

    wait_for(clustered, "the last re-clustering")
    return service


def journal_start(deployment):
    partition = TopicPartition(f"{deployment.name}.journal", 0)
    return deployment.admin.list_offsets({partition: OffsetSpec.earliest()})[partition].result().offset


def test_a_lost_damaged_or_outdated_folder_is_rebuilt_though_the_journal_was_cut(deployment, tmp_path):
    service = settled(deployment, 5, "--checkpoint-mb", 0.01)
    assert deployment.run("backup", tmp_path / "outdated", "--state", deployment.state).returncode == 0
    with State(tmp_path / "outdated") as state:
        backed_up = state.notes.get("journal", dict)["offset"]
        assert state._db.value("SELECT count(*) FROM transcripts") == 5
    sent = 5
    while journal_start(deployment) <= backed_up:
        send_some(deployment, 100, sent)
        deployment.assigned(sent := sent + 100)
    service.kill()
    assert settled(deployment, 5, first=sent).stop() == 0  # so that there is journal after the checkpoint

    shutil.copytree(deployment.state, tmp_path / "damaged")
    os.truncate(tmp_path / "damaged" / FILE, 100_000)
    for name in ("lost", "damaged", "outdated"):
        writer = deployment.serve(role="tree", state=tmp_path / name).ready()
        assert writer.stop() == 0 and "Rebuilding" in writer.log
        assert digest(tmp_path / name) == digest(deployment.state)
    assert code_ids(deployment) == ids(sent + 5)


def test_damage_that_the_start_does_not_see_is_found_and_mended(deployment, tmp_path):
    assert settled(deployment, 5).stop() == 0
    with closing(sqlite3.connect(deployment.state / FILE)) as sql:
        (page,) = sql.execute("SELECT rootpage FROM sqlite_master WHERE name = 'names'").fetchone()
        (body,) = sql.execute("SELECT body FROM contents").fetchone()
    sound = (deployment.state / FILE).read_bytes()
    # No start reads the first place, and SQLite's own check does not cover the second.
    for place in ((page - 1) * 16_384, sound.index(body) + 20):
        folder = shutil.copytree(deployment.state, tmp_path / str(place))
        (folder / FILE).write_bytes(sound[:place] + bytes(8) + sound[place + 8 :])
        start = sabotage.with_(sabotage.every_state_counts_as_large)
        writer = deployment.serve(role="tree", state=folder, start=start)
        wait_for(lambda log=writer: log.require_alive() or "found no damage" in log.log, "the second check")
        assert writer.stop() == 0 and "Rebuilding" in writer.log
        assert digest(folder) == digest(deployment.state)


def test_a_backup_catches_up_from_the_journal_and_a_torn_snapshot_gives_way(deployment, tmp_path):
    assert settled(deployment, 10).stop() == 0
    back_up(deployment.state, tmp_path / "backup", detach=False)
    assert settled(deployment, 10, first=10).stop() == 0
    older, newer = sorted(deployment.state.glob("tree-*"))
    for snapshot in (older, newer):
        shutil.copy(snapshot, tmp_path / "backup")
    os.truncate(tmp_path / "backup" / newer.name, 5000)

    writer = deployment.serve(role="tree", state=tmp_path / "backup").ready()
    assert "Replayed" in writer.log and "Rebuilding" not in writer.log and "snapshot before it" in writer.log
    assert digest(tmp_path / "backup") == digest(deployment.state)
    with pytest.raises(PerchcastError, match="already holds a state"):
        back_up(deployment.state, tmp_path / "backup", detach=False)


def test_a_state_built_offline_is_adopted_and_then_belongs_to_kafka(deployment, tmp_path):
    offline = deployment.run("discover", NEWSCASTS, "--state", deployment.state, "--json").stdout.splitlines()
    service = deployment.serve().ready()
    assert {topic["topic"] for topic in deployment.records("topics")} >= {
        json.loads(a)["topic"] for a in offline
    }
    send_some(deployment, 1)
    assert deployment.assigned(1)["t0"]["tree_id"] == json.loads(offline[0])["tree_id"]
    assert service.stop() == 0

    assert deployment.serve(role="tree", state=tmp_path / "rebuilt").ready().stop() == 0
    assert digest(tmp_path / "rebuilt") == digest(deployment.state)
    refused = deployment.run("discover", NEWSCASTS, "--state", deployment.state)
    assert refused.returncode == 1 and "only `serve`" in refused.stderr


def test_a_state_that_does_not_belong_is_refused_without_fencing_the_writer(deployment, tmp_path):
    service = settled(deployment, 3)
    back_up(deployment.state, detached := tmp_path / "detached", detach=True)
    back_up(deployment.state, bound := tmp_path / "bound", detach=False)
    assert "already has another state" in last_line(deployment.serve(role="tree", state=detached))

    with Deployment(deployment.brokers, tmp_path / "other", start=deployment.start) as other:
        assert f"--name {deployment.name}" in last_line(other.serve(role="tree", state=bound))
        other.serve(role="tree", state=detached).ready()

    database = sqlite3.connect(bound / FILE)
    database.execute("PRAGMA user_version = 99")
    database.close()
    assert "state format 99" in last_line(deployment.serve(role="tree", state=bound))

    send_some(deployment, 1, 3)
    deployment.assigned(4)
    assert "interrupted" not in service.log


@pytest.mark.parametrize("folder", ["state", "elsewhere"])
def test_a_second_writer_fences_the_first_which_exits(deployment, folder):
    first = settled(deployment, 5)
    deployment.serve(*EAGER, state=deployment.folder / folder)
    assert "fenced" in last_line(first)
    send_some(deployment, 5, 5)
    deployment.assigned(10)
    assert code_ids(deployment) == ids(10)


def test_vectors_that_retention_took_stop_the_writer_until_told_to_skip_them(deployment):
    assert settled(deployment, 2).stop() == 0
    deployment.serve(role="embed")
    send_some(deployment, 4, 2)
    wait_for(lambda: len(deployment.messages("vectors")) >= 6, "the worker")
    for done in deployment.admin.delete_records(
        [TopicPartition(f"{deployment.name}.vectors", 0, 6)]
    ).values():
        done.result()

    said = last_line(deployment.serve(role="tree"))
    assert ".vectors" in said and "--skip-lost" in said
    deployment.serve("--skip-lost", *EAGER, role="tree")
    send_some(deployment, 4, 2)
    deployment.assigned(6)
    assert code_ids(deployment) == ids(6)


def test_a_writer_with_too_small_a_budget_never_leaves_the_deployment_without_one(deployment, tmp_path):
    first = deployment.serve(*EAGER)
    for transcript in read_paths([str(NEWSCASTS)]):
        deployment.send({"id": transcript.id, "text": transcript.full_text})
    deployment.assigned(12)
    assert "give --tree-mb 2" in last_line(deployment.serve("--tree-mb", 1, role="tree"))
    assert "interrupted" not in first.log

    rebuilt = deployment.serve("--tree-mb", 1, role="tree", state=tmp_path / "empty").ready()
    assert "Going on with --tree-mb 1024" in rebuilt.log


def test_a_message_that_fails_the_engine_is_rejected_and_leaves_no_trace(deployment):
    send_some(deployment, 5)
    deployment.send({"id": "bad", "text": "pure hemlock"})
    send_some(deployment, 5, 5)
    deployment.serve(*EAGER, start=sabotage.with_(sabotage.engine_that_fails_on, "hemlock"))
    deployment.assigned(10)
    deployment.drain()
    (rejection,) = deployment.records("rejected")
    assert rejection["reason"] == "internal_error" and "choked" in rejection["detail"]
    assert json.loads(base64.b64decode(rejection["original"]))["text"] == "pure hemlock"
    assert code_ids(deployment) == ids(10)
    with State(deployment.state) as state:
        assert state.leaves.founded_by("hemlock") is None


def test_a_writer_whose_model_cannot_be_loaded_stops_before_it_takes_anything(deployment):
    send_some(deployment, 3)
    writer = deployment.serve(role="tree", start=sabotage.with_(sabotage.model_that_is_missing))
    assert "model.onnx" in last_line(writer) and "Listening" not in writer.log


def test_an_engine_that_fails_on_everything_stops_the_writer_and_rejects_nothing(deployment):
    send_some(deployment, 20)
    deployment.serve(role="embed")
    wait_for(lambda: len(deployment.messages("vectors")) >= 20, "the worker")
    writer = deployment.serve(role="tree", start=sabotage.with_(sabotage.engine_that_fails_on, ""))
    assert writer.ended() == 1 and "one message after another" in writer.lines[-1]
    assert not deployment.records("rejected")


@pytest.mark.parametrize("how", ["passed by retention", "deleted"])
def test_lost_commands_are_skipped_only_when_asked(deployment, how):
    assert deployment.serve(role="tree").ready().stop() == 0
    deployment.send({"command": "delete", "ids": ["t0"]}, topic=(topic := f"{deployment.name}.commands"))
    deployment.flush()
    if how == "deleted":
        deployment.delete_topic(topic)
    else:
        next(iter(deployment.admin.delete_records([TopicPartition(topic, 0, 1)]).values())).result()
    said = last_line(deployment.serve(role="tree"))
    assert topic in said and "--skip-lost" in said
    assert deployment.serve("--skip-lost", role="tree").ready().stop() == 0
