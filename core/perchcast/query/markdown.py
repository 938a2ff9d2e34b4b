"""A briefing or a client's report as Markdown, and as HTML for e-mail.

Text from transcripts and users is escaped, and never starts a line.
"""

from datetime import datetime
from zoneinfo import ZoneInfo

import regex
from markdown_it import MarkdownIt

from perchcast.query.briefing import Briefing, BriefStory, BriefStoryline
from perchcast.query.client_report import ClientReport, WatchReport
from perchcast.query.quotes import Quote
from perchcast.text.clock import duration, position

_SOURCES_NAMED = 5
_NO_RECORD = "nothing recorded before"
# All that starts a tag, link, emphasis, table cell, formula or emoji in CommonMark or on GitHub.
_MARKUP = regex.compile(r"[\\`*_~\[\]<>&|#$@{}]|:(?=\S)(?!\d\d\b)|(?<=www)\.", regex.IGNORECASE)
_UNSEEN = regex.compile(r"[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+")  # with the overrides of text direction
# Mail programs drop style sheets, so each element carries its own.
_STYLES = {
    "body": "font: 15px/1.45 Arial, sans-serif; color: #1c2630; max-width: 44em",
    "blockquote": "margin: 0.5em 0; padding-left: 0.8em; border-left: 3px solid #cfd5da; color: #4a5560",
    "table": "border-collapse: collapse",
    "th": "text-align: left; padding: 4px 12px 4px 0; border-bottom: 1px solid #9aa3ab",
    "td": "vertical-align: top; padding: 4px 12px 4px 0; border-bottom: 1px solid #e3e7ea",
}


def markdown(report: Briefing | ClientReport, watches: bool = False) -> str:
    """A briefing has the `watches` only on request, since they name other clients."""
    zone, is_briefing = ZoneInfo(report.timezone), isinstance(report, Briefing)
    period = f"{_minute(report.since, zone)} to {_minute(report.until, zone)} {_text(report.timezone)}"
    lines = [f"# {'Briefing' if is_briefing else 'Mentions'}: {period}", ""]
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
            if not each.is_told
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
    headings = ["watch", "mentions", "period before", "in adverts", "share of voice"]
    rows = [
        [
            _text(each.watch),
            each.mentions,
            "nothing recorded" if each.mentions_before is None else each.mentions_before,
            each.routine,
            f"{each.share:.0%}",
        ]
        for each in report.watches
    ]
    kept = len(headings) - (len(rows) == 1)
    summary = _table("## In all", headings[:kept], [row[:kept] for row in rows])
    return [*summary, *(line for each in report.watches if each.mentions for line in _watch(each, zone))]


def _watch(report: WatchReport, zone: ZoneInfo) -> list[str]:
    sources = [[_text(each.source or "no source"), each.mentions] for each in report.sources]
    storylines = [[_text(each.name), each.mentions] for each in report.storylines]
    return [
        f"## Watch: {_text(report.watch)}",
        "",
        *(line for each in report.quotes for line in _quote(each, zone)),
        *_table("### By channel", ["channel", "mentions"], sources),
        *_table("### By storyline", ["storyline", "mentions"], storylines),
    ]


def _quote(quote: Quote, zone: ZoneInfo) -> list[str]:
    recording = _text(quote.title or quote.id) + (
        "" if quote.start is None else f" at {position(quote.start)}"
    )
    linked = f"[{recording}](<{quote.url}>)" if quote.url else recording
    origin = filter(None, [_text(quote.source or ""), _minute(quote.time, zone), linked])
    return [f"> “{_text(quote.text)}” ({', '.join(origin)})", ""]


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
