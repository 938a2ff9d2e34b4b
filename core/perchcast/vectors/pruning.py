"""A BERT encoder from which stop words leave once they have given their context.

Their vectors would be thrown away, and they are more than half of the pieces of speech. A linear map, fitted
by `benchmarks/fitting/pruning.py`, takes the result back to the whole encoder's space.
"""

import torch
from torch.nn.functional import scaled_dot_product_attention

from perchcast.fitted import arrays

_HIDDEN = -1e4  # added to the attention scores of padding


class PrunedBert(torch.nn.Module):
    """All pieces are keys and values in the first `layers` layers.

    From the last of those on, only the kept go on.
    """

    def __init__(self, bert: torch.nn.Module, layers: int, linear_map: str | None) -> None:
        super().__init__()
        self.heads, self.pruned_at = bert.config.num_attention_heads, layers - 1
        self.layers, self.norm = bert.encoder.layer, bert.embeddings.LayerNorm
        places = bert.embeddings.position_embeddings.weight + bert.embeddings.token_type_embeddings.weight[0]
        self.places = torch.nn.Parameter(places.detach())
        self.back: torch.nn.Module = torch.nn.Identity()
        if linear_map:
            fitted = {name: torch.tensor(each).float() for name, each in arrays(linear_map).items()}
            self.back = torch.nn.Linear(*fitted["weights0"].shape)
            self.back.load_state_dict({"weight": fitted["weights0"].T, "bias": fitted["bias0"]})

    def forward(
        self, pieces: torch.Tensor, mask: torch.Tensor, kept: torch.Tensor, kept_mask: torch.Tensor
    ) -> torch.Tensor:
        """From input embeddings, to a vector for each kept piece. `kept` counts through the whole batch."""
        hidden = self.norm(pieces + self.places[: pieces.shape[1]])
        bias, kept_bias = (
            (1 - each[:, None, None, :].to(hidden.dtype)) * _HIDDEN for each in (mask, kept_mask)
        )
        for number, layer in enumerate(self.layers):
            asking = hidden.flatten(0, 1)[kept] if number == self.pruned_at else hidden
            hidden = self._step(layer, asking, hidden, bias if number <= self.pruned_at else kept_bias)
        return self.back(hidden)

    def _step(
        self, layer: torch.nn.Module, asking: torch.Tensor, context: torch.Tensor, bias: torch.Tensor
    ) -> torch.Tensor:
        own = layer.attention.self
        query, key, value = (
            each.unflatten(2, (self.heads, -1)).transpose(1, 2)
            for each in (own.query(asking), own.key(context), own.value(context))
        )
        attended = scaled_dot_product_attention(query, key, value, bias).transpose(1, 2).flatten(2)
        hidden = layer.attention.output(attended, asking)
        return layer.output(layer.intermediate(hidden), hidden)
