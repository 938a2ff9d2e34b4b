"""The Kafka topics, groups and sizes of one deployment."""

import re
from dataclasses import dataclass

from perchcast.errors import PerchcastError

PARTITIONS = 6  # of the input; one, two, three or six embed workers get equal shares
MAX_RECORD_BYTES = 8 * 2**20  # the largest input fits in base64
CHUNK_BYTES = 900_000  # with its headers, within the 1 MiB that Kafka takes by default
ANSWER_KEY = b"answer"  # the writer answers on the topic that the commands come on

MIRRORS = "assignments", "codes", "stories", "storylines"
"""The topics that hold the latest record of each id, for as long as the state does."""

_LEGAL = re.compile(r"[A-Za-z0-9._-]{1,200}")
_LARGE = {"max.message.bytes": str(MAX_RECORD_BYTES)}
# Kafka deletes and compacts only closed segments, and by default may never compact. These bound both.
ERASURE_MS = 86_400_000
_CLOSED_DAILY = {"segment.ms": str(ERASURE_MS)}
_COMPACTED = {
    "cleanup.policy": "compact",
    "max.compaction.lag.ms": str(ERASURE_MS),
    **_CLOSED_DAILY,
    **_LARGE,
}
_CHUNKED = {"cleanup.policy": "delete", "max.message.bytes": str(2**20), **_CLOSED_DAILY}
_CUT_BY_THE_WRITER = {"retention.ms": "-1", "retention.bytes": "-1", **_CHUNKED}


@dataclass(frozen=True)
class Layout:
    """Everything that a deployment writes has its name as a prefix; its two inputs may be shared."""

    name: str = "perchcast"
    transcripts: str = "transcripts"
    captions: str = "captions"

    def __post_init__(self) -> None:
        for given in (self.name, self.transcripts, self.captions):
            if not _LEGAL.fullmatch(given):
                raise PerchcastError(f"{given!r} is no name for Kafka; use letters, digits, '.', '_' and '-'")
        if len({self.transcripts, self.captions} - self.own_topics().keys()) < 2:
            raise PerchcastError("--input-topic and --captions-topic must each name a topic of its own")

    def __getitem__(self, part: str) -> str:
        """The full name of one of this deployment's topics or groups."""
        return f"{self.name}.{part}"

    @property
    def embedded(self) -> list[str]:
        """The topics that the embed stage reads."""
        return [self.transcripts, self["passages"]]

    def input_topics(self) -> dict[str, dict[str, str]]:
        """The users' topics, and the settings that they get if Perchcast has to create them."""
        return {self.transcripts: _LARGE, self.captions: {}}

    def mirrors(self, retention_days: float | None) -> dict[str, dict[str, str]]:
        """The settings of `MIRRORS`. With `delete` in the policy, Kafka lets the writer cut them."""
        kept = "-1" if retention_days is None else str(round(retention_days * 86_400_000))
        return {
            self[part]: _COMPACTED | {"cleanup.policy": "compact,delete", "retention.ms": kept}
            for part in MIRRORS
        }

    def own_topics(self) -> dict[str, dict[str, str]]:
        """The deployment's topics, and the settings that it relies on."""
        return {
            **self.mirrors(None),
            self["rejected"]: _LARGE | _CLOSED_DAILY,
            self["mentions"]: _LARGE | _CLOSED_DAILY,
            self["alerts"]: _LARGE | _CLOSED_DAILY,
            self["commands"]: {"cleanup.policy": "delete", **_LARGE, **_CLOSED_DAILY},
            self["topics"]: _COMPACTED,
            self["passages"]: _CHUNKED,
            self["vectors"]: _CHUNKED,
            self["journal"]: _CUT_BY_THE_WRITER,
            self["checkpoints"]: _CUT_BY_THE_WRITER,
            self["control"]: {"cleanup.policy": "compact"},
        }


def chunks(data: bytes) -> list[bytes]:
    """Pieces that each fit a record; at least one."""
    return [data[start : start + CHUNK_BYTES] for start in range(0, len(data) or 1, CHUNK_BYTES)]
