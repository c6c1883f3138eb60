"""Singh's potentials: an affinity, cosine less a bias, for two mentions in one entity, and its negative for two apart.

Up to a constant their sum is twice the affinities, and each pair lies across the children of exactly one node.
"""

import numpy as np

from coref_spark.kernels.compiler import inline, inner
from coref_spark.kernels.forest import COUNT, Forest, pairs_across
from coref_spark.scoring.features import Bags, FeatureSpec, Potential, emit


@inner
def _affinities(features: np.ndarray, count: int, start: int, spec: FeatureSpec, pairs: float, dots: np.ndarray) -> int:
    count = emit(features, count, start, 2 * pairs)
    for channel in range(spec.channels.bags.start, spec.channels.mirrored.start):  # aliases have no cosine
        count = emit(features, count, start + 1 + channel, 2.0 * dots[channel])
    return count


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
    return _affinities(features, count, start, spec, left[COUNT, 0] * right[COUNT, 0], dots)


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
    if forest.links[node].children == 2:
        return count
    return _affinities(features, count, start, spec, pairs_across(forest, node, 0), across)


PAIRWISE = Potential("pairwise", shared=("pairs",), bags=("affinity",), merge=_merge, node=_node)
