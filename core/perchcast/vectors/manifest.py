"""The files of a converted encoder."""

from pathlib import Path
from typing import Literal

import msgspec

Precision = Literal["int8", "float32", "torch"]
MANIFEST, GRAPH, TOKENIZER, PIECES = "manifest.json", "encoder.onnx", "tokenizer.json", "pieces.npy"


class Manifest(msgspec.Struct):
    """What conversion learned about an encoder."""

    fingerprint: str
    dimensions: int
    longest: int
    pad: int
    precision: Precision
    tokenizer: str | None = None
    revision: str | None = None


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Readers take no lock, so the file appears whole."""
    draft = folder / f"{MANIFEST}.new"
    draft.write_bytes(msgspec.json.encode(manifest))
    draft.replace(folder / MANIFEST)
