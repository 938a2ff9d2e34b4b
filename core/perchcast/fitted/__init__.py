"""Small fitted models. `benchmarks/fitting/` has the script that fits each one, under the same name."""

from functools import cache
from importlib.resources import files

import numpy as np
import safetensors.numpy
from numpy.typing import ArrayLike, NDArray


class Network:
    """Linear layers with ReLU between them. With one layer, it is a logistic regression."""

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self._layers = [
            (arrays[f"weights{layer}"].astype(np.float64), arrays[f"bias{layer}"].astype(np.float64))
            for layer in range(sum(name.startswith("weights") for name in arrays))
        ]

    def logits(self, features: ArrayLike) -> NDArray[np.float64]:
        """A row for each row of features. Double precision keeps a batch's size from tipping a decision."""
        values = np.asarray(features, np.float64)
        for layer, (weights, bias) in enumerate(self._layers):
            values = (np.maximum(values, 0) if layer else values) @ weights + bias
        return values

    def probabilities(self, features: ArrayLike) -> NDArray[np.float64]:
        """For a network with one output."""
        return (1 + np.tanh(self.logits(features)[:, 0] / 2)) / 2


@cache
def arrays(name: str) -> dict[str, np.ndarray]:
    return safetensors.numpy.load((files(__package__) / f"{name}.safetensors").read_bytes())


@cache
def network(name: str) -> Network:
    return Network(arrays(name))
