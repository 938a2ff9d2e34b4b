"""The encoder in ONNX Runtime: the CPU path."""

from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from perchcast.errors import PerchcastError

# On a CPU these fused kernels take two to three times as long as their parts.
SLOW_FUSIONS = ["SkipLayerNormFusion", "BiasGeluFusion"]


class OnnxEncoder:
    """A converted encoder. Each call uses one core, and releases the GIL."""

    def __init__(self, graph: Path) -> None:
        if not graph.is_file():
            raise PerchcastError(f"{graph} is missing; delete its folder to have the model converted again")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every shape of batch
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            graph, options, providers=["CPUExecutionProvider"], disabled_optimizers=SLOW_FUSIONS
        )
        self._inputs = [each.name for each in self._session.get_inputs()]

    def run(self, *inputs: np.ndarray) -> NDArray[np.float32]:
        """The last layer's vectors, for the inputs that the graph was exported with."""
        return self._session.run(None, dict(zip(self._inputs, inputs, strict=True)))[0]
