"""Notice that the stream has turned to other subjects: segments then miss their topics all on one side."""

import numpy as np

from perchcast.topics.space import Matrix

# The test's window is a share of `--sample`, so that one long programme is no change.
_WINDOW_SHARE, _SHORTEST_WINDOW = 0.15, 25
# The squared length of the mean residual that is a change, beside this multiple of what chance gives.
_SHIFT, _CHANCE_MARGIN = 0.008, 1.25
_FEWEST_AFTER = 20


class ChangeDetector:
    """An exponential moving average of residuals, the vectors from each segment's topic to the segment."""

    def __init__(self, sample: int) -> None:
        self._window = max(_SHORTEST_WINDOW, _WINDOW_SHARE * sample)
        self._mean: Matrix | float = 0.0

    def add(self, residuals: Matrix) -> None:
        for residual in residuals:
            self._mean = self._mean + (residual - self._mean) / self._window

    def changed(self, sampled: int) -> bool:
        """`sampled` segments made the topics; the fewer, the further off their centroids are by chance."""
        chance = 1 / (2 * self._window) + 1 / max(sampled, 1)
        return bool(np.vdot(self._mean, self._mean) > _SHIFT + _CHANCE_MARGIN * chance)


def segments_since_change(residuals: Matrix, sample: int, sampled: int) -> int | None:
    """If the stream has turned, how many of the last segments came after that, by maximum likelihood."""
    detector = ChangeDetector(sample)
    detector.add(residuals)
    if not detector.changed(sampled):
        return None
    sums = np.cumsum(residuals[::-1], axis=0)
    return max(_FEWEST_AFTER, 1 + int(np.argmax(np.vecdot(sums, sums) / np.arange(1, len(sums) + 1))))
