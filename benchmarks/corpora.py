"""Labelled corpora, and a cache of their embeddings."""

import contextlib
import gzip
import json
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np

from harness.engines import OpenEngine
from perchcast.engine.offline import embed_ahead
from perchcast.settings import Settings
from perchcast.state.store import State
from perchcast.text.transcript import Transcript
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.embedder import Embedder
from perchcast.vectors.encoding import Backend
from perchcast.vectors.model import ModelInfo, default_model
from perchcast.vectors.prepared import model_info

CACHE = Path(__file__).parent / "cache"
_GROUPED_BY_CLASS = {"20ng", "imdb"}
MESSAGE_FIELDS = ("id", "text", "cues", "time", "source")
CLUSTERED = ["ag_news_test", "r8_test", "10kgnad"]
FIVE_NEWSGROUPS = ["rec.sport.baseball", "sci.space", "talk.politics.guns", "sci.med", "rec.autos"]
GERMAN = {"10kgnad", "tagesschau_2013_asr"}


def language(name: str) -> str:
    if name.startswith("sib200_"):
        return name.removeprefix("sib200_")
    return "de" if name in GERMAN else "en"


def rows(data: Path, name: str) -> list[dict]:
    """A corpus. `r8_test` and `r8_train` are splits; `reuters` is the labelled part.

    `sib200_de` and the like are one language of SIB-200, and `20ng_openings` is short posts of five groups.
    `tv_half_repeats` airs each ten clips twice.
    """
    if name.startswith("r8_"):
        return [row for row in rows(data, "r8") if row["split"] == name[3:]]
    if name == "reuters":
        return [row for row in rows(data, "reuters21578_stream") if row.get("label")]
    if name.startswith("sib200_"):
        own = [row for row in rows(data, "sib200") if row["lang"] == language(name)]
        return sorted(own, key=lambda row: int(row["pair"]))
    if name == "tv_half_repeats":
        clips = rows(data, "tv_clips_2025")
        again = [row | {"id": f"{row['id']} again", "source": "rerun"} for row in clips]
        return [
            row
            for first in range(0, len(clips), 10)
            for own in (clips, again)
            for row in own[first : first + 10]
        ]
    if name == "20ng_openings":
        posts = [row for row in rows(data, "20ng") if row["label"] in FIVE_NEWSGROUPS]
        return [row | {"text": opening(row["text"])} for row in posts[:4000]]
    with gzip.open(data / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        corpus = [json.loads(line) for line in lines]
    if name in _GROUPED_BY_CLASS:
        return [corpus[index] for index in np.random.default_rng(0).permutation(len(corpus))]
    return corpus


def opening(post: str) -> str:
    """A post's subject and first words, without its other headers and what it quotes."""
    headers, _, body = post.partition("\n\n")
    lines = [line.removeprefix("Subject:") for line in headers.splitlines() if line.startswith("Subject:")]
    lines += [line for line in body.splitlines() if not line.startswith(">") and "@" not in line]
    return " ".join(" ".join(lines).split()[:60])


def transcript(row: dict) -> Transcript:
    """The input message for a row."""
    fields = {key: row[key] for key in MESSAGE_FIELDS if row.get(key) is not None}
    return msgspec.convert(fields | {"language": row.get("lang")}, Transcript)


def embed_all(embedder: Embedder, corpus: list[dict]) -> Iterator[Embedded]:
    return embed_ahead(embedder, map(transcript, corpus))


def stream(
    data: Path, name: str, limit: int | None = None, model: str | None = None, backend: Backend = "auto"
) -> Iterator[Embedded]:
    """A corpus, or its first `limit` rows, embedded once and then read from the cache."""
    stem = "-".join(filter(None, [name, model and Path(model).name, backend != "auto" and backend]))
    file, part = CACHE / f"{stem}.bin", CACHE / f"{stem}.part"
    if not file.exists():
        CACHE.mkdir(exist_ok=True)
        part.touch()
        sizes, corpus = [4 + len(packed) for packed in _records(part)], rows(data, name)
        if missing := corpus[len(sizes) : limit]:  # go on where an earlier run stopped
            with part.open("ab") as out:
                out.truncate(sum(sizes))
                for item in embed_all(Embedder(model, language(name), backend), missing):
                    packed = item.to_bytes()
                    out.write(len(packed).to_bytes(4) + packed)
        if corpus[:limit] == corpus:
            part.rename(file)
    yield from map(Embedded.from_bytes, islice(_records(file if file.exists() else part), limit))


@contextlib.contextmanager
def fresh_engine(
    name: str, language: str | None = None, model: ModelInfo | None = None, **settings: object
) -> Iterator[OpenEngine]:
    """An engine for a corpus's default model, with a state that is thrown away."""
    language = language or ("de" if name in GERMAN else "en")
    model = model or model_info(default_model(language), language)
    with tempfile.TemporaryDirectory() as folder, State(Path(folder), write=True) as state:
        yield OpenEngine(state, Settings(**settings), model)


def _records(file: Path) -> Iterator[bytes]:
    with file.open("rb") as source:
        while (size := int.from_bytes(source.read(4))) and len(packed := source.read(size)) == size:
            yield packed


def shuffled(data: Path, name: str, seed: int) -> tuple[list[Embedded], np.ndarray]:
    """A corpus and its labels, in a seeded order."""
    items, labels = list(stream(data, name)), np.array([row["label"] for row in rows(data, name)])
    order = np.random.default_rng(seed).permutation(len(items))
    return [items[index] for index in order], labels[order]


if __name__ == "__main__":
    for corpus_name in sys.argv[2:]:
        print(
            corpus_name, sum(len(item.words) for item in stream(Path(sys.argv[1]), corpus_name)), flush=True
        )
