"""How well `name~` finds names that a recogniser got wrong: `python -m benchmarks.quality.misheard DATA`.

Every name of a half is looked for in all of that half's recognised texts. Only matches that exact search
lacks count. One is right if the human transcript has the name at that place. A misheard name has a *trace* if
up to three more words than it has, at its place, share half of its sounds.
"""

import argparse
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import regex
from rapidfuzz.distance import Indel, Levenshtein

from benchmarks import corpora
from perchcast.text.sounds import sound_key
from perchcast.text.tokens import tokens
from perchcast.watches.misheard import Found, Heard, Names

NEAR = 6  # tokens by which the alignment may be off
_TITLE = regex.compile(r"^(?:(?:the|mr|mrs|ms|dr)\.? )+|['’]s?$", regex.IGNORECASE)


@dataclass
class Recording:
    """A recognised text, aligned with what a person wrote down."""

    heard: Heard
    written: list[str]
    names: set[str]
    language: str

    def __post_init__(self) -> None:
        same = Indel.opcodes(self.heard.forms, self.written).as_matching_blocks()
        pairs = [(each.a + step, each.b + step) for each in same for step in {0, max(0, each.size - 1)}]
        self.heard_at = np.interp(range(len(self.written)), *np.array(sorted(pairs)).T[::-1])
        self._places = defaultdict(list)
        for length in range(1, 6):
            for place in range(len(self.written) - length + 1):
                self._places["".join(self.written[place : place + length])].append(place)

    def said_at(self, name: str) -> list[float]:
        """Where in the recognised text the name or its genitive was said, however the person spaced it."""
        letters = "".join(tokens(name).forms)
        return self.heard_at[
            sorted({*self._places.get(letters, []), *self._places.get(letters + "s", [])})
        ].tolist()

    def is_exact(self, name: str, first: int, end: int) -> bool:
        forms = tokens(name).forms
        return any(self.heard.forms[each : each + len(forms)] == forms for each in range(max(0, first), end))

    def is_right(self, name: str, found: Found) -> bool:
        return any(abs(place - found.first) <= NEAR for place in self.said_at(name))

    def misheard(self, name: str) -> list[int]:
        places = map(round, self.said_at(name))
        return [each for each in places if not self.is_exact(name, each - NEAR, each + NEAR + 1)]

    def has_trace(self, name: str, place: int) -> bool:
        forms = tokens(name).forms
        key, keys = "".join(map(sound_key, forms)), self.heard.forms
        return any(
            Levenshtein.normalized_distance(key, "".join(map(sound_key, keys[first : first + length]))) <= 0.5
            for first in range(max(0, place - 2), place + 3)
            for length in range(1, len(forms) + 3)
        )


def earnings(data: Path) -> list[list[Recording]]:
    """For each call, both recognisers' texts, with the people and organisations that Rev marks."""
    calls = defaultdict(dict)
    for row in corpora.rows(data, "earnings21_names"):
        calls[row["call"]][row["source"]] = row
    found = []
    for _, own in sorted(calls.items()):
        reference = own.pop("reference")
        said = {
            _TITLE.sub("", each["said"]) for each in reference["names"] if each["type"] in ("PERSON", "ORG")
        }
        names = {
            each
            for each in said
            if each[:1].isupper() and each[-1:] != "-" and 0 < len(tokens(each).forms) <= 4
        }
        written = tokens(reference["text"]).forms
        found.append([Recording(Heard.of(row["text"]), written, names, "en") for row in own.values()])
    return found


def tagesschau(data: Path) -> list[list[Recording]]:
    """The broadcasts that have ARD's subtitles, with a model-labelled list of names."""
    listed = Path(__file__).with_name("misheard_names.txt").read_text("utf-8")
    names, found = set(regex.sub("#.*", "", listed).split()), []
    for row in corpora.rows(data, "tagesschau_2013_asr"):
        if subtitles := regex.sub(
            r"(?<=\p{Ll})(?=\p{Lu})", " ", row.get("subtitles") or ""
        ):  # joined unspaced
            written = tokens(subtitles)
            found.append([Recording(Heard.of(row["text"]), written.forms, names & {*written.written}, "de")])
    return found


def half(groups: list[list[Recording]], which: int) -> tuple[list[Recording], list[str]]:
    """Half 0 is for tuning. Gives its recordings and their names."""
    part = [each for group in groups[which::2] for each in group]
    by_forms = {
        tuple(tokens(name).forms): name for name in sorted(set().union(*(each.names for each in part)))
    }
    return part, list(by_forms.values())


def scores(part: list[Recording], names: list[str], **options: float) -> list[str]:
    finder, verdicts, found, traces = Names(names), [], 0, []
    for each in part:
        added, ends = defaultdict(list), defaultdict(int)
        for match in sorted(
            finder.find(each.heard, each.language, **options), key=lambda m: (m.first, -m.end)
        ):
            name = names[match.name]
            if match.first >= ends[name]:
                ends[name] = match.end
                if not each.is_exact(name, match.first, match.end):
                    verdicts.append(each.is_right(name, match))
                    added[name].append(match.first)
        for name in each.names & set(names):
            for place in each.misheard(name):
                found += (is_found := any(abs(place - first) <= NEAR for first in added[name]))
                traces.append(is_found or each.has_trace(name, place))
    wrong = verdicts.count(False) / len(names) / sum(len(each.heard.forms) for each in part) * 100_000
    return [
        f"{len(traces)}",
        f"{sum(traces)}",
        f"{found / sum(traces):.2f}",
        f"{np.mean(verdicts):.2f}",
        f"{wrong:.2f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    print("| | misheard | with a trace | of those, found | precision | wrong, for a name in 100,000 words |")
    for corpus in (earnings, tagesschau):
        groups = corpus(data)
        for which, title in enumerate(["tuning half", "other half"]):
            print(
                f"| {corpus.__name__}, {title} |", " | ".join(scores(*half(groups, which))), "|", flush=True
            )


if __name__ == "__main__":
    main()
