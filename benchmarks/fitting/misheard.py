"""Fit the judge of misheard names on the tuning halves: `python -m benchmarks.fitting.misheard DATA`."""

import sys
from pathlib import Path

import numpy as np

from benchmarks.fitting import fit, save
from benchmarks.quality.misheard import earnings, half, tagesschau
from perchcast.text.frequencies import RARE, zipf_frequencies
from perchcast.watches.misheard import Names

_WRONG_KEPT = 0.1  # of the wrong candidates with only common words, which are nearly all
_COMMON = RARE + 1.5


def examples(data: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Features, labels, weights and groups. A name weighs less in a recording for each further time."""
    chance, rows, labels, weights, groups = np.random.default_rng(0), [], [], [], []
    for corpus in (earnings, tagesschau):
        part, names = half(corpus(data), 0)
        finder = Names(names)
        for number, each in enumerate(part):
            zipf, kept, seen = zipf_frequencies(each.language), [], {}
            for found in finder.candidates(each.heard):
                name, run = names[found.name], each.heard.forms[found.first : found.end]
                is_right = name in each.names and each.is_right(name, found)
                is_sampled = not is_right and min(zipf.get(form, RARE) for form in run) > _COMMON
                if (is_sampled and chance.random() > _WRONG_KEPT) or each.is_exact(
                    name, found.first, found.end
                ):
                    continue
                if is_right and not any(abs(place - found.first) <= 2 for place in each.misheard(name)):
                    continue  # it stands beside the name
                seen[name, *run] = times = seen.get((name, *run), 0) + 1
                kept.append(found)
                labels.append(is_right)
                weights.append((1 / _WRONG_KEPT if is_sampled else 1) / times**0.5)
                groups.append(number // 2 + 1000 * (corpus is tagesschau))
            rows.append(finder.features(kept, each.heard, each.language).astype(np.float32))
    return np.concatenate(rows), np.array(labels), np.array(weights), np.array(groups)


if __name__ == "__main__":
    features, labels, weights, _ = examples(Path(sys.argv[1]))
    save("misheard", fit(features, labels, weights=weights, hidden=32, penalty=0.1, epochs=50))
