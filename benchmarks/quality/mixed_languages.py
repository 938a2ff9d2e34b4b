"""Topics of SIB-200 in mixed languages: `python -m benchmarks.quality.mixed_languages DATA [--peers]`."""

import argparse
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score as ami

from benchmarks import corpora
from perchcast.engine import offline
from perchcast.vectors.model import default_model

TWELVE = ["en", "de", "fr", "es", "it", "nl", "ru", "tr", "zh", "ja", "ar", "hi"]
MIXES = [TWELVE[:6], TWELVE]
CLASSES = 7
MODEL = default_model("de")


def mix(given: argparse.Namespace, languages: list[str], seed: int) -> list[tuple[int, dict]]:
    """Each sentence once, shuffled, in the languages by turns; with its place in its language's corpus."""
    rows = [corpora.rows(given.data, f"sib200_{language}")[: given.limit] for language in languages]
    order = np.random.default_rng(seed).permutation(len(rows[0])).tolist()
    return [(place, rows[turn % len(rows)][place]) for turn, place in enumerate(order)]


def ours(given: argparse.Namespace, languages: list[str], topics: int | None, seed: int) -> list[int | None]:
    embedded = {
        each: list(corpora.stream(given.data, f"sib200_{each}", given.limit, MODEL)) for each in languages
    }
    items = [embedded[row["lang"]][place] for place, row in mix(given, languages, seed)]
    served = ",".join(dict.fromkeys([*languages, "de"]))  # English alone would pick the English model
    with corpora.fresh_engine("sib200", served, topics=topics, seed=seed) as engine:
        return [each.topic for each in offline.discover(engine, items)]


def scores(rows: list[dict], found: list) -> list[float]:
    return [ami([row[field] for row in rows], list(map(str, found))) for field in ("label", "lang")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--peers", action="store_true", help="run BERTopic on one mix each, instead")
    parser.add_argument("--limit", type=int, help="take only so many of the 1,004 sentences")
    given = parser.parse_args()

    def mean_scores(languages: list[str], topics: int | None, seeds: int) -> np.ndarray:
        rows = ([row for _, row in mix(given, languages, seed)] for seed in range(seeds))
        runs = [scores(own, ours(given, languages, topics, seed)) for seed, own in enumerate(rows)]
        return np.mean(runs, axis=0).round(3)

    print("AMI with the topic, and with the language")
    if given.peers:
        from benchmarks import peers

        for languages in MIXES:
            rows = [row for _, row in mix(given, languages, 0)]
            texts = [row["text"] for row in rows]
            vectors = peers.encoder("sib200_de").encode(texts)
            model, found = peers.in_batch("sib200_de", texts, vectors, 0)
            print(
                len(languages),
                "languages, BERTopic:",
                np.round(scores(rows, found), 3),
                found.max() + 1,
                "topics",
            )
            found = model.reduce_outliers(texts, found.tolist(), strategy="embeddings", embeddings=vectors)
            print("  with its outliers assigned:", np.round(scores(rows, found), 3), flush=True)
        return
    for topics in (CLASSES, None):
        alone = {language: float(mean_scores([language], topics, 1)[0]) for language in TWELVE}
        print(f"k = {topics or 'chosen'}, alone: {alone}")
        for languages in MIXES:
            mixed, mean = (
                mean_scores(languages, topics, given.seeds),
                np.mean([alone[each] for each in languages]),
            )
            print(f"  {len(languages)} languages: mixed {mixed}, alone {mean:.3f}", flush=True)


if __name__ == "__main__":
    main()
