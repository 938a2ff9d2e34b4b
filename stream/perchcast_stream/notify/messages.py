"""Word what is delivered. Transcripts' text stays text in every service."""

from collections.abc import Sequence

import regex

from perchcast.query.briefing import Briefing
from perchcast.records import Alert, Mention
from perchcast.text.clock import duration

_MENTIONS_QUOTED = 20
# Chat services read these as markup, and Apprise's Slack plugin undoes their escapes, so look-alikes stand
# in.
_LOOK_ALIKES = str.maketrans("<>@[]*_~`|\\", "‹›＠［］∗＿∼ˋ¦＼")
_WITHIN_A_LINK = regex.compile(r"(?<=[.:&])(?=[\p{L}/#])")
_UNSEEN = regex.compile(r"[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+")


def inert(text: str) -> str:
    """One line that pings nobody and makes no link: a space of no width breaks up addresses and entities."""
    return _WITHIN_A_LINK.sub("\u200b", _UNSEEN.sub(" ", text).translate(_LOOK_ALIKES))


def burst(alerts: Sequence[Alert], mentions: Sequence[Mention]) -> tuple[str, str]:
    """The title and the body of one message for all of them."""
    counts = {"alert": len(alerts), "mention": len(mentions)}
    title = " and ".join(f"{n:,} {name}{'s' * (n > 1)}" for name, n in counts.items() if n)
    lines = [inert(f"{each.text} ({each.kind}, {each.time})") for each in alerts]
    for each in mentions[:_MENTIONS_QUOTED]:
        origin = ", ".join(filter(None, [each.source, each.time]))
        lines.append(inert(f"{each.watch}: “{each.excerpt}” ({origin})") + f" {each.url}" * bool(each.url))
    if (others := len(mentions) - _MENTIONS_QUOTED) > 0:
        lines.append(f"And {others:,} more; the page lists them all.")
    return f"Perchcast: {title}", "\n\n".join(lines)


def plain_briefing(brief: Briefing) -> str:
    """For services that take no HTML."""
    parts = [
        "\n".join(
            [
                inert(f"{place}. {each.heading} ({duration(each.airtime)})"),
                *(f"• {inert(line)}" for line in each.developments[1:]),
            ]
        )
        for place, each in enumerate(brief.storylines, 1)
    ]
    parts += [inert(f"{each.watch}: {each.mentions:,} mentions") for each in brief.watches if each.mentions]
    return "\n\n".join(parts) or "No storyline aired."
