"""The encoder in torch: the reference, and the GPU path."""

import hashlib

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from perchcast.errors import PerchcastError
from perchcast.vectors.model import split_revision


class TorchEncoder(torch.nn.Module):
    """Any Hugging Face encoder, reduced to pieces in and vectors out."""

    def __init__(self, name: str) -> None:
        super().__init__()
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

    def run(self, ids: NDArray[np.int64], mask: NDArray[np.int64]) -> NDArray[np.float32]:
        """The last layer's vector for every piece of every window."""
        with torch.inference_mode():
            inputs = (torch.from_numpy(array).to(self.model.device) for array in (ids, mask))
            return self(*inputs).float().cpu().numpy()

    def place(self) -> bool:
        """Move to a GPU, in half precision, if there is one."""
        if torch.cuda.is_available():
            self.half().cuda()
            return True
        torch.set_num_threads(1)  # the embedder runs one batch per thread instead
        return False

    def fingerprint(self) -> str:
        """A digest of the weights."""
        digest = hashlib.blake2b(digest_size=8)
        for name, weights in sorted(self.model.named_parameters()):
            if not name.startswith("pooler."):  # unused, and random where a checkpoint has none
                digest.update(weights.detach().contiguous().numpy())
        return digest.hexdigest()


def _cause(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
