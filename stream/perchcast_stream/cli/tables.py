"""Results for people. Users' text is never read as markup, and cannot steer the terminal."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from textwrap import shorten
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import msgspec
import regex
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from perchcast.query import spreadsheet
from perchcast.records import Assignment, Code, Story, Storyline
from perchcast.text.clock import duration

if TYPE_CHECKING:
    from perchcast.query.minutes import Minutes
    from perchcast.query.topics import ListedTopic

_SECONDS = {
    "seconds": "minutes",
    "window_seconds": "near the words",
    "confirmed": "confirmed",
    "likely": "likely",
    "in_doubt": "in doubt",
}
_Tabulate = Callable[[Any], spreadsheet.Table]
_EXAMPLE_CHARACTERS = 70
_CONTROL = regex.compile(r"\p{Cc}+")


class Printer(NamedTuple):
    """How many of a list's records to print, and in which form."""

    limit: int
    as_json: bool
    as_csv: bool

    def print(self, records: Sequence[object], table: _Tabulate, for_people: Callable[[Any], None]) -> None:
        """A list that is cut says so on standard error."""
        self.print_all(records[: self.limit], table, for_people)
        if self.limit < len(records):
            print(f"The first {self.limit:,} of {len(records):,}.", file=sys.stderr)

    def print_all(
        self, records: Iterable[object], table: _Tabulate, for_people: Callable[[Any], None]
    ) -> None:
        if self.as_csv:
            print_csv(table(records))
        else:
            (print_json if self.as_json else for_people)(records)


def printable(value: object) -> str:
    """One line, with no control characters."""
    return "" if value is None else _CONTROL.sub(" ", str(value))


def print_json(records: Iterable[object]) -> None:
    """One JSON document a line."""
    for record in records:
        sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(record), indent=-1) + b"\n")
    sys.stdout.buffer.flush()


def print_csv(table: spreadsheet.Table, file: IO[bytes] | None = None) -> None:
    if changed := spreadsheet.write_csv(table, file or sys.stdout.buffer):
        print(
            f"In {changed:,} rows the id begins with -, +, = or @, and has a ' before it so that a "
            "spreadsheet takes it as text. To join on it, strip that, or use --json or Parquet.",
            file=sys.stderr,
        )


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A table as wide as the terminal, or as it needs when piped."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for heading in headings:
        table.add_column(Text(printable(heading)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 240).print(table)


def print_topics(topics: Sequence["ListedTopic"], grouped: bool = False) -> None:
    """The largest first."""
    groups, rows = defaultdict(list), list[tuple]()
    for topic in sorted(topics, key=lambda each: -each.airtime):
        groups[topic.parent if grouped else None].append(topic)
    for parent, own in sorted(groups.items(), key=lambda group: -sum(each.airtime for each in group[1])):
        if parent:
            rows.append(
                ("", sum(e.segments for e in own), duration(sum(e.airtime for e in own)), parent.upper())
            )
        for each in own:
            label = "  " * bool(parent) + "(muted) " * each.muted + each.label
            more = " ".join([word for word in each.words if word not in each.label.split(", ")][:5])
            example = (
                shorten(each.examples[0].text, _EXAMPLE_CHARACTERS, placeholder="…") if each.examples else ""
            )
            rows.append((each.topic, each.segments, duration(each.airtime), label, more, example))
    print_table(["topic", "segments", "airtime", "label", "more words", "example"], rows)


def print_stories(stories: Sequence[Story]) -> None:
    """In the order given."""
    print_table(
        ["story", "first seen", "transcripts", "airtime", "headline"],
        (
            (
                each.story,
                each.first_seen[:16],
                each.transcript_count,
                duration(each.airtime),
                story_title(each),
            )
            for each in stories
        ),
    )


def print_storylines(storylines: Sequence[Storyline]) -> None:
    """In the order given."""
    print_table(
        ["storyline", "first seen", "airtime", "name", "headline"],
        (
            (
                each.storyline,
                each.first_seen[:16],
                duration(each.airtime),
                storyline_title(each),
                each.headline,
            )
            for each in storylines
        ),
    )


def storyline_title(line: Storyline) -> str:
    if line.merged_into is not None:
        return f"(merged into {line.merged_into})"
    return f"({line.removed})" if line.removed else "(muted) " * line.muted + line.name


def story_title(story: Story) -> str:
    """Its headline, after whatever sets it aside."""
    if story.removed:
        return f"({story.removed})"
    if story.merged_into is not None:
        return f"(merged into {story.merged_into})"
    return "(routine) " * story.routine + "(muted) " * story.muted + (story.headline or " ".join(story.words))


def code_line(code: Code) -> str:
    return " ".join([code.id, *map("{}:{}".format, code.nodes, code.counts)])


def assignment_line(assignment: Assignment) -> str:
    """An id, its topic and, for a long transcript, its segments' topics in order."""
    if assignment.foreign and not assignment.deleted:
        return printable(f"{assignment.id}  no topic, as its language is {assignment.language}")
    if assignment.status != "assigned":
        return printable(f"{assignment.id}  {'deleted' if assignment.deleted else assignment.status}")
    line = f"{assignment.id}  topic {assignment.topic} ({assignment.label})"
    line += f"  confidence {assignment.confidence:.2f}" + " (a poor fit)" * (not assignment.fits)
    if len(assignment.segments) > 1:
        line += "  segments " + " ".join(str(segment.topic) for segment in assignment.segments)
    return printable(line)


def print_minutes(found: "Minutes") -> None:
    """In minutes, with a total where the rows add up."""

    def cell(name: str, value: Any) -> object:
        if name in _SECONDS and value is not None:
            return f"{value / 60:,.1f}"
        return f"{value:.1%}" if name == "share" else value

    total = (
        [{found.columns[0]: "total"} | {k: v for k, v in found.total.items() if v is not None}]
        if found.total
        else []
    )
    print_table(
        [_SECONDS.get(name, name.replace("_", " ")) for name in found.columns],
        ([cell(name, row.get(name)) for name in found.columns] for row in [*found.rows, *total]),
    )
