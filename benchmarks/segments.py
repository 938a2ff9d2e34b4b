"""How well transcripts are split: `python -m benchmarks.segments DATA [--tuning]`."""

import argparse
import re
from pathlib import Path

import numpy as np

from benchmarks import corpora
from perchcast.text.transcript import Transcript
from perchcast.vectors import windows
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.embedder import Embedder

_PUNCTUATION = re.compile(r"[^\w\s]|_")
_JOINS = 200
_NEAR_WORDS = 20
_NEAR_PIECES = 3


class Splitter(Embedder):
    """The embedder, less the encoder's run, which has no say in the cuts and would take most of the time."""

    def _word_vectors(self, texts):
        heard = [np.isin(np.arange(len(text.words.forms)), text.word_of_piece) for text in texts]
        self.last_text = texts[-1]
        return [each[:, None].astype(np.float32) for each in heard]

    def split(self, text: str) -> Embedded:
        return self.embed([Transcript(id="text", text=text)])[0]

    def near_edges(self, item: Embedded) -> np.ndarray:
        """For each content word of the last text, whether a window's edge is within three pieces."""
        word = self.last_text.word_of_piece
        spans = np.array(windows.cover(len(word), windows.WINDOW - len(self._prefix) - len(self._suffix)))
        edges = np.r_[spans[1:, 0], spans[:-1].sum(axis=1)]
        first_pieces = np.flatnonzero(word >= 0)[np.unique(word[word >= 0], return_index=True)[1]]
        return (np.abs(first_pieces[:, None] - edges) <= _NEAR_PIECES).any(axis=1)


def bare(text: str) -> str:
    return " ".join(_PUNCTUATION.sub(" ", text.lower()).split())


def cuts_in_words(item: Embedded) -> np.ndarray:
    starts = [match.start() for match in re.finditer(r"\S+", item.transcript.full_text)]
    return np.searchsorted(starts, item.segments[1:, 1])


def joins(articles: list[dict], count: int, seed: int) -> list[list[str]]:
    """Lists of 3 to 15 articles, each of another class than the last, lower-cased and without punctuation."""
    random = np.random.default_rng(seed)
    made = []
    for _ in range(count):
        chosen: list[dict] = []
        wanted = random.integers(3, 16)
        while len(chosen) < wanted:
            article = articles[random.integers(len(articles))]
            if not chosen or article["label"] != chosen[-1]["label"]:
                chosen.append(article)
        made.append([bare(each["text"]) for each in chosen])
    return made


def pk(true_cuts: np.ndarray, cuts: np.ndarray, words: int) -> float:
    """The share of word pairs, half a mean segment apart, wrongly joined or parted (Beeferman et al.)."""
    reach = max(1, round(words / (len(true_cuts) + 1) / 2))
    true, found = (np.searchsorted(each, np.arange(words), side="right") for each in (true_cuts, cuts))
    return float(np.mean((true[reach:] == true[:-reach]) != (found[reach:] == found[:-reach])))


def joined(splitter: Splitter, articles: list[dict], seed: int) -> str:
    """Pk on joined articles, the cuts' share near window edges, and how often a lone article is split."""
    errors, true_count, cuts_near, words_near = [], 0, [], []
    for texts in joins(articles, _JOINS, seed):
        item = splitter.split(" ".join(texts))
        ends = np.cumsum([len(text.split()) for text in texts])
        errors.append(pk(ends[:-1], cuts_in_words(item), ends[-1]))
        true_count += len(texts) - 1
        near = splitter.near_edges(item)
        cuts_near += near[item.segments[1:, 0]].tolist()
        words_near += near.tolist()
    alone = np.mean([len(splitter.split(article["text"]).segments) > 1 for article in articles])
    return (
        f"Pk {np.mean(errors):.3f} ± {np.std(errors) / _JOINS**0.5:.3f}; "
        f"{len(cuts_near)} cuts for {true_count} joins; "
        f"near a window's edge: {np.mean(cuts_near):.1%} of cuts, {np.mean(words_near):.1%} of words; "
        f"lone articles split: {alone:.1%}"
    )


def broadcasts(splitter: Splitter, rows: list[dict]) -> str:
    """How often the forecast opens a segment, and the count of segments is near the editors'."""
    weather, counts, found = [], [], []
    for row in rows:
        cuts = cuts_in_words(splitter.split(row["text"]))
        said = np.flatnonzero(["wettervorhersage" in word for word in row["text"].lower().split()])
        if len(said):
            weather.append(bool((np.abs(cuts[:, None] - said) <= _NEAR_WORDS).any()))
        if row.get("topics_raw"):
            listed = len(row["topics_raw"].split(","))
            counts.append(abs(len(cuts) + 1 - listed) <= 0.3 * listed)
        found.append(len(cuts) + 1)
    return (
        f"cut at the forecast in {sum(weather)} of {len(weather)} ({np.mean(weather):.1%}); "
        f"count within 30% in {sum(counts)} of {len(counts)} ({np.mean(counts):.1%}); "
        f"{np.mean(found):.1f} segments each"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuning", action="store_true", help="R8's training part and the even German rows")
    options = parser.parse_args()
    english, german = Splitter(language="en"), Splitter(language="de")
    parts = (
        {"even rows": slice(0, None, 2)}
        if options.tuning
        else {"odd rows": slice(1, None, 2), "all": slice(None)}
    )
    r8, seed = ("r8_train", 0) if options.tuning else ("r8_test", 1)
    print(f"{r8}:", joined(english, corpora.rows(options.data, r8), seed), flush=True)
    for name, part in parts.items():
        print(
            f"10kgnad, {name}:", joined(german, corpora.rows(options.data, "10kgnad")[part], seed), flush=True
        )
        rows = corpora.rows(options.data, "tagesschau_2013_asr")[part]
        print(f"Tagesschau, {name}:", broadcasts(german, rows), flush=True)
    rows = [{**row, "text": bare(row["text"])} for row in rows]
    print(f"Tagesschau, {name}, without capitals, punctuation or lines:", broadcasts(german, rows))


if __name__ == "__main__":
    main()
