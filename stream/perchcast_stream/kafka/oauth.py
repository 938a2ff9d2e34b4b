"""Bearer tokens for SASL OAUTHBEARER. A token is asked for whenever a connection is opened."""

import asyncio
import base64
import math
import threading
import time
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote_plus, urlencode
from urllib.request import Request, urlopen

import msgspec
from aiokafka.abc import AbstractTokenProvider
from aiokafka.errors import KafkaError

_ANSWER_SECONDS = 8  # within the time allowed for opening a connection
_RETRY_SECONDS = 5  # after a failed renewal, while the old token is still good
_RENEW_AT = 0.8  # of a token's life, as Kafka's own clients do


class NoToken(KafkaError):
    """A Kafka error, because aiokafka tries a connection again only after those."""

    def __init__(self, reason: str, *, passing: bool) -> None:
        super().__init__(reason)
        self.reason, self.passing = reason, passing


@dataclass
class _Tokens(AbstractTokenProvider):
    sasl_extensions: dict[str, str]

    def extensions(self) -> dict[str, str]:
        return self.sasl_extensions


@dataclass
class TokenFile(_Tokens):
    """A token that something else keeps fresh."""

    path: Path

    async def token(self) -> str:
        try:
            return self.path.read_text("utf-8", "replace").strip()
        except OSError as error:
            raise NoToken(f"cannot read --sasl-token-file ({error.strerror})", passing=True) from None


class _Grant(msgspec.Struct):
    access_token: str
    expires_in: float = 60


@dataclass
class ClientCredentials(_Tokens):
    """Tokens from an identity provider, by the client credentials grant (RFC 6749, section 4.4)."""

    url: str
    client_id: str
    secret: str = field(repr=False)
    scope: str | None = None
    audience: str | None = None
    _token: str = field(default="", init=False, repr=False)
    _renewal: float = field(default=-math.inf, init=False)
    _expiry: float = field(default=-math.inf, init=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False, repr=False)

    async def token(self) -> str:
        return await asyncio.to_thread(self._current)

    def _current(self) -> str:
        """Connections that open together, on any event loop, share one request."""
        with self._lock:
            if (now := time.monotonic()) >= self._renewal:
                try:
                    grant = self._fetch()
                except NoToken as error:
                    if not error.passing or time.monotonic() >= self._expiry:
                        raise
                    self._renewal = min(time.monotonic() + _RETRY_SECONDS, self._expiry)
                else:
                    self._token, self._expiry = grant.access_token, now + grant.expires_in
                    self._renewal = now + _RENEW_AT * grant.expires_in
            return self._token

    def _fetch(self) -> _Grant:
        asked = {"grant_type": "client_credentials", "scope": self.scope, "audience": self.audience}
        form = {name: value for name, value in asked.items() if value}
        request = Request(self.url, urlencode(form).encode(), {"Accept": "application/json"})
        login = f"{quote_plus(self.client_id)}:{quote_plus(self.secret)}".encode()
        request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(login).decode()}")
        try:
            with urlopen(request, timeout=_ANSWER_SECONDS) as response:
                return msgspec.json.decode(response.read(), type=_Grant, strict=False)
        except HTTPError as error:
            raise NoToken(
                f"--sasl-token-url gave {self.client_id!r} no token (HTTP "
                f"{error.code}{_explanation(error)}); "
                "check it, --sasl-username, the password, --sasl-scope and --sasl-audience",
                passing=error.code == 429 or error.code >= 500,
            ) from None
        except msgspec.DecodeError:
            raise NoToken("the answer of --sasl-token-url holds no access_token", passing=False) from None
        except (OSError, HTTPException) as error:
            raise NoToken(f"--sasl-token-url does not answer ({error})", passing=True) from None


class _Refusal(msgspec.Struct):
    error: str
    error_description: str = ""


def _explanation(response: HTTPError) -> str:
    """The provider's own words (RFC 6749, section 5.2)."""
    try:
        refusal = msgspec.json.decode(response.read(10_000), type=_Refusal)
    except (msgspec.DecodeError, OSError, HTTPException):
        return ""
    return f", {f'{refusal.error} {refusal.error_description}'.strip()[:200]!r}"
