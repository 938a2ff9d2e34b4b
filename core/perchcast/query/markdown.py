"""A briefing as Markdown."""

import regex

from perchcast.query.briefing import Briefing, BriefStory
from perchcast.text.clock import duration

_SOURCES_NAMED = 5
# All that starts a tag, link, emphasis, table cell, formula or emoji in CommonMark or on GitHub.
_MARKUP = regex.compile(r"[\\`*_~\[\]<>&|#$@{}]|:(?=\S)(?!\d\d\b)|(?<=www)\.", regex.IGNORECASE)
_UNSEEN = regex.compile(r"[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+")  # with the overrides of text direction


def markdown(brief: Briefing) -> str:
    """Text from transcripts and users is escaped, and never starts a line."""
    lines = [f"# Briefing: {_minute(brief.since)} to {_minute(brief.until)} UTC", "", "## Top stories", ""]
    for place, story in enumerate(brief.top, 1):
        lines += _top_story(place, story)
    lines += [f"Stories that aired: {brief.stories:,}." if brief.top else "No story aired.", ""]
    lines += _table(
        "New",
        ["story", "headline", "first seen", "airtime"],
        [
            [each.story, _text(each.headline), _minute(each.first_seen), duration(each.airtime)]
            for each in brief.new
        ],
    )
    lines += _table(
        "Rising",
        ["story", "headline", "airtime before", "airtime"],
        [
            [each.story, _text(each.headline), duration(each.airtime_before), duration(each.airtime)]
            for each in brief.rising
        ],
    )
    lines += _table(
        "Watches",
        ["watch", "mentions", "transcripts"],
        [[_text(each.watch), each.mentions, each.transcripts] for each in brief.watches],
    )
    return "\n".join(lines)


def _top_story(place: int, story: BriefStory) -> list[str]:
    sources = ", ".join(map(_text, story.sources[:_SOURCES_NAMED]))
    if (others := len(story.sources) - _SOURCES_NAMED) > 0:
        sources += f" and {others} more"
    quote = story.quote
    recording = _text(quote.id) + ("" if quote.start is None else f" at {duration(quote.start)}")
    origin = filter(None, [_text(quote.source or ""), quote.time[:19].replace("T", " "), recording])
    return [
        f"### {place}. {_text(story.headline)}",
        "",
        f"Story {story.story}: {duration(story.airtime)} of airtime{f' on {sources}' if sources else ''}.",
        "",
        f"> “{_text(quote.text)}” ({', '.join(origin)})",
        "",
    ]


def _table(title: str, headings: list[str], rows: list[list[object]]) -> list[str]:
    cells = [headings, ["---"] * len(headings), *([str(cell) for cell in row] for row in rows)]
    body = ["| " + " | ".join(row) + " |" for row in cells]
    return [f"## {title}", "", *(body if rows else ["None."]), ""]


def _minute(iso_time: str) -> str:
    return iso_time[:16].replace("T", " ")


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", _UNSEEN.sub(" ", text).strip())
