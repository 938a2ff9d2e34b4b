"""Importing this loads what `serve` would: its libraries, and the tree's compiled kernels."""

import perchcast_stream.cli
import perchcast_stream.embed.stage
import perchcast_stream.service
import perchcast_stream.tree.stage

perchcast_stream.tree.stage.load_kernels(8)
