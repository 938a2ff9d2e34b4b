"""The page's claims, for a reader to judge: `python -m benchmarks.quality.claims DATA [only] [first]`.

Each is printed with the rival passages that a search finds: of other sources, and for "first", from before.
"""

import random
from collections.abc import Iterator

from benchmarks import television
from perchcast.query.elsewhere import first_source
from perchcast.query.filters import Filter
from perchcast.query.reader import Reader
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.text.clock import moment

_CLAIMS, _RIVALS, _WEEK = 30, 2, 7 * 86_400

Claim = tuple[str, str, Filter]
"""The source, what it is said to have had, and where a rival would refute that."""


def only(state: State, month: str) -> Iterator[Claim]:
    reader = Reader(state, period := Filter(*television.PERIODS[month]))
    for source, lines in reader.compare(1).alone.items():
        for line in lines:
            yield source, f"{line.name}: {state.storylines[line.storyline].worded.headline}", period


def first(state: State, month: str) -> Iterator[Claim]:
    """Of the stories that several sources had."""
    for row, _ in state.stories.ranked(television.selection(month)):
        shared = len(state.airtime.sources(Selection(story=row.id))) > 1
        if (
            shared
            and row.first_seen >= television.selection(month).since
            and (source := first_source(state, row))
        ):
            yield source, row.title, Filter(moment(row.first_seen - _WEEK), moment(row.first_seen))


def main() -> None:
    kinds = {each.__name__: each for each in (only, first)}
    given = television.arguments(__doc__, kinds)
    with State(television.archive(given.data, given.month)) as state:
        caches = Reader(state).caches
        for kind in given.measures:
            claims = list(kinds[kind](state, given.month))
            print(f"{len(claims)} claims of {kind}")
            for source, text, where in random.Random(0).sample(claims, min(_CLAIMS, len(claims))):
                print(f"{source}, {where.until[:10]}: {text}")
                hits = Reader(state, where, caches).search(text, "meaning", 0, 30).hits
                for hit in [each for each in hits if each.source != source][:_RIVALS]:
                    print(f"    {hit.source}, {hit.time[:10]}: {' '.join(hit.passage.split())[:200]}")


if __name__ == "__main__":
    main()
