"""Small fitted models. `benchmarks/fitting/` has the script that fits each one, under the same name."""

from functools import cache
from importlib.resources import files

import numpy as np
import safetensors.numpy
from numpy.typing import ArrayLike, NDArray


class Network:
    """Linear layers with ReLU between them. With one layer, it is a logistic regression."""

    def __init__(self, arrays: dict[str, np.ndarray], precision: type = np.float64) -> None:
        """Double precision keeps a batch's size from tipping a decision."""
        self._precision = precision
        self._layers: list[tuple[np.ndarray, np.ndarray]] = [
            (arrays[f"weights{layer}"].astype(precision), arrays[f"bias{layer}"].astype(precision))
            for layer in range(sum(name.startswith("weights") for name in arrays))
        ]

    def logits(self, features: ArrayLike) -> NDArray[np.float64]:
        """A row for each row of features."""
        values: np.ndarray = np.asarray(features, self._precision)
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
def network(name: str, precision: type = np.float64) -> Network:
    return Network(arrays(name), precision)
