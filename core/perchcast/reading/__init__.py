"""Read transcripts from files as their makers saved them."""

from perchcast.reading.dates import DateOrder
from perchcast.reading.ids import is_path_made
from perchcast.reading.input_file import Problem
from perchcast.reading.paths import read_paths

__all__ = ["DateOrder", "Problem", "is_path_made", "read_paths"]
