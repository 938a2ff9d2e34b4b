"""The commands that list what a state holds, also while the service runs."""

from typing import Annotated, Literal

import typer

from perchcast.query.filters import MOST_TOPIC, Filter
from perchcast.state.store import State
from perchcast_stream.cli import options, tables


def topics(
    state: options.State,
    retired: Annotated[bool, options.option("retired", "Include retired topics.")] = False,
    as_json: options.Json = False,
) -> None:
    """List the topics."""
    with State(state) as opened:
        found = opened.topics.all() if retired else opened.topics.live()
        if as_json:
            tables.print_json(found)
        else:
            tables.print_topics(opened, found)


def _filter(
    *,
    since: Annotated[str | None, options.option("since", "From this ISO 8601 date or time.")] = None,
    until: Annotated[str | None, options.option("until", "Before this time, or through this date.")] = None,
    source: Annotated[str | None, options.option("source", "Only from this source.")] = None,
    topic: Annotated[
        int | None, options.option("topic", "Only on this topic.", min=0, max=MOST_TOPIC)
    ] = None,
    category: Annotated[str | None, options.option("category", "Only in this category.")] = None,
    language: Annotated[str | None, typer.Option("--language", help="Only in this language.")] = None,
) -> Filter:
    return Filter(since, until, source, topic, category, language)


with_filter = options.group(_filter, "where")


@with_filter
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
    from perchcast.query.stories import listed

    with State(state) as opened:
        found = listed(opened, where, sort or "oldest", everything=everything)
    (tables.print_json if as_json else tables.print_stories)(found)
