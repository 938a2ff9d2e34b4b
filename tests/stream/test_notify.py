import contextlib
import email
import email.policy
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

import pytest
from aiosmtpd.controller import Controller

from harness.deployment import Process, wait_for
from perchcast.errors import PerchcastError
from perchcast_stream.broker.node import free_port
from perchcast_stream.notify.messages import inert
from perchcast_stream.notify.receivers import read_receivers

HOSTILE = "<!channel> @here <http://127.0.0.1/x|click> [a](http://127.0.0.1/y) &lt;!everyone&gt; *bold*"


@contextlib.contextmanager
def webhook(port, got):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            got.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["message"])
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield
        server.shutdown()


@contextlib.contextmanager
def mail_server(port, got):
    class Handler:
        async def handle_DATA(self, server, session, envelope):
            got.append(
                email.message_from_bytes(envelope.content, policy=email.policy.default)
                .get_body()
                .get_content()
            )
            return "250 OK"

    controller = Controller(Handler(), hostname="127.0.0.1", port=port)
    controller.start()
    yield
    controller.stop()


def test_each_alert_arrives_also_after_the_receivers_were_down_and_notify_was_killed(deployment, tmp_path):
    deployment.serve().ready()
    ports, hooked, mailed = (free_port(), free_port()), [], []
    (receivers := tmp_path / "receivers").write_text(
        f"# the desk\njson://127.0.0.1:{ports[0]}/s3cret alerts watch='the ferry'\n"
        f"mailto://127.0.0.1:{ports[1]}?from=desk@example.org&to=s3cret@example.org alerts briefing\n"
    )

    def start():
        process = Process(
            ["notify", "--receivers", receivers, "--state", deployment.state], deployment.environment
        )
        deployment.processes.append(process)
        wait_for(lambda: process.log.count("is served") == 2, "notify")
        return process

    def alert(*texts):
        for text in texts:
            fields = {"tree_id": "t", "kind": "name", "key": text, "time": "2026-03-01T08:00:00Z"}
            deployment.send(
                fields | {"count": 9, "usual": 1, "text": text}, text, f"{deployment.name}.alerts"
            )
        deployment.flush()

    def have(text):
        return lambda: all(any(text in each for each in got) for got in (hooked, mailed))

    with webhook(ports[0], hooked), mail_server(ports[1], mailed):
        first = start()
        wait_for(lambda: any("Briefing" in each for each in mailed), "the briefing")
        alert("Aldwick", "Bremmel")
        wait_for(have("Bremmel"), "the first alerts")
        assert len(hooked) == 1 and "Aldwick" in hooked[0]
    alert("Corvane")
    wait_for(lambda: first.log.count("did not take") >= 2, "the failures")
    first.kill()
    alert("Dunmarch")
    with webhook(ports[0], hooked), mail_server(ports[1], mailed):
        second = start()
        wait_for(lambda: have("Corvane")() and have("Dunmarch")(), "the later alerts")
        deployment.send(
            {"command": "add_watch", "name": "the ferry", "query": "ferry"},
            "desk",
            f"{deployment.name}.commands",
        )
        wait_for(lambda: any(each.get("applied") for each in deployment.records("commands")), "the watch")
        deployment.send({"id": "a", "text": "The ferry to Kestmoor is late again."})
        wait_for(lambda: "Kestmoor" in hooked[-1], "the mention")
    assert [sum(text in each for each in mailed) for text in ("Aldwick", "Briefing", "Kestmoor")] == [1, 1, 0]
    assert "s3cret" not in first.log + second.log


def test_a_transcripts_text_pings_nobody_and_makes_no_link_in_slack():
    (receiver,) = read_receivers("slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ/#desk")
    with mock.patch("requests.request") as request:
        request.return_value = mock.Mock(status_code=200, content=b"ok")
        assert receiver.send("Perchcast", inert(HOSTILE))
    text = json.loads(request.call_args.kwargs["data"])["attachments"][0]["text"]
    assert "click" in text and not any(sign in text for sign in ("<", "@", "://", "](", "*"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "from 1 to"),
        ("nosuch://s3cret", "line 1: this is not one URL"),
        ("json://127.0.0.1/s3cret everything", "write alerts, briefing"),
        ("json://127.0.0.1/s3cret\n\njson://127.0.0.1/s3cret", "line 3: line 1 has"),
    ],
)
def test_a_faulty_list_is_refused_without_quoting_a_url(text, cause):
    with pytest.raises(PerchcastError, match=cause) as refusal:
        read_receivers(text)
    assert "s3cret" not in str(refusal.value)
