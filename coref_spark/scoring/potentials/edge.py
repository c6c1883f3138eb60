"""The thesis's pairwise potential: the cosine between a child and the rest of its parent."""

import numpy as np

from coref_spark.kernels.compiler import inline, inner
from coref_spark.kernels.forest import COUNT, NONE, NORM, WITH_PARENT, WITH_ROOT, Forest, root
from coref_spark.scoring.features import Bags, FeatureSpec, Potential, emit


@inline
def _cosine(child: np.ndarray, parent: np.ndarray, with_parent: int, channel: int) -> float:
    norm, dot = child[NORM, channel], child[with_parent, channel]
    rest = parent[NORM, channel] - 2 * dot + norm
    has_rest = 0 < child[COUNT, channel] < parent[COUNT, channel] and norm * rest > 0
    return (dot - norm) / np.sqrt(norm * rest) if has_rest else 0.0


@inner
def _merge(
    features: np.ndarray,
    count: int,
    start: int,
    spec: FeatureSpec,
    left: np.ndarray,
    right: np.ndarray,
    dots: np.ndarray,
) -> int:
    """Both edges of a node with two children, each of which is the rest of the other's parent."""
    for channel in range(spec.channels.bags.start, spec.channels.bags.stop):
        norms = left[NORM, channel] * right[NORM, channel]
        if left[COUNT, channel] * right[COUNT, channel] > 0 and norms > 0:
            count = emit(features, count, start + channel, 2 * dots[channel] / np.sqrt(norms))
    return count


@inner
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
    for channel in range(spec.channels.bags.start, spec.channels.bags.stop):
        total, child = 0.0, forest.links[node].first
        while child != NONE:
            total += _cosine(forest.sums[child], forest.sums[node], WITH_PARENT, channel)
            child = forest.links[child].next
        count = emit(features, count, start + channel, total)
    return count


@inner
def _entity(features: np.ndarray, count: int, start: int, spec: FeatureSpec, forest: Forest, entity: int) -> int:
    """The root's bags never change, so the edge from an entity to the root depends on that entity alone."""
    for channel in range(spec.channels.bags.start, spec.channels.bags.stop):
        cosine = _cosine(forest.sums[entity], forest.sums[root(forest)], WITH_ROOT, channel)
        count = emit(features, count, start + channel, cosine)
    return count


EDGE = Potential("edge", bags=("edge",), merge=_merge, node=_node, entity=_entity, rooted=True)
