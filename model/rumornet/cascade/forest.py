"""Several views as one set of trees, with their nodes numbered end to end."""

from collections.abc import Sequence

import numpy as np

from rumornet.cascade.view import MAX_NODES, CascadeView


class Forest:
    """A root is its own parent. A node on or under a cycle hangs from its root."""

    def __init__(self, views: Sequence[CascadeView]) -> None:
        self.sizes = np.array([len(view.parents) for view in views])
        self.roots = np.cumsum(self.sizes) - self.sizes
        self.owners = np.repeat(np.arange(len(views)), self.sizes)
        tops = self.roots[self.owners]
        parents = np.frombuffer(b"".join(view.parents for view in views), np.uint8) + tops
        above, depths = parents, np.minimum(np.arange(len(parents)) - tops, 1)
        for _ in range(MAX_NODES.bit_length()):  # each pass doubles how far a node has climbed
            if np.array_equal(above, tops):
                break
            above, depths = above[above], depths + depths[above]
        self.parents = np.where(above == tops, parents, tops)
        self.depths = np.where(above == tops, depths, 1)

    def levels(self) -> list[list[int]]:
        """For each tree, how many nodes it has at each depth."""
        return [np.bincount(part).tolist() for part in np.split(self.depths, self.roots[1:])]
