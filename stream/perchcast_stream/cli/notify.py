"""The `notify` command."""

import contextlib
import os
import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from perchcast.errors import PerchcastError
from perchcast_stream.cli import connecting
from perchcast_stream.cli.options import option
from perchcast_stream.kafka.layout import Layout

if TYPE_CHECKING:
    from perchcast_stream.kafka.connection import Connection

VARIABLE = "PERCHCAST_RECEIVERS"


@connecting.with_kafka
def notify(
    connection: "Connection",
    layout: Layout,
    receivers: Annotated[
        Path | None,
        typer.Option(help=f"An Apprise URL on each line; or put the lines in {VARIABLE}.", dir_okay=False),
    ] = None,
    state: Annotated[Path | None, option("state", "For the daily briefing.", file_okay=False)] = None,
) -> None:
    """Send alerts, chosen watches' mentions and a daily briefing to e-mail, chat or a webhook."""
    from perchcast_stream.notify.delivery import Courier
    from perchcast_stream.notify.receivers import read_receivers
    from perchcast_stream.tasks import until_first

    if receivers and not receivers.exists():  # the message must not quote it, in case it is a URL
        raise PerchcastError("--receivers takes a file that holds the URLs, and there is no such file")
    text = receivers.read_text("utf-8-sig", "replace") if receivers else os.environ.get(VARIABLE, "")
    served = read_receivers(text)
    if state is None and any(each.briefing for each in served):
        raise PerchcastError("a briefing needs --state, the folder of the deployment's writer")
    connecting.run(connection.cluster_id())
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):
        connecting.run(until_first(*(Courier(connection, layout, each, state).run() for each in served)))
