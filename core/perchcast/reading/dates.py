"""When a transcript was broadcast: any spelling in, ISO 8601 out."""

from enum import StrEnum


class DateOrder(StrEnum):
    """How to read 01/02/2026."""

    DMY = "dmy"
    MDY = "mdy"
