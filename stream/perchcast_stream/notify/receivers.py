"""Who is told what. A receiver's URL holds secrets, so no message or log line has it."""

import copy
import hashlib
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from perchcast.errors import PerchcastError
from perchcast_stream.notify.messages import Form
from perchcast_stream.notify.sending import Failure, Message, listen_to_libraries, send

MOST_RECEIVERS = 100
_TITLE_MARKUP = 20  # characters that Apprise may put around a title


@dataclass(frozen=True)
class Receiver:
    """One address of a line. Those of one line differ in `target`, which is empty for the first."""

    line: int
    url: str = field(repr=False)
    target: str = field(repr=False)
    alerts: bool
    briefing: bool
    watches: frozenset[str]
    service: Any = field(repr=False)
    counts: bool = False
    """Whether its briefing has every watch's count."""
    reports: tuple[str, ...] = ()
    """The watches on which it gets a report each day, or if it is `weekly`, each Monday."""
    weekly: bool = False

    @property
    def keys(self) -> list[str]:
        """They name its place in Kafka. Until it has its own, a further address starts at its line's."""
        return [hashlib.sha256(each.encode()).hexdigest()[:16] for each in (self.url + self.target, self.url)]

    @property
    def form(self) -> Form:
        """Telegram calls its format HTML, but knows only a few tags for emphasis."""
        if self.service.notify_format != "html":
            return "text"
        return "escaped" if type(self.service).__name__ == "NotifyTelegram" else "html"

    def fits(self, message: Message) -> bool:
        """Some services count the title with the body, and in UTF-16."""
        return (
            len((message.title + message.body).encode("utf-16-le")) // 2 + _TITLE_MARKUP
            <= self.service.body_maxlen
        )

    def send(self, message: Message) -> Failure | None:
        return send(self.service, self.url, message)


def read_receivers(text: str) -> list[Receiver]:
    """Each line has a URL, and then any of `alerts`, `briefing`, `watch=NAME`, `report=NAME` and `weekly`.

    With none, it gets alerts.
    """
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1)]
    given = [_receiver(*each) for each in lines if each[1] and not each[1].startswith("#")]
    if not 0 < len(given) <= MOST_RECEIVERS:
        raise PerchcastError(f"give from 1 to {MOST_RECEIVERS} receivers, an Apprise URL on each line")
    first = {each.url: each.line for each in reversed(given)}
    if again := next((each for each in given if first[each.url] != each.line), None):
        raise PerchcastError(f"receivers, line {again.line}: line {first[again.url]} has this URL already")
    return [address for each in given for address in _addresses(each)]


def _addresses(receiver: Receiver) -> Iterator[Receiver]:
    """Each is served alone, or one that fails would have the others sent the same again and again."""
    name = "channels" if hasattr(receiver.service, "channels") else "targets"
    if not isinstance(targets := getattr(receiver.service, name, None), list) or len(targets) < 2:
        yield receiver
        return
    for place, target in enumerate(targets):
        setattr(service := copy.copy(receiver.service), name, [target])
        yield replace(receiver, service=service, target=str(target) if place else "")


def _receiver(number: int, line: str) -> Receiver:
    try:
        import apprise
    except ImportError as error:
        raise PerchcastError('notify needs Apprise: run pip install ".[notify]" in a clone') from error
    listen_to_libraries()

    url, service = line.split()[0], apprise.Apprise()
    try:
        wishes = shlex.split(line.removeprefix(url)) or ["alerts"]
    except ValueError:
        raise PerchcastError(f"receivers, line {number}: a quotation mark is not closed") from None
    if not service.add(url) or len(service) != 1:
        raise PerchcastError(f"receivers, line {number}: this is not one URL that Apprise knows")
    watches = {each.partition("=")[2] for each in wishes if each.lower().startswith("watch=")}
    reports = tuple(each.partition("=")[2] for each in wishes if each.lower().startswith("report="))
    others = {each.lower() for each in wishes if not each.lower().startswith(("watch=", "report="))}
    if others - {"alerts", "briefing", "briefing+watches", "weekly"}:
        raise PerchcastError(
            f"receivers, line {number}: after the URL, write alerts, briefing, watch=NAME or report=NAME"
        )
    counts = "briefing+watches" in others
    briefing = counts or "briefing" in others
    if (reports and others - {"weekly"}) or ("weekly" in others and not reports):
        raise PerchcastError(
            f"receivers, line {number}: `weekly` goes with report=NAME, and that with no alerts or briefing, "
            "which may name other clients"
        )
    return Receiver(
        number,
        url,
        "",
        "alerts" in others,
        briefing,
        frozenset(watches),
        service[0],
        counts,
        reports,
        "weekly" in others,
    )
