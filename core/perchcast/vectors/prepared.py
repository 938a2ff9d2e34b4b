"""The cache of converted encoders, which lets later runs start without torch or the network."""

import contextlib
import hashlib
import logging
import os
import shutil
from pathlib import Path

import msgspec
import platformdirs
from filelock import FileLock
from tokenizers import Tokenizer

from perchcast.text.language_tags import served_languages
from perchcast.vectors.manifest import MANIFEST, TOKENIZER, Manifest, write_manifest
from perchcast.vectors.model import ModelInfo, check_languages, split_revision

log = logging.getLogger(__name__)

_TOKENIZER_PROBE = "Zürich's 2 Cafés re-opened, NATO said."  # shows how case, accents and signs are treated


def cache_folder() -> Path:
    """Where downloads and conversions are kept."""
    return Path(os.environ.get("PERCHCAST_CACHE") or platformdirs.user_cache_path("perchcast"))


def prepare(name: str) -> tuple[Path, Manifest]:
    """The folder that holds a model's converted files, converting it the first time."""
    folder = _folder(name)
    if not (folder / MANIFEST).exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not (folder / MANIFEST).exists():
                log.info("Fetching and converting %s; this happens once", name)
                from perchcast.vectors.conversion import convert

                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                convert(name, folder)
    manifest = _read(folder)
    if manifest.tokenizer is None:  # it takes a second, so it is kept where the cache can be written
        manifest.tokenizer = _tokenizer_digest(folder / TOKENIZER)
        with contextlib.suppress(OSError), FileLock(folder.with_suffix(".lock")):
            write_manifest(folder, manifest)
    return folder, manifest


def model_info(name: str, language: str) -> ModelInfo:
    """A model's identity, without loading it, as a new state would use it."""
    manifest, served = prepare(name)[1], ",".join(served_languages(language))
    whole = ModelInfo(
        name, manifest.fingerprint, manifest.dimensions, served, manifest.tokenizer, manifest.revision
    )
    return check_languages(whole).pruned()


def pruned_graph(model: ModelInfo) -> Path:
    """The file of a default model's pruned graph, which is converted the first time."""
    file = prepare(model.name)[0] / f"pruned{model.map_suffix}.onnx"
    if not file.exists():
        with FileLock(file.parent.with_suffix(".lock")):
            if not file.exists():
                from perchcast.vectors.conversion import write_pruned_graph

                write_pruned_graph(model, file)
    return file


def _read(folder: Path) -> Manifest:
    return msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest)


def _tokenizer_digest(file: Path) -> str:
    """A digest of what the tokenizer does, since its file changes with the library's version."""
    tokenizer = Tokenizer.from_file(str(file))
    behaviour = sorted(tokenizer.get_vocab().items()), tokenizer.encode(_TOKENIZER_PROBE).ids
    return hashlib.blake2b(msgspec.json.encode(behaviour), digest_size=8).hexdigest()


def _folder(name: str) -> Path:
    """`model@revision` shares the folder of `model`, if that holds the same revision."""
    bare_name, revision = split_revision(name)
    shared, own = (cache_folder() / "models" / _cache_key(each) for each in (bare_name, name))
    return shared if (shared / MANIFEST).exists() and _read(shared).revision == revision else own


def _cache_key(name: str) -> str:
    files = sorted(Path(name).resolve().iterdir()) if Path(name).is_dir() else []
    identity = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files] or name
    return hashlib.blake2b(repr(identity).encode(), digest_size=8).hexdigest()
