"""The commands that list what a state holds, also while the service runs."""

from typing import Annotated

from perchcast.state import published
from perchcast.state.database import Database
from perchcast_stream.cli import options, tables


def topics(
    state: options.State,
    retired: Annotated[bool, options.option("retired", "Include retired topics.")] = False,
    as_json: options.Json = False,
) -> None:
    """List the topics."""
    with Database(state) as db:
        (tables.print_json if as_json else tables.print_topics)(published.topics(db, retired=retired))


def stories(state: options.State, as_json: options.Json = False) -> None:
    """List the stories, oldest first."""
    with Database(state) as db:
        (tables.print_json if as_json else tables.print_stories)(published.stories(db))
