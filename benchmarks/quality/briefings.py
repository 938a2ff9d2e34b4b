"""Daily briefings: `python -m benchmarks.quality.briefings DATA [lines] [events] [others] [--month january]`.

`lines` prints the top five lines of 20 days for a reader to judge, and checks that each was said on its day.
`events` counts Wikipedia's events that a briefing has. `others` prints headlines from German and from
captions.
"""

import argparse
from collections import defaultdict

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks import corpora, television
from harness.engines import stories_in
from perchcast.engine import offline
from perchcast.query.briefing import briefing
from perchcast.query.filters import Filter
from perchcast.state.store import State
from perchcast.text.words import stem

_DAYS, _LINES, _HEADLINES = 20, 5, 20
_FIRST_DAY = 7  # February's earlier briefings were read before the judge of headlines was fitted
# The shares of an event's tf-idf weight that a clip, and a briefing's entry, must have.
_COVERED, _TOLD = 0.55, 0.25


def _clips_by_day(given: argparse.Namespace) -> dict[str, list[dict]]:
    found = defaultdict(list)
    for row in television.clips(given.data, given.month):
        found[row["time"][:10]].append(row)
    return found


def lines(given: argparse.Namespace) -> None:
    days, said, total = _clips_by_day(given), 0, 0
    later = [day for day in days if int(day[-2:]) >= _FIRST_DAY]
    busiest = sorted(later, key=lambda day: -len(days[day]))[:_DAYS]
    with State(television.archive(given.data, given.month)) as state:
        for day in days:
            brief = briefing(state, Filter(day, day))
            text = " ".join(
                " ".join(
                    each.text for each in state.segments.aired(Filter(day, day).selection(state), -1)
                ).split()
            )
            headlines = [line for each in brief.storylines for line in each.developments]
            headlines += [each.headline for each in [*brief.top, *brief.new, *brief.rising]]
            said, total = said + sum(each[1:] in text for each in headlines), total + len(headlines)
            for each in brief.storylines[:_LINES] if day in busiest else ():
                print(f"{day} {each.heading}")
    print(f"{said} of {total} headlines were said on their day")


def events(given: argparse.Namespace) -> None:
    """An event is covered if clips of two sources on its day each have most of its words."""
    days, every = _clips_by_day(given), corpora.rows(given.data, "wikipedia_current_events")
    words = TfidfVectorizer(stop_words="english").build_analyzer()
    weigher = TfidfVectorizer(analyzer=lambda text: [stem(each, "en") for each in words(text)], binary=True)
    weigher.fit(row["text"] for row in every)

    def shares(event: str, texts: list[str]) -> np.ndarray:
        return (weigher.transform(texts).sign() @ weigher.transform([event]).power(2).T).toarray()[:, 0]

    found = []
    with State(television.archive(given.data, given.month)) as state:
        for day, clips in days.items():
            brief, texts = (
                briefing(state, Filter(day, day)),
                [corpora.transcript(row).full_text for row in clips],
            )
            entries = [
                " ".join([each.heading, *each.developments, each.quote.text]) for each in brief.storylines
            ]
            for event in (row["text"] for row in every if row["time"].startswith(day)):
                if (
                    len(
                        {clips[place]["source"] for place in np.flatnonzero(shares(event, texts) >= _COVERED)}
                    )
                    > 1
                ):
                    found.append(
                        shares(event, [*entries, *(each.headline for each in brief.new), ""]).max() >= _TOLD
                    )
    print(f"{sum(found)} of the {len(found)} events that two channels covered are in their day's briefing")


def others(given: argparse.Namespace) -> None:
    """The stories with most airtime in the first 40 newscasts, and in the first 600 captioned items."""
    for name, count in (("tagesschau_2013_asr", 40), ("ucla_captions_2006", 600)):
        with corpora.fresh_engine(name) as engine:
            list(offline.discover(engine, corpora.stream(given.data, name, count)))
            for story in stories_in(engine.state, Filter(), "airtime")[:_HEADLINES]:
                print(f"{name}: {story.headline}")


if __name__ == "__main__":
    measures = {each.__name__: each for each in (lines, events, others)}
    for measure in (arguments := television.arguments(__doc__, measures)).measures:
        measures[measure](arguments)
