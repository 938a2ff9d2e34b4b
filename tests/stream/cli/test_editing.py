import json

import pytest
from typer.testing import CliRunner

from harness.deployment import wait_for
from perchcast.errors import PerchcastError
from perchcast_stream import cli
from tests.stream.cli.test_offline import records, run, table
from tests.stream.traffic import EAGER, send_some

__all__ = ["table"]


def test_a_state_at_rest_takes_every_command(tmp_path, table):
    state = ["--state", tmp_path / "state"]
    first, *_ = records("discover", table, *state, "--topics", 2)
    run("watch", "add", "wet", "rain OR snow", *state)
    assert records("watch", "list", *state) == [{"name": "wet", "query": "rain OR snow", "by": "query"}]
    run("watch", "remove", "wet", *state)
    assert "wet" not in run("watch", "list", *state).stdout
    run("rename", "Topic", 0, "Ours", *state)
    run("mute", "topic", 0, *state)
    assert "(muted) Ours" in run("topics", *state).stdout
    run("unmute", "topic", 0, *state)
    run("merge", "topic", 1, 0, *state)
    assert run("delete", first["id"], *state).stdout == "deleted 1 transcript\n"
    assert run("reassign", *state).stdout == "reassigned 31 transcripts\n"
    [topic] = records("topics", *state)
    assert (topic["topic"], topic["label"]) == (0, "Ours")
    assert topic["segments"] == run("export", "segments", *state).stdout.count(",true,,,") >= 30
    with pytest.raises(PerchcastError, match="no topic 99"):
        run("rename", "topic", 99, "Nothing", *state)
    with pytest.raises(PerchcastError, match="not both"):
        run("reassign", *state, "--brokers", "127.0.0.1:9092")
    with pytest.raises(PerchcastError, match="holds no state"):
        run("reassign", "--state", tmp_path / "typo")
    assert not (tmp_path / "typo").exists()


def test_a_running_deployment_takes_commands_and_keeps_them_through_a_rebuild(deployment, tmp_path):
    def command(*arguments):
        return run(*arguments, env=deployment.environment).stdout

    process = deployment.serve(*EAGER, "--topics", 3).ready()
    send_some(deployment, 30)
    before = deployment.assigned(30)
    command("watch", "add", "client", '"Harbour Trust"')
    command("rename", "topic", before["t0"]["topic"], "Ours")
    with pytest.raises(PerchcastError, match="no story 999"):
        command("mute", "story", 999)
    with pytest.raises(PerchcastError, match="give --brokers"):
        run("reassign", "--state", deployment.state)
    deployment.send(b"not JSON", topic=f"{deployment.name}.commands")
    deployment.flush()
    command("delete", "t1")
    assert command("reassign") == "reassigned 29 transcripts\n"
    after = deployment.latest()
    assert after["t1"]["deleted"] and all(after[id]["revision"] > before[id]["revision"] for id in before)

    process.kill()
    deployment.serve(state=tmp_path / "rebuilt").ready()
    deployment.send({"id": "news", "text": "The Harbour Trust has opened a new pier."})
    for word, second in (("Today the Harbour", 0), ("Trust lost its director.", 2)):
        caption = {"source": "One", "text": word, "time": f"2026-03-01T20:00:0{second}Z"}
        deployment.send(caption, key="One", topic=deployment.captions)
    deployment.flush()
    wait_for(lambda: len(deployment.records("mentions")) == 2, "the mentions")
    assert "Harbour Trust has opened" in command("tail", "--show", "mentions", "--to-end")
    assert "client" in command("watch", "list")
    answers = [json.loads(m.value()) for m in deployment.messages("commands") if m.key() == b"answer"]
    assert [each["applied"] for each in answers] == [True, True, False, False, True, True, True, True]
    assert "Ours" in run("topics", "--state", tmp_path / "rebuilt").stdout


def test_stories_and_segments_are_moved_marked_and_put_back(tmp_path, table):
    state = ["--state", tmp_path / "state"]
    run("discover", table, *state)
    before, (story, *_) = run("export", "segments", *state).stdout, records("stories", *state)
    run("move", "segment", 1, 2, "--story", "new", *state)
    run("move", "story", story["story"], "--storyline", "NEW", *state)
    run("mark", "segment", 3, "routine", *state)
    assert run("export", "segments", *state).stdout != before
    assert [each["edit"] for each in records("edits", *state)] == [1, 2, 3]
    for number in (3, 2, 1):
        assert run("undo", *state).stdout.startswith(f"undid edit {number}")
    assert run("export", "segments", *state).stdout == before
    for words, cause in [
        (["move", "story", 0], "either --story"),
        (["mark", "story", 0], "`news` or"),
        (["undo"], "no edit"),
    ]:
        with pytest.raises(PerchcastError, match=cause):
            run(*words, *state)


def test_reading_a_file_again_brings_nothing_erased_back_until_that_is_allowed(tmp_path):
    def perchcast(*arguments):
        return CliRunner().invoke(
            cli.app, [*map(str, arguments), "--state", str(tmp_path / "state")], catch_exceptions=False
        )

    (file := tmp_path / "night.jsonl").write_text(
        '{"id": "a", "text": "Police arrested Quillon Varrick"}\n{"id": "b", "text": "The ferry sailed"}\n'
    )
    perchcast("discover", file)
    perchcast("delete", "a")
    again = perchcast("discover", file, "--coresets")
    assert again.exit_code == 0 and "a: this airing was erased" in again.stderr
    assert b"arrick" not in (tmp_path / "state" / "state.sqlite").read_bytes()
    assert perchcast("delete", "--allow-again", "a").stdout == "1 transcript may be sent again\n"
    assert perchcast("mentions", "varrick").stdout == ""
    perchcast("discover", file)
    assert "Varrick" in perchcast("mentions", "varrick").stdout
