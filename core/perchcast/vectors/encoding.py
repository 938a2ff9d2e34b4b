"""Run windows through an encoder in batches, and remember the latest, since broadcasts repeat themselves."""

import logging
import shutil
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Literal

import msgspec
import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from perchcast.vectors.manifest import GRAPH, PIECES
from perchcast.vectors.model import ModelInfo
from perchcast.vectors.onnx_encoder import OnnxEncoder
from perchcast.vectors.prepared import prepare, pruned_graph
from perchcast.vectors.windows import Window, padded, pooled

log = logging.getLogger(__name__)

Backend = Literal["auto", "onnx", "torch"]
CPU_BATCH_PIECES = 640  # larger batches outgrow the processor's cache, and quantise more coarsely
_GPU_BATCH_PIECES = 16_384
_WINDOWS_ALONE = 4  # fewer would leave a batch half empty
_CACHE_BYTES = 32 * 2**20  # about 200,000 words, or 20 hours of speech


class WindowEncoder:
    """Any thread may call it."""

    def __init__(self, model: ModelInfo, backend: Backend, threads: int | None) -> None:
        folder, manifest = prepare(model.name)
        self._pad, self._is_pruned, self._batch_pieces = manifest.pad, bool(model.pruning), CPU_BATCH_PIECES
        self._embeddings = np.load(folder / PIECES, mmap_mode="r")
        self._run: Callable[..., NDArray[np.float32]] | None = None
        if backend == "torch" or manifest.precision == "torch" or (backend == "auto" and _has_gpu()):
            from perchcast.vectors.torch_encoder import TorchEncoder

            encoder = TorchEncoder(model.pinned_name)
            model.require(msgspec.structs.replace(model, fingerprint=encoder.fingerprint()))
            if model.pruning:
                encoder.prune(model)
            if encoder.move_to_gpu():
                self._run, self._batch_pieces, threads = encoder.run, _GPU_BATCH_PIECES, 2
            elif backend == "torch" or manifest.precision == "torch":
                self._run = encoder.run
        self._run = self._run or OnnxEncoder(pruned_graph(model) if model.pruning else folder / GRAPH).run
        if backend != "torch" and manifest.precision != "int8":
            log.warning("%s does not survive quantisation, so on a CPU it runs in full precision", model.name)
        self._pool = ThreadPoolExecutor(threads or _cores(), thread_name_prefix="embed")
        self._cache: LRUCache[bytes, NDArray[np.int8]] = LRUCache(
            _CACHE_BYTES, lambda each: each.nbytes + 1000
        )
        self._lock = threading.Lock()

    def encode(self, texts: Sequence[Sequence[Window]]) -> list[NDArray[np.int8]]:
        """For each window of each text, a unit vector for each of its content words.

        Quantised vectors depend a little on their batch. On a CPU, only short texts share batches, so
        that a longer one is cut in the same places whatever came with it.
        """
        keys = [[each.key for each in own] for own in texts]
        with self._lock:
            known = {key: self._cache[key] for key in chain(*keys) if key in self._cache}
        new, groups = dict[bytes, Window](), defaultdict[int, dict[bytes, Window]](dict)
        for number, (own, windows) in enumerate(zip(keys, texts, strict=True)):
            is_alone = len(own) >= _WINDOWS_ALONE and self._batch_pieces == CPU_BATCH_PIECES
            for key, window in zip(own, windows, strict=True):
                if key not in known and key not in new:
                    new[key] = groups[number if is_alone else -1][key] = window
        batches = [batch for group in groups.values() for batch in self._batches(group)]
        results = self._pool.map(lambda batch: self._word_vectors([new[key] for key in batch]), batches)
        for batch, vectors in zip(batches, results, strict=True):
            known |= (encoded := dict(zip(batch, vectors, strict=True)))
            with self._lock:
                self._cache.update(encoded)
        return [known[key] for key in chain(*keys)]

    def _batches(self, windows: dict[bytes, Window]) -> Iterator[list[bytes]]:
        """Windows of like length go together, so that little is padding."""
        lengths = {key: len(each.kept if self._is_pruned else each.ids) for key, each in windows.items()}
        keys, first = sorted(lengths, key=lengths.__getitem__, reverse=True), 0
        room = self._batch_pieces // (2 if self._is_pruned else 1)
        while first < len(keys):
            yield keys[first : (first := first + max(1, room // lengths[keys[first]]))]

    def _word_vectors(self, batch: list[Window]) -> list[NDArray[np.int8]]:
        assert self._run
        ids, mask = padded([each.ids for each in batch], self._pad)
        kept, kept_mask = padded([each.kept for each in batch], 0)
        kept += np.arange(len(batch))[:, None] * ids.shape[1]
        if self._is_pruned:
            return pooled(self._run(self._embeddings[ids].astype(np.float32), mask, kept, kept_mask), batch)
        hidden = self._run(ids, mask)
        return pooled(hidden.reshape(-1, hidden.shape[2])[kept], batch)


def _cores() -> int:
    import joblib

    return joblib.cpu_count()  # honours cgroup quotas and affinity


def _has_gpu() -> bool:
    if not shutil.which("nvidia-smi"):  # spares CPU machines the seconds that importing torch takes
        return False
    import torch

    return bool(torch.cuda.is_available())
