"""The commands that send transcripts to Kafka, and follow the results."""

import contextlib
import enum
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer

from perchcast.records import Alert, Assignment, Code, Mention, Rejection, Story, Storyline, Topic
from perchcast.text.clock import duration
from perchcast.text.transcript import Transcript
from perchcast_stream.cli import connecting, options, tables
from perchcast_stream.cli.inputs import FileOptions, Inputs, Paths, with_file_options
from perchcast_stream.cli.options import option
from perchcast_stream.cli.output import progress_line
from perchcast_stream.kafka.layout import Layout

if TYPE_CHECKING:
    from perchcast_stream.kafka.connection import Connection

_LINES: dict[str, tuple[type, Callable[[Any], str]]] = {
    "assignments": (Assignment, tables.assignment_line),
    "codes": (Code, tables.code_line),
    "topics": (
        Topic,
        lambda topic: (
            f"topic {topic.topic} ({topic.label})  generation {topic.generation}  "
            + ("retired" if topic.retired else f"{topic.size} segments")
        ),
    ),
    "stories": (
        Story,
        lambda story: (
            f"story {story.story} ({tables.story_title(story)})  {story.transcript_count} transcripts"
        ),
    ),
    "storylines": (
        Storyline,
        lambda line: f"storyline {line.storyline} ({tables.storyline_title(line)})  {duration(line.airtime)}",
    ),
    "alerts": (Alert, lambda alert: f"{alert.time}  {alert.kind}  {alert.text}"),
    "mentions": (
        Mention,
        lambda each: f"{each.watch}  {each.time}  {each.source or each.id}  {each.excerpt or '(retracted)'}",
    ),
    "rejected": (
        Rejection,
        lambda each: (
            f"{each.origin.topic}-{each.origin.partition}-{each.origin.offset}  "
            f"rejected as {each.reason}: {each.detail}"
        ),
    ),
}
_Kind = enum.StrEnum("_Kind", list(_LINES))  # type: ignore[misc]


@connecting.with_kafka
@with_file_options
def publish(
    paths: Paths,
    file_options: FileOptions,
    connection: "Connection",
    layout: Layout,
) -> None:
    """Send transcripts to Kafka."""
    from perchcast_stream.kafka import publishing

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python would wait for the thread that reads a pipe
    inputs = Inputs(paths, file_options, tells_columns=True)
    with contextlib.closing(_with_progress(inputs)) as transcripts:  # type: ignore[type-var]
        sent = connecting.run(publishing.publish(connection, layout, transcripts, inputs.report))
    typer.echo(f"Published {sent:,} to {layout.transcripts}", err=True)
    raise typer.Exit(inputs.exit_status)


def _with_progress(transcripts: Iterable[Transcript]) -> Iterator[Transcript]:
    with progress_line() as progress:
        yield from progress.track(transcripts)


@connecting.with_kafka
def tail(
    connection: "Connection",
    layout: Layout,
    show: Annotated[
        list[_Kind] | None, option("show", "Which results; repeatable.", show_default="assignments")
    ] = None,
    only_new: Annotated[bool, option("only-new", "Leave out what is there already.")] = False,
    to_end: Annotated[bool, option("to-end", "Stop after what is there already.")] = False,
    as_json: options.Json = False,
) -> None:
    """Follow the results, from the oldest that Kafka has."""
    from perchcast_stream.kafka.tailing import follow

    kinds = {layout[kind]: _LINES[kind] for kind in list(map(str, show or [])) or ["assignments"]}

    async def print_all() -> None:
        async for records in follow(connection, list(kinds), only_new=only_new, to_end=to_end):
            for record in records:
                if as_json:
                    sys.stdout.buffer.write(record.value + b"\n")
                else:
                    shape, line = kinds[record.topic]
                    print(tables.printable(line(msgspec.json.decode(record.value, type=shape))))
            sys.stdout.flush()

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):
        connecting.run(print_all())
