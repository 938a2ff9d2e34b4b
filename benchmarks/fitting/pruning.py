"""Fit the linear map from a pruned encoder's vectors to the whole one's.

`python -m benchmarks.fitting.pruning DATA [LANGUAGE]`

A state keeps its vector space, so a new map needs a new value of `ModelInfo.pruning_map`.
"""

import random
import sys
from pathlib import Path
from unittest import mock

import numpy as np
from msgspec.structs import replace

from benchmarks import corpora
from benchmarks.fitting import save
from benchmarks.fitting.teacher import passages
from perchcast.concepts.batch import unit
from perchcast.text.transcript import Transcript
from perchcast.vectors import encoding
from perchcast.vectors.embedder import Embedder
from perchcast.vectors.model import ModelInfo, default_model
from perchcast.vectors.prepared import model_info
from perchcast.vectors.torch_encoder import TorchEncoder

_TEXTS = {
    "en": {
        "tv_clips_2025": 150,
        "bbc_global_news_asr": 100,
        "wikipedia_current_events": 300,
        "giveme5w_events": 50,
    },
    "en,de,fr,es,ru,zh,ar": {"bbc_global_news_asr": 60, "tagesschau_2013_asr": 120, "semeval2022_pairs": 160},
}
_PENALTY = 10


def sample(data: Path, counts: dict[str, int]) -> list[Transcript]:
    texts = []
    for name, count in counts.items():
        rows = [row for row in corpora.rows(data, name) if row.get("split", "train") == "train"]
        own = [each for row in rows for each in passages(corpora.transcript(row).full_text)]
        texts += random.Random(0).sample(own, count)
    return [Transcript(id="", text=text[:1200]) for text in texts]


def piece_vectors(model: ModelInfo, texts: list[Transcript]) -> np.ndarray:
    """Of the content words' pieces, in the order of their windows' keys."""
    found, pooled, prune = {}, encoding.pooled, TorchEncoder.prune

    def keep(hidden: np.ndarray, batch: list) -> list:
        for rows, window in zip(hidden, batch, strict=True):
            found[window.key] = rows[: len(window.words)][window.words >= 0]
        return pooled(hidden, batch)

    with (
        mock.patch.object(encoding, "pooled", keep),
        mock.patch.object(TorchEncoder, "prune", lambda self, model: prune(self, model, mapped=False)),
    ):
        Embedder(model.name, model.language, "torch", grown_with=model).embed(texts)
    return np.concatenate([found[key] for key in sorted(found)])


def linear_map(pruned: np.ndarray, whole: np.ndarray) -> dict[str, np.ndarray]:
    """Ridge regression, drawn towards leaving the vectors as they are."""
    centred, identity = (pruned - pruned.mean(axis=0)).astype(np.float64), np.eye(pruned.shape[1])
    weights = np.linalg.solve(
        centred.T @ centred + _PENALTY * identity, centred.T @ whole + _PENALTY * identity
    )
    bias = whole.mean(axis=0) - pruned.mean(axis=0) @ weights
    cosine = np.mean(np.sum(unit(pruned @ weights + bias) * unit(whole), axis=1))
    print(f"{len(whole):,} pieces, at a mean cosine of {cosine:.3f}")
    return {"weights0": np.ascontiguousarray(weights, np.float16), "bias0": bias.astype(np.float16)}


if __name__ == "__main__":
    for language in sys.argv[2:] or _TEXTS:
        model = model_info(default_model(language), language)
        texts = sample(Path(sys.argv[1]), _TEXTS[language])
        vectors = (piece_vectors(each, texts) for each in (model, replace(model, pruning=0)))
        save(model.fitted("pruning") + model.map_suffix, linear_map(*vectors))
