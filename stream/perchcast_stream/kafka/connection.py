"""How to reach the cluster. Every client is made here, so every client has the same security."""

import asyncio
import contextlib
import ssl
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.abc import AbstractTokenProvider
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.conn import AIOKafkaConnection, collect_hosts, create_conn
from aiokafka.errors import (
    KafkaError,
    SaslAuthenticationFailed,
    UnsupportedSaslMechanismError,
)
from aiokafka.protocol.metadata import MetadataRequest
from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_delay, wait_fixed

from perchcast.errors import PerchcastError
from perchcast_stream.kafka.client import HEDGE_SECONDS, Client
from perchcast_stream.kafka.layout import CHUNK_BYTES, MAX_RECORD_BYTES
from perchcast_stream.kafka.oauth import NoToken
from perchcast_stream.tasks import first_success

_PROBE_MS = 10_000
_REQUEST_MS = 40_000  # aiokafka's default
_CLOSE_SECONDS = 3  # aiokafka's stop() can hang while the broker is down


class Unreachable(PerchcastError):
    """No broker answers just now."""


@dataclass(frozen=True)
class Connection:
    """Addresses and credentials."""

    brokers: str
    protocol: str = "PLAINTEXT"
    tls: ssl.SSLContext | None = None
    mechanism: str = "PLAIN"
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    patience: float = 10
    tokens: AbstractTokenProvider | None = None

    @property
    def addresses(self) -> list[str]:
        return self.brokers.replace(",", " ").split()

    @property
    def security(self) -> dict[str, Any]:
        """As aiokafka's clients take it."""
        return {
            "security_protocol": self.protocol,
            "ssl_context": self.tls,
            "sasl_mechanism": self.mechanism,
            "sasl_plain_username": self.username,
            "sasl_plain_password": self.password,
            "sasl_oauth_token_provider": self.tokens,
        }

    async def cluster_id(self) -> str:
        """Wait for a broker to answer. A refusal is raised at once, which aiokafka's clients would hide."""
        try:
            hosts = collect_hosts(self.addresses)
        except ValueError:
            hosts = []
        if not hosts or not all(0 < port < 2**16 for _, port, _ in hosts):
            raise PerchcastError(f"--brokers takes HOST:PORT, separated by commas, not {self.brokers!r}")
        attempts = [partial(self._ask, host, port) for host, port, _ in hosts]
        silent = f"no Kafka broker answers at {self.brokers}"
        retrying = AsyncRetrying(
            retry=retry_if_exception_type((KafkaError, OSError)),
            stop=stop_after_delay(self.patience),
            wait=wait_fixed(0.5),
            reraise=True,
        )
        try:
            return await retrying(first_success, attempts, HEDGE_SECONDS, (KafkaError, OSError))
        except NoToken as error:
            raise Unreachable(error.reason) from None
        except (ConnectionResetError, KafkaError):
            raise Unreachable(f"{silent}; check --security-protocol, which is {self.protocol}") from None
        except OSError:
            raise Unreachable(f"{silent}; check --brokers, or start one with `perchcast broker`") from None

    async def _ask(self, host: str, port: int) -> str:
        try:
            link = await self._connect(host, port)
        except SaslAuthenticationFailed:
            raise PerchcastError(
                f"Kafka refused the password of {self.username!r} ({self.mechanism}); "
                "check --sasl-username, and PERCHCAST_SASL_PASSWORD or --sasl-password-file"
            ) from None
        except NoToken as error:
            raise (error if error.passing else PerchcastError(error.reason)) from None
        except UnsupportedSaslMechanismError:
            raise PerchcastError(f"Kafka does not offer {self.mechanism}; check --sasl-mechanism") from None
        except ssl.SSLCertVerificationError as error:
            raise PerchcastError(
                f"the certificate of {host} is not trusted ({error.verify_message}); check --ssl-ca"
            ) from None
        try:
            cluster = (await link.send(MetadataRequest([]))).cluster_id
        finally:
            link.close()
        if self.tokens and not cluster:  # aiokafka misses the refusal, and the broker's next answer is blank
            raise PerchcastError("Kafka refused the OAuth token; check its expiry, audience and scope")
        return cluster

    async def _connect(self, host: str, port: int) -> AIOKafkaConnection:
        return await create_conn(
            host, port, client_id="perchcast", request_timeout_ms=_PROBE_MS, **self.security
        )

    def producer(self, **more: Any) -> contextlib.AbstractAsyncContextManager[AIOKafkaProducer]:
        """An idempotent producer."""
        sizes = {"max_batch_size": CHUNK_BYTES, "max_request_size": MAX_RECORD_BYTES}
        return self._client(AIOKafkaProducer, enable_idempotence=True, **sizes, **more)

    def consumer(self, **more: Any) -> contextlib.AbstractAsyncContextManager[AIOKafkaConsumer]:
        """A consumer outside any group, which reads only what is committed and never skips by itself."""
        safe = {"isolation_level": "read_committed", "auto_offset_reset": "none", "enable_auto_commit": False}
        return self._client(AIOKafkaConsumer, **safe | more)

    def admin(self) -> contextlib.AbstractAsyncContextManager[AIOKafkaAdminClient]:
        return self._client(AIOKafkaAdminClient)

    def build(self, kind: type, **more: Any) -> Any:
        """One of aiokafka's clients, yet to be started."""
        common = {
            "bootstrap_servers": self.addresses,
            "client_id": "perchcast",
            "request_timeout_ms": _REQUEST_MS,
        }
        built = kind(**common, **self.security, **more)
        Client.replace(built.client if kind is AIOKafkaProducer else built._client, self._connect)
        return built

    @contextlib.asynccontextmanager
    async def _client(self, kind: type, **more: Any) -> AsyncIterator[Any]:
        client = self.build(kind, **more)
        try:
            await client.start()
            yield client
        finally:
            closing = asyncio.ensure_future(client.close() if kind is AIOKafkaAdminClient else client.stop())
            await asyncio.wait([closing], timeout=_CLOSE_SECONDS)
            if closing.cancel() and kind is AIOKafkaProducer:
                # Left alone, it would go on retrying its batches beside its successor.
                asyncio.get_running_loop().call_soon(client._sender.sender_task.cancel)
