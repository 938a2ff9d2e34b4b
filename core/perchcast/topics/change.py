"""Notice that the stream has turned to other subjects, by a CUSUM test on outliers (Page, 1954)."""

import numpy as np

# One segment in twenty is an outlier of its topic. The sum grows only while more than this share are.
_SLACK = 0.25
# It must reach this share of `--sample`, so that one long programme is no change.
_ALARM_SHARE, _LOWEST_ALARM = 0.05, 12


class ChangeDetector:
    """`run` counts the latest segments, since the outliers began."""

    def __init__(self, sample: int) -> None:
        self._alarm = max(_LOWEST_ALARM, _ALARM_SHARE * sample)
        self._sum, self.run = 0.0, 0

    def add(self, fits: np.ndarray) -> None:
        """Take in whether each of the next segments fits its topic."""
        for fit in fits.tolist():
            self._sum = max(0, self._sum + (not fit) - _SLACK)
            self.run = self.run + 1 if self._sum else 0

    @property
    def changed(self) -> bool:
        return self._sum >= self._alarm
