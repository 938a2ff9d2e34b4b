"""The `perchcast` command. Commands import the heavy libraries only once they run."""

import gc
import logging
import os
import sqlite3
import sys
from collections.abc import Callable
from importlib import metadata
from typing import Annotated

import typer

from perchcast.errors import PerchcastError
from perchcast_stream.cli import (
    airtime,
    demo,
    discover,
    edit,
    evaluate,
    export,
    inputs,
    listing,
    mentions,
    notify,
    publish,
    search,
    serve,
    teaching,
    view,
)

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_GROUPS: dict[str, list[Callable[..., None] | typer.Typer]] = {
    "Bring in transcripts": [demo.demo, discover.discover, publish.publish, inputs.read],
    "See what aired": [
        view.view,
        listing.storylines,
        listing.stories,
        listing.topics,
        listing.names,
        search.search,
        search.show,
    ],
    "Measure and report": [
        airtime.airtime,
        teaching.watch,
        mentions.mentions,
        listing.compare,
        mentions.brief,
        listing.alerts,
        export.export,
        edit.audiences,
    ],
    "Correct it": [
        edit.rename,
        edit.merge,
        edit.move,
        edit.mark,
        edit.mute,
        edit.unmute,
        edit.edits,
        edit.undo,
        edit.delete,
        edit.categories,
    ],
    "Run the service": [
        serve.serve,
        publish.tail,
        notify.notify,
        edit.configure,
        edit.reassign,
        edit.resend,
        serve.backup,
        serve.broker,
    ],
    "Study the method": [discover.encode, search.explain, evaluate.evaluate],
}
for _panel, _commands in _GROUPS.items():
    for _command in _commands:
        if isinstance(_command, typer.Typer):
            app.add_typer(_command, rich_help_panel=_panel)
        else:
            app.command(rich_help_panel=_panel)(_command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print("perchcast", metadata.version("perchcast"))
        raise typer.Exit


@app.callback()
def _before_command(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Find what the channels covered, and for how long. Most options are also variables: PERCHCAST_STATE."""


def main() -> None:
    """Run a command; a mistake gets one line instead of a traceback."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%H:%M:%S")
    for package in ("perchcast", "perchcast_stream"):
        logging.getLogger(package).setLevel(logging.INFO)
    gc.set_threshold(50_000)  # the default makes the writer spend a twelfth of its time looking for cycles
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    try:
        app(prog_name="perchcast")
    except (PerchcastError, OSError, sqlite3.OperationalError) as error:
        sys.exit(f"perchcast: {error}")
    except sqlite3.DatabaseError as error:
        sys.exit(f"perchcast: the state is damaged ({error}); restore a backup, or let `serve` rebuild it")
