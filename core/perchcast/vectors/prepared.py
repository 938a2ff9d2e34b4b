"""The cache of converted encoders, which lets later runs start without torch or the network."""

import hashlib
import logging
import os
import shutil
from pathlib import Path
from typing import Literal

import msgspec
import platformdirs
from filelock import FileLock

from perchcast.vectors.model import ModelInfo

log = logging.getLogger(__name__)

Precision = Literal["int8", "float32", "torch"]
MANIFEST, GRAPH, TOKENIZER, PIECES = "manifest.json", "encoder.onnx", "tokenizer.json", "pieces.npy"


class Manifest(msgspec.Struct):
    """What conversion learned about an encoder."""

    fingerprint: str
    dimensions: int
    longest: int
    pad: int
    precision: Precision


def cache_folder() -> Path:
    """Where downloads and conversions are kept."""
    return Path(os.environ.get("PERCHCAST_CACHE") or platformdirs.user_cache_path("perchcast"))


def prepare(name: str) -> tuple[Path, Manifest]:
    """The folder that holds a model's converted files, converting it the first time."""
    folder = cache_folder() / "models" / _cache_key(name)
    if not (folder / MANIFEST).exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not (folder / MANIFEST).exists():
                log.info("Fetching and converting %s; this happens once", name)
                from perchcast.vectors.conversion import convert

                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                convert(name, folder)
    return folder, msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest)


def model_info(name: str, language: str) -> ModelInfo:
    """A model's identity, without loading it."""
    manifest = prepare(name)[1]
    return ModelInfo(name, manifest.fingerprint, manifest.dimensions, language)


def _cache_key(name: str) -> str:
    files = sorted(Path(name).resolve().iterdir()) if Path(name).is_dir() else []
    identity = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files] or name
    return hashlib.blake2b(repr(identity).encode(), digest_size=8).hexdigest()
