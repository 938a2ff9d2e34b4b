"""The commands that ask questions of a state, also while the service runs."""

import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from perchcast.query.filters import MOST_HITS, By, Filter
from perchcast.query.spreadsheet import table_of
from perchcast.text.clock import position
from perchcast_stream.cli import options, tables
from perchcast_stream.cli.discover import open_embedder
from perchcast_stream.cli.output import reading

if TYPE_CHECKING:
    from perchcast.query.search.hits import Hit
    from perchcast.query.search.ranking import Results

_WIDTH = 100


@options.with_filter
@options.with_printer(10, MOST_HITS)
def search(
    text: Annotated[str, typer.Argument(help="Words, a phrase, or a transcript's id.", show_default=False)],
    state: options.State,
    where: Filter,
    printer: tables.Printer,
    by: Annotated[By, options.option("by", "How to take TEXT.")] = "meaning",
    offset: Annotated[int, typer.Option("--offset", help="Skip this many hits.", min=0)] = 0,
    model: options.Model = None,
) -> None:
    """Find passages, best first, and show the nodes that they share with the query."""
    from perchcast.query.search.hits import Hit

    with reading(state, where) as reader:
        if model:
            reader.caches.embedder = open_embedder(state, model, None, "auto", None)
        results = reader.search(text, by, offset, printer.limit)
    printer.print(
        results.hits, lambda hits: table_of(Hit, hits, "marks", "shared"), lambda _: _print_page(results)
    )


def show(
    name: Annotated[str, typer.Argument(metavar="ID")], state: options.State, as_json: options.Json = False
) -> None:
    """Print one transcript, segment by segment."""
    with reading(state) as reader:
        found = reader.transcript(name)
    if as_json:
        return tables.print_json([found])
    print(
        tables.printable(
            "  ".join(filter(None, [found.id, found.time, found.source, found.title, found.url]))
        )
    )
    for each in found.segments:
        about = {name: getattr(each, name) for name in ("segment", "story", "storyline", "category", "topic")}
        heading = [f"{name} {value}" for name, value in about.items() if value is not None]
        heading += [f"({each.label})" if each.label else "", "routine" if each.routine else ""]
        print("\n" + _indented([None if each.start is None else position(each.start), *heading], [each.text]))


def explain(
    state: options.State,
    node: Annotated[str | None, typer.Argument(help="A node id, or a word.", show_default="the root")] = None,
    as_json: options.Json = False,
) -> None:
    """Show a node's words, its parent and its children."""
    with reading(state) as reader:
        found = reader.node(node)
    if as_json:
        tables.print_json([found])
    else:
        family = [("parent", found.parent), (f"depth {found.depth}", found)]
        family += [("child", child) for child in found.children]
        tables.print_table(
            ["", "node", "words"], ((role, each.node, " ".join(each.words)) for role, each in family if each)
        )


def _print_page(results: "Results") -> None:
    """The totals go to standard error, so that standard output holds only hits."""
    good, weak = ([hit for hit in results.hits if hit.weak == kind] for kind in (False, True))
    paragraphs = [*map(_paragraph, good), *["Weak matches:"] * bool(weak), *map(_paragraph, weak)]
    if paragraphs:
        print("\n\n".join(paragraphs), flush=True)
    if not results.total:
        typer.echo(
            "No match is close, so these may be on other subjects." if weak else "Nothing found.", err=True
        )
        return
    totals = f"Transcripts found: {results.total}{'' if results.complete else ' or more'}."
    if (shown := results.offset + len(results.hits)) < results.total:
        totals += f" For the next, give --offset {shown}."
    typer.echo(totals, err=True)


def _paragraph(hit: "Hit") -> str:
    minute = None if hit.start is None else "at {}:{:02}".format(*divmod(int(hit.start), 60))
    topic = None if hit.topic is None else f"topic {hit.topic} ({hit.label})"
    heading = [hit.id, minute, hit.time, hit.source, hit.speaker, topic, f"score {hit.score:.2f}"]
    reasons = [
        f"{'/'.join(each.query_words)} ~ " * (each.query_words != each.words)
        + f"{'/'.join(each.words)} #{each.node}"
        for each in hit.shared
    ]
    lines = [hit.passage, "shared: " + ", ".join(reasons)] if reasons else [hit.passage]
    return _indented(heading, lines)


def _indented(heading: list[str | None], lines: list[str]) -> str:
    body = "\n".join(textwrap.fill(tables.printable(line), _WIDTH) for line in lines)
    return tables.printable("  ".join(filter(None, heading))) + "\n" + textwrap.indent(body, "    ")
