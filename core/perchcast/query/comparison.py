"""Channels side by side: how much of its airtime each gave to each storyline, and in what words."""

import dataclasses

import msgspec
import numpy as np

from perchcast.errors import PerchcastError
from perchcast.query.filters import Filter
from perchcast.state.identity import identity, remembered_settings
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.text.lexicon import speech_habits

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
    """`airtime` is each source's seconds of news. `alone` has the largest storylines that only it covered."""

    airtime: dict[str, float]
    storylines: list[Compared]
    total: int
    alone: dict[str, list[Compared]]


def compare(state: State, where: Filter, limit: int) -> Comparison:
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
    news = {
        source: sum(own.get(source, 0) for line, own in seconds.items() if line is not None)
        for source in aired[:MOST_SOURCES]
    }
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
    for each in found[:limit]:
        _add_words(state, dataclasses.replace(selection, storyline=each.storyline), each.sources)
    alone = {
        source: [each for each in found if [one.source for one in each.sources if one.seconds] == [source]]
        for source in news
    }
    return Comparison(
        {source: round(total, 1) for source, total in news.items()},
        found[:limit],
        len(found),
        {source: own[:_LEFT_OUT] for source, own in alone.items()},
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
    groups = np.repeat(np.arange(len(told)), list(map(len, told)))
    for share, words in zip(covering, distinctive_words(documents, groups, unwanted, language), strict=True):
        share.words = words[:_WORDS]
