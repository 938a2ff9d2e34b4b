"""The commands that teach a watch by meaning."""

import sys
import textwrap
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import replace

from perchcast import commands
from perchcast.query.filters import MOST_HITS, Filter
from perchcast.query.minutes import minutes
from perchcast.query.spreadsheet import table_of
from perchcast.records import Answer
from perchcast.state.identity import CLUSTER
from perchcast.text.clock import duration
from perchcast_stream.cli import connecting, options, tables
from perchcast_stream.cli.edit import Send, applied, watch, with_target
from perchcast_stream.cli.output import reading
from perchcast_stream.kafka.layout import Layout

if TYPE_CHECKING:
    from perchcast.query.questions import Question, Questions
    from perchcast_stream.kafka.connection import Connection

_Name = Annotated[str, typer.Argument(metavar="NAME")]
_SETTLED = "More answers would change little."
_STORED_SECONDS = 5  # a deployment answers a moment before its state shows the edit


@watch.command("ask")
@options.with_filter
@options.with_printer(5, MOST_HITS)
def ask(name_: _Name, state: options.State, where: Filter, printer: tables.Printer) -> None:
    """List the passages whose answers would teach a watch most. It changes nothing."""
    from perchcast.query.questions import Question

    found = _questions(state, name_, where, printer.limit)
    printer.print(
        found.questions, partial(table_of, Question), lambda shown: print(*map(_paragraph, shown), sep="\n\n")
    )
    typer.echo(_progress(found), err=True)


@watch.command("answer")
@with_target
def answer(
    send: Send,
    name_: _Name,
    yes: Annotated[
        list[int] | None, typer.Option(metavar="SEGMENT", help="It is on the subject; repeatable.")
    ] = None,
    no: Annotated[list[int] | None, typer.Option(metavar="SEGMENT", help="It is not; repeatable.")] = None,
) -> None:
    """Tell a watch which segments are on its subject. It is one edit."""
    send(commands.AnswerWatch(name_, yes or [], no or []))


@watch.command("review")
@connecting.with_kafka
@options.with_filter
def review(
    name_: _Name, state: options.State, where: Filter, connection: "Connection", layout: Layout
) -> None:
    """Answer a watch's questions, and see its minutes change. A deployment's state needs --brokers too."""
    from perchcast.engine.offline import AtRest
    from perchcast_stream.kafka.commands import send

    with reading(state) as reader:
        is_deployed = reader.state.notes.get(CLUSTER, object) is not None
    if is_deployed:
        return _review(state, name_, where, lambda edit: connecting.run(send(connection, layout, edit)))
    _review(state, name_, where, (at_rest := AtRest(state)).apply)
    at_rest.finish_reading()


def _review(folder: Path, name: str, where: Filter, apply: Callable[[commands.Command], Answer]) -> None:
    steps: list[tuple[Question, int | None]] = []  # with the edit, or None if it was skipped
    last_edit, again = 0, None
    while True:
        skipped = {question.segment for question, edit in steps if edit is None}
        found = _questions(folder, name, where, len(skipped) + 1, last_edit)
        with reading(folder) as reader:
            tables.print_minutes(minutes(reader.state, replace(where, watch=name)))
        print(_progress(found))
        if not (question := again or next((q for q in found.questions if q.segment not in skipped), None)):
            return
        print(f"\n{_paragraph(question)}\n\nIs it on the subject? y, n, s to skip, b to go back, q to stop")
        key, again = (
            (typer.getchar() if sys.stdin.isatty() else sys.stdin.readline().strip() or "q")[:1].lower(),
            None,
        )
        if key == "q":
            return
        if key == "b" and steps:
            again, edit = steps.pop()
            if edit is not None:
                applied(apply(commands.Undo(edit)))
        elif key in ("y", "n"):
            own = {"yes" if key == "y" else "no": [question.segment]}
            steps.append((question, last_edit := applied(apply(commands.AnswerWatch(name, **own))).edit or 0))
        elif key == "s":
            steps.append((question, None))
        else:
            again = question


def _questions(folder: Path, name: str, where: Filter, limit: int, last_edit: int = 0) -> "Questions":
    from perchcast.query.questions import questions

    deadline = time.monotonic() + _STORED_SECONDS
    while True:
        with reading(folder) as reader:
            found = questions(reader.state, name, where, limit)
        if found.last_edit >= last_edit or time.monotonic() > deadline:
            return found
        time.sleep(0.05)


def _progress(found: "Questions") -> str:
    text = f"Answers so far: {found.answers}. " + (_SETTLED if found.is_settled else "")
    if not found.questions:
        return text + "There is nothing to ask."
    return text + (
        f" Open questions in the latest day: {found.new}." if found.is_settled and found.new else ""
    )


def _paragraph(question: "Question") -> str:
    before = {
        None: None,
        True: "you said yes, unlike your other answers",
        False: "you said no, unlike your other answers",
    }
    about = [
        f"segment {question.segment}",
        question.source,
        question.time,
        duration(question.seconds),
        question.url,
    ]
    heading = tables.printable("  ".join(filter(None, [*about, question.title, before[question.answer]])))
    return heading + "\n" + textwrap.indent(textwrap.fill(tables.printable(question.text), 100), "    ")
