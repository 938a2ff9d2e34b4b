"""The commands with which a desk steers a state at rest, or a running deployment."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from perchcast import commands
from perchcast.categories.lists import read_categories
from perchcast.commands import Command
from perchcast.errors import PerchcastError
from perchcast.query.spreadsheet import table_of
from perchcast.reading.audiences import read_audiences
from perchcast.records import Answer, Edit, Watch
from perchcast.settings import Settings
from perchcast_stream.cli import connecting, options, tables
from perchcast_stream.kafka.layout import Layout

if TYPE_CHECKING:
    from perchcast_stream.kafka.connection import Connection

Ask = Callable[[Command], Answer]
Send = Callable[[Command], None]
_Kind = Annotated[
    Literal["topic", "story", "storyline", "name"],
    typer.Argument(metavar="topic|story|storyline|name", case_sensitive=False),
]
_Part = Annotated[Literal["story", "segment"], typer.Argument(metavar="story|segment", case_sensitive=False)]
_Ids = Annotated[list[str], typer.Argument(metavar="ID…")]


def _target(
    *,
    context: typer.Context,
    connection: "Connection",
    layout: Layout,
    state: Annotated[
        Path | None, options.option("state", "A state at rest; or give --brokers.", file_okay=False)
    ] = None,
) -> Ask:
    """A container has both in its environment, and there the state is the deployment's."""
    given = {name: getattr(context.get_parameter_source(name), "name", "") for name in ("state", "brokers")}
    if set(given.values()) == {"COMMANDLINE"}:
        raise PerchcastError("give --state for a state at rest, or --brokers for a deployment; not both")
    at_rest = given["state"] == "COMMANDLINE" or given["brokers"] == "DEFAULT"
    return functools.partial(_ask, state if at_rest else None, connection, layout)


def _with_ask(command: options.Command) -> options.Command:
    """Offer `--state` and the Kafka options, and give the command an `ask` that goes to one of them."""
    return connecting.with_kafka(options.group(_target, "ask")(command))


def with_target(command: options.Command) -> options.Command:
    """The same with a `send`, which also prints the answer."""

    def sender(*, ask: Ask, as_json: options.Json = False) -> Send:
        return lambda edit: _print_answer(ask(edit), as_json)

    return _with_ask(options.group(sender, "send")(command))


def _ask(folder: Path | None, connection: "Connection", layout: Layout, command: Command) -> Answer:
    if folder:
        from perchcast.engine.offline import apply_at_rest

        return apply_at_rest(folder, command)
    from perchcast_stream.kafka.commands import send

    return connecting.run(
        send(connection, layout, command, lambda first: typer.echo(tables.printable(first.message), err=True))
    )


def applied(answer: Answer) -> Answer:
    if not answer.applied:
        raise PerchcastError(tables.printable(answer.message))
    return answer


def _print_answer(answer: Answer, as_json: bool) -> None:
    if as_json:
        tables.print_json([answer])
    applied(answer)
    if not as_json:
        print(tables.printable(answer.message), flush=True)
        if answer.edit is not None and sys.stderr.isatty():
            typer.echo(f"`perchcast undo {answer.edit}` takes it back.", err=True)


def _keys(kind: str, given: list[str]) -> list[int | str]:
    """A name is given as it is spelt, and all else by its number."""
    return [int(each) if kind != "name" and each.isdecimal() and len(each) < 20 else each for each in given]


watch = typer.Typer(
    name="watch", help="Follow a query, or teach a subject by answering questions.", no_args_is_help=True
)


@watch.command("add")
@with_target
def add_watch(
    send: Send,
    name_: Annotated[str, typer.Argument(metavar="NAME")],
    query: Annotated[str, typer.Argument(metavar="QUERY", show_default=False)] = "",
    by: Annotated[
        Literal["query", "meaning"], typer.Option(help="By meaning, QUERY is a subject in plain words.")
    ] = "query",
    storyline: Annotated[
        int | None, typer.Option(help="In place of QUERY, start by meaning from this.", min=0)
    ] = None,
) -> None:
    """Save a watch, in place of any that has its name."""
    send(commands.AddWatch(name_, query, by, storyline, suggest=True))


@watch.command("dismiss")
@with_target
def dismiss_mention(
    send: Send, name_: Annotated[str, typer.Argument(metavar="NAME")], segment: int, char_start: int
) -> None:
    """Take a wrong mention out of a watch's counts and reports."""
    send(commands.DismissMention(name_, segment, char_start))


@watch.command("remove")
@with_target
def remove_watch(send: Send, name_: Annotated[str, typer.Argument(metavar="NAME")]) -> None:
    """Stop a watch."""
    send(commands.RemoveWatch(name_))


@watch.command("list")
@_with_ask
@options.with_printer()
def list_watches(ask: Ask, printer: tables.Printer) -> None:
    """List the watches."""
    printer.print(
        applied(ask(commands.ListWatches())).watches or [],
        functools.partial(table_of, Watch),
        lambda shown: tables.print_table(["watch", "by", "query"], [(w.name, w.by, w.query) for w in shown]),
    )


