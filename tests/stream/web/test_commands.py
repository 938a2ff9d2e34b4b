import json
import subprocess
import sys
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest
from typer.testing import CliRunner

from perchcast.errors import PerchcastError
from perchcast.state.store import State
from perchcast_stream.cli import app


@pytest.fixture
def run(state):
    def run(*arguments):
        return CliRunner().invoke(app, [*map(str, arguments), "--state", str(state)], catch_exceptions=False)

    return run


def test_json_hits_carry_their_ids_best_first_while_a_writer_holds_the_state(run, state):
    with State(state, write=True) as writer:
        writer.transcripts.delete(["channel-orrel-2026-03-09"])
        hits = list(map(json.loads, run("search", "ferry fire", "--json").stdout.splitlines()))
    assert sorted(hit["id"][-2:] for hit in hits[:5]) == ["09", "10", "11", "12", "13"]
    assert [hit["score"] for hit in hits] == sorted((hit["score"] for hit in hits), reverse=True)


def test_people_get_the_passage_its_minute_and_the_shared_nodes(run):
    shown = run("search", "passenger ferry", "--by", "phrase", "--until", "2026-03-09").stdout
    assert shown.startswith("channel-orrel-2026-03-09  at 0:00  2026-03-09T18:00:00Z  Channel Orrel  topic")
    assert "A passenger ferry has caught fire" in shown
    assert "ferry #" in shown.partition("shared:")[2]


def test_a_transcript_cannot_steer_the_terminal(run):
    shown = run("search", "lava", "--by", "phrase").stdout
    assert "[2J" in shown
    assert "\x1b" not in shown


def test_no_hits_leave_standard_output_empty(run):
    result = run("search", "no such words", "--by", "phrase")
    assert (result.exit_code, result.stdout, result.stderr) == (0, "", "Nothing found.\n")


def test_explain_takes_a_word_or_an_id(run):
    leaf = json.loads(run("explain", "ferry", "--json").stdout)
    rows = [line.split() for line in run("explain", leaf["parent"]["node"]).stdout.splitlines()]
    assert ["child", str(leaf["node"]), *leaf["words"]] in rows
    with pytest.raises(PerchcastError, match="there is no node 999999"):
        run("explain", 999_999)


def test_view_names_a_port_in_use(run, host):
    with pytest.raises(PerchcastError, match="is in use; choose another with --http-port"):
        run("view", "--http-port", urlsplit(host()).port)


def test_view_prints_a_link_that_signs_in_serves_and_stops_on_a_signal(state, monkeypatch):
    monkeypatch.setenv("PERCHCAST_HTTP_EDIT_TOKEN", "another-token-that-edits")
    command = [sys.executable, "-m", "perchcast_stream", "view", "--state", state, "--http-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url, token = server.stdout.readline().strip().split("#token=")
            direct = build_opener(ProxyHandler({}))
            with pytest.raises(HTTPError, match="401"):  # as any other user of the machine
                direct.open(f"{url}api/overview")
            assert token == (state / "token").read_text().strip()
            direct.addheaders = [("Authorization", f"Bearer {token}")]
            with direct.open(f"{url}api/overview") as overview, direct.open(f"{url}api/access") as access:
                assert (json.load(overview)["transcripts"], json.load(access)["edits"]) == (13, "locked")
        finally:
            server.terminate()
    assert server.returncode == 0
