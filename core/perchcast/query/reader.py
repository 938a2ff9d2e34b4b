"""The one way in for questions, from the command line, the API, exports and Python."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from msgspec.structs import replace

from perchcast.errors import PerchcastError
from perchcast.query import export, groups
from perchcast.query.airtime import SHARES, Airtime, airtime, period_span
from perchcast.query.alerts import past_alerts
from perchcast.query.briefing import Briefing, briefing
from perchcast.query.broadcasts import Timeline, timeline
from perchcast.query.client_report import ClientReport, client_report
from perchcast.query.comparison import Comparison, compare
from perchcast.query.filters import By, Filter, listed
from perchcast.query.mentions import Mentions, find_mentions
from perchcast.query.names import NameCount, NameProfile, NameSort, Naming, rising
from perchcast.query.periods import Period
from perchcast.query.saved_watches import list_watches
from perchcast.query.search import queries
from perchcast.query.search.ranking import Finder, Results
from perchcast.query.spreadsheet import Table, table_of
from perchcast.query.topics import ListedTopic, listed_topics
from perchcast.query.watch_counts import WatchCount, WatchCounter
from perchcast.records import Alert, NameKind
from perchcast.state.airtime import Grouping
from perchcast.state.groups import Kind, Order
from perchcast.state.identity import identity
from perchcast.state.store import State

if TYPE_CHECKING:
    from perchcast.codes.tree import Tree
    from perchcast.query.nodes import Explanation
    from perchcast.vectors.embedder import Embedder

_SHORT_QUERY = 500  # characters; up to here, a scan of the leaves is quicker than loading their index
_NO_FILTER = Filter()


@dataclass
class Caches:
    """What readers of one state share. A tree or an embedder that is not given is loaded when needed."""

    tree: "Callable[[], Tree] | None" = None
    embedder: "Embedder | None" = None
    finder: Finder = field(default_factory=Finder)
    watch_counter: WatchCounter = field(default_factory=WatchCounter)


@dataclass(frozen=True)
class Reader:
    """Answers from one snapshot of a state, within one filter."""

    state: State
    where: Filter = _NO_FILTER
    caches: Caches = field(default_factory=Caches)

    @classmethod
    @contextmanager
    def open(cls, folder: Path, where: Filter = _NO_FILTER, caches: Caches | None = None) -> Iterator[Self]:
        """A writer may go on meanwhile, but its log grows until this is closed."""
        with State(folder) as state:
            state.freeze()
            yield cls(state, where, caches or Caches())

    def topics(self, *, retired: bool = False) -> list[ListedTopic]:
        return listed_topics(self.state, self.where.selection(self.state), retired)

    def groups(self, kind: Kind, order: Order = "oldest", *, everything: bool = False) -> list[Any]:
        """The stories or the storylines. Routine, muted and merged ones need `everything`."""
        return groups.listed(self.state, kind, self.where.selection(self.state), order, everything=everything)

    def compare(self, limit: int, offset: int = 0) -> Comparison:
        return compare(self.state, self.where, limit, offset)

    def names(
        self, kind: NameKind | None, sort: NameSort, limit: int, named_with: str | None = None
    ) -> list[NameCount]:
        """The rising ones are those of a briefing's period."""
        selection = self.where.selection(self.state)
        if sort == "mentions":
            return Naming(self.state, selection).most_named(kind, limit, named_with)
        if named_with is not None:
            raise PerchcastError("those who are named with someone are sorted by mentions, and not as rising")
        return rising(self.state, Period.of(self.state, selection).selection, kind, limit)

    def name(self, name: str, limit: int) -> NameProfile:
        return Naming(self.state, self.where.selection(self.state)).profile(name, limit)

    def transcript(self, name: str) -> Timeline:
        return timeline(self.state, name)

    def alerts(self, limit: int) -> list[Alert]:
        return past_alerts(self.state, self.where.selection(self.state), limit)

    def airtime(self, by: Grouping = "topic", **layout: Any) -> Airtime:
        return airtime(self.state, self.where, by=by, **layout)

    def span(self) -> tuple[float, float] | None:
        """The first and last event time, without outliers."""
        return period_span(self.state, self.where.selection(self.state))

    def search(self, text: str, by: By, offset: int, limit: int, at: int | None = None) -> Results:
        scans = self.caches.tree is None and len(text) <= _SHORT_QUERY
        tree = self.state.leaves.scanned_tree if scans else self._tree
        query = queries.build(self.state, text, by, tree, self._embedder, at)
        return self.caches.finder.page(self.state, query, self.where, offset, limit)

    def node(self, wanted: str | None) -> "Explanation":
        from perchcast.query.nodes import explain

        return explain(self.state, self._tree(), wanted)

    def mentions(self, query: str | None = None) -> Mentions:
        return find_mentions(self.state, query, self.where)

    def briefing(self, limit: int) -> Briefing | ClientReport:
        """With watches in the filter, a client's report on those."""
        if watches := listed(self.where.watch):
            return client_report(self.state, replace(self.where, watch=None), watches, limit)
        return briefing(self.state, self.where, limit, self.caches.watch_counter)

    def clip_table(self) -> Table:
        if not listed(self.where.watch) or not isinstance(report := self.briefing(1), ClientReport):
            raise PerchcastError("a table of clips needs a watch")
        return report.table()

    def watch_counts(self) -> list[WatchCount]:
        return self.caches.watch_counter.count(self.state, self.where.selection(self.state))

    def storyline_table(self, order: Order = "oldest", *, everything: bool = True) -> Table:
        return export.storylines(self.groups("storyline", order, everything=everything))

    def topic_table(self) -> Table:
        return export.topics(self.topics())

    def name_table(self) -> Table:
        return export.names(self.names(None, "mentions", -1))

    def segment_table(self) -> Table:
        return export.segments(self.state, self.where.selection(self.state))

    def story_table(self, order: Order = "oldest", *, everything: bool = True) -> Table:
        return export.stories(self.state, self.groups("story", order, everything=everything))

    def mention_table(self) -> Table:
        """Of the filter's queries and watches, each in order of time. With neither, of every watch."""
        queries, watches = listed(self.where.query), listed(self.where.watch)
        if not queries and not (watches := watches or [watch.name for watch in list_watches(self.state)]):
            raise PerchcastError(f"{self.state.folder} has no watches; give --query")
        wanted = [*((query, None) for query in queries), *((None, name) for name in watches)]
        found = [
            find_mentions(self.state, q, replace(self.where, query=None, watch=name)) for q, name in wanted
        ]
        return export.mentions(chain(*found))

    def code_table(self) -> Table:
        return export.codes(self.state, self.where.selection(self.state), self._tree())

    def airtime_table(self, by: Grouping, **layout: Any) -> Table:
        return table_of(SHARES[by], self.airtime(by, **layout).rows)

    def _tree(self) -> "Tree":
        from perchcast.state.snapshots import load_tree

        return self.caches.tree() if self.caches.tree else load_tree(self.state)

    def _embedder(self) -> "Embedder":
        from perchcast.vectors.embedder import Embedder

        model = identity(self.state).model
        held = self.caches.embedder
        if held is None or held.info.languages != model.languages:  # a state may gain languages
            held = self.caches.embedder = Embedder.of(model, threads=1)
        return held
