"""The thesis's node potential: minus the entropy of each bag. It alone reads the tokens of a node's bags."""

import numpy as np

from coref_spark.evidence.channels import FIELD_CHANNEL
from coref_spark.kernels.compiler import inline, inner
from coref_spark.kernels.forest import NONE, Forest, after, first_below
from coref_spark.scoring.features import Bags, FeatureSpec, Potential, emit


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
    for channel in range(spec.channels.bags.start, spec.channels.bags.stop):
        count = emit(features, count, start + channel, -entropy(forest, bags, node, channel))
    return count


@inner
def entropy(forest: Forest, bags: Bags, top: int, channel: int) -> float:
    total = weighted_logs = 0.0
    for clearing in range(2):
        node = first_below(forest, top)
        while node != NONE:
            start, end = _bag(forest, bags, node, channel)
            for token in bags.tokens[start:end]:
                slot = (token.id >> 1) & (len(bags.zeros) - 1)
                if not clearing:
                    bags.zeros[slot] += abs(token.weight)
                elif bags.zeros[slot] > 0:
                    total += bags.zeros[slot]
                    weighted_logs += bags.zeros[slot] * np.log(bags.zeros[slot])
                    bags.zeros[slot] = 0.0
            node = after(forest, node, top)
    return np.log(total) - weighted_logs / total if total else 0.0


@inline
def _bag(forest: Forest, bags: Bags, node: int, channel: int) -> tuple[int, int]:
    """Where a part's tokens start and end. Other nodes have none of their own."""
    if node >= forest.parts:
        return 0, 0
    bag = bags.members[node] * bags.fields + channel - FIELD_CHANNEL
    return bags.token_starts[bag], bags.token_starts[bag + 1]


ENTROPY = Potential("entropy", bags=("entropy",), node=_node, spelled_out=True)
