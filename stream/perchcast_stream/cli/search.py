"""The commands that ask questions of a state, also while the service runs."""

import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from perchcast.query.filters import MOST_HITS, By, Filter
from perchcast_stream.cli import options, tables
from perchcast_stream.cli.discover import open_embedder
from perchcast_stream.cli.output import reading

if TYPE_CHECKING:
    from perchcast.query.search.hits import Hit
    from perchcast.query.search.ranking import Results

_WIDTH = 100


@options.with_filter
def search(
    text: Annotated[str, typer.Argument(help="Words, a phrase, or a transcript's id.", show_default=False)],
    state: options.State,
    where: Filter,
    by: Annotated[By, options.option("by", "How to take TEXT.")] = "meaning",
    limit: Annotated[int, options.option("limit", "How many hits.", min=1, max=MOST_HITS)] = 10,
    offset: Annotated[int, typer.Option("--offset", help="Skip this many hits.", min=0)] = 0,
    as_json: options.Json = False,
    model: options.Model = None,
) -> None:
    """Find passages, best first, and show the nodes that they share with the query."""
    with reading(state, where) as reader:
        if model:
            reader.caches.embedder = open_embedder(state, model, None, "auto", None)
        results = reader.search(text, by, offset, limit)
    if as_json:
        tables.print_json(results.hits)
    else:
        _print_page(results)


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
    heading = "  ".join(
        filter(None, [hit.id, minute, hit.time, hit.source, hit.speaker, topic, f"score {hit.score:.2f}"])
    )
    reasons = [
        f"{'/'.join(each.query_words)} ~ " * (each.query_words != each.words)
        + f"{'/'.join(each.words)} #{each.node}"
        for each in hit.shared
    ]
    lines = [hit.passage, "shared: " + ", ".join(reasons)] if reasons else [hit.passage]
    body = "\n".join(textwrap.fill(tables.printable(line), _WIDTH) for line in lines)
    return tables.printable(heading) + "\n" + textwrap.indent(body, "    ")
