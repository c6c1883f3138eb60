"""The thesis's four regularisers. They are always on, and their weights are settings."""

import numpy as np

from coref_spark.kernels.compiler import inline, int64
from coref_spark.kernels.forest import COUNT, Forest
from coref_spark.scoring.features import Bags, FeatureSpec, Potential, emit

REGULARISERS = ("node_count", "leaf_depth", "child_distance", "child_range")
_NODE_COUNT, _LEAF_DEPTH, _CHILD_DISTANCE, _CHILD_RANGE = range(len(REGULARISERS))


@inline
def _penalties(features: np.ndarray, count: int, start: int, spec: FeatureSpec, children: int, mentions: float) -> int:
    """The features are the negatives of the statistics, so that a positive weight is a penalty."""
    count = emit(features, count, start + _NODE_COUNT, -1.0)
    count = emit(features, count, start + _LEAF_DEPTH, -mentions * spec.depth_scale)
    count = emit(features, count, start + _CHILD_DISTANCE, -1.0 * abs(children - spec.children))
    return emit(features, count, start + _CHILD_RANGE, 0.0 if spec.fewest <= children <= spec.most else -1.0)


@inline
def _merge(
    features: np.ndarray,
    count: int,
    start: int,
    spec: FeatureSpec,
    left: np.ndarray,
    right: np.ndarray,
    dots: np.ndarray,
) -> int:
    return _penalties(features, count, start, spec, 2, left[COUNT, 0] + right[COUNT, 0])


@inline
def _node(
    features: np.ndarray,
    count: int,
    start: int,
    spec: FeatureSpec,
    forest: Forest,
    bags: Bags,
    node: int,
    across: np.ndarray,
) -> int:
    children = int64(forest.links[node].children)
    return _penalties(features, count, start, spec, children, forest.sums[node, COUNT, 0]) if children > 2 else count


STRUCTURE = Potential("structure", shared=REGULARISERS, merge=_merge, node=_node)
