"""The `export` command."""

import io
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Literal

import typer

from perchcast.errors import PerchcastError
from perchcast.query.filters import Filter
from perchcast.state.store import State
from perchcast_stream.cli import options
from perchcast_stream.cli.inspecting import with_filter


@with_filter
def export(
    table: Annotated[Literal["segments", "stories", "mentions"], typer.Argument(help="What to write.")],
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
    """Write segments, stories or mentions as a flat table, also while the service runs."""
    from perchcast.query import export

    file = None if str(file) == "-" else file
    if file and file.suffix.lower() not in (".csv", ".parquet"):
        raise PerchcastError(f"{file} must end in .csv or .parquet")
    if file and not file.parent.is_dir():
        raise PerchcastError(f"there is no folder {file.parent}")
    if table != "mentions" and (query is not None or watch):
        raise PerchcastError("--query and --watch go with `export mentions`")
    with State(state) as opened:
        opened.freeze()
        if table == "mentions":
            found = export.mentions(opened, where, query, watch or [])
        else:
            found = export.segments(opened, where) if table == "segments" else export.stories(opened, where)
        if file is None:
            output = io.TextIOWrapper(sys.stdout.buffer, "utf-8", newline="")
            export.write_csv(found, output)
            output.detach()
            return
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".") as folder:  # so that it appears whole
            draft = Path(folder, file.name)
            if file.suffix.lower() == ".parquet":
                export.write_parquet(found, draft)
            else:
                with draft.open("w", encoding="utf-8", newline="") as output:
                    export.write_csv(found, output)
            if file.exists():
                shutil.copymode(file, draft)
            draft.replace(file)
