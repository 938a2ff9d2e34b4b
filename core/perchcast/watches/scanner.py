"""Find the mentions of queries in stored segments, with the text around them as context."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from perchcast.state.segments import SegmentRow
from perchcast.watches.expressions import Expression
from perchcast.watches.matcher import Match, Matcher, NamesOf, without_overlaps


class Scanner:
    """The stream and the archive both use it, so they find the same."""

    def __init__(
        self,
        queries: Mapping[str, Expression],
        languages: Sequence[str],
        segment: Callable[[int], SegmentRow | None],
        names_of: NamesOf,
    ) -> None:
        """`segment` gives the one with a number."""
        self.queries, self._matcher, self._segment = queries, Matcher(queries, languages, names_of), segment

    def scan(self, run: Sequence[SegmentRow]) -> Iterator[tuple[str, Match]]:
        """The mentions that start in these segments, which follow each other in one transcript."""
        if not (run and self.queries):
            return
        context = [*self._beside(run[0], -1), *run, *self._beside(run[-1], 1)]
        found = defaultdict(list, self._matcher.match(context))
        if context[0].follows and (before := self._segment(context[0].follows)):
            for name, matches in self._matcher.match_across(before, context[0]).items():
                found[name] += matches
        for name, matches in found.items():
            for match in without_overlaps(matches):
                if run[0].segment <= match.segments[0].segment <= run[-1].segment:
                    yield name, match

    def _beside(self, segment: SegmentRow, step: int) -> list[SegmentRow]:
        """Enough of the transcript's segments on one side to hold any match.

        A content word is a token or more.
        """
        found: list[SegmentRow] = []
        reach = 0 if step < 0 and not segment.char_start else self._matcher.reach
        while sum(len(each.leaf_nodes) for each in found) < reach:
            other = self._segment(segment.segment + step * (len(found) + 1))
            if other is None or other.id != segment.id:
                break
            found.append(other)
        return found[::step]
