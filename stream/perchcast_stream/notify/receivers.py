"""Who is told what. A receiver's URL holds secrets, so no message or log line has it."""

import hashlib
import logging
import shlex
from dataclasses import dataclass, field
from typing import Any

from perchcast.errors import PerchcastError

MOST_RECEIVERS = 100


@dataclass(frozen=True)
class Receiver:
    """`key` follows from the URL, and names its place in Kafka."""

    line: int
    key: str
    alerts: bool
    briefing: bool
    watches: frozenset[str]
    service: Any = field(repr=False)

    @property
    def takes_html(self) -> bool:
        return self.service[0].notify_format == "html"

    def send(self, title: str, body: str, body_format: str = "text") -> bool:
        """It blocks, and says whether the message was taken."""
        return bool(self.service.notify(body, title, body_format=body_format, interpret_escapes=False))


def read_receivers(text: str) -> list[Receiver]:
    """Each line has a URL, and then any of `alerts`, `briefing` and `watch=NAME`.

    With none, it gets alerts.
    """
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1)]
    receivers = [_receiver(*each) for each in lines if each[1] and not each[1].startswith("#")]
    if not 0 < len(receivers) <= MOST_RECEIVERS:
        raise PerchcastError(f"give from 1 to {MOST_RECEIVERS} receivers, an Apprise URL on each line")
    first = {each.key: each.line for each in reversed(receivers)}
    if again := next((each for each in receivers if first[each.key] != each.line), None):
        raise PerchcastError(f"receivers, line {again.line}: line {first[again.key]} has this URL already")
    return receivers


def _receiver(number: int, line: str) -> Receiver:
    try:
        import apprise
    except ImportError as error:
        raise PerchcastError('notify needs Apprise: run pip install ".[notify]" in a clone') from error
    for library in ("apprise", "urllib3"):
        logging.getLogger(library).setLevel(logging.CRITICAL + 1)  # their warnings quote URLs

    url, service = line.split()[0], apprise.Apprise()
    try:
        wishes = shlex.split(line.removeprefix(url)) or ["alerts"]
    except ValueError:
        raise PerchcastError(f"receivers, line {number}: a quotation mark is not closed") from None
    if not service.add(url) or len(service) != 1:
        raise PerchcastError(f"receivers, line {number}: this is not one URL that Apprise knows")
    watches = {each.partition("=")[2] for each in wishes if each.lower().startswith("watch=")}
    others = {each.lower() for each in wishes if not each.lower().startswith("watch=")}
    if others - {"alerts", "briefing"}:
        raise PerchcastError(f"receivers, line {number}: after the URL, write alerts, briefing or watch=NAME")
    key = hashlib.sha256(url.encode()).hexdigest()[:16]
    return Receiver(number, key, "alerts" in others, "briefing" in others, frozenset(watches), service)
