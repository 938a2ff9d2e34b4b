"""A stored transcript's code."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from perchcast.records import Code
from perchcast.state.segments import SegmentRow
from perchcast.state.transcripts import TranscriptRow

if TYPE_CHECKING:
    from perchcast.codes.tree import Tree


def stored_code(
    tree: "Tree", tree_id: str, row: TranscriptRow, segments: Sequence[SegmentRow], ancestors: int
) -> Code:
    """As it was first published. A transcript from format 1 or 2 gets today's tree, and these `ancestors`."""
    leaves = np.frombuffer(b"".join(each.leaves for each in segments), "<i4").copy()
    nodes, counts = tree.code(leaves, row.ancestors or ancestors, row.tree_nodes)
    return Code(
        tree_id=tree_id, id=row.id, revision=row.revision, nodes=nodes.tolist(), counts=counts.tolist()
    )
