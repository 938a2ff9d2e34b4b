"""The commands that list what a state holds, also while the service runs."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from perchcast.query import export
from perchcast.query.filters import MOST_HITS, Filter
from perchcast.records import NameKind
from perchcast.state.groups import Order
from perchcast_stream.cli import options, tables
from perchcast_stream.cli.output import held_back, reading

if TYPE_CHECKING:
    from perchcast.query.comparison import Comparison
    from perchcast.query.names import NameCount

_Sort = Annotated[Order, options.option("sort", "The order.")]


@options.with_filter
@options.with_printer()
def topics(
    state: options.State,
    where: Filter,
    printer: tables.Printer,
    tree: Annotated[bool, typer.Option("--tree", help="Show them in their groups.")] = False,
    retired: Annotated[bool, options.option("retired", "Include retired topics, and empty ones.")] = False,
) -> None:
    """List the topics, each with its airtime within the filter."""
    with reading(state, where) as reader:
        found = reader.topics(retired=retired)
    if printer.limit < len(found):
        found.sort(key=lambda each: -each.airtime)
    printer.print(found, export.topics, lambda shown: tables.print_topics(shown, tree))


@options.with_filter
@options.with_printer()
def stories(
    state: options.State,
    where: Filter,
    printer: tables.Printer,
    sort: _Sort = "oldest",
    everything: Annotated[bool, options.option("all", "Include routine, muted and merged stories.")] = False,
) -> None:
    """List the stories, each with its airtime within the filter."""
    with held_back(), reading(state, where) as reader:
        found = reader.groups("story", sort, everything=everything)
        printer.print(found, lambda shown: export.stories(reader.state, shown), tables.print_stories)


@options.with_filter
@options.with_printer()
def storylines(
    state: options.State,
    where: Filter,
    printer: tables.Printer,
    sort: _Sort = "oldest",
    everything: Annotated[
        bool, options.option("all", "Include muted ones, and those under two minutes.")
    ] = False,
) -> None:
    """List the storylines, each with its airtime within the filter."""
    with reading(state, where) as reader:
        found = reader.groups("storyline", sort, everything=everything)
    printer.print(found, export.storylines, tables.print_storylines)


@options.with_filter
@options.with_printer(20)
def names(
    state: options.State,
    where: Filter,
    printer: tables.Printer,
    kind: Annotated[NameKind | None, typer.Option(help="Only these.", case_sensitive=False)] = None,
    named_with: Annotated[str | None, typer.Option("--with", help="Only those named with this one.")] = None,
    sort: Annotated[
        Literal["mentions", "rising"], typer.Option(help="Rising ones are of the last day, with no period.")
    ] = "mentions",
) -> None:
    """List the people, places and organisations that were named most, or are rising."""
    with reading(state, where) as reader:
        found = reader.names(kind, sort, printer.limit, named_with)
    unknown = " (nothing recorded before)" if sort == "rising" else ""
    printer.print(found, export.names, lambda shown: _print_names(shown, unknown))


def _print_names(found: list["NameCount"], unknown: str) -> None:
    tables.print_table(
        ["name", "kind", "mentions", "spellings", "sources"],
        (
            (
                each.name,
                each.kind,
                f"{each.mentions:,}" + (unknown if each.usual is None else f" (usual: {each.usual:g})"),
                ", ".join(each.spellings[:4]),
                ", ".join(each.sources[:4]),
            )
            for each in found
        ),
    )


@options.with_filter
@options.with_printer(50)
def alerts(state: options.State, where: Filter, printer: tables.Printer) -> None:
    """List past alerts, the latest first."""
    with reading(state, where) as reader:
        found = reader.alerts(printer.limit)
    rows = ((each.time, each.kind, each.text) for each in found)
    printer.print(found, export.alerts, lambda _: tables.print_table(["time", "kind", "alert"], rows))


@options.with_filter
@options.with_printer(10, MOST_HITS)
def compare(
    state: options.State,
    where: Filter,
    printer: tables.Printer,
) -> None:
    """Put sources side by side: each storyline's share of their airtime, and their own words for it."""
    with reading(state, where) as reader:
        found = reader.compare(printer.limit)
    printer.print([found], lambda _: found.table(), lambda _: _print_comparison(found))


def _print_comparison(found: "Comparison") -> None:
    tables.print_table(
        ["storyline", "name", *found.airtime],
        (
            (
                line.storyline,
                line.name,
                *(
                    f"{each.seconds / 60:.1f} min, {each.share:.1%} {', '.join(each.words)}"
                    for each in line.sources
                ),
            )
            for line in found.storylines
        ),
    )
    for source, lines in found.alone.items():
        if lines:
            print(tables.printable(f"Only on {source}: {'; '.join(each.name for each in lines)}"))
