"""The potentials, and their kernels chained into one of each sort."""

from collections.abc import Callable
from typing import Any

import numpy as np

from coref_spark.kernels.compiler import inline
from coref_spark.scoring.features import FeatureSpec
from coref_spark.scoring.potentials.edge import EDGE
from coref_spark.scoring.potentials.entropy import ENTROPY
from coref_spark.scoring.potentials.graph import GRAPH
from coref_spark.scoring.potentials.link import LINK
from coref_spark.scoring.potentials.pairwise import PAIRWISE
from coref_spark.scoring.potentials.structure import STRUCTURE

POTENTIALS = (STRUCTURE, LINK, EDGE, ENTROPY, PAIRWISE, GRAPH)


@inline
def _nothing(features: np.ndarray, count: int, spec: FeatureSpec, arguments: tuple) -> int:
    return count


def _then(before: Callable[..., int], number: int, write: Callable[..., int]) -> Callable[..., int]:
    @inline
    def both(features: np.ndarray, count: int, spec: FeatureSpec, arguments: tuple) -> int:
        count = before(features, count, spec, arguments)
        return write(features, count, spec.starts[number], spec, *arguments) if spec.starts[number] >= 0 else count

    return both


def _chained(sort: str) -> Any:
    chain: Any = _nothing
    for number, potential in enumerate(POTENTIALS):
        chain = _then(chain, number, write) if (write := getattr(potential, sort)) else chain
    return chain


merge_features, node_features, entity_features = map(_chained, ("merge", "node", "entity"))
