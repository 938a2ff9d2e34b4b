"""Word what is delivered. Transcripts' text stays text in every service."""

import html
from collections.abc import Sequence
from typing import Literal, NamedTuple

import regex

from perchcast.query.briefing import Briefing
from perchcast.query.client_report import ClientReport
from perchcast.records import Alert, Mention
from perchcast.text.clock import duration, utc_datetime
from perchcast.text.transcript import epoch_seconds
from perchcast.text.zones import Zone
from perchcast_stream.notify.sending import Message

Form = Literal["text", "escaped", "html"]
"""Plain text; the same with HTML's escapes; or HTML, as in e-mail."""

# Chat services read these as markup, and Apprise's Slack plugin undoes their escapes, so look-alikes stand
# in.
_LOOK_ALIKES = str.maketrans("<>@[]*_~`|\\", "‹›＠［］∗＿∼ˋ¦＼")
_WITHIN_A_LINK = regex.compile(r"(?<=[.:&])(?=[\p{L}/#])")
_UNSEEN = regex.compile(r"[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+")


class Entry(NamedTuple):
    """One alert, mention or storyline."""

    lines: list[str]
    url: str | None = None


def inert(text: str) -> str:
    """One line that pings nobody and makes no link: a space of no width breaks up addresses and entities."""
    return _WITHIN_A_LINK.sub("\u200b", _UNSEEN.sub(" ", text).translate(_LOOK_ALIKES))


def message(title: str, entries: Sequence[Entry], form: Form) -> Message:
    """A paragraph for each entry."""
    if form == "html":
        return Message(" ".join(title.split()), "\n".join(map(_as_html, entries)), "html")
    body = "\n\n".join(
        "\n".join([*map(inert, each.lines), *filter(None, [_address(each.url)])]) for each in entries
    )
    if form == "text":
        return Message(inert(title), body, "text")
    return Message(html.escape(inert(title), quote=False), html.escape(body, quote=False), "html")


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def of_alert(alert: Alert, zone: Zone) -> Entry:
    return Entry([f"{alert.text} ({alert.kind}, {_local(alert.time, zone)})"])


def of_mention(mention: Mention, zone: Zone) -> Entry:
    origin = ", ".join(filter(None, [mention.speaker, mention.source, _local(mention.time, zone)]))
    return Entry([f"“{mention.excerpt}” ({origin})"], mention.url)


def of_report(report: ClientReport) -> list[Entry]:
    """For services that take no tables."""
    entries, local = [], Zone(report.timezone)
    for each in report.watches:
        entries.append(
            Entry(
                [f"{each.watch}: {counted(each.mentions, 'mention')} in {counted(len(each.clips), 'clip')}"]
            )
        )
        for said in (clip.quote for clip in each.clips):
            origin = ", ".join(filter(None, [said.speaker, said.source, _local(said.time, local)]))
            entries.append(Entry([f"“{said.text}” ({origin})"], said.url))
    return entries


def of_briefing(brief: Briefing, with_watches: bool) -> list[Entry]:
    """For services that take no tables."""
    entries = [
        Entry(
            [
                f"{place}. {each.heading} ({duration(each.airtime)})",
                *(f"• {one}" for one in each.developments[1:]),
            ]
        )
        for place, each in enumerate(brief.storylines, 1)
    ]
    watches = [
        Entry([f"{each.watch}: {counted(each.mentions, 'mention')}"])
        for each in brief.watches
        if each.mentions and with_watches
    ]
    return entries + watches or [Entry(["No storyline aired."])]


def _local(time: str, zone: Zone) -> str:
    local = utc_datetime(zone.local(epoch_seconds(time)))
    return f"{local.day} {local:%B, %H:%M}"


def _as_html(entry: Entry) -> str:
    lines = [html.escape(_UNSEEN.sub(" ", line)) for line in entry.lines]
    links = [f'<a href="{url}">{url}</a>' for url in map(html.escape, filter(None, [entry.url]))]
    return f"<p>{'<br>'.join([*lines, *links])}</p>"


def _address(url: str | None) -> str | None:
    """The same link, without the `@` that would ping someone. A login before the host is left out."""
    return url and regex.sub(r"(?<=^\w+://)[^/?#]*@", "", url).replace("@", "%40")
