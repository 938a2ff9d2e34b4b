"""Scripts that fit the models in `perchcast.fitted`, each on training data alone."""

from pathlib import Path

import numpy as np
import safetensors.numpy
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from perchcast import fitted


def fit(
    features: np.ndarray,
    labels: np.ndarray,
    *,
    hidden: int = 0,
    penalty: float = 1.0,
    weights: np.ndarray | None = None,
    scaled: bool = True,
    epochs: int = 200,
    seed: int = 0,
) -> dict[str, np.ndarray]:
    """The arrays of a `fitted.Network`. The scaling of the features is folded into the first layer."""
    scaler = StandardScaler(with_std=scaled).fit(features)
    standard, scale = scaler.transform(features), scaler.scale_ if scaled else np.ones(features.shape[1])
    if hidden:
        model = MLPClassifier([hidden], alpha=penalty, batch_size=256, max_iter=epochs, random_state=seed)
        model.fit(standard, labels, sample_weight=weights)
        layers, biases = model.coefs_, model.intercepts_
    else:
        model = LogisticRegression(C=1 / penalty, max_iter=2000).fit(standard, labels, sample_weight=weights)
        layers, biases = [model.coef_.T], [model.intercept_]
    layers[0] = layers[0] / scale[:, None]
    biases[0] = biases[0] - scaler.mean_ @ layers[0]
    named = {f"weights{n}": each for n, each in enumerate(layers)} | {
        f"bias{n}": each for n, each in enumerate(biases)
    }
    return {name: np.ascontiguousarray(each, np.float32) for name, each in named.items()}


def save(name: str, arrays: dict[str, np.ndarray]) -> None:
    Path(fitted.__file__).with_name(f"{name}.safetensors").write_bytes(safetensors.numpy.save(arrays))
    fitted.network.cache_clear()
    fitted.arrays.cache_clear()
