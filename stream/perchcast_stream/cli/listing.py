"""The commands that list what a state holds, also while the service runs."""

from typing import Annotated, Literal

from perchcast.query.filters import Filter
from perchcast_stream.cli import options, tables
from perchcast_stream.cli.output import reading


def topics(
    state: options.State,
    retired: Annotated[bool, options.option("retired", "Include retired topics.")] = False,
    as_json: options.Json = False,
) -> None:
    """List the topics."""
    with reading(state) as reader:
        found, sizes = reader.topics(retired=retired), reader.topic_sizes()
    if as_json:
        tables.print_json(found)
    else:
        tables.print_topics(found, sizes)


@options.with_filter
def stories(
    state: options.State,
    where: Filter,
    sort: Annotated[
        Literal["newest", "airtime"] | None, options.option("sort", "The order.", show_default="oldest first")
    ] = None,
    everything: Annotated[bool, options.option("all", "Include routine, muted and merged stories.")] = False,
    as_json: options.Json = False,
) -> None:
    """List the stories, each with its airtime within the filter."""
    with reading(state, where) as reader:
        found = reader.stories(sort or "oldest", everything=everything)
    (tables.print_json if as_json else tables.print_stories)(found)
