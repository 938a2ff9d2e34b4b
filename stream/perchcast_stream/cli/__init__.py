"""The `perchcast` command. Commands import the heavy libraries only once they run."""

import logging
import os
import sqlite3
import sys

import typer

from perchcast.errors import PerchcastError
from perchcast_stream.cli import (
    demo,
    editing,
    evaluating,
    exporting,
    inputs,
    inspecting,
    messaging,
    monitoring,
    offline,
    querying,
    serving,
    viewing,
)

app = typer.Typer(
    help="Streaming topic discovery for broadcast transcripts.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.command()(serving.broker)
app.command()(serving.serve)
app.command()(messaging.publish)
app.command()(messaging.tail)
app.command()(serving.backup)
app.command()(inputs.read)
app.command()(offline.discover)
app.command()(offline.encode)
app.command()(evaluating.evaluate)
app.command()(inspecting.topics)
app.command()(inspecting.stories)
app.command()(querying.search)
app.command()(monitoring.mentions)
app.command()(monitoring.brief)
app.command()(querying.explain)
app.command()(exporting.export)
app.command()(viewing.view)
app.add_typer(editing.watch, name="watch")
app.command()(editing.rename)
app.command()(editing.merge)
app.command()(editing.mute)
app.command()(editing.unmute)
app.command()(editing.delete)
app.command()(editing.reassign)


def main() -> None:
    """Run a command; a mistake gets one line instead of a traceback."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%H:%M:%S")
    for package in ("perchcast", "perchcast_stream"):
        logging.getLogger(package).setLevel(logging.INFO)
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    try:
        app(prog_name="perchcast")
    except (PerchcastError, OSError, sqlite3.OperationalError) as error:
        sys.exit(f"perchcast: {error}")
    except sqlite3.DatabaseError as error:
        sys.exit(f"perchcast: the state is damaged ({error}); restore a backup, or let `serve` rebuild it")
