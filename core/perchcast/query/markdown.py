"""A briefing or a client's report as Markdown, and as HTML for e-mail.

Text from transcripts and users is escaped, and never starts a line.
"""

import math
from datetime import datetime
from zoneinfo import ZoneInfo

import regex
from markdown_it import MarkdownIt

from perchcast.query.briefing import Briefing, BriefStory, BriefStoryline
from perchcast.query.client_report import ClientReport, WatchReport
from perchcast.query.quotes import Quote
from perchcast.text.clock import duration, position

_SOURCES_NAMED, _CHANNELS, _CLIPS, _BAR = 5, 12, 300, 30
_NO_RECORD = "nothing recorded before"
# All that starts a tag, link, emphasis, table cell, formula or emoji in CommonMark or on GitHub.
_MARKUP = regex.compile(r"[\\`*_~\[\]<>&|#$@{}]|:(?=\S)(?!\d\d\b)|(?<=www)\.", regex.IGNORECASE)
_UNSEEN = regex.compile(r"[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+")  # with the overrides of text direction
# Mail programs drop style sheets, so each element carries its own.
_STYLES = {
    "body": "font: 15px/1.45 Arial, sans-serif; color: #1c2630; max-width: 56em",
    "blockquote": "margin: 0.5em 0; padding-left: 0.8em; border-left: 3px solid #cfd5da; color: #4a5560",
    "table": "border-collapse: collapse",
    "th": "text-align: left; padding: 4px 12px 4px 0; border-bottom: 1px solid #9aa3ab",
    "td": "vertical-align: top; padding: 4px 12px 4px 0; border-bottom: 1px solid #e3e7ea",
}


def markdown(report: Briefing | ClientReport, watches: bool = False) -> str:
    """A briefing has the `watches` only on request, since they name other clients."""
    zone = ZoneInfo(report.timezone)
    period = f"{_minute(report.since, zone)} to {_minute(report.until, zone)} {_text(report.timezone)}"
    lines = [f"# Briefing: {period}", ""]
    if isinstance(report, ClientReport):
        lines = [
            f"# {_text(report.title)}",
            "",
            f"From broadcasts of {report.period}. Times are {_text(report.timezone)}.",
            "",
        ]
    lines += [f"Only {_text('; '.join(report.filters))}.", ""] * bool(report.filters)
    lines += (
        _briefing(report, zone, watches) if isinstance(report, Briefing) else _client_report(report, zone)
    )
    return "\n".join(lines)


def html(report: Briefing | ClientReport, watches: bool = False) -> str:
    body = MarkdownIt("commonmark", {"html": False}).enable("table").render(markdown(report, watches))
    page = f'<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n<body>\n{body}</body>\n</html>\n'
    return regex.sub(f"<({'|'.join(_STYLES)})>", lambda tag: f'<{tag[1]} style="{_STYLES[tag[1]]}">', page)


def _briefing(brief: Briefing, zone: ZoneInfo, watches: bool) -> list[str]:
    def stories(title: str, name: str, listed: list[BriefStory]) -> list[str]:
        rows = [
            [
                _text(each.headline),
                duration(each.airtime),
                _minute(each.first_seen, zone) if name == "new" else duration(each.usual or 0),
            ]
            for each in listed
            if each.is_printed
        ]
        headings = ["story", "airtime", "first seen" if name == "new" else "usual"]
        return _table(f"## {title}", headings, rows) if rows else []

    lines = ["## Storylines", "", *["No storyline aired.", ""] * (not brief.storylines)]
    for place, storyline in enumerate(brief.storylines, 1):
        lines += _storyline(place, storyline, zone)
    if len(brief.storylines) < brief.totals["storylines"]:
        lines += [f"These are {len(brief.storylines)} of {brief.totals['storylines']:,}.", ""]
    lines += stories("Also new", "new", brief.new) + stories("Also rising", "rising", brief.rising)
    rows = [
        [
            _text(each.watch),
            each.mentions,
            _NO_RECORD if each.usual is None else f"{each.usual:g}",
            each.routine,
        ]
        for each in brief.watches
    ]
    return lines + _table("## Watches", ["watch", "mentions", "usual", "in adverts"], rows) * watches


def _storyline(place: int, line: BriefStoryline, zone: ZoneInfo) -> list[str]:
    sources = ", ".join(map(_text, line.sources[:_SOURCES_NAMED]))
    if (others := len(line.sources) - _SOURCES_NAMED) > 0:
        sources += f" and {others} more"
    before = f"the period before had {duration(line.airtime_before) if line.airtime_before else 'none'}"
    if line.airtime_before is None:
        before = "nothing was recorded in the period before"
    return [
        f"### {place}. {_text(line.heading)}",
        "",
        *(f"- {_item(each)}" for each in line.developments[1:]),
        "",
        f"Airtime: {duration(line.airtime)}{f' on {sources}' if sources else ''}; {before}.",
        "",
        *_quote(line.quote, zone) * all(each[1:] not in line.quote.text for each in line.developments),
    ]


