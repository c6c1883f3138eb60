"""The mention that stands for a branch of the tree."""

import numpy as np

from coref_spark.kernels.buffers import run_starts


def cores(placed: np.ndarray) -> np.ndarray:
    """For each SELECTED node, the index of the leaf that is reached by always taking the largest child.

    The rest of the branch gathered around that mention, so it is the least likely to be a stray.
    """
    children = np.flatnonzero(placed["parent"] >= 0)
    children = children[np.lexsort((placed["least"][children], -placed["size"][children], placed["parent"][children]))]
    largest, below = children[run_starts(placed["parent"][children])[:-1]], np.arange(len(placed))
    below[placed["parent"][largest]] = largest
    while not np.array_equal(below, further := below[below]):
        below = further
    return below
