"""The commands that run or look after a deployment."""

import contextlib
import logging
import os
import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from perchcast.errors import PerchcastError
from perchcast.settings import Settings
from perchcast_stream.cli import connecting, options
from perchcast_stream.cli.discover import open_embedder
from perchcast_stream.cli.options import option
from perchcast_stream.kafka.layout import PARTITIONS, Layout
from perchcast_stream.web import listening

if TYPE_CHECKING:
    from perchcast_stream.kafka.connection import Connection
    from perchcast_stream.service import Service

log = logging.getLogger(__name__)


@options.with_settings
@connecting.with_kafka
def serve(
    connection: "Connection",
    layout: Layout,
    settings: Settings,
    state: Annotated[
        Path | None, option("state", "The folder for the state; a worker needs none.", file_okay=False)
    ] = None,
    role: Annotated[
        Literal["all", "embed", "tree"], option("role", "Run any number of embed, and one tree or all.")
    ] = "all",
    standby: Annotated[bool, option("standby", "Be one of several writers, of which one leads.")] = False,
    host: listening.Host = listening.HOST,
    port: Annotated[
        int | None,
        option(
            "http-port",
            "For metrics, health and the page; 0 takes a free one.",
            min=0,
            max=65535,
            show_default=f"{listening.PORT}, or a free one",
        ),
    ] = None,
    token_file: listening.TokenFile = None,
    edit_token_file: listening.EditTokenFile = None,
    language: options.Language = None,
    model: options.Model = None,
    backend: options.Backend = "auto",
    threads: options.Threads = None,
    partitions: Annotated[
        int, option("partitions", "Of an input topic that is yet to be created.", min=1, max=1000)
    ] = PARTITIONS,
    key_as_id: Annotated[bool, option("key-as-id", "A message without an id takes its Kafka key.")] = False,
    checkpoint_mb: Annotated[
        float, option("checkpoint-mb", "The least journal, in MiB, that is worth a checkpoint.", min=0.01)
    ] = 64,
    skip_lost: Annotated[bool, option("skip-lost", "Go on past messages that Kafka no longer has.")] = False,
) -> None:
    """Run the service: transcripts from Kafka in; codes, topics and stories out."""
    if role != "embed" and state is None:
        raise PerchcastError("give --state a folder for the tree; only --role embed needs none")
    token = listening.read_token(token_file)
    edit_token = listening.read_edit_token(edit_token_file, token)
    connecting.run(connection.cluster_id())  # before the model, which takes a while

    from perchcast_stream.deployment import Deployment
    from perchcast_stream.service import Service, exit_soon

    own_token = listening.own_token(state) if state and role != "embed" and token is None else None
    if threads:
        os.environ.setdefault("RAYON_NUM_THREADS", str(threads))  # or the tokenizer would take every core
    # A writer needs the model too, for new states and watches, and loads it before it is ready.
    embedder = open_embedder(state, model, language, backend, 1 if role == "tree" else threads)
    deployment = Deployment(
        connection, layout, embedder.info, partitions, key_as_id, skip_lost, checkpoint_mb, threads, standby
    )
    service = Service(deployment, embedder, None if role == "embed" else state, settings, role != "tree")
    status = 1
    try:
        connecting.run(_host(service, host, port, token or own_token, edit_token, bool(own_token)))
        status = 0
    finally:
        exit_soon(status)


async def _host(
    service: "Service", host: str, port: int | None, token: str | None, edit_token: str | None, links: bool
) -> None:
    async with listening.listen(service.application(token, edit_token), host, port) as url:
        await service.prepare()
        log.info("Listening on %s", url)
        if token and links:
            log.info("Open the page at %s", listening.sign_in_link(url, token))
        await service.run()
    log.info("Stopped")


def broker(
    folder: Annotated[Path, option("dir", "The folder for Kafka's data and log.", file_okay=False)],
    port: Annotated[int, option("port", "For clients; the next is taken too.", min=1, max=65534)] = 9092,
) -> None:
    """Run one Apache Kafka node on loopback, until stopped."""
    from perchcast_stream.broker.node import Broker

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), Broker(folder, port) as node:
        print(node.address, flush=True)
        log.info("Kafka is ready; Ctrl-C stops it")
        node.process.wait()
        raise PerchcastError(f"Kafka stopped by itself; see {node.log}")


def backup(
    target: Annotated[Path, typer.Argument(help="A new folder for the copy.", file_okay=False)],
    state: options.State,
    detach: Annotated[
        bool, option("detach", "Free the copy from its cluster, for `discover` or another deployment.")
    ] = False,
) -> None:
    """Copy a state, also while the service runs."""
    from perchcast_stream.writer.binding import back_up

    back_up(state, target, detach=detach)
    log.info("Copied %s to %s", state, target)
