"""News written in English and in French: `python -m benchmarks.quality.two_languages DATA`."""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score

from benchmarks import corpora
from perchcast.engine import offline
from perchcast.vectors.embedder import Embedder


def main(data: Path) -> None:
    rows, embedder = corpora.rows(data, "masakhanews_en_fr"), Embedder(language="en,fr")
    items = list(corpora.embed_all(embedder, rows))
    categories = tuple((name, "") for name in sorted({row["label"] for row in rows}))
    for seed in range(3):
        order = np.random.default_rng(seed).permutation(len(rows))
        with corpora.fresh_engine(
            "masakhanews_en_fr", model=embedder.info, categories=categories, seed=seed
        ) as engine:
            found = {each.id: each for each in offline.discover(engine, [items[place] for place in order])}
        topics, right, stories = (
            [found[row["id"]].topic for row in rows],
            defaultdict(list),
            defaultdict(list),
        )
        for row in rows:
            right[row["lang"]].append(found[row["id"]].category == row["label"])
            stories[found[row["id"]].story].append(row["lang"])
        section, language = (
            adjusted_mutual_info_score([row[key] for row in rows], topics) for key in ("label", "lang")
        )
        told = [own for own in stories.values() if len(own) > 1]
        print(
            f"{len(set(topics))} topics, AMI {section:.3f} with the section and "
            f"{language:.3f} with the language;",
            "categories right:",
            ", ".join(f"{name} {np.mean(own):.3f}" for name, own in right.items()) + ";",
            f"{sum(len(set(own)) > 1 for own in told)} of {len(told)} stories have both languages",
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
