"""How well `name~` finds names that the recogniser got wrong: `python -m benchmarks.quality.misheard DATA`.

A name is *missed* in a broadcast whose subtitles have it and whose recognised text does not. A match is right
if the subtitles have the name, its genitive or a hyphenated form within 30 words of the same place, so a
compound such as "Europaparlament" counts as wrong. Matches that exact search gives too are left out.
A missed name has a *trace* if up to three words at its place share half of its sounds.
"""

import argparse
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
import regex
from rapidfuzz.distance import Indel, Levenshtein

from benchmarks import corpora
from perchcast.text.sounds import sound_key
from perchcast.text.tokens import folded, tokens
from perchcast.watches.misheard import Names

NEAR, TRACE_NEAR = 30, 3


class Broadcast:
    """The recognised words, aligned with those of the subtitles."""

    def __init__(self, row: dict, names: set[str]) -> None:
        self.heard = tokens(row["text"]).forms
        subtitles = regex.sub(r"(?<=\p{Ll})(?=\p{Lu})", " ", row["subtitles"])  # lines were joined unspaced
        self.written = tokens(subtitles).forms
        self.missed = {folded(word) for word in names.intersection(regex.findall(r"\w+", subtitles))}
        self.missed -= set(self.heard)
        same = Indel.opcodes(self.heard, self.written).as_matching_blocks()
        self.places = np.interp(range(len(self.heard)), [each.a for each in same], [each.b for each in same])

    def confirms(self, name: str, place: int) -> bool:
        middle = int(self.places[place])
        near = self.written[max(0, middle - NEAR) : middle + NEAR]
        return not {name, f"{name}s"}.isdisjoint([*near, *map("".join, pairwise(near))])

    def has_trace(self, name: str) -> bool:
        key, keys = sound_key(name), list(map(sound_key, self.heard))
        return any(
            Levenshtein.normalized_distance(key, "".join(keys[first : first + length])) <= 0.5
            for place in np.flatnonzero(np.array(self.written) == name)
            for first in np.flatnonzero(abs(self.places - place) <= TRACE_NEAR)
            for length in (1, 2, 3)
        )


def broadcasts(data: Path) -> list[Broadcast]:
    listed = Path(__file__).with_name("misheard_names.txt").read_text("utf-8")
    names = set(regex.sub("#.*", "", listed).split())
    return [
        Broadcast(row, names) for row in corpora.rows(data, "tagesschau_2013_asr") if row.get("subtitles")
    ]


def scores(part: list[Broadcast]) -> list[str]:
    names = sorted(set().union(*(each.missed for each in part)))
    finder, found, traces, everywhere, where_missed = Names([[name] for name in names]), 0, [], [], []
    for broadcast in part:
        verdicts, ends = defaultdict(list), defaultdict(int)
        for number, first, end in sorted(
            finder.find(broadcast.heard, "de"), key=lambda each: (each[1], -each[2])
        ):
            name = names[number]
            if first >= ends[name] and name not in broadcast.heard[first:end]:
                verdicts[name].append(broadcast.confirms(name, first))
                ends[name] = end
        found += sum(any(verdicts[name]) for name in broadcast.missed)
        traces += [any(verdicts[name]) or broadcast.has_trace(name) for name in broadcast.missed]
        where_missed += [verdict for name in broadcast.missed for verdict in verdicts[name]]
        everywhere += [verdict for own in verdicts.values() for verdict in own]
    words = sum(len(each.heard) for each in part)
    shares = found / len(traces), np.mean(where_missed), np.mean(everywhere), found / sum(traces)
    wrong = everywhere.count(False) / len(names) / words * 100_000
    return [f"{len(traces)}", f"{sum(traces)}", *(f"{share:.2f}" for share in shares), f"{wrong:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    every = broadcasts(parser.parse_args().data)
    measures = [
        "Missed names",
        "Those with a trace",
        "Share found, of all",
        "Precision in the broadcasts that missed the name",
        "Precision in all broadcasts",
        "Share found, of those with a trace",
        "Wrong matches for a name, in 100,000 words",
    ]
    print("| | tuning half | other half | all |\n|---|---|---|---|")
    for row in zip(measures, *map(scores, (every[::2], every[1::2], every)), strict=True):
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
