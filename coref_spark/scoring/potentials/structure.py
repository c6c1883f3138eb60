"""The thesis's four regularisers. Each is a sum over the nodes between the root and the leaves."""

from coref_spark.kernels.compiler import inline
from coref_spark.scoring.terms import REGULARISERS, Scorer, term

NODE_COUNT, LEAF_DEPTH, CHILD_DISTANCE, CHILD_RANGE = range(len(REGULARISERS))


@inline
def structure_terms(scorer: Scorer, children: int, mentions: float, sign: float) -> float:
    """The features are the negatives of the statistics, so that a positive weight is a penalty."""
    shape = scorer.shape
    return (
        term(scorer, NODE_COUNT, -1.0, sign)
        + term(scorer, LEAF_DEPTH, -mentions * shape.depth_scale, sign)
        + term(scorer, CHILD_DISTANCE, -1.0 * abs(children - shape.children), sign)
        + term(scorer, CHILD_RANGE, 0.0 if shape.fewest <= children <= shape.most else -1.0, sign)
    )
