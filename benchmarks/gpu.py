"""The GPU path, in half precision against full: `python -m benchmarks.gpu DATA [--model FOLDER]`."""

import argparse
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sklearn.metrics import adjusted_mutual_info_score

from benchmarks import corpora
from benchmarks.timing import seconds
from perchcast import offline
from perchcast.concepts.batch import unit
from perchcast.vectors.embedder import Embedder
from perchcast.vectors.model import default_model
from perchcast.vectors.torch_encoder import TorchEncoder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpus", default="ag_news_test")
    parser.add_argument("--model", default=default_model("en"))
    given = parser.parse_args()
    rows = corpora.rows(given.data, given.corpus)
    labels, texts = [row["label"] for row in rows], [row["text"] for row in rows]
    peer = SentenceTransformer(given.model, device="cuda").half()
    peer_seconds = min(seconds(lambda size=size: peer.encode(texts, batch_size=size)) for size in (128, 512))
    print(f"{torch.cuda.get_device_name()}; the peer does {len(rows) / peer_seconds:,.0f} texts a second")
    with mock.patch.object(TorchEncoder, "half", lambda self: self):
        paths = {"GPU, full precision": Embedder(given.model)}
    paths["GPU, half precision"] = Embedder(given.model)
    paths["CPU, int8"] = Embedder(given.model, backend="onnx")
    full = None
    for title, embedder in paths.items():
        items = list(corpora.embed_all(embedder, rows))
        vectors = unit(np.concatenate([item.vectors for item in items]).astype(np.float32))
        cosines = np.vecdot(vectors, full := vectors if full is None else full)
        taken = seconds(lambda embedder=embedder: list(corpora.embed_all(embedder, rows)))
        with corpora.fresh_engine(given.corpus, model=embedder.info, topics=len(set(labels))) as engine:
            topics = [str(each.topic) for each in offline.discover(engine, items)]
        print(
            f"{title}: cosine {cosines.mean():.5f} (least {cosines.min():.4f}), "
            f"AMI {adjusted_mutual_info_score(labels, topics):.3f}, {peer_seconds / taken:.2f}× the peer",
            flush=True,
        )


if __name__ == "__main__":
    main()
