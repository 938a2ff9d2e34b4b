"""The whole service in one command."""

import asyncio
import logging
import signal
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from perchcast.errors import PerchcastError
from perchcast.samples import ADVERTS, FLASHES, NEWSCASTS
from perchcast.settings import Settings
from perchcast.state.store import State
from perchcast_stream.cli import connecting, options, tables
from perchcast_stream.cli.discover import discover_into, open_embedder
from perchcast_stream.cli.inputs import FileOptions, Inputs, with_file_options
from perchcast_stream.cli.output import progress_line, reading
from perchcast_stream.kafka.layout import Layout

if TYPE_CHECKING:
    from perchcast.vectors.embedder import Embedder

log = logging.getLogger(__name__)

_TAKEN = "perchcast_transcripts_total", "perchcast_rejections_total"


@options.with_settings
@with_file_options
def demo(
    settings: Settings,
    file_options: FileOptions,
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH…]", help="Files or folders.", show_default="invented newscasts"),
    ] = None,
    state: Annotated[
        Path | None,
        options.option("state", "Keep the result here, for `view` and `search`.", file_okay=False),
    ] = None,
    as_json: options.Json = False,
    language: options.Language = None,
    model: options.Model = None,
    backend: options.Backend = "auto",
    threads: options.Threads = None,
) -> None:
    """Start a local broker and the service, publish some transcripts, and show what it finds."""
    from perchcast_stream.broker.jars import CannotRun
    from perchcast_stream.broker.node import Broker, free_port
    from perchcast_stream.writer.binding import back_up, require_vacant

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if state:
        require_vacant(state)
    if not paths:
        log.info("Using invented newscasts; give paths to use your own transcripts")
    inputs = Inputs(paths or [str(NEWSCASTS), str(FLASHES), str(ADVERTS)], file_options)
    embedder = open_embedder(None, model, language or inputs.languages(), backend, threads)
    with tempfile.TemporaryDirectory(prefix="perchcast-") as work:
        folder = Path(work, "state")
        try:
            with Broker(Path(work, "kafka"), free_port()) as broker:
                log.info("Kafka is running on %s", broker.address)
                connecting.run(_through_kafka(broker.address, inputs, embedder, folder, settings))
                broker.process.kill()  # its data is about to be deleted
        except CannotRun as error:
            log.warning("Going on with no broker, as %s", error)
            discover_into(folder, inputs, embedder, settings)
        _show(folder, as_json)
        if state:
            back_up(folder, state, detach=True)
            log.info("See more with: perchcast view --state %s", state)
    raise typer.Exit(inputs.exit_status)


async def _through_kafka(
    address: str, inputs: Inputs, embedder: "Embedder", folder: Path, settings: Settings
) -> None:
    from perchcast_stream.deployment import Deployment
    from perchcast_stream.kafka.connection import Connection
    from perchcast_stream.kafka.publishing import publish
    from perchcast_stream.kafka.tailing import follow
    from perchcast_stream.service import Service

    deployment = Deployment(Connection(address), Layout(), embedder.info)
    # One partition keeps the order of the files, so every run shows the same stories.
    sent = await publish(deployment.connection, deployment.layout, inputs, inputs.report, partitions=1)
    log.info("Published %d transcripts", sent)
    service = Service(deployment, embedder, folder, settings)
    await service.prepare()
    running = asyncio.create_task(service.run())
    with progress_line() as progress:
        line, taken = progress.add_task("", total=sent), 0
        while taken < sent or _is_pending(folder):
            if (await asyncio.wait([running], timeout=0.5))[0]:
                running.result()
                raise typer.Abort
            samples = [sample for family in service.metrics.registry.collect() for sample in family.samples]
            taken = int(sum(each.value for each in samples if each.name in _TAKEN))
            progress.update(line, completed=taken)
    service.stop()
    await running
    async for records in follow(
        deployment.connection, [deployment.layout["rejected"]], only_new=False, to_end=True
    ):
        for record in records:
            inputs.report(record.key.decode(), msgspec.json.decode(record.value)["detail"])


def _is_pending(folder: Path) -> bool:
    with State(folder) as state:
        return bool(state.transcripts.pending())


def _show(folder: Path, as_json: bool) -> None:
    with reading(folder) as reader:
        topics = reader.topics()
        stories = reader.groups("story", "airtime", everything=True)
        storylines = reader.groups("storyline", "airtime")
    if not topics:
        raise PerchcastError("no transcript had any words, so there are no topics")
    if as_json:
        tables.print_json([*topics, *stories])
        return
    if storylines:
        tables.print_storylines(storylines)
        print()
    if shown := sorted((each for each in stories if each.merged_into is None), key=lambda each: each.routine):
        tables.print_stories(shown)
        print()
    tables.print_topics(topics)
