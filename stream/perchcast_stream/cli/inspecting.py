"""The commands that list what a state holds, also while the service runs."""

from typing import Annotated

from perchcast.state.store import State
from perchcast_stream.cli import options, tables


def topics(
    state: options.State,
    retired: Annotated[bool, options.option("retired", "Include retired topics.")] = False,
    as_json: options.Json = False,
) -> None:
    """List the topics."""
    with State(state) as opened:
        (tables.print_json if as_json else tables.print_topics)(
            opened.topics.all() if retired else opened.topics.live()
        )


def stories(state: options.State, as_json: options.Json = False) -> None:
    """List the stories, oldest first."""
    with State(state) as opened:
        (tables.print_json if as_json else tables.print_stories)(opened.stories.published())
