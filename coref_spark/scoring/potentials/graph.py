"""What a graph's edges say of a merge. It is on whenever the layout has their fields, which follow `soft`.

Shared neighbours count only as far as the names are compatible, since co-authors share theirs too. They are counted and
not compared by a cosine, which is 1 for two nodes whose only neighbour is the one that everyone has. Sharing none does
not count against a merge, because that splits prolific authors.
"""

import numpy as np

from coref_spark.evidence.channels import COMPATIBLE
from coref_spark.kernels.compiler import inner
from coref_spark.kernels.forest import COUNT
from coref_spark.scoring.features import NEGLIGIBLE, FeatureSpec, Potential, emit
from coref_spark.scoring.potentials.link.sides import matched

SHARED = (
    *(f"{field}_{name}" for field in ("neighbours", "neighbour_names") for name in ("matched", "mean")),
    *("edge_between", "same_as"),
)
_EDGE, _SAME_AS = 4, 5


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
    first, pairs = spec.channels.soft + 1, left[COUNT, 0] * right[COUNT, 0]
    smaller, compatible = min(left[COUNT, 0], right[COUNT, 0]), np.sqrt(max(dots[COMPATIBLE], 0.0) / pairs)
    for field in range(2):
        dot = float(dots[first + field])
        if dot > NEGLIGIBLE:
            count = emit(features, count, start + 2 * field, compatible * matched(dot, smaller))
            count = emit(features, count, start + 2 * field + 1, compatible * np.log(1 + dot / pairs))
    count = emit(features, count, start + _EDGE, 1.0 if dots[first + 2] > 0.5 else 0.0)
    return emit(features, count, start + _SAME_AS, 1.0 if dots[first + 3] > 0.5 else 0.0)


GRAPH = Potential("graph", shared=SHARED, against=("edge_between",), merge=_merge)
