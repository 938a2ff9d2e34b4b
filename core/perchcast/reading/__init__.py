"""Read transcripts from files as their makers saved them."""

from perchcast.reading.dates import DateOrder
from perchcast.reading.input_file import Problem
from perchcast.reading.paths import read_paths

__all__ = ["DateOrder", "Problem", "read_paths"]
