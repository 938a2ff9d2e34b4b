"""The encoder in torch: the reference, and the GPU path."""

import hashlib
import logging

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from perchcast.errors import PerchcastError
from perchcast.vectors.model import ModelInfo, split_revision
from perchcast.vectors.pruning import PrunedBert

log = logging.getLogger(__name__)


class TorchEncoder(torch.nn.Module):
    """Any Hugging Face encoder, reduced to pieces in and vectors out."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.pruned: PrunedBert | None = None
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        source, revision = split_revision(name)
        try:
            model = transformers.AutoModel.from_pretrained(
                source, revision=revision, attn_implementation="eager", dtype=torch.float32
            )
            self.revision: str | None = model.config._commit_hash
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(source, revision=self.revision)
            # A T5 saved without its decoder is loaded with a random one, and says that it has none.
            has_decoder = model.config.is_encoder_decoder or hasattr(model, "decoder")
            self.model = model.get_encoder() if has_decoder else model
            self.eval()
            ids = np.array([self.tokenizer.backend_tokenizer.encode("a trial run").ids])
            self.run(ids, np.ones_like(ids))
        except OSError as error:
            raise PerchcastError(
                f"cannot load model {name!r}: give --model a Hugging Face name or a folder ({_cause(error)})"
            ) from error
        except Exception as error:  # each architecture fails in its own way
            raise PerchcastError(
                f"cannot load model {name!r}: give --model a text encoder that transformers "
                f"{transformers.__version__} can run with torch {torch.__version__} ({_cause(error)})"
            ) from error

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        return self.model(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state

    def prune(self, model: ModelInfo, *, mapped: bool = True) -> None:
        """From now on, `run` takes the inputs of a `PrunedBert`."""
        linear_map = f"{model.fitted('pruning')}{model.map_suffix}" if mapped else None
        self.pruned = PrunedBert(self.model, model.pruning, linear_map).eval()

    def run(self, *inputs: np.ndarray) -> NDArray[np.float32]:
        """The last layer's vector for every piece of every window."""
        tensors = [torch.from_numpy(array).to(self.model.device) for array in inputs]
        with torch.inference_mode():
            if self.pruned is None:
                return self(*tensors).float().cpu().numpy()
            return self.pruned(tensors[0].to(self.model.dtype), *tensors[1:]).float().cpu().numpy()

    def move_to_gpu(self) -> bool:
        """In half precision. False if there is no GPU, or none that can run the model."""
        torch.set_num_threads(1)  # the embedder runs one batch per thread instead
        if not torch.cuda.is_available():
            return False
        weights = {name: each.clone() for name, each in self.state_dict().items()}
        try:
            self.half().cuda()
            # cuDNN's attention plans anew for each shape, and the pruned model's shapes vary with each batch.
            torch.backends.cuda.enable_cudnn_sdp(False)
            ids = np.ones((1, 4), np.int64)
            pieces = np.zeros((1, 4, self.model.config.hidden_size), np.float32)
            self.run(*((ids, ids) if self.pruned is None else (pieces, ids, ids, ids)))
        except (
            RuntimeError,
            AssertionError,
        ) as error:  # no memory, no kernel for it, or a torch without CUDA
            log.warning("The GPU cannot run the model, so the CPU does (%s)", _cause(error))
            self.load_state_dict(weights, assign=True)
            self.cpu().float()
            return False
        return True

    def fingerprint(self) -> str:
        """A digest of the weights."""
        digest = hashlib.blake2b(digest_size=8)
        for name, weights in sorted(self.model.named_parameters()):
            if not name.startswith("pooler."):  # unused, and random where a checkpoint has none
                digest.update(weights.detach().contiguous().numpy())
        return digest.hexdigest()


def _cause(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
