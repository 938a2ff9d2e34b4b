"""The `export` command."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import typer

from perchcast.errors import PerchcastError
from perchcast.query.filters import Filter
from perchcast_stream.cli import options
from perchcast_stream.cli.output import held_back, reading


@options.with_filter
def export(
    table: Annotated[
        Literal["segments", "stories", "storylines", "mentions", "names", "codes"],
        typer.Argument(help="What to write."),
    ],
    state: options.State,
    where: Filter,
    file: Annotated[
        Path | None,
        typer.Argument(
            help="A .csv or .parquet file.", dir_okay=False, show_default="CSV on standard output"
        ),
    ] = None,
    watch: Annotated[
        list[str] | None,
        options.option(
            "watch", "The mentions of this watch; repeatable.", show_default="all, with no --query"
        ),
    ] = None,
) -> None:
    """Write what a state holds as a flat table, also while the service runs."""
    from perchcast.query.spreadsheet import write_csv, write_parquet

    file = None if str(file) == "-" else file
    if file and file.suffix.lower() not in (".csv", ".parquet"):
        raise PerchcastError(f"{file} must end in .csv or .parquet")
    if file and not file.parent.is_dir():
        raise PerchcastError(f"there is no folder {file.parent}")
    if table != "mentions" and watch:
        raise PerchcastError("--watch goes with `export mentions`")
    query = where.query
    if table == "mentions":  # there the query is what to list, and no filter
        where = msgspec.structs.replace(where, query=None)
    with held_back(), reading(state, where) as reader:
        if table == "mentions":
            found = reader.mention_table(query, watch or [])
        else:
            found = {
                "segments": reader.segment_table,
                "stories": reader.story_table,
                "storylines": reader.storyline_table,
                "names": reader.name_table,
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
