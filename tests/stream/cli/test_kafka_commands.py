import json
import os
import socket
import subprocess
import sys

import psutil
import pytest
import typer

from harness.deployment import PERCHCAST, Process, wait_for
from perchcast.samples import NEWSCASTS
from perchcast_stream.broker.jars import CannotRun, kafka_jars
from perchcast_stream.broker.node import HOST, free_port
from perchcast_stream.cli import app


def perchcast(*arguments, **environment):
    return subprocess.run(
        [*PERCHCAST, *map(str, arguments)], capture_output=True, text=True, env=os.environ | environment
    )


def one_line(done):
    assert done.returncode == 1 and done.stderr.count("\n") == 1, done.stderr
    return done.stderr


def test_help_loads_no_heavy_library():
    code = """
import contextlib, sys
from perchcast_stream.cli import app
for command in ([], ["serve"], ["demo"]):
    with contextlib.suppress(SystemExit):
        app([*command, "--help"])
sys.exit(sorted({"torch", "numba", "faust", "aiokafka"} & sys.modules.keys()) or 0)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0 and "Usage" in done.stdout, done.stderr


@pytest.mark.parametrize("command", ["demo", "broker", "serve", "publish", "tail", "backup"])
def test_every_option_has_a_variable(command):
    parameters = typer.main.get_command(app).commands[command].params
    options = [each for each in parameters if each.opts[0].startswith("--")]
    assert options
    for option in options:
        assert option.envvar == "PERCHCAST_" + option.opts[0][2:].upper().replace("-", "_")


@pytest.mark.parametrize("command", [("serve", "--role", "embed"), ("publish", NEWSCASTS), ("tail",)])
def test_a_broker_that_is_down_gets_one_line(command):
    with socket.socket() as closed:
        closed.bind((HOST, 0))
        done = perchcast(*command, "--brokers", f"{HOST}:{closed.getsockname()[1]}", "--connect-seconds", 0)
    assert "perchcast broker" in one_line(done)


def test_tail_names_a_deployment_that_does_not_exist(deployment):
    assert "check --name" in one_line(deployment.run("tail"))


def test_a_broker_says_what_it_lacks(tmp_path, monkeypatch):
    kafka_jars()
    assert "needs Java 17" in one_line(perchcast("broker", "--dir", tmp_path, PATH="", JAVA_HOME=""))
    with socket.create_server((HOST, (port := free_port()) + 1)):
        assert f"port {port + 1} is in use" in one_line(
            perchcast("broker", "--dir", tmp_path, "--port", port)
        )
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("PERCHCAST_CACHE", str(tmp_path))
    with pytest.raises(CannotRun, match="install maven"):
        kafka_jars()


def test_a_broker_listens_on_loopback_only_and_leaves_no_jvm(tmp_path):
    port = free_port()
    for end in (Process.stop, Process.kill):
        broker = Process(["broker", "--dir", tmp_path / "käfka", "--port", port], {})
        try:
            wait_for(lambda broker=broker: broker.require_alive() or "ready" in broker.log, "Kafka")
            (jvm,) = psutil.Process(broker.pid).children()
            listening = {each.laddr for each in jvm.net_connections() if each.status == psutil.CONN_LISTEN}
            assert listening == {(HOST, port), (HOST, port + 1)}
        finally:
            assert not end(broker)
        wait_for(lambda jvm=jvm: _is_gone(jvm), "the JVM to end")


def _is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_demo_shows_the_same_topics_and_stories_with_a_broker_and_without_java(tmp_path):
    real, without = (
        perchcast("demo", "--json", "--state", tmp_path),
        perchcast("demo", "--json", PATH="", JAVA_HOME=""),
    )
    assert real.returncode == without.returncode == 0, real.stderr + without.stderr
    assert "Kafka is running" in real.stderr and "needs Java" in without.stderr

    def topics(done):
        return [
            (each["words"], each["size"])
            for each in map(json.loads, done.stdout.splitlines())
            if "size" in each
        ]

    stories, offline = (
        [each for each in map(json.loads, done.stdout.splitlines()) if "headline" in each]
        for done in (real, without)
    )
    listed, alone = (
        sorted(each["transcripts"] for each in own if each["headline"] and not each["routine"])
        for own in (stories, offline)
    )
    assert len(topics(real)) >= 4 and topics(real) == topics(without)
    assert len(listed) >= 5 and listed == alone
    assert [each["routine"] for each in stories if "break" in "".join(each["transcripts"])] == [True]
    assert topics(perchcast("topics", "--json", "--state", tmp_path)) == topics(real)


def test_publishing_tomorrows_file_under_todays_name_erases_nothing(deployment, tmp_path):
    for text in ("Storms have closed the coast road.", "The bank has cut its interest rates."):
        (tmp_path / "today.txt").write_text(text)
        assert deployment.run("publish", tmp_path / "today.txt").returncode == 0
    deployment.serve("--recluster-seconds", 0.5)
    today, tomorrow = sorted(deployment.assigned(2))
    assert tomorrow.startswith(f"{today}~")
