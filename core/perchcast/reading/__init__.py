"""Read transcripts from files as their makers saved them."""

from perchcast.reading.dates import DateOrder
from perchcast.reading.paths import read_paths
from perchcast.reading.source import Problem

__all__ = ["DateOrder", "Problem", "read_paths"]