categories = typer.Typer(name="categories", help="Keep your own list of categories.", no_args_is_help=True)


@categories.command("set")
@with_target
def set_categories(
    send: Send,
    file: Annotated[str, typer.Argument(help="`name` or `name: description` on each line; or `iptc`.")],
) -> None:
    """Change the list, for the stored transcripts too."""
    send(commands.SetCategories([": ".join(filter(None, each)) for each in read_categories(file)]))


audiences = typer.Typer(
    name="audiences", help="Keep the sources' audiences, for reports.", no_args_is_help=True
)


@audiences.command("set")
@with_target
def set_audiences(
    send: Send, file: Annotated[str, typer.Argument(help="A table of sources and numbers.")]
) -> None:
    """Replace the audiences."""
    send(commands.SetAudiences(read_audiences(file)))


@with_target
def rename(
    send: Send,
    kind: _Kind,
    key: Annotated[str, typer.Argument(metavar="ID")],
    name_: Annotated[str, typer.Argument(metavar="NAME", help='"" gives back its own.')],
) -> None:
    """Name a topic, a story or a storyline, or respell a name."""
    send(commands.Rename(kind, _keys(kind, [key])[0], name_))


@with_target
def merge(send: Send, kind: _Kind, ids: Annotated[list[str], typer.Argument(metavar="ID… INTO")]) -> None:
    """Make these part of the last one given."""
    if len(ids) < 2:
        raise PerchcastError(f"give each {kind} to merge, and then the one to merge them into")
    *parts, into = _keys(kind, ids)
    send(commands.Merge(kind, parts, into))


@with_target
def mute(send: Send, kind: _Kind, ids: _Ids) -> None:
    """Leave these out of lists and briefings."""
    send(commands.Mute(kind, _keys(kind, ids)))


@with_target
def unmute(send: Send, kind: _Kind, ids: _Ids) -> None:
    """List what was muted again."""
    send(commands.Unmute(kind, _keys(kind, ids)))


@with_target
def move(
    send: Send,
    kind: _Part,
    ids: Annotated[list[int], typer.Argument(metavar="ID…")],
    story: Annotated[str | None, typer.Option(metavar="ID|new", help="Into this story.")] = None,
    storyline: Annotated[str | None, typer.Option(metavar="ID|new", help="Into this storyline.")] = None,
) -> None:
    """Put stories or segments into another story or storyline, or into a new one."""
    if (story is None) == (storyline is None):
        raise PerchcastError("give either --story or --storyline, with an id or `new`")
    if (target := (story or storyline or "").lower()) != "new" and not target.isdecimal():
        raise PerchcastError(f"give an id or `new`, not {target!r}")
    into = None if target == "new" else int(target)
    send(commands.Move(kind, ids, "story" if storyline is None else "storyline", into))


@with_target
def mark(
    send: Send, kind: _Part, given: Annotated[list[str], typer.Argument(metavar="ID… news|routine")]
) -> None:
    """Say whether stories or segments are news, or routine such as adverts."""
    *ids, verdict = (each.lower() for each in given)
    if verdict not in ("news", "routine") or not ids or not all(map(str.isdecimal, ids)):
        raise PerchcastError(f"give each {kind}'s number, and then `news` or `routine`")
    send(commands.Mark(kind, list(map(int, ids)), "news" if verdict == "news" else "routine"))


@_with_ask
@options.with_printer()
def edits(ask: Ask, printer: tables.Printer) -> None:
    """List what editors have done."""

    def for_people(shown: list[Edit]) -> None:
        rows = ((e.edit, e.time, e.message + " (undone)" * e.undone + " (final)" * e.final) for e in shown)
        tables.print_table(["edit", "time", "what was done"], rows)

    found = applied(ask(commands.ListEdits())).edits or []
    printer.print(found, functools.partial(table_of, Edit), for_people)


@with_target
def undo(
    send: Send, edit: Annotated[int | None, typer.Argument(show_default="the latest that stands")] = None
) -> None:
    """Take back an edit."""
    send(commands.Undo(edit))


@with_target
def delete(
    send: Send,
    ids: _Ids,
    allow_again: Annotated[
        bool, typer.Option("--allow-again", help="Let these erased ones be sent again; it restores nothing.")
    ] = False,
) -> None:
    """Erase transcripts, tell consumers, and refuse the same airings from now on."""
    send(commands.Delete(ids, allow_again))


@with_target
@options.with_settings
def configure(send: Send, settings: Settings) -> None:
    """Change the options that a state remembers, also in a deployment with standbys."""
    send(commands.Configure(settings.options()))


@with_target
def reassign(send: Send, since: options.Since = None, until: options.Until = None) -> None:
    """Bring stored transcripts up to the current topics and categories, each as a higher revision."""
    send(commands.Reassign(since, until))


@with_target
def resend(send: Send, since: options.Since = None, until: options.Until = None) -> None:
    """Send the stored results to Kafka again, unchanged, for a consumer that starts late."""
    send(commands.Resend(since, until))
