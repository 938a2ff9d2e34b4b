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
def airtime(
    state: options.State,
    where: Filter,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="|".join(get_args(Field)), help="A row for each; repeatable.", show_default="source"
        ),
    ] = None,
    window: Annotated[
        float, typer.Option(help="For a query: seconds on either side of a mention.")
    ] = WINDOW_SECONDS,
    limit: Annotated[int | None, typer.Option(help="How many rows.", min=1, show_default="all")] = None,
    as_json: options.Json = False,
    as_csv: options.Csv = False,
) -> None:
    """Print the minutes of news within the filters, and their share of each channel's own."""
    fields: list = " ".join(by or ["source"]).lower().replace(",", " ").split()
    if not fields or not set(fields) <= set(get_args(Field)):
        raise PerchcastError(f"--by takes any of: {', '.join(get_args(Field))}")
    with reading(state) as reader:
        found = minutes(reader.state, where, fields, window)
    found = found._replace(rows=found.rows[:limit])
    if as_csv:
        tables.print_csv(Table(dict.fromkeys(found.columns, object), found.rows))
    elif as_json:
        tables.print_json(found.rows)
    else:
        tables.print_minutes(found)
    typer.echo(tables.printable(found.method), err=True)
