"""The `notify` command."""

import asyncio
import contextlib
import logging
import os
import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from perchcast.errors import PerchcastError
from perchcast_stream.cli import connecting
from perchcast_stream.cli.options import option
from perchcast_stream.kafka.layout import Layout
from perchcast_stream.web import listening

if TYPE_CHECKING:
    from perchcast_stream.kafka.connection import Connection

log = logging.getLogger(__name__)

VARIABLE, PORT = "PERCHCAST_RECEIVERS", 8643


@connecting.with_kafka
def notify(
    connection: "Connection",
    layout: Layout,
    receivers: Annotated[
        Path | None,
        typer.Option(help=f"An Apprise URL on each line; or put the lines in {VARIABLE}.", dir_okay=False),
    ] = None,
    state: Annotated[Path | None, option("state", "For briefings and reports.", file_okay=False)] = None,
    host: listening.Host = listening.HOST,
    port: Annotated[
        int | None,
        option("http-port", "For metrics.", min=0, max=65535, show_default=f"{PORT}, or a free one"),
    ] = None,
) -> None:
    """Send alerts, chosen watches' mentions, briefings and reports to e-mail, chat or a webhook."""
    from aiohttp import web
    from prometheus_client.aiohttp import make_aiohttp_handler

    from perchcast_stream.notify.delivery import Courier
    from perchcast_stream.notify.posting import REGISTRY
    from perchcast_stream.notify.receivers import read_receivers
    from perchcast_stream.tasks import until_first

    if receivers and not receivers.exists():  # the message must not quote it, in case it is a URL
        raise PerchcastError("--receivers takes a file that holds the URLs, and there is no such file")
    text = receivers.read_text("utf-8-sig", "replace") if receivers else os.environ.get(VARIABLE, "")
    served = read_receivers(text)
    if state is None and any(each.briefing or each.reports for each in served):
        raise PerchcastError("a briefing or a report needs --state, the folder of the deployment's writer")

    async def deliver() -> None:
        await connection.cluster_id()
        (app := web.Application()).router.add_get("/metrics", make_aiohttp_handler(REGISTRY))
        async with listening.listen(app, host, port, PORT) as url:
            log.info("Listening on %s", url)
            stopping = asyncio.Event()
            with contextlib.suppress(NotImplementedError):  # Windows
                asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopping.set)
            await until_first(
                stopping.wait(), *(Courier(connection, layout, each, state).run() for each in served)
            )

    with contextlib.suppress(KeyboardInterrupt):
        connecting.run(deliver())
