"""The options that say which Kafka cluster, and which deployment on it."""

import asyncio
import functools
import logging
import os
import re
import ssl
import warnings
from collections.abc import Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

from perchcast.errors import PerchcastError
from perchcast_stream.cli.options import group, option
from perchcast_stream.kafka.layout import Layout

if TYPE_CHECKING:
    from aiokafka.abc import AbstractTokenProvider

    from perchcast_stream.kafka.connection import Connection

_T = TypeVar("_T")
PASSWORD_VARIABLE = "PERCHCAST_SASL_PASSWORD"  # it has no option, because other users can read a command line

_kafka = functools.partial(option, rich_help_panel="Kafka")
_login = functools.partial(option, rich_help_panel="Logging in to Kafka")
_file = functools.partial(_login, exists=True, dir_okay=False)


def _connect(
    *,
    brokers: Annotated[str, _kafka("brokers", "HOST:PORT, separated by commas.")] = "127.0.0.1:9092",
    name: Annotated[str, _kafka("name", "The prefix of the deployment's topics and groups.")] = Layout.name,
    input_topic: Annotated[str, _kafka("input-topic", "Where transcripts come in.")] = Layout.transcripts,
    captions_topic: Annotated[
        str, _kafka("captions-topic", "Where live captions come in.")
    ] = Layout.captions,
    connect_seconds: Annotated[
        float, _kafka("connect-seconds", "The wait for a broker at first.", min=0)
    ] = 10,
    security_protocol: Annotated[
        Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"],
        _login("security-protocol", "As the broker's listener has it.", case_sensitive=False),
    ] = "PLAINTEXT",
    sasl_mechanism: Annotated[
        Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"],
        _login("sasl-mechanism", "How to log in.", case_sensitive=False),
    ] = "SCRAM-SHA-512",
    sasl_username: Annotated[str | None, _login("sasl-username", "The user, or the OAuth client id.")] = None,
    sasl_password_file: Annotated[
        Path | None, _file("sasl-password-file", f"Holds the password; or set {PASSWORD_VARIABLE}.")
    ] = None,
    sasl_token_url: Annotated[
        str | None, _login("sasl-token-url", "OAUTHBEARER: where that client and password get a token.")
    ] = None,
    sasl_scope: Annotated[
        str | None, _login("sasl-scope", "OAUTHBEARER: the scope to ask for there.")
    ] = None,
    sasl_audience: Annotated[
        str | None, _login("sasl-audience", "OAUTHBEARER: the audience to ask for there.")
    ] = None,
    sasl_token_file: Annotated[
        Path | None, _file("sasl-token-file", "OAUTHBEARER: holds a token that something else renews.")
    ] = None,
    sasl_extension: Annotated[
        list[str] | None, _login("sasl-extension", "OAUTHBEARER: KEY=VALUE, sent with the token; repeatable.")
    ] = None,
    ssl_ca: Annotated[
        Path | None, _file("ssl-ca", "The authorities to trust, as PEM.", show_default="the system's")
    ] = None,
    ssl_cert: Annotated[Path | None, _file("ssl-cert", "A client certificate, as PEM.")] = None,
    ssl_key: Annotated[Path | None, _file("ssl-key", "Its key, as unencrypted PEM.")] = None,
) -> tuple["Connection", Layout]:
    from perchcast_stream.kafka.connection import Connection

    password = os.environ.get(PASSWORD_VARIABLE)
    if sasl_password_file:
        password = sasl_password_file.read_text("utf-8", "replace").rstrip("\r\n")
    if not security_protocol.startswith("SASL"):
        if sasl_username:
            raise PerchcastError("--sasl-username needs --security-protocol SASL_SSL or SASL_PLAINTEXT")
    elif not (sasl_username and password) and not sasl_token_file:
        raise PerchcastError(
            f"{security_protocol} needs --sasl-username, and {PASSWORD_VARIABLE} or --sasl-password-file"
        )
    tokens = None
    if security_protocol.startswith("SASL") and sasl_mechanism == "OAUTHBEARER":
        login = sasl_username or "", password or "", sasl_scope, sasl_audience
        tokens = _tokens(sasl_token_url, login, sasl_token_file, sasl_extension or [])
    elif sasl_token_url or sasl_token_file or sasl_scope or sasl_audience or sasl_extension:
        raise PerchcastError("a token needs --sasl-mechanism OAUTHBEARER and --security-protocol SASL_SSL")
    tls = None
    if security_protocol.endswith("SSL"):
        tls = _tls(ssl_ca, ssl_cert, ssl_key)
    elif ssl_ca or ssl_cert:
        raise PerchcastError("certificates need --security-protocol SSL or SASL_SSL")
    return (
        Connection(
            brokers, security_protocol, tls, sasl_mechanism, sasl_username, password, connect_seconds, tokens
        ),
        Layout(name, input_topic, captions_topic),
    )


def _tokens(
    url: str | None, login: tuple[str, str, str | None, str | None], file: Path | None, given: list[str]
) -> "AbstractTokenProvider":
    from perchcast_stream.kafka.oauth import ClientCredentials, TokenFile

    if not all(re.fullmatch("[A-Za-z]+=[ -~]+", each) for each in given):  # RFC 7628, section 3.1
        raise PerchcastError("--sasl-extension takes KEY=VALUE, such as logicalCluster=lkc-1")
    extensions = {key: value for key, _, value in (each.partition("=") for each in given)}
    if file and not url:
        return TokenFile(extensions, file)
    if file or not url or not re.fullmatch("https?://[!-~]+", url):
        raise PerchcastError("OAUTHBEARER needs either --sasl-token-url https://… or --sasl-token-file")
    return ClientCredentials(extensions, url, *login)


def _tls(authorities: Path | None, certificate: Path | None, key: Path | None) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=authorities)
        if certificate:
            context.load_cert_chain(certificate, key, password="")  # or OpenSSL would prompt for one
    except ssl.SSLError as error:
        raise PerchcastError(
            f"cannot read the certificates ({error.reason}); the --ssl-* options take unencrypted PEM"
        ) from None
    return context


with_kafka = group(_connect, "connection", "layout")


def run(work: Coroutine[Any, Any, _T]) -> _T:
    """Run a Kafka client's work. Its libraries log every retry with a traceback, so they are silenced."""
    from aiokafka.errors import KafkaError

    verbose = os.environ.get("PERCHCAST_KAFKA_LOG")
    for library in ("aiokafka", "faust", "mode", "asyncio"):
        logging.getLogger(library).setLevel(logging.INFO if verbose else logging.CRITICAL)
    if (
        not verbose
    ):  # Faust, stopped as it starts, leaves some behind; their warning would bury the real error
        warnings.filterwarnings("ignore", "coroutine .* was never awaited", RuntimeWarning)
    try:
        return asyncio.run(work)
    except KafkaError as error:
        raise PerchcastError(f"Kafka failed ({error}); set PERCHCAST_KAFKA_LOG=1 to see more") from error
