import re
import time
from datetime import timedelta

import pytest

from harness.deployment import Deployment, Process, wait_for
from harness.forking import Forked
from harness.receivers import mail_server, webhook
from perchcast.text.zones import zone
from perchcast_stream.broker.node import Broker, free_port
from perchcast_stream.notify.delivery import last_briefing_day
from perchcast_stream.notify.receivers import read_receivers


def notify(deployment, receivers, *options, served=1):
    (file := deployment.folder / "receivers").write_text(receivers)
    process = Process(
        ["notify", "--receivers", file, "--http-port", 0, *options], deployment.environment, Forked
    )
    deployment.processes.append(process)
    wait_for(lambda: process.require_alive() or process.log.count("is served") == served, "notify")
    return process


def command(deployment, **fields):
    def finished():
        return sum(each.get("finished", False) for each in deployment.records("commands"))

    before = finished()
    deployment.send(fields, "desk", f"{deployment.name}.commands")
    wait_for(lambda: finished() > before, "the answer")


def alert(deployment, *texts):
    for text in texts:
        fields = {"tree_id": "t", "kind": "name", "key": text, "time": "2026-03-01T08:00:00Z"}
        deployment.send(fields | {"count": 9, "usual": 1, "text": text}, text, f"{deployment.name}.alerts")
    deployment.flush()


def report(deployment, name, text, **fields):
    deployment.send({"id": name, "text": text, **fields})
    deployment.drain()


def count(text, got):
    return sum(each.count(text) for each in got)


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

    def have(text):
        return lambda: all(any(text in each for each in got) for got in (hooked, mailed))

    with webhook(ports[0], hooked), mail_server(ports[1], mailed):
        first = start()
        wait_for(lambda: any("Briefing" in each for each in mailed), "the briefing")
        alert(deployment, "Aldwick", "Bremmel")
        wait_for(have("Bremmel"), "the first alerts")
        assert len(hooked) == 1 and "Aldwick" in hooked[0]
    alert(deployment, "Corvane")
    wait_for(lambda: first.log.count("did not take") >= 2, "the failures")
    first.kill()
    alert(deployment, "Dunmarch")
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


def test_only_news_is_delivered_in_the_states_zone_and_each_watch_by_itself(deployment):
    deployment.serve("--timezone", "America/Los_Angeles").ready()
    for name, query in {"client": '"Maddle Water"', "rival": "orrelby", "Rival": "skelvane"}.items():
        command(deployment, command="add_watch", name=name, query=query)
    report(deployment, "history", "Maddle Water opened the reservoir at Aldwick.")
    port, got = free_port(), []
    line = f"json://127.0.0.1:{port}/ watch=Client watch=rival watch=clint"
    with webhook(port, got, lambda text: len(text) > 2000 and 400):
        process = notify(deployment, line)
        assert "the watch 'clint', and there is none yet; is it 'client'?" in process.log
        assert process.stop() == 0  # so that it finds the whole burst waiting
        for number in range(30):
            text = f"Maddle Water must explain burst {number} to the regulator, " + "who waits and waits " * 9
            deployment.send(
                {"id": f"b{number}", "text": f"{text}{number}", "time": f"2026-12-31T03:{59 - number}Z"}
            )
        report(deployment, "lone", "The mayor of Orrelby spoke to the ferry crews of Skelvane.")
        process = notify(deployment, line)
        wait_for(lambda: count("burst 0 ", got), "the burst")
        assert got[0].startswith("Perchcast: rival, 1 mention\n") and not count("Rival", got)
        assert [int(each) for each in re.findall(r"burst (\d+) ", "".join(got))] == list(range(29, -1, -1))
        assert "HTTP 400 Bad Request" in process.log
        assert process.metric("perchcast_notify_failures_total", kind="refused") > 0

        later = "The chief executive of Maddle Water has resigned."
        report(deployment, "later", later, time="2026-12-30T19:40:00-08:00")
        wait_for(lambda: "(30 December, 19:40)" in got[-1] and later in got[-1], "the later mention")
        delivered = len(got)
        command(deployment, command="resend")
        report(deployment, "later", later, time="2026-12-30T19:40:00-08:00", title="Evening news")
        assert process.stop() == 0

        report(deployment, "erased", "Maddle Water has sacked Quillon Varrick.")
        command(deployment, command="delete", ids=["erased"])
        report(deployment, "corrected", "Maddle Water shares fell by a tenht.")
        report(deployment, "corrected", "Maddle Water shares fell by a tenth.")
        notify(deployment, line)
        wait_for(lambda: got[delivered:], "the corrected mention")
    assert [each.split("\n")[0] for each in got[delivered:]] == ["Perchcast: client, 1 mention"]
    assert "tenth" in got[-1] and not count("Aldwick", got)


