"""Importing this loads what `serve` would: its libraries, and the tree's compiled kernels."""

import os

from numba.core.compiler_lock import global_compiler_lock as _LOCK

import perchcast_stream.cli
import perchcast_stream.embed.stage
import perchcast_stream.service
import perchcast_stream.writer.stage

perchcast_stream.writer.stage.load_kernels(8)

# The re-clustering child is forked too, and would hang if the embedder's thread was loading a kernel.
os.register_at_fork(before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release)
