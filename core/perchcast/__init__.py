"""Streaming topic discovery for broadcast transcripts.

`Perchcast` and `PerchcastError` are the public Python API. The modules are internal, and may change.
"""

from typing import TYPE_CHECKING

from perchcast.errors import PerchcastError

if TYPE_CHECKING:
    from perchcast.estimator import Perchcast

__all__ = ["Perchcast", "PerchcastError"]


def __getattr__(name: str) -> object:
    if name != "Perchcast":
        raise AttributeError(f"module 'perchcast' has no attribute {name!r}")
    from perchcast.estimator import Perchcast  # it takes seconds, which `--help` and `read` are spared

    return Perchcast
