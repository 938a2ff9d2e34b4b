import asyncio
import json
import re
from datetime import date
from unittest import mock

import pytest

from harness.receivers import mail_server, webhook
from perchcast.errors import PerchcastError
from perchcast.text.transcript import epoch_seconds
from perchcast.text.zones import zone
from perchcast_stream.broker.node import free_port
from perchcast_stream.notify.delivery import last_briefing_day
from perchcast_stream.notify.messages import Entry
from perchcast_stream.notify.posting import Down, Poster
from perchcast_stream.notify.receivers import read_receivers

HOSTILE = "<!channel> @here <http://127.0.0.1/x|click> [a](http://127.0.0.1/y) &lt;!everyone&gt; *bold*"
BURST = [
    Entry([f"quote {number}: " + "😀 a < b " * 30], f"https://example.org/{number}") for number in range(40)
]


def post(url, entries):
    async def run():
        return sum(
            [done async for done in Poster(read_receivers(url)[0]).post("{} mentions".format, entries)]
        )

    return asyncio.run(run())


def quoted(messages):
    return [int(each) for each in re.findall(r"quote (\d+)", " ".join(messages))]


def requests_to(url, entries):
    """These services have fixed hosts, so the test ends at the request."""
    with mock.patch("requests.sessions.Session.request") as request, mock.patch("time.sleep"):
        request.return_value = mock.Mock(status_code=200, content=b"ok", headers={})
        assert post(url, entries) == len(entries)
    return [json.loads(call.kwargs["data"]) for call in request.call_args_list]


@pytest.mark.parametrize(
    ("url", "field", "limit"),
    [
        (f"discord://{'1' * 18}/{'a' * 64}", "content", 2000),
        ("tgram://123456789:abcdefg_hijklmnop/12345", "text", 4096),
    ],
)
def test_a_burst_fits_the_service_with_no_tag_that_it_lacks(url, field, limit):
    sent = [each[field] for each in requests_to(url, BURST)]
    assert quoted(sent) == list(range(40))
    assert max(len(each.encode("utf-16-le")) // 2 for each in sent) <= limit
    assert set(re.findall(r"</?(\w+)", "".join(sent))) <= {"b"} and "&nbsp;" not in "".join(sent)


def test_only_mail_gets_the_briefings_tables():
    urls = "tgram://123456789:abcdefg_hijklmnop/12345\nmailto://127.0.0.1?to=a@example.org&from=b@example.org\njson://127.0.0.1"
    assert [each.form for each in read_receivers(urls)] == ["escaped", "html", "text"]


def test_a_transcripts_text_and_url_ping_nobody_and_its_text_makes_no_link_in_slack():
    entries = [Entry([HOSTILE]), Entry(["ferry"], "https://@here@example.org/@everyone?to=@channel")]
    (sent,) = requests_to("slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ/#desk", entries)
    text, link = sent["attachments"][0]["text"].split("ferry")
    assert "click" in text and not any(sign in text for sign in ("<", "@", "://", "](", "*"))
    assert "https://example.org/%40everyone?to=%40channel" in link


@pytest.mark.parametrize("status", [400, 403, 413, 500])
def test_a_text_that_is_refused_for_good_holds_back_no_other(status, caplog):
    port, got = free_port(), []
    with webhook(port, got, lambda text: "quote 2:" in text and status):
        assert post(f"json://127.0.0.1:{port}/s3cret", BURST[:8]) == 8
    assert quoted(got) == [0, 1, 3, 4, 5, 6, 7] and sum("1 not shown here" in each for each in got) == 1
    assert f"HTTP {status} " in caplog.text and "not welcome" in caplog.text and "s3cret" not in caplog.text


def test_a_receiver_that_refuses_every_form_has_them_dropped_aloud(caplog):
    with webhook(port := free_port(), [], lambda _: 400):
        assert post(f"json://127.0.0.1:{port}/", BURST) == 40
    assert "is dropped" in caplog.text


@pytest.mark.parametrize("status", [401, 404, 429, 500, 503])
def test_nothing_is_dropped_for_a_receiver_that_takes_nothing_just_now(status):
    with webhook(port := free_port(), [], lambda _: status), pytest.raises(Down):
        post(f"json://127.0.0.1:{port}/", BURST)


def test_a_flood_is_cut_off_with_its_count():
    with webhook(port := free_port(), got := []):
        assert post(f"json://127.0.0.1:{port}/", BURST * 10) == 400
    assert (len(got), len(quoted(got))) == (10, 200) and "200 not shown here" in got[-1]


def test_mail_has_plain_spaces_and_escaped_text_and_shrinks_to_the_servers_limit(caplog):
    with mail_server(port := free_port(), got := [], data_size_limit=12_000):
        post(f"mailto://127.0.0.1:{port}?from=desk@example.org&to=ada@example.org", BURST[:20])
    assert quoted(got) == list(range(20)) and "SMTP 552" in caplog.text
    assert "😀 a &lt; b" in got[0] and "&nbsp;" not in got[0] and 'href="https://example.org/0"' in got[0]


@pytest.mark.parametrize(("day", "offset"), [("2026-03-28", 1), ("2026-03-29", 2), ("2026-10-25", 1)])
def test_the_briefing_is_due_at_six_also_when_the_clocks_change(day, offset):
    six = epoch_seconds(f"{day}T06:00+0{offset}:00")
    before, after = (last_briefing_day(zone("Europe/Berlin"), six + step) for step in (-1, 0))
    assert [(date.fromisoformat(day) - each).days for each in (before, after)] == [2, 1]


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
