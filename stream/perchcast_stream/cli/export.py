"""The `export` command."""

import shutil
import tempfile
from pathlib import Path
from typing import Annotated, Literal

import typer

from perchcast.errors import PerchcastError
from perchcast.query.filters import Filter
from perchcast_stream.cli import options, tables
from perchcast_stream.cli.output import held_back, reading


@options.with_filter
def export(
    table: Annotated[
        Literal["segments", "topics", "stories", "storylines", "mentions", "names", "codes"],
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
) -> None:
    """Write what a state holds as a flat table, also while the service runs.

    For `mentions`, --query and --watch say whose; by default, every watch's.
    """
    from perchcast.query.spreadsheet import write_parquet

    file = None if str(file) == "-" else file
    if file and file.suffix.lower() not in (".csv", ".parquet"):
        raise PerchcastError(f"{file} must end in .csv or .parquet")
    if file and not file.parent.is_dir():
        raise PerchcastError(f"there is no folder {file.parent}")
    with held_back(), reading(state, where) as reader:
        found = {
            "segments": reader.segment_table,
            "topics": reader.topic_table,
            "stories": reader.story_table,
            "storylines": reader.storyline_table,
            "mentions": reader.mention_table,
            "names": reader.name_table,
            "codes": reader.code_table,
        }[table]()
        if file is None:
            return tables.print_csv(found)
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".") as folder:  # so that it appears whole
            draft = Path(folder, file.name)
            if file.suffix.lower() == ".parquet":
                write_parquet(found, draft)
            else:
                with draft.open("wb") as output:
                    tables.print_csv(found, output)
            if file.exists():
                shutil.copymode(file, draft)
            draft.replace(file)
