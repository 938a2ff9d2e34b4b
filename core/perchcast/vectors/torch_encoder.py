"""The encoder in torch: the reference, and the GPU path."""

import hashlib

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from perchcast.errors import PerchcastError


class TorchEncoder(torch.nn.Module):
    """Any Hugging Face encoder, reduced to pieces in and vectors out."""

    def __init__(self, name: str) -> None:
        super().__init__()
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            model = transformers.AutoModel.from_pretrained(
                name, attn_implementation="eager", dtype=torch.float32
            )
        except (OSError, ValueError) as error:
            cause = str(error).strip().splitlines()[0]
            raise PerchcastError(
                f"cannot load model {name!r}: give --model a Hugging Face name or a folder ({cause})"
            ) from error
        self.model = model.get_encoder() if model.config.is_encoder_decoder else model
        self.eval()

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