def _client_report(report: ClientReport, zone: ZoneInfo) -> list[str]:
    def before(count: int | None) -> object:
        return "nothing recorded" if count is None else count

    rows = [
        {
            "name": _text(each.watch),
            "clips": len(each.clips),
            "clips in the period before": before(each.clips_before),
            "mentions": each.mentions,
            "mentions in the period before": before(each.mentions_before),
            "audience": each.audience,
            "share of voice": f"{each.share:.0%}" if report.watches[1:] else None,
        }
        for each in report.watches
    ]
    lines = _columns("## In all", rows)
    if any(each.audience is not None for each in report.watches):
        lines += [
            "Each clip adds its channel's audience, where that is known, so a person may count many times.",
            "",
        ]
    for each in report.watches:
        prefix = f"{_text(each.watch)}: " * bool(report.watches[1:])
        lines += [f"{prefix}{each.routine:,} more in adverts and trailers are not counted.", ""] * bool(
            each.routine
        )
        lines += _watch(each, prefix, zone) if each.mentions else []
    return lines


def _watch(report: WatchReport, prefix: str, zone: ZoneInfo) -> list[str]:
    most = max(report.days.values())
    days = [[day, count, "█" * math.ceil(_BAR * count / most)] for day, count in report.days.items()]
    named = [(_text(each.source or "no source"), [each]) for each in report.sources[:_CHANNELS]]
    named += [(f"{len(rest)} others", rest)] if (rest := report.sources[_CHANNELS:]) else []
    channels = [
        {"channel": name, "clips": sum(e.clips for e in own), "mentions": sum(e.mentions for e in own)}
        | {
            "audience": sum(e.audience or 0 for e in own)
            if any(e.audience is not None for e in own)
            else None
        }
        for name, own in [*named, ("**in all**", report.sources)]
    ]
    clips: list[dict] = [
        {
            "time": _minute(each.quote.time, zone).replace(
                "-", "‑"
            ),  # so that a narrow column keeps it whole
            "channel": _text(each.quote.source or ""),
            "programme": _recording(each.quote),
            "speaker": each.quote.speaker and _text(each.quote.speaker),
            "quote": f"“{_text(each.quote.text)}”",
            "mentions": each.mentions,
        }
        for each in report.clips[:_CLIPS]
    ]
    if later := report.clips[_CLIPS:]:
        clips.append({"quote": f"{len(later):,} later clips", "mentions": sum(e.mentions for e in later)})
    return [
        *_table(f"## {prefix}Mentions over time", ["date", "mentions", ""], days) * bool(days[1:]),
        *_columns(f"## {prefix}Channels", channels),
        *_columns(f"## {prefix}Clips", clips),
    ]


def _columns(title: str, rows: list[dict]) -> list[str]:
    """A table without the columns that are empty."""
    names = [name for name in rows[0] if any(row.get(name) not in (None, "") for row in rows)]
    cells = ([row.get(name) for name in names] for row in rows)
    return _table(title, names, [[f"{e:,}" if isinstance(e, int) else e or "" for e in row] for row in cells])


def _quote(quote: Quote, zone: ZoneInfo) -> list[str]:
    origin = filter(
        None,
        [_text(quote.speaker or ""), _text(quote.source or ""), _minute(quote.time, zone), _recording(quote)],
    )
    return [f"> “{_text(quote.text)}” ({', '.join(origin)})", ""]


def _recording(quote: Quote) -> str:
    name = _text(quote.title or quote.id) + ("" if quote.start is None else f" at {position(quote.start)}")
    return f"[{name}](<{quote.url.replace('|', '%7C')}>)" if quote.url else name


def _table(title: str, headings: list[str], rows: list[list]) -> list[str]:
    cells = [headings, ["---"] * len(headings), *([str(cell) for cell in row] for row in rows)]
    body = ["| " + " | ".join(row) + " |" for row in cells]
    return [title, "", *(body if rows else ["None."]), ""]


def _minute(iso_time: str, zone: ZoneInfo) -> str:
    time = datetime.fromisoformat(iso_time)
    return (time.astimezone(zone) if 1 < time.year < 9999 else time).isoformat(" ", "minutes")[:16]


def _item(text: str) -> str:
    """After a bullet, a dash or a number would begin another list."""
    return regex.sub(r"^\d*\K[-+=.)]", r"\\\g<0>", _text(text))


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", _UNSEEN.sub(" ", text).strip())
