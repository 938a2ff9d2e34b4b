"""How well transcripts are split: `python -m benchmarks.quality.segments DATA [--tuning]`."""

import argparse
import json
import re
from pathlib import Path

import numpy as np

from benchmarks import corpora, television
from perchcast.text.clock import Clock
from perchcast.text.transcript import Transcript
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.embedder import Embedder

_PUNCTUATION = re.compile(r"[^\w\s]|_")
_JOINS = 200
_NEAR_WORDS = 20
# Model-labelled: the word at which each item starts, and ranges of words in which a cut is neither right nor
# wrong, such as between two reports on one event or within a round-up of headlines.
LABELS = Path(__file__).parent / "segment_labels.jsonl"
_SAME_PLACE_WORDS, _SAME_BOUNDARY_WORDS = 3, 15
_ENDS_SENTENCE = re.compile(r"""(?:[.!?]["']?|>>)\s*$""")
_NEAR_SECONDS, _SIGN_OFF_SECONDS = 5, 15
_TAPES = {True: "V1_MB3", False: "V11_MB12"}  # for tuning, and not; only these mark every story


class Splitter(Embedder):
    def split(self, text: str) -> Embedded:
        return self.embed([Transcript(id="text", text=text)])[0]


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
    """Pk on joined articles, and how often a lone article is split."""
    errors, true_count, count = [], 0, 0
    for texts in joins(articles, _JOINS, seed):
        item = splitter.split(" ".join(texts))
        ends = np.cumsum([len(text.split()) for text in texts])
        errors.append(pk(ends[:-1], cuts_in_words(item), ends[-1]))
        true_count += len(texts) - 1
        count += len(item.segments) - 1
    alone = np.mean([len(splitter.split(article["text"]).segments) > 1 for article in articles[:300]])
    return (
        f"Pk {np.mean(errors):.3f} ± {np.std(errors) / _JOINS**0.5:.3f}; "
        f"{count} cuts for {true_count} joins; "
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


def labelled(splitter: Splitter, data: Path, name: str, tuning: bool) -> str:
    """How cuts meet the items of whole broadcasts: greetings, adverts, round-ups and reports."""
    rows = corpora.rows(data, name)
    distances, mixed, right, errors, at_sentence = [], [], [], [], []
    for label in map(json.loads, LABELS.read_text().splitlines()):
        if (label["corpus"], label["tuning"]) != (name, tuning):
            continue
        [item] = splitter.embed([corpora.transcript(rows[label["row"]])])
        text, cuts, true = item.transcript.full_text, cuts_in_words(item), np.array(label["items"])
        apart = np.abs(true[:, None] - cuts)
        distances += apart.min(axis=1).tolist()
        missed = true[apart.min(axis=1) > _SAME_BOUNDARY_WORDS]
        mixed += np.isin(np.arange(len(cuts) + 1), np.searchsorted(cuts, missed)).tolist()
        is_right = apart.min(axis=0) <= _SAME_BOUNDARY_WORDS
        counts = np.ones(len(cuts), bool)
        for first, last in label["optional"]:
            counts &= is_right | (cuts < first - _SAME_BOUNDARY_WORDS) | (cuts > last + _SAME_BOUNDARY_WORDS)
        right += is_right[counts].tolist()
        errors.append(pk(true, cuts[counts], len(text.split())))
        at_sentence += [bool(_ENDS_SENTENCE.search(text[:place][-9:])) for place in item.segments[1:, 1]]
    near, exact = (
        np.less_equal(distances, each).mean() for each in (_SAME_BOUNDARY_WORDS, _SAME_PLACE_WORDS)
    )
    return (
        f"of {len(distances)} items, {near:.0%} get a cut, "
        f"{exact:.0%} within {_SAME_PLACE_WORDS} words; "
        f"{np.mean(right):.0%} of cuts are right, {np.mean(at_sentence):.0%} at a sentence's start; "
        f"{sum(mixed)} of {len(mixed)} segments hold two items; Pk {np.mean(errors):.3f}"
    )


def story_marks(splitter: Splitter, data: Path, tuning: bool) -> str:
    """How many of a tape's `>>>` marks get a cut."""
    rows = corpora.rows(data, "ucla_captions_2006")
    item = splitter.split(" ".join(row["text"] for row in rows if _TAPES[tuning] in row["id"]))
    marks = np.flatnonzero([word.startswith(">>>") for word in item.transcript.full_text.split()])
    found = np.abs(marks[:, None] - cuts_in_words(item)).min(axis=1) <= _SAME_PLACE_WORDS
    return f"a cut at {found.sum()} of {len(marks)} marks; {len(item.segments)} segments"


def bulletins(splitter: Splitter, data: Path, tuning: bool) -> str:
    """Against NPR's chapters, within five seconds. The teaser and the sign-off are left out."""
    rows, right, found, marked = corpora.rows(data, "npr_bulletins")[not tuning :: 2], 0, 0, 0
    for row, item in zip(rows, corpora.embed_all(splitter, rows), strict=True):
        clock, true = Clock(item.transcript), np.array([each["start"] for each in row["boundaries"][1:]])
        cuts = np.array([clock.span(start, start + 1)[0] for start in item.segments[1:, 1].tolist()])
        cuts = cuts[(cuts >= true[0] - _NEAR_SECONDS) & (cuts < row["cues"][-1]["end"] - _SIGN_OFF_SECONDS)]
        near = np.abs(true[:, None] - cuts) <= _NEAR_SECONDS
        right += min(near.any(axis=0).sum(), near.any(axis=1).sum())
        found, marked = found + len(cuts), marked + len(true)
    return f"precision {right / found:.3f}, recall {right / marked:.3f}"


def clips(splitter: Splitter, data: Path, tuning: bool) -> str:
    rows = [row for row in television.clips(data, "january" if tuning else "february") if row.get("label")]
    return f"{np.mean([len(item.segments) for item in corpora.embed_all(splitter, rows)]):.2f} segments each"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuning", action="store_true", help="training parts and the even German rows")
    options = parser.parse_args()
    english, german = Splitter(language="en"), Splitter(language="de")
    parts = (
        {"even rows": slice(0, None, 2)}
        if options.tuning
        else {"odd rows": slice(1, None, 2), "all": slice(None)}
    )
    print("NPR's bulletins:", bulletins(english, options.data, options.tuning), flush=True)
    print("TV clips on one subject:", clips(english, options.data, options.tuning), flush=True)
    for splitter, name in ((german, "tagesschau_2013_asr"), (english, "bbc_global_news_asr")):
        print(f"{name}, labelled:", labelled(splitter, options.data, name, options.tuning), flush=True)
    print("US captions:", story_marks(english, options.data, options.tuning), flush=True)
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
