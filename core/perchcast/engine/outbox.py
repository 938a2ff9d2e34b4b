"""The records that wait to be published, in the order in which the engine's parts gave them."""

from collections.abc import Iterable

from perchcast.records import Record, Topic


class Outbox:
    """A topic that changes twice is sent once, so no version goes out that an erasure has overtaken."""

    def __init__(self) -> None:
        self._records: dict[object, Record] = {}

    def add(self, records: Iterable[Record]) -> None:
        for record in records:
            self._records[record.topic if isinstance(record, Topic) else object()] = record

    def take(self) -> list[Record]:
        records, self._records = self._records, {}
        return list(records.values())
