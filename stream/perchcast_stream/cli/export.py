"""The `export` command."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Literal

import typer

from perchcast.errors import PerchcastError
from perchcast.query.filters import Filter
from perchcast_stream.cli import options
from perchcast_stream.cli.output import held_back, reading


@options.with_filter
def export(
    table: Annotated[
        Literal["segments", "stories", "mentions", "codes"], typer.Argument(help="What to write.")
    ],
    state: options.State,
    where: Filter,
    file: Annotated[
        Path | None,
        typer.Argument(
            help="A .csv or .parquet file.", dir_okay=False, show_default="CSV on standard output"
        ),
    ] = None,
    query: Annotated[str | None, options.option("query", "The mentions of this query.")] = None,
    watch: Annotated[
        list[str] | None,
        options.option(
            "watch", "The mentions of this watch; repeatable.", show_default="all, with no --query"
        ),
    ] = None,
) -> None:
    """Write segments, stories, mentions or codes as a flat table, also while the service runs."""
    from perchcast.query.spreadsheet import write_csv, write_parquet

    file = None if str(file) == "-" else file
    if file and file.suffix.lower() not in (".csv", ".parquet"):
        raise PerchcastError(f"{file} must end in .csv or .parquet")
    if file and not file.parent.is_dir():
        raise PerchcastError(f"there is no folder {file.parent}")
    if table != "mentions" and (query is not None or watch):
        raise PerchcastError("--query and --watch go with `export mentions`")
    with held_back(), reading(state, where) as reader:
        if table == "mentions":
            found = reader.mention_table(query, watch or [])
        else:
            found = {
                "segments": reader.segment_table,
                "stories": reader.story_table,
                "codes": reader.code_table,
            }[table]()
        if file is None:
            return write_csv(found, sys.stdout.buffer)
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".") as folder:  # so that it appears whole
            draft = Path(folder, file.name)
            if file.suffix.lower() == ".parquet":
                write_parquet(found, draft)
            else:
                with draft.open("wb") as output:
                    write_csv(found, output)
            if file.exists():
                shutil.copymode(file, draft)
            draft.replace(file)
