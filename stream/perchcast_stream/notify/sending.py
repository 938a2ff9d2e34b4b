"""Send one message through Apprise, and learn why it failed, which Apprise only logs."""

import logging
import re
import smtplib
import sys
import threading
from http.client import responses
from typing import Any, Literal, NamedTuple

_HTTP_BUSY = {408, 425, 429}
# These may be about the message, or about the login or the server.
_HTTP_DOUBTFUL, _SMTP_DOUBTFUL = {401, 403, 404, 407, 410, 500}, {530, 534, 535}
_DETAIL_CHARACTERS = 200


class Message(NamedTuple):
    title: str
    body: str
    body_format: Literal["text", "html"]


class Failure(NamedTuple):
    """A receiver that is `down` may take the same message later. One that has `refused` it never will."""

    kind: Literal["down", "doubtful", "refused"]
    cause: str


class _Listener(logging.Handler):
    """Keeps the last failure that Apprise or urllib3 logs in each thread. Their lines quote URLs."""

    def __init__(self) -> None:
        super().__init__()
        self.heard = threading.local()

    def emit(self, record: logging.LogRecord) -> None:
        arguments = record.args if isinstance(record.args, tuple) else ()
        if record.name.startswith("urllib3"):
            if str(record.msg).endswith('" %s %s') and isinstance(status := arguments[-2], int):
                self.heard.failure = _of_status(status)
        elif error := sys.exception():  # Apprise logs while it handles one
            self.heard.failure = _of_error(error)
        elif str(record.msg).startswith("Response Details") and (
            failure := getattr(self.heard, "failure", None)
        ):
            self.heard.failure = failure._replace(
                cause=f"{failure.cause}:{record.getMessage().partition(':')[2]}"
            )


_LISTENER = _Listener()


def listen_to_libraries() -> None:
    for logger in map(logging.getLogger, ("apprise", "urllib3")):
        logger.handlers, logger.propagate = [_LISTENER], False
        logger.setLevel(logging.DEBUG)


def send(service: Any, url: str, message: Message) -> Failure | None:
    """It blocks. The cause of a failure has none of the words of the `url`, which holds secrets."""
    _LISTENER.heard.failure = Failure("doubtful", "Apprise gave no cause")
    try:
        if service.notify(message.body, message.title, body_format=message.body_format):
            return None
    except Exception as error:  # a fault in one plugin must not stop the other receivers
        _LISTENER.heard.failure = Failure("doubtful", type(error).__name__)
    kind, cause = _LISTENER.heard.failure
    for secret in sorted(re.findall(r"[^\W_]{4,}", url), key=len, reverse=True):
        cause = cause.replace(secret, "…")
    return Failure(kind, " ".join(cause.split())[:_DETAIL_CHARACTERS])


def _of_status(status: int) -> Failure:
    cause = f"HTTP {status} {responses.get(status, '')}".strip()
    if status in _HTTP_BUSY or status > 500:
        return Failure("down", cause)
    return Failure("doubtful" if status in _HTTP_DOUBTFUL or status < 400 else "refused", cause)


def _of_error(error: BaseException) -> Failure:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        code, reply = next(iter(error.recipients.values()))
    elif isinstance(error, smtplib.SMTPResponseException):
        code, reply = error.smtp_code, error.smtp_error  # type: ignore[assignment]
    else:
        return Failure("down", getattr(error, "strerror", None) or type(error).__name__)
    cause = f"SMTP {code} {reply.decode(errors='replace') if isinstance(reply, bytes) else reply}"
    if code < 500 or isinstance(error, smtplib.SMTPConnectError):
        return Failure("down", cause)
    return Failure("doubtful" if code in _SMTP_DOUBTFUL else "refused", cause)
