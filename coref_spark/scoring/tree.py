"""The score of a tree, for inference and for learning: a sum over its nodes, and a sum over its entities.

Moves know nothing of the potentials: they are scored by making them, reading the nodes above, and taking them back.
"""

from typing import NamedTuple

import numpy as np

from coref_spark.kernels.compiler import inline, inner, int64
from coref_spark.kernels.forest import NONE, NORM, Forest, graft, pairs_across, prune, root
from coref_spark.scoring.features import END, Bags
from coref_spark.scoring.gain import Scorer, agreement_terms, evaluate, merge_gain, rule_terms
from coref_spark.scoring.potentials import POTENTIALS, entity_features, node_features
from coref_spark.scoring.potentials.edge import EDGE
from coref_spark.scoring.potentials.entropy import entropy
from coref_spark.scoring.potentials.pairwise import PAIRWISE

_EDGE, _PAIRWISE = POTENTIALS.index(EDGE), POTENTIALS.index(PAIRWISE)


class Tree(NamedTuple):
    forest: Forest
    scorer: Scorer
    bags: Bags
    across: np.ndarray
    """Scratch space for the dot products across a node's children."""
    dots: np.ndarray
    """The same as float32, as a Gram has them, so that `merge_gain` is compiled once."""


@inner
def node_gain(tree: Tree, node: int) -> float:
    """A node with two children is a merge. Its features, with any that only a tree shows, are left in the scorer."""
    forest, spec, function = tree.forest, tree.scorer.spec, tree.scorer.function
    link, count = forest.links[node], 0
    _measure_across(tree, node)
    if link.children == 2:
        gain = merge_gain(tree.scorer, forest.sums[link.first], forest.sums[forest.links[link.first].next], tree.dots)
        if not spec.spelled_out:
            return gain
        while function.features[count].index != END:
            count += 1
    count = node_features(function.features, count, spec, (forest, tree.bags, node, tree.across))
    return evaluate(function, count) + _rules(tree, node) + spec.bonus


@inner
def entity_gain(tree: Tree, entity: int) -> float:
    function = tree.scorer.function
    return evaluate(function, entity_features(function.features, 0, tree.scorer.spec, (tree.forest, entity)))


@inline
def _measure_across(tree: Tree, node: int) -> None:
    forest, across, child = tree.forest, tree.across, tree.forest.links[node].first
    for channel in range(len(across)):
        across[channel] = forest.sums[node, NORM, channel] / 2
    while child != NONE:
        for channel in range(len(across)):
            across[channel] -= forest.sums[child, NORM, channel] / 2
        child = forest.links[child].next
    for channel in range(len(across)):
        tree.dots[channel] = across[channel]


@inline
def _rules(tree: Tree, node: int) -> float:
    channels = tree.scorer.spec.channels
    score = rule_terms(channels, tree.across)
    for channel in range(channels.agree.start, channels.agree.stop):
        score += agreement_terms(pairs_across(tree.forest, node, channel), tree.across[channel])
    return score


@inner
def _path_gain(tree: Tree, node: int) -> float:
    """All that depends on what is under a node: the nodes above it, and its entity."""
    score, top = 0.0, root(tree.forest)
    while tree.forest.links[node].parent != top:
        node = int64(tree.forest.links[node].parent)
        score += node_gain(tree, node)
    return score + entity_gain(tree, node)


@inline
def path_start(forest: Forest, target: int, beside: bool) -> int:
    """A node whose way up is all that a graft at this place changes, or NONE if it changes nothing."""
    return NONE if target == root(forest) else target if beside else int64(forest.links[target].first)


@inner
def graft_gain(tree: Tree, subtree: int, target: int, beside: bool) -> float:
    """What the score gains if the pruned subtree is grafted at a place. The tree is left as it was."""
    start = path_start(tree.forest, target, beside)
    before = 0.0 if start == NONE else _path_gain(tree, start)
    graft(tree.forest, subtree, target, beside)
    gain = _path_gain(tree, subtree) - before
    prune(tree.forest, subtree)
    return gain


@inner
def goodness(tree: Tree, node: int, entropy_weights: np.ndarray) -> float:
    """What selection ranks a node by: its mean potential, or minus its entropy if `entropy_weights` are given."""
    forest, spec, score = tree.forest, tree.scorer.spec, 0.0
    if len(entropy_weights):
        for channel in range(spec.channels.bags.start, spec.channels.bags.stop):
            score -= entropy_weights[channel] * entropy(forest, tree.bags, node, channel)
        return score
    gain = node_gain(tree, node)
    if spec.binary:
        return gain - spec.bonus
    score = _rules(tree, node) + _potential_gain(tree.scorer, _EDGE) / forest.links[node].children
    return score + _potential_gain(tree.scorer, _PAIRWISE) / (2 * pairs_across(forest, node, 0))


@inline
def _potential_gain(scorer: Scorer, number: int) -> float:
    """One potential's part of what was last scored."""
    start, stop, total = scorer.spec.starts[number], len(scorer.function.weights), 0.0
    for other in scorer.spec.starts:
        stop = other if start < other < stop else stop
    for feature in scorer.function.features:
        if feature.index == END:
            break
        total += scorer.function.weights[feature.index] * feature.value * (0 <= start <= feature.index < stop)
    return total