def test_no_new_receiver_gets_the_history_and_a_refused_address_doubles_nothing(deployment):
    deployment.serve(role="tree").ready()
    alert(deployment, "Aldwick")
    ports, hooked, mailed = (free_port(), free_port()), [], []
    lines = [f"json://127.0.0.1:{ports[0]}/{number}" for number in range(40)]
    lines.append(
        f"mailto://127.0.0.1:{ports[1]}?from=desk@example.org&to=gone@example.org,full@example.org,ada@example.org"
    )
    refused = {"gone@example.org": "550 no mailbox gone@example.org", "full@example.org": "452 mailbox full"}
    with webhook(ports[0], hooked), mail_server(ports[1], mailed, refused):
        process = notify(deployment, "\n".join(lines), served=43)
        alert(deployment, "Bremmel")
        wait_for(lambda: len(hooked) >= 40 and process.log.count("SMTP 452 mailbox") >= 3, "the retries")
        del refused["full@example.org"]
        wait_for(lambda: len(mailed) == 2, "the full mailbox")
    assert [each.split("@")[0] for each in mailed] == ["ada", "full"]
    assert (count("Bremmel", hooked + mailed), count("Aldwick", hooked + mailed)) == (42, 0)
    assert "SMTP 550 no mailbox" in process.log and "gone@" not in process.log


def test_the_count_of_mentions_in_adverts_is_delivered_and_outlasts_a_restart(deployment):
    deployment.serve(role="tree").ready()
    port, got = free_port(), []

    def mention(number, routine):
        place = {"char_start": 0, "char_end": 1, "start": None, "story": None, "source": None}
        fields = {
            "tree_id": "t",
            "watch": "w",
            "id": str(number),
            "code_revision": 1,
            "time": "2026-03-01T08:00Z",
        }
        deployment.send(
            fields | place | {"excerpt": "Buy now", "routine": routine}, "w", f"{deployment.name}.mentions"
        )
        deployment.flush()

    with webhook(port, got):
        first = notify(deployment, line := f"json://127.0.0.1:{port}/ watch=w")
        mention(0, True)
        wait_for(lambda: got, "the first count")
        mention(1, True)
        mention(2, True)
        group = f"notify.{read_receivers(line)[0].keys[0]}"
        wait_for(lambda: not deployment.lag(group, f"{deployment.name}.mentions"), "notify to read them")
        assert first.stop() == 0 and len(got) == 1
        notify(deployment, line)
        wait_for(lambda: got[1:], "the second count")
    assert [re.search(r"\d+ mentions? in what seem to be adverts", each)[0][0] for each in got] == ["1", "2"]
    assert not count("Buy now", got)


@pytest.mark.outside
def test_a_quiet_week_does_not_lose_a_receivers_place(tmp_path):
    """The week is a minute, which is the least that Kafka takes."""
    forgetful = {"offsets.retention.minutes": 1, "offsets.retention.check.interval.ms": 500}
    port, got = free_port(), []
    with (
        Broker(tmp_path / "kafka", free_port(), forgetful) as broker,
        Deployment(broker.address, tmp_path, partitions=1) as deployment,
        webhook(port, got),
    ):
        for part in ("alerts", "control"):
            deployment.create_topic(f"{deployment.name}.{part}", 1)
        first = notify(deployment, line := f"json://127.0.0.1:{port}/")
        time.sleep(63)
        first.kill()
        alert(deployment, "Aldwick")
        notify(deployment, line)
        wait_for(lambda: count("Aldwick", got), "the alert", 30)
        broker.process.kill()


def test_a_client_gets_their_own_report_and_nothing_of_anothers(deployment, tmp_path):
    deployment.serve("--timezone", "UTC").ready()
    for name, query in (("Ferries", "ferry"), ("Rival", "airline")):
        deployment.send(
            {"command": "add_watch", "name": name, "query": query}, "desk", f"{deployment.name}.commands"
        )
    day = last_briefing_day(zone("UTC"), time.time())
    for name, date in (
        ("ferry", day),
        ("airline", day),
        ("old ferry", day - timedelta(day.isoweekday() % 7 + 1)),
    ):
        report(
            deployment, name, f"The {name} company has cut its fares.", time=f"{date}T09:00Z", source="north"
        )
    ports, mailed, hooked = (free_port(), free_port()), [], []
    (receivers := tmp_path / "receivers").write_text(
        f"mailto://127.0.0.1:{ports[0]}?from=desk@example.org&to=client@example.org report=ferries\n"
        f"json://127.0.0.1:{ports[1]}/hook report=Ferries weekly\n"
    )
    with mail_server(ports[0], mailed), webhook(ports[1], hooked):
        arguments = ["notify", "--receivers", receivers, "--state", deployment.state]
        deployment.processes.append(Process(arguments, deployment.environment))
        wait_for(lambda: mailed and hooked, "the reports")
    assert "Ferries on air" in mailed[0] and "The ferry company" in mailed[0] and "old ferry" not in mailed[0]
    assert "old ferry" in hooked[0]
    assert not any(word in each for each in mailed + hooked for word in ("Rival", "airline"))
