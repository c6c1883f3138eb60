"""What a graph's edges say of a merge. It is on whenever the layout has their fields, which follow `soft`.

Shared neighbours count mostly where the names are akin, since co-authors share theirs too. Sharing none tells only if
both sides have several.
"""

import numpy as np

from coref_spark.evidence.channels import AKIN
from coref_spark.kernels.compiler import inline, inner
from coref_spark.kernels.forest import COUNT, NORM
from coref_spark.scoring.features import NEGLIGIBLE, Potential, Shape, emit
from coref_spark.scoring.potentials.link.sides import matched

_OF_NEIGHBOURS = ("matched", "mean", "cosine", "cosine_alone")
SHARED = (
    *(f"{field}_{name}" for field in ("neighbours", "neighbour_names") for name in _OF_NEIGHBOURS),
    *("no_neighbour", "no_neighbour_by_degree", "edge_between", "edges_between", "same_as"),
)
_MATCHED, _MEAN, _COSINE, _COSINE_ALONE = range(_EACH := len(_OF_NEIGHBOURS))
_NONE, _NONE_BY_DEGREE, _EDGE, _EDGES, _SAME_AS = range(2 * _EACH, len(SHARED))
_MOST_DEGREE = 16.0
"""Beyond this, more neighbours make their absence no more telling."""


@inner
def _merge(
    features: np.ndarray, count: int, start: int, shape: Shape, left: np.ndarray, right: np.ndarray, dots: np.ndarray
) -> int:
    first, pairs = shape.channels.soft + 1, left[COUNT, 0] * right[COUNT, 0]
    smaller, degree = min(left[COUNT, 0], right[COUNT, 0]), min(left[COUNT, first], right[COUNT, first])
    akin, unmatched = np.sqrt(max(dots[AKIN], 0.0) / pairs), 1.0
    for field in range(2):
        dot = float(dots[first + field])
        if dot > NEGLIGIBLE:
            norms = left[NORM, first + field] * right[NORM, first + field]
            count = _neighbours(features, count, start + field * _EACH, akin, dot, smaller, pairs, norms)
            unmatched = min(unmatched, 1 - matched(dot, 1.0))
    if degree > 1.5:
        count = emit(features, count, start + _NONE, unmatched * (1 - 1 / degree))
        count = emit(features, count, start + _NONE_BY_DEGREE, unmatched * np.log(min(degree, _MOST_DEGREE)))
    if dots[first + 2] > 0.5:
        count = emit(features, count, start + _EDGE, 1.0)
        count = emit(features, count, start + _EDGES, min(dots[first + 2] / smaller, 1.0))
    return emit(features, count, start + _SAME_AS, 1.0 if dots[first + 3] > 0.5 else 0.0)


@inline
def _neighbours(
    features: np.ndarray, count: int, at: int, akin: float, dot: float, smaller: float, pairs: float, norms: float
) -> int:
    cosine = dot / np.sqrt(max(norms, dot * dot))
    count = emit(features, count, at + _MATCHED, akin * matched(dot, smaller))
    count = emit(features, count, at + _MEAN, akin * np.log(1 + dot / pairs))
    count = emit(features, count, at + _COSINE, akin * cosine)
    return emit(features, count, at + _COSINE_ALONE, cosine)


GRAPH = Potential("graph", shared=SHARED, against=SHARED[_NONE:_SAME_AS], merge=_merge)
