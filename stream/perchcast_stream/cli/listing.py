"""The commands that list what a state holds, also while the service runs."""

from typing import Annotated, Literal

import typer

from perchcast.query.filters import MOST_HITS, Filter
from perchcast.records import NameKind
from perchcast.state.groups import Order
from perchcast_stream.cli import options, tables
from perchcast_stream.cli.output import reading

_Sort = Annotated[Order, options.option("sort", "The order.")]


@options.with_filter
def topics(
    state: options.State,
    where: Filter,
    tree: Annotated[bool, typer.Option("--tree", help="Show them in their groups.")] = False,
    retired: Annotated[bool, options.option("retired", "Include retired topics, and empty ones.")] = False,
    as_json: options.Json = False,
) -> None:
    """List the topics, each with its airtime within the filter."""
    with reading(state, where) as reader:
        found = reader.topics(retired=retired)
    if as_json:
        tables.print_json(found)
    else:
        tables.print_topics(found, tree)


@options.with_filter
def stories(
    state: options.State,
    where: Filter,
    sort: _Sort = "oldest",
    everything: Annotated[bool, options.option("all", "Include routine, muted and merged stories.")] = False,
    as_json: options.Json = False,
) -> None:
    """List the stories, each with its airtime within the filter."""
    with reading(state, where) as reader:
        found = reader.groups("story", sort, everything=everything)
    (tables.print_json if as_json else tables.print_stories)(found)


@options.with_filter
def storylines(
    state: options.State,
    where: Filter,
    sort: _Sort = "oldest",
    everything: Annotated[
        bool, options.option("all", "Include muted ones, and those under two minutes.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """List the storylines, each with its airtime within the filter."""
    with reading(state, where) as reader:
        found = reader.groups("storyline", sort, everything=everything)
    (tables.print_json if as_json else tables.print_storylines)(found)


@options.with_filter
def names(
    state: options.State,
    where: Filter,
    kind: Annotated[NameKind | None, typer.Option(help="Only these.", case_sensitive=False)] = None,
    named_with: Annotated[str | None, typer.Option("--with", help="Only those named with this one.")] = None,
    sort: Annotated[
        Literal["mentions", "rising"], typer.Option(help="Rising ones are of the last day, with no period.")
    ] = "mentions",
    limit: Annotated[int, typer.Option(help="How many.", min=1)] = 20,
    as_json: options.Json = False,
) -> None:
    """List the people, places and organisations that were named most, or are rising."""
    with reading(state, where) as reader:
        found = reader.names(kind, sort, limit, named_with)
    if as_json:
        return tables.print_json(found)
    unknown = " (nothing recorded before)" if sort == "rising" else ""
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


def alerts(
    state: options.State,
    since: options.Since = None,
    until: options.Until = None,
    limit: Annotated[int, typer.Option(help="How many.", min=1)] = 50,
    as_json: options.Json = False,
    as_csv: options.Csv = False,
) -> None:
    """List past alerts, the latest first."""
    from perchcast.query import export

    with reading(state, Filter(since, until)) as reader:
        found = reader.alerts(limit)
    if as_csv:
        tables.print_csv(export.alerts(found))
    elif as_json:
        tables.print_json(found)
    else:
        tables.print_table(["time", "kind", "alert"], ((each.time, each.kind, each.text) for each in found))


@options.with_filter
def compare(
    state: options.State,
    where: Filter,
    limit: Annotated[int, options.option("limit", "How many storylines.", min=1, max=MOST_HITS)] = 10,
    as_json: options.Json = False,
) -> None:
    """Put sources side by side: each storyline's share of their airtime, and their own words for it."""
    with reading(state, where) as reader:
        found = reader.compare(limit)
    if as_json:
        return tables.print_json([found])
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
