"""Turn a Hugging Face encoder into the files that the embedder runs from."""

import logging
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.fusion_options import FusionOptions
from onnxruntime.transformers.optimizer import optimize_model

from perchcast.vectors.manifest import (
    GRAPH,
    PIECES,
    TOKENIZER,
    Manifest,
    Precision,
    write_manifest,
)
from perchcast.vectors.model import ModelInfo
from perchcast.vectors.onnx_encoder import OnnxEncoder
from perchcast.vectors.torch_encoder import TorchEncoder

log = logging.getLogger(__name__)

# The default models keep a mean cosine of about 0.99, at no cost in accuracy.
FAITHFUL_COSINE = 0.97
_FUSED_OPERATORS = "com.microsoft"
_PROBES = [
    "The central bank held interest rates on Thursday, while storms closed roads along the northern coast "
    "and the champions lost at home for the first time this season.",
    "Der Bundestag hat am Abend über den Haushalt beraten.",
    "and now the weather",
]


def convert(name: str, folder: Path) -> None:
    """Write the tokenizer, the piece vectors and the fastest graph that still agrees with torch."""
    encoder = TorchEncoder(name)
    tokenizer = encoder.tokenizer.backend_tokenizer
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.save(str(folder / TOKENIZER))
    np.save(folder / PIECES, encoder.model.get_input_embeddings().weight.detach().half().numpy())
    positions = getattr(encoder.model.config, "max_position_embeddings", 512)
    manifest = Manifest(
        fingerprint=encoder.fingerprint(),
        dimensions=encoder.model.config.hidden_size,
        longest=min(positions - 2, encoder.tokenizer.model_max_length),  # RoBERTa reserves two positions
        pad=encoder.tokenizer.pad_token_id or 0,
        precision="torch",
        revision=encoder.revision,
    )
    try:
        with _quietly():
            manifest.precision = _write_graph(encoder, manifest, folder / GRAPH)
    except (OSError, MemoryError):
        raise  # these may pass, so the slow path must not be cached
    except Exception as error:  # the exporter, the optimiser and the runtime each have errors of their own
        log.error("%s cannot be converted to ONNX, so it runs in torch (%s)", name, type(error).__name__)
    write_manifest(folder, manifest)


def write_pruned_graph(model: ModelInfo, file: Path) -> None:
    """Add a default model's pruned graph to its folder. It appears whole, since readers take no lock."""
    encoder = TorchEncoder(model.pinned_name)
    encoder.prune(model)
    example = torch.zeros(2, 9, model.dimensions), *(torch.ones(2, n, dtype=torch.int64) for n in (9, 5, 5))
    shapes = [{0: "windows", 1: "pieces"}] * 2 + [{0: "windows", 1: "kept"}] * 2
    with _quietly(), tempfile.TemporaryDirectory(dir=file.parent) as scratch:
        full, small = Path(scratch) / GRAPH, Path(scratch) / file.name
        torch.onnx.export(encoder.pruned, example, full, dynamic_shapes=shapes, dynamo=True, verbose=False)
        _quantise(full, small, in_parts=False)
        small.replace(file)


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter and the quantiser comment on every node."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)


def _quantise(full: Path, target: Path, *, in_parts: bool) -> None:
    fusions = FusionOptions("bert")
    fusions.enable_skip_layer_norm = fusions.enable_bias_gelu = False  # see `SLOW_FUSIONS`
    fused = optimize_model(str(full), "bert", optimization_options=fusions, opt_level=0).model
    if all(opset.domain != _FUSED_OPERATORS for opset in fused.opset_import):
        fused.opset_import.add(domain=_FUSED_OPERATORS, version=1)
    # Seven-bit weights: without VNNI, x86 sums of eight-bit products saturate.
    quantize_dynamic(
        fused,
        target,
        weight_type=QuantType.QInt8,
        per_channel=True,
        reduce_range=True,
        op_types_to_quantize=["MatMul", "Attention"],
        use_external_data_format=in_parts,
        extra_options={"DefaultTensorType": 1},
    )


def _write_graph(encoder: TorchEncoder, manifest: Manifest, target: Path) -> Precision:
    rows = [row[: manifest.longest] for row in encoder.tokenizer(_PROBES)["input_ids"]]
    mask = (np.arange(max(map(len, rows))) < np.array([[len(row)] for row in rows])).astype(np.int64)
    ids = np.full(mask.shape, manifest.pad)
    ids[mask == 1] = np.concatenate(rows)
    reference = encoder.run(ids, mask)[mask == 1]

    def faithful() -> bool:
        found = OnnxEncoder(target).run(ids, mask)[mask == 1]
        norms = np.linalg.norm(found, axis=1) * np.linalg.norm(reference, axis=1)
        return bool(np.mean((found * reference).sum(axis=1) / norms) >= FAITHFUL_COSINE)

    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        full = Path(scratch) / GRAPH
        torch.onnx.export(
            encoder,
            (torch.tensor(ids[:2, :-1]), torch.tensor(mask[:2, :-1])),
            full,
            input_names=["input_ids", "attention_mask"],
            dynamic_shapes=[{0: "windows", 1: "pieces"}] * 2,
            dynamo=True,
            verbose=False,
        )
        _quantise(full, target, in_parts=True)
        if faithful():
            return "int8"
        for file in full.parent.iterdir():
            file.replace(target.parent / file.name)
    return "float32" if faithful() else "torch"
