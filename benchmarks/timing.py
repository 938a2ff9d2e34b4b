"""Time a piece of work."""

import statistics
import timeit
from collections.abc import Callable


def seconds(work: Callable[[], object], rounds: int = 3) -> float:
    """The median of some rounds, after one that fills the caches."""
    return statistics.median(timeit.repeat(work, "gc.enable()", number=1, repeat=rounds + 1)[1:])
