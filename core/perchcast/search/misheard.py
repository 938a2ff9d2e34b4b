"""Find names as a recogniser may have written them: misspelt, split or joined."""

from collections.abc import Iterator, Sequence

from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import extract

EXTRA_TOKENS = 2
"""A name may be split into this many more tokens than it has."""


class Names:
    """Each name is a sequence of folded tokens."""

    def __init__(self, names: Sequence[Sequence[str]]) -> None:
        self._names = ["".join(name) for name in names]
        self._reach = max(map(len, names), default=0) + EXTRA_TOKENS

    def find(self, forms: list[str]) -> Iterator[tuple[int, int, int]]:
        """For each match, the name's number and the range of tokens."""
        for length in range(1, self._reach + 1):
            runs = ["".join(forms[first : first + length]) for first in range(len(forms) - length + 1)]
            for number, name in enumerate(self._names):
                near = extract(
                    name, runs, scorer=Levenshtein.distance, score_cutoff=len(name) // 7, limit=None
                )
                yield from ((number, first, first + length) for _, _, first in near)
