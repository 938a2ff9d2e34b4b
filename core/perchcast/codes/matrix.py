"""Codes as a SciPy matrix."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from perchcast.codes.arrays import Nodes


def code_matrix(codes: Sequence[tuple[Nodes, np.ndarray]], nodes: int) -> sparse.csr_array:
    """A row for each of `Tree.code`'s results, and a column for each node."""
    columns, counts = (
        np.concatenate([np.empty(0, np.int32), *(code[part] for code in codes)], dtype=np.int32)
        for part in (0, 1)
    )
    bounds = np.cumsum([0, *(len(code[0]) for code in codes)], dtype=np.int32)
    return sparse.csr_array((counts, columns, bounds), shape=(len(codes), nodes))
