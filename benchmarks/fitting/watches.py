"""Fit the prior of the watches by meaning: `python -m benchmarks.fitting.watches DATA`.

Each label of January's TV that has four clips is a subject, with its name as the description. Each is also
tried on the month without its clips, so that a subject which has not aired finds little, and as if the
description shared no word with the text.
"""

import sys
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks import television
from benchmarks.fitting import fit, save
from perchcast.state.store import State
from perchcast.vectors.embedder import Embedder
from perchcast.watches.features import FeatureMatrix, Features
from perchcast.watches.learner import Scorer, describe
from perchcast.watches.meaning import embed_subject

# Segments on the subject weigh more, or a large affair would come out far too small.
_ON_SUBJECT, _NOT_AIRED, _IN_OTHER_WORDS = 6.5, 0.3, 0.3
# No labelled clip of that month is on any of these.
_OFF_AIR = """
volcanic eruption, chess championship, beekeeping, opera festival, cricket world cup, knitting, dinosaur
fossils, sugar harvest, Antarctic research station, wine exports, marathon running, coral reefs, medieval
archaeology, railway timetables, cheese making, solar eclipse, fashion week in Milan, deep sea mining,
malaria in Madagascar, elections in Uruguay, video game sales, horse racing, dental care, copper prices,
kangaroos, gardening advice, Finnish forestry, ballet premiere, fishing quotas, cycling tour
"""


def main(data: Path) -> None:
    days, embedder = television.days(data, "january"), Embedder()
    with State(television.archive(data, "january")) as state:
        segments = [each for each in state.segments.latest(-1) if each.story is not None]
        labelled = television.labelled_seconds(state, days)
        routine = state.segments.routine_among(labelled)
    rows = [Features.of(each) for each in segments]
    known = {n: own for n, own in labelled.items() if n not in routine}
    known = {
        row.segment: own for row in rows if (own := known.get(row.segment)) and own.total() >= row.airtime / 2
    }
    clips, features, labels, weights = (
        Counter(c.label for day in days for c in day.clips if c.label),
        [],
        [],
        [],
    )
    for label in (each for each, count in clips.items() if count >= 4):
        subject = embed_subject(label, embedder)
        in_other_words = replace(subject, words=["unheardword"])
        without = [row for row in rows if row.segment in known and label not in known[row.segment]]
        for (archive, weight), (own, share) in product(
            ((rows, 1), (without, _NOT_AIRED)), ((subject, 1), (in_other_words, _IN_OTHER_WORDS))
        ):
            model = describe(own, FeatureMatrix(archive), np.zeros(len(archive), bool))
            scorer, judged = (
                Scorer([model], ["en"]),
                FeatureMatrix([row for row in archive if row.segment in known]),
            )
            features.append(scorer.prior_features(*scorer.cosines(judged))[:, 0])
            labels.append(
                np.array([2 * known[n][label] >= known[n].total() for n in judged.segments.tolist()])
            )
            weights.append(
                np.minimum(judged.airtimes, 600) / 100 * np.where(labels[-1], _ON_SUBJECT, weight) * share
            )
    for text in _OFF_AIR.split(","):
        judged = FeatureMatrix([row for row in rows if row.segment in known])
        model = describe(embed_subject(text, embedder), judged, np.zeros(len(known), bool))
        features.append((scorer := Scorer([model], ["en"])).prior_features(*scorer.cosines(judged))[:, 0])
        labels.append(np.zeros(len(known), bool))
        weights.append(np.minimum(judged.airtimes, 600) / 20)
    save("watches", fit(np.vstack(features), np.concatenate(labels), weights=np.concatenate(weights)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
