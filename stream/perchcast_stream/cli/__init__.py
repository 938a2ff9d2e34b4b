"""The `perchcast` command. Commands import the heavy libraries only once they run."""

import gc
import logging
import os
import sqlite3
import sys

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
    help="Streaming topic discovery for broadcast transcripts.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.command()(serve.broker)
app.command()(serve.serve)
app.command()(publish.publish)
app.command()(publish.tail)
app.command()(notify.notify)
app.command()(serve.backup)
app.command()(inputs.read)
app.command()(discover.discover)
app.command()(discover.encode)
app.command()(evaluate.evaluate)
app.command()(listing.topics)
app.command()(listing.storylines)
app.command()(listing.stories)
app.command()(listing.names)
app.command()(listing.alerts)
app.command()(listing.compare)
app.command()(search.search)
app.command()(mentions.mentions)
app.command()(mentions.brief)
app.command()(search.explain)
app.command()(export.export)
app.command()(view.view)
app.command()(airtime.airtime)
app.add_typer(teaching.watch, name="watch")
app.add_typer(edit.categories, name="categories")
app.add_typer(edit.audiences, name="audiences")
app.command()(edit.rename)
app.command()(edit.merge)
app.command()(edit.mute)
app.command()(edit.unmute)
app.command()(edit.move)
app.command()(edit.mark)
app.command()(edit.edits)
app.command()(edit.undo)
app.command()(edit.delete)
app.command()(edit.configure)
app.command()(edit.reassign)
app.command()(edit.resend)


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
