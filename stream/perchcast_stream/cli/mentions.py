"""The commands for a monitoring desk: every mention of a query, and a period in brief."""

import sys
from collections.abc import Iterable
from typing import Annotated, Literal

import typer

from perchcast.errors import PerchcastError
from perchcast.query import export
from perchcast.query.filters import MOST_HITS, Filter
from perchcast.records import Mention
from perchcast.text.clock import position
from perchcast_stream.cli import options, tables
from perchcast_stream.cli.output import held_back, reading


@options.with_filter
@options.with_printer()
def mentions(
    state: options.State,
    where: Filter,
    printer: tables.Printer,
    query: Annotated[
        str | None,
        typer.Argument(
            help='Words, "a phrase", prefix*, name~, OR, AND, NOT, NEAR/5 and brackets.', show_default=False
        ),
    ] = None,
    sort: Annotated[Literal["oldest", "newest"], typer.Option(help="The order.")] = "oldest",
    offset: Annotated[int, typer.Option("--offset", help="Skip this many.", min=0)] = 0,
) -> None:
    """List every mention of a query, or of a --watch, in order of time."""
    with held_back(), reading(state, where) as reader:
        found = reader.mentions(query)
        page = found.page(offset, printer.limit, newest_first=sort == "newest")
        printer.print_all(page, export.mentions, _print_lines)
        totals, left_out = found.with_totals(limit=0), [] if printer.as_json else found.left_out()
    if not printer.as_json:
        lines = [
            f"Mentions: {totals.total:,}. Transcripts: {totals.transcripts:,}."
            + f" In adverts and other routine: {totals.routine:,}." * bool(totals.routine),
            f"Read as {totals.reading}.",
        ]
        for title, counts in (("Counted", totals.spellings), ("Not counted", left_out)):
            if counts:
                lines.append(f"{title}: {', '.join(map(str, counts))}.")
        typer.echo("\n".join(map(tables.printable, lines)), err=True)


@options.with_filter
def brief(
    state: options.State,
    where: Filter,
    limit: Annotated[int, options.option("limit", "How many in each list.", min=1, max=MOST_HITS)] = 10,
    as_json: options.Json = False,
    as_html: Annotated[bool, typer.Option("--html", help="Print HTML, for e-mail.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="With --watch, print the clips as CSV.")] = False,
    watches: Annotated[bool, typer.Option("--with-watches", help="Add each watch's count.")] = False,
) -> None:
    """Write the storylines and new stories of a period, by default the last day.

    With --watch, write a client's report on that watch instead.
    """
    from perchcast.query.markdown import html, markdown

    if as_json + as_html + as_csv > 1:
        raise PerchcastError("give either --json or --html, or --csv")
    with reading(state, where) as reader:
        if as_csv:
            return tables.print_csv(reader.clip_table())
        found = reader.briefing(limit)
    if as_json:
        tables.print_json([found])
    else:
        sys.stdout.buffer.write((html if as_html else markdown)(found, watches).encode())


def _print_lines(found: Iterable[Mention]) -> None:
    for each in found:
        second = None if each.start is None else f"at {position(each.start)}"
        print(
            tables.printable(
                "  ".join(filter(None, [each.time, each.source, each.speaker, each.id, second, each.url]))
            )
        )
        print("    " + tables.printable(each.excerpt))
