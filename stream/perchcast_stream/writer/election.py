"""Kafka's group protocol picks the one of several writers that leads.

Only the transactional id keeps it alone.
"""

import asyncio
import logging
from collections.abc import Callable, Iterable, Mapping

import msgspec
from aiokafka.coordinator.protocol import ConsumerProtocolMemberAssignment, ConsumerProtocolMemberMetadata
from aiokafka.errors import GroupAuthorizationFailedError, KafkaError

from perchcast.errors import PerchcastError
from perchcast_stream.kafka.connection import Connection, Unreachable
from perchcast_stream.kafka.layout import Layout

log = logging.getLogger(__name__)

# A dead leader is missed after the one, and a stopped one after the other.
_SESSION_MS, _HEARTBEAT_MS = 10_000, 500


class Election:
    """The member that is assigned the control topic leads.

    `entries` says how much of the journal this one has.

    It is also the group's assignor. aiokafka revokes everything at each join, so only an assignment counts.
    """

    name = "perchcast-leader"

    def __init__(self, connection: Connection, layout: Layout, entries: Callable[[], int]) -> None:
        self._connection, self._layout, self._entries = connection, layout, entries
        self.leads = self._has_resigned = False

    async def run(self) -> None:
        while True:
            try:
                await self._take_part()
            except GroupAuthorizationFailedError as error:
                raise PerchcastError(
                    f"--standby needs Read on the group {self._layout['writers']}"
                ) from error
            except (Unreachable, KafkaError, ConnectionError, TimeoutError) as error:
                log.debug("The election starts again: %s", error)
                await asyncio.sleep(1)

    def resign(self) -> None:
        """Another has taken over. Joining anew shows whether the group knows of that."""
        self.leads, self._has_resigned = False, True

    async def _take_part(self) -> None:
        self._has_resigned = False
        async with self._connection.consumer(
            group_id=self._layout["writers"],
            partition_assignment_strategy=[self],
            session_timeout_ms=_SESSION_MS,
            rebalance_timeout_ms=_SESSION_MS,
            heartbeat_interval_ms=_HEARTBEAT_MS,
            auto_offset_reset="latest",
        ) as consumer:
            consumer.subscribe([self._layout["control"]])
            while not self._has_resigned:
                await consumer.getmany(timeout_ms=_HEARTBEAT_MS)

    def metadata(self, topics: Iterable[str]) -> ConsumerProtocolMemberMetadata:
        return ConsumerProtocolMemberMetadata(
            0, list(topics), msgspec.json.encode([self.leads, self._entries()])
        )

    def assign(
        self, cluster: object, members: Mapping[str, ConsumerProtocolMemberMetadata]
    ) -> dict[str, ConsumerProtocolMemberAssignment]:
        """The leader stays, and otherwise the most advanced copy leads."""
        chosen = max(members, key=lambda member: (msgspec.json.decode(members[member].user_data), member))
        return {
            member: ConsumerProtocolMemberAssignment(
                0, [(self._layout["control"], [0])] * (member == chosen), b""
            )
            for member in members
        }

    def on_assignment(self, assignment: ConsumerProtocolMemberAssignment) -> None:
        self.leads = bool(assignment.assignment) and not self._has_resigned
