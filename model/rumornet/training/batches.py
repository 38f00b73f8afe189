"""Batches whose texts are of like length, so that little work goes on padding."""

from collections.abc import Sequence

import numpy as np

BATCH = 32
_SORTED_TOGETHER = 12 * BATCH


def batches_of(
    rows: Sequence[int], lengths: Sequence[int], random: np.random.Generator
) -> list[list[int]]:
    """The rows keep roughly their order."""
    batches = []
    for start in range(0, len(rows), _SORTED_TOGETHER):
        alike = sorted(rows[start : start + _SORTED_TOGETHER], key=lengths.__getitem__)
        starts = random.permutation(range(0, len(alike), BATCH))
        batches += [alike[at : at + BATCH] for at in starts]
    return batches
