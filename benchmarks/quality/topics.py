"""Topics on shuffled streams, with default settings: `python -m benchmarks.quality.topics DATA [--peers]`."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks import corpora
from perchcast.concepts.batch import unit
from perchcast.engine import offline
from perchcast.engine.reclustering import load_clustering
from perchcast.records import Assignment, Topic
from perchcast.study.grid import Study
from perchcast.topics.grouping import grouped
from perchcast.topics.quality import external_scores

COLUMNS = ["accuracy", "ami", "topics", "kept", "least kept", "npmi", "diversity"]
Scores = dict[str, float]


def label_scores(word_lists: list[list[str]], texts: list[str]) -> Scores:
    """Mean NPMI of pairs among a topic's ten words, by the texts with both; share of distinct words."""
    vocabulary = sorted(set(chain.from_iterable(word_lists)))
    present = CountVectorizer(vocabulary=vocabulary, binary=True).transform(texts)
    both = (present.T @ present).toarray() / len(texts)
    with np.errstate(all="ignore"):
        npmi = np.where(
            both > 0, np.log(both / np.outer(both.diagonal(), both.diagonal())) / -np.log(both), -1
        )
    rows = [np.searchsorted(vocabulary, words) for words in word_lists]
    means = [npmi[np.ix_(each, each)][np.triu_indices(len(each), 1)].mean() for each in rows]
    return {"npmi": np.mean(means), "diversity": len(vocabulary) / sum(map(len, word_lists))}


def perchcast(
    name: str, items: list, labels: np.ndarray, topics: int | None, seed: int
) -> tuple[Scores, Scores, Scores | None]:
    """The final clustering's scores, those as streamed, and those of its topics grouped to the true k."""
    label_of = {item.transcript.id: label for item, label in zip(items, labels, strict=True)}
    streamed, kept, previous = {}, [], None
    with corpora.fresh_engine(name, topics=topics, seed=seed) as engine:

        def events() -> Iterator[list]:
            yield from (records for _, records in offline.feed(engine, items))
            yield offline.renew(engine)

        for records in events():
            streamed.update((each.id, each.topic) for each in records if isinstance(each, Assignment))
            if any(isinstance(each, Topic) for each in records):
                study, current = Study(engine.state, label_of), load_clustering(engine.state)
                groups = current.place(study.batch).topics
                if previous is not None:
                    before = study.by_transcript(previous.place(study.batch).topics)
                    kept.append(np.mean(before == study.by_transcript(groups)))
                previous = current
        word_lists = [topic.words for topic in engine.state.topics.live()]
        coarse = None
        if topics is None:
            parents = grouped(current.concepts.describe(study.batch), groups, len(set(labels)), seed)
            coarse = study.against_labels(np.array([parents[each] for each in groups]))
    final = study.against_labels(groups) | label_scores(word_lists, [item.transcript.text for item in items])
    final |= {"topics": len(word_lists), "kept": np.mean(kept), "least kept": min(kept)}
    return final, external_scores(labels, np.array([str(streamed[name]) for name in label_of])), coarse


def ours(data: Path, name: str, seed: int) -> Iterator[tuple[str, Scores]]:
    items, labels = corpora.shuffled(data, name, seed)
    classes = len(set(labels))
    means = unit(np.stack([item.vectors.sum(axis=0, dtype=np.float32) for item in items]))
    yield (
        "KMeans on mean vectors",
        external_scores(labels, KMeans(classes, n_init=10, random_state=seed).fit_predict(means)),
    )
    for title, topics in (("true k", classes), ("chosen k", None)):
        final, streamed, coarse = perchcast(name, items, labels, topics, seed)
        yield f"Perchcast, {title}", final
        yield f"Perchcast, {title}, as streamed", streamed
        if coarse:
            yield "Perchcast, chosen k, grouped to the true k", coarse


def theirs(data: Path, name: str, seed: int) -> Iterator[tuple[str, Scores]]:
    from benchmarks import peers

    rows = corpora.rows(data, name)
    order = np.random.default_rng(seed).permutation(len(rows))
    texts, labels = [rows[row]["text"] for row in order], np.array([rows[row]["label"] for row in order])
    vectors, classes = peers.sentence_vectors(data, name)[order], len(set(labels))
    yield (
        "KMeans on sentence vectors",
        external_scores(labels, KMeans(classes, n_init=10, random_state=seed).fit_predict(vectors)),
    )
    emitted = peers.mini_batch_kmeans((vectors[part] for part in peers.batches(len(texts))), classes, seed)
    yield "MiniBatchKMeans on sentence vectors, as streamed", external_scores(labels, emitted)
    model, emitted = peers.online(name, texts, vectors, classes, seed)
    yield (
        "BERTopic online, true k",
        external_scores(labels, emitted) | label_scores(peers.top_words(model), texts),
    )
    model, found = peers.in_batch(name, texts, vectors, seed)
    yield "BERTopic batch", external_scores(labels, found) | {"topics": found.max() + 1}
    model.reduce_topics(texts, nr_topics=classes + int(found.min() < 0))
    words = peers.top_words(model)
    yield "BERTopic batch, reduced to true k", {"topics": len(words)} | label_scores(words, texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpora", nargs="+", default=corpora.CLUSTERED)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--peers", action="store_true", help="run BERTopic instead of Perchcast")
    given = parser.parse_args()
    for name in given.corpora:
        results = defaultdict(list)
        for seed in range(given.seeds):
            for method, scores in (theirs if given.peers else ours)(given.data, name, seed):
                results[method].append(scores)
        print(f"\n| {name} |", " | ".join(COLUMNS), "|\n" + "|---" * (len(COLUMNS) + 1) + "|")
        for method, runs in results.items():
            cells = [
                f"{np.mean([run[key] for run in runs]):.3f}" if key in runs[0] else "" for key in COLUMNS
            ]
            print(f"| {method} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
