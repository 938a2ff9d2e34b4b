"""Find candidates by their codes in the inverted index, then rank them by their mean vectors."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from perchcast.concepts.passages import unit
from perchcast.search import postings
from perchcast.search.filters import Filter, Lineage, as_list, one_of
from perchcast.search.hits import Hit, describe
from perchcast.search.queries import Query
from perchcast.state.database import Database
from perchcast.state.identity import identity
from perchcast.state.segments import select_segments

_CENTRE_SAMPLE = 2000
_CENTRE_PRIOR = 5  # pulls the centre of a few segments towards zero, or it would cancel them


@dataclass
class Finder:
    """Keep one for many queries: it remembers the centre of the state's vectors."""

    terms: int = 48
    candidates: int = 200
    code_weight: float = 0.2
    _centre: tuple[object, NDArray[np.float32]] | None = field(default=None, init=False, repr=False)

    def find(self, db: Database, query: Query, where: Filter | None = None, limit: int = 10) -> list[Hit]:
        """The best segment of each of the best transcripts."""
        where, wanted = where or Filter(), max(self.candidates, 5 * limit)
        weights: dict[int, float] = {}
        if query.phrase is not None:
            scores = postings.with_phrase(db, query.phrase, where, wanted)
        else:
            weights = _weights(db, query)
            leaves = sorted(weights, key=weights.__getitem__, reverse=True)[: self.terms]
            terms = postings.any_leaf(leaves) + list(map(postings.quoted, query.literal))
            own = db.value("SELECT count(*) FROM segments WHERE id = ?", query.without)
            scores = postings.best(db, terms, where, wanted + own)
        chosen = self._rank(db, query, scores, limit)
        segments = select_segments(db, f"WHERE {one_of('segment')}", as_list(list(chosen)))
        lineage = Lineage(db)
        hits = {
            each.segment: describe(each, chosen[each.segment], query, weights, lineage) for each in segments
        }
        return [hits[number] for number in chosen if number in hits]

    def _rank(self, db: Database, query: Query, scores: dict[int, float], limit: int) -> dict[int, float]:
        sql = (
            f"SELECT segment, id, mean FROM segments WHERE {one_of('segment')} AND id IS NOT ? "
            "ORDER BY time DESC"
        )
        if not (rows := db.query(sql, as_list(list(scores)), query.without).fetchall()):
            return {}
        numbers, names, means = zip(*rows, strict=True)
        final = np.array([scores[number] for number in numbers])
        final /= final.max()
        if query.mean is not None:
            centre = self._centre_of(db)
            cosines = unit(_vectors(means) - centre) @ unit(query.mean - centre)
            final = self.code_weight * final + (1 - self.code_weight) * cosines
        best: dict[str, int] = {}
        for row in np.argsort(-final, kind="stable"):
            best.setdefault(names[row], row)
        return {numbers[row]: float(final[row]) for row in list(best.values())[:limit]}

    def _centre_of(self, db: Database) -> NDArray[np.float32]:
        """What all segments have in common says nothing of their subjects."""
        last = db.value("SELECT max(segment) FROM segments")
        stride = max(1, (last - db.value("SELECT min(segment) FROM segments")) // _CENTRE_SAMPLE)
        key = (identity(db).tree_id, last if last < _CENTRE_SAMPLE else -(last // _CENTRE_SAMPLE))
        if (known := self._centre) is None or known[0] != key:
            sample = as_list(list(range(last, 0, -stride)[: 2 * _CENTRE_SAMPLE]))
            means = [
                mean for (mean,) in db.query(f"SELECT mean FROM segments WHERE {one_of('segment')}", sample)
            ]
            self._centre = known = key, _vectors(means).sum(axis=0) / (len(means) + _CENTRE_PRIOR)
        return known[1]


def _weights(db: Database, query: Query) -> dict[int, float]:
    """Tf-idf for the query's leaves."""
    counts = Counter(query.leaves)
    rarities = postings.rarities(db, dict.fromkeys([*counts, *query.wider]))
    return {leaf: rarity * (counts[leaf] or 0.25) ** 0.5 for leaf, rarity in rarities.items()}


def _vectors(means: Sequence[bytes]) -> NDArray[np.float32]:
    return unit(np.frombuffer(b"".join(means), np.int8).reshape(len(means), -1).astype(np.float32))
