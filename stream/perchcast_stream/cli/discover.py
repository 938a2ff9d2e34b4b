"""The commands that run the pipeline with no broker."""

import contextlib
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from perchcast.errors import PerchcastError
from perchcast.settings import Settings
from perchcast.text.transcript import Transcript
from perchcast_stream.cli import options, tables
from perchcast_stream.cli.inputs import FileOptions, Inputs, Paths, with_file_options
from perchcast_stream.cli.output import progress_line

if TYPE_CHECKING:
    from perchcast.engine.pipeline import Engine
    from perchcast.vectors.embedded import Embedded
    from perchcast.vectors.embedder import Embedder


@options.with_settings
@with_file_options
def discover(
    paths: Paths,
    file_options: FileOptions,
    settings: Settings,
    state: Annotated[
        Path | None, options.option("state", "Keep the state here, or continue it.", file_okay=False)
    ] = None,
    as_streamed: Annotated[bool, options.option("as-streamed", "Assign as the service would have.")] = False,
    coresets: Annotated[
        bool, options.option("coresets", "First grow the tree from Mini-Batch K-means centres.")
    ] = False,
    as_json: options.Json = False,
    language: options.Language = None,
    model: options.Model = None,
    backend: options.Backend = "auto",
    threads: options.Threads = None,
) -> None:
    """Find the topics of some files, with no broker, and print each transcript's."""
    from perchcast.engine import offline
    from perchcast.engine.options import changed_options
    from perchcast.engine.pipeline import Engine
    from perchcast.query.reader import Reader
    from perchcast.state.store import FILE, State

    inputs = Inputs(paths, file_options, tells_columns=True)
    with contextlib.ExitStack() as stack:
        if not (language or (state and (state / FILE).exists())):
            language = inputs.languages()
        embedder = open_embedder(state, model, language, backend, threads)
        folder = state or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        opened = stack.enter_context(State(folder, write=True))
        engine = Engine(opened, changed_options(opened, settings), embedder.info, lambda: embedder)
        items = embedded(embedder, inputs, engine)
        assignments = offline.discover(
            engine, offline.with_coresets(engine, items) if coresets else items, as_streamed=as_streamed
        )
        if as_json:
            tables.print_json(assignments)
        else:
            for assignment in assignments:
                print(tables.assignment_line(assignment))
            print()
            tables.print_topics(Reader(opened).topics())
    raise typer.Exit(inputs.exit_status)


@with_file_options
def encode(
    paths: Paths,
    file_options: FileOptions,
    state: options.State,
    ancestors: Annotated[
        int | None,
        options.option("ancestors", "Nodes in each word's code.", min=1, max=10, show_default="the state's"),
    ] = None,
    as_json: options.Json = False,
    language: options.Language = None,
    model: options.Model = None,
    backend: options.Backend = "auto",
    threads: options.Threads = None,
) -> None:
    """Print each transcript's code, and leave the tree as it is."""
    from perchcast.records import Code
    from perchcast.state.identity import identity, remembered_settings
    from perchcast.state.snapshots import load_tree
    from perchcast.state.store import State
    from perchcast.text.words import word_keys

    with State(state) as opened:
        known, ancestors = identity(opened), ancestors or remembered_settings(opened).ancestors
        embedder = open_embedder(state, model, language, backend, threads)
        known.model.require(embedder.info)
        tree = load_tree(opened)
    if not tree.leaves:
        raise PerchcastError(f"the tree in {state} is still empty; give it some transcripts first")
    inputs = Inputs(paths, file_options)
    for item in embedded(embedder, inputs):
        nodes = tree.locate(item.vectors, word_keys(item.words))
        nodes, counts = (each.tolist() for each in tree.code(nodes, ancestors))
        code = Code(tree_id=known.tree_id, id=item.transcript.id, revision=0, nodes=nodes, counts=counts)
        if as_json:
            tables.print_json([code])
        else:
            print(tables.printable(tables.code_line(code)))
    raise typer.Exit(inputs.exit_status)


def discover_into(
    folder: Path, transcripts: Iterable[Transcript], embedder: "Embedder", settings: Settings
) -> None:
    """Run the job with no broker, and keep only its state."""
    from perchcast.engine import offline
    from perchcast.engine.pipeline import Engine
    from perchcast.state.store import State

    with State(folder, write=True) as state:
        list(
            offline.discover(
                Engine(state, settings, embedder.info, lambda: embedder),
                offline.embed_ahead(embedder, offline.served(embedder, transcripts, _name_refused)),
            )
        )


def _name_refused(name: str, message: str) -> None:
    typer.echo(tables.printable(f"{name}: {message}"), err=True)


def open_embedder(
    state: Path | None, model: str | None, language: str | None, backend: options.Backend, threads: int | None
) -> "Embedder":
    """The embedder that the options, or else the state, call for."""
    from perchcast.state.identity import stored_model
    from perchcast.vectors.embedder import Embedder

    if stored := stored_model(state):
        model, language = model or stored.pinned_name, language or stored.language
    return Embedder(model, language or "en", backend, threads, stored)


def embedded(embedder: "Embedder", inputs: Inputs, engine: "Engine | None" = None) -> Iterator["Embedded"]:
    """Embed the inputs, and show progress on a terminal.

    What the `engine` has erased is named, and fails no job: a nightly one would meet it every night.
    """
    from perchcast.engine.offline import embed_ahead, served

    with progress_line() as progress:
        wanted = served(engine, inputs, _name_refused) if engine else inputs
        yield from progress.track(embed_ahead(embedder, served(embedder, wanted, inputs.report)))
