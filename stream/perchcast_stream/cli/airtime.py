"""The `airtime` command."""

from typing import Annotated, get_args

import typer

from perchcast.errors import PerchcastError
from perchcast.query.filters import Filter
from perchcast.query.minutes import WINDOW_SECONDS, Field, minutes
from perchcast.query.spreadsheet import Table
from perchcast_stream.cli import options, tables
from perchcast_stream.cli.output import reading


@options.with_filter
@options.with_printer()
def airtime(
    state: options.State,
    where: Filter,
    printer: tables.Printer,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="|".join(get_args(Field)), help="A row for each; repeatable.", show_default="source"
        ),
    ] = None,
    window: Annotated[
        float, typer.Option(help="For a query: seconds on either side of a mention.")
    ] = WINDOW_SECONDS,
) -> None:
    """Print the minutes of news within the filters, and their share of each channel's own."""
    fields: list = " ".join(by or ["source"]).lower().replace(",", " ").split()
    if not fields or not set(fields) <= set(get_args(Field)):
        raise PerchcastError(f"--by takes any of: {', '.join(get_args(Field))}")
    with reading(state) as reader:
        found = minutes(reader.state, where, fields, window)
    printer.print(
        found.rows,
        lambda rows: Table(dict.fromkeys(found.columns, object), rows),
        lambda rows: tables.print_minutes(found._replace(rows=rows)),
    )
    typer.echo(tables.printable(found.method), err=True)
