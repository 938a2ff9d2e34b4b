"""Channels side by side: how much of its airtime each gave to each storyline, and in what words."""

import dataclasses
from collections import Counter
from itertools import islice

import msgspec
import numpy as np
from msgspec.structs import asdict

from perchcast.errors import PerchcastError
from perchcast.query.elsewhere import aired_elsewhere
from perchcast.query.filters import Filter
from perchcast.query.spreadsheet import LIST_SEPARATOR, Table
from perchcast.state.identity import identity, remembered_settings
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.text.frequencies import COMMON, zipf_frequencies
from perchcast.text.lexicon import speech_habits
from perchcast.text.words import all_words

MOST_SOURCES = 12
_WORDS, _SEGMENTS_READ, _LEFT_OUT = 5, 30, 5


class Share(msgspec.Struct):
    """`share` is of the source's news airtime. `words` are those that it used, and the others did not."""

    source: str
    seconds: float
    share: float
    words: list[str]


class Compared(msgspec.Struct):
    storyline: int
    name: str
    sources: list[Share]


class Comparison(msgspec.Struct):
    """`airtime` is each source's seconds of news. `alone` has its largest storylines of which no other
    of the filter's sources aired the like.
    """

    airtime: dict[str, float]
    storylines: list[Compared]
    total: int
    alone: dict[str, list[Compared]]
    offset: int = 0

    def table(self) -> Table:
        columns = {
            "storyline": int,
            "name": str,
            "source": str,
            "seconds": float,
            "share": float,
            "words": str,
        }
        rows = (
            asdict(line) | asdict(each) | {"words": LIST_SEPARATOR.join(each.words)}
            for line in self.storylines
            for each in line.sources
        )
        return Table(columns, rows)


def compare(state: State, where: Filter, limit: int, offset: int = 0) -> Comparison:
    """Of the filter's sources, or else of the largest ones. The largest sum of shares comes first."""
    selection = where.selection(state)
    seconds = state.airtime.by_source_of_each(selection, "storyline")
    aired = list(filter(None, state.airtime.sources(selection)))
    if silent := [
        each for each in selection.sources or () if each.casefold() not in map(str.casefold, aired)
    ]:
        raise PerchcastError(f"the source {silent[0]!r} aired nothing within the filters")
    if len(aired) < 2:
        raise PerchcastError("a comparison needs two sources or more; repeat --source, or leave it out")
    everything = dataclasses.replace(
        selection.period, sources=selection.sources, languages=selection.languages
    )
    totals = state.airtime.news_by(everything, ["source"])
    news = {source: totals.get((source,), (0, 0))[0] for source in aired[:MOST_SOURCES]}
    found = [
        Compared(
            row.id,
            row.title,
            [
                Share(source, round(own.get(source, 0), 1), round(own.get(source, 0) / (total or 1), 4), [])
                for source, total in news.items()
            ],
        )
        for row, _ in state.storylines.ranked(selection)
        if (own := seconds[row.id]).keys() & news.keys()
    ]
    found.sort(key=lambda each: -sum(one.share for one in each.sources))
    for each in found[offset:][:limit]:
        _add_words(state, dataclasses.replace(selection, storyline=each.storyline), each.sources)

    def is_alone(line: Compared, source: str) -> bool:
        own = everything.of_group("storyline", line.storyline)
        headline = state.storylines[line.storyline].worded.headline
        return state.airtime.sources(own) == [source] and not aired_elsewhere(
            state, state.segments.spread(own, _SEGMENTS_READ), headline, everything
        )

    alone = {}
    for source in news:
        own_lines = [each for each in found if [*seconds[each.storyline]] == [source]][: 4 * _LEFT_OUT]
        alone[source] = list(islice((each for each in own_lines if is_alone(each, source)), _LEFT_OUT))
    return Comparison(
        {source: round(total, 1) for source, total in news.items()},
        found[offset:][:limit],
        len(found),
        alone,
        offset,
    )


def _add_words(state: State, storyline: Selection, shares: list[Share]) -> None:
    from perchcast.topics.labels import distinctive_words

    if len(covering := [each for each in shares if each.seconds]) < 2:
        return
    told = [
        state.segments.spread(dataclasses.replace(storyline, sources=(each.source,)), _SEGMENTS_READ)
        for each in covering
    ]
    language = (storyline.languages or identity(state).model.languages)[0]
    unwanted = remembered_settings(state).stop_words | speech_habits(language)
    unwanted |= {word for each in covering for word in each.source.lower().split()}
    documents = [segment.words.split() for own in told for segment in own]
    zipf, tagged = zipf_frequencies(language), state.names.of(each.segment for own in told for each in own)
    unwanted |= {word for own in documents for word in own if zipf.get(word, 0) >= COMMON}
    people = (each.name for own in tagged.values() for each in own if each.kind == "person")
    unwanted |= set(all_words(", ".join(people)))  # those on one channel are mostly its reporters
    groups = np.repeat(np.arange(len(told)), list(map(len, told)))
    for share, own, words in zip(
        covering, told, distinctive_words(documents, groups, unwanted, language), strict=True
    ):
        uses = Counter(word for each in own for word in set(each.words.split()))
        share.words = [word for word in words if uses[word] > 1][:_WORDS]
