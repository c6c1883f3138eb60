"""The score of a tree, for inference and for learning: a sum over its nodes, and a sum over its entities.

A potential's terms are in `potentials/`, and are called from `node_terms` or `entity_terms`. Moves know nothing of
them: they are scored by making them, reading the nodes above, and taking them back.
"""

from typing import NamedTuple

import numpy as np

from coref_spark.evidence.channels import FIELD_CHANNEL
from coref_spark.kernels.compiler import inline, inner, int64
from coref_spark.kernels.forest import COUNT, NONE, NORM, WITH_PARENT, WITH_ROOT, Forest, cell, graft, prune, root
from coref_spark.scoring.gram import Gram
from coref_spark.scoring.potentials.edge import edge_terms, sibling_terms
from coref_spark.scoring.potentials.entropy import Bags, entropy, entropy_terms
from coref_spark.scoring.potentials.link import link_terms
from coref_spark.scoring.potentials.pairwise import pairwise_terms
from coref_spark.scoring.potentials.rules import agreement_terms, rule_terms
from coref_spark.scoring.potentials.structure import structure_terms
from coref_spark.scoring.terms import BY_CHANCE, Scorer, position


class Tree(NamedTuple):
    forest: Forest
    scorer: Scorer
    bags: Bags
    across: np.ndarray
    """Scratch space for the dot products across a node's children."""


@inner
def node_terms(tree: Tree, node: int, sign: float) -> float:
    forest, scorer = tree.forest, tree.scorer
    link, sums = forest.links[node], forest.sums
    score = structure_terms(scorer, link.children, sums[node, COUNT, 0], sign) + scorer.shape.bonus
    score += _measure_across(tree, node)
    if scorer.shape.link:
        score += link_terms(scorer, sums[link.first], sums[forest.links[link.first].next], tree.across, sign)
    if scorer.shape.entropy:
        score += entropy_terms(scorer, forest, tree.bags, node, sign)
    child = link.first if scorer.shape.edge else NONE
    while child != NONE:
        score += edge_terms(scorer, sums[child], sums[node], sums[child, WITH_PARENT], sign)
        child = forest.links[child].next
    return score


@inline
def entity_terms(tree: Tree, entity: int, sign: float) -> float:
    """The root's bags never change, so the edge from an entity to the root depends on that entity alone."""
    sums, score = tree.forest.sums[entity], 0.0
    if tree.scorer.shape.edge:
        score += edge_terms(tree.scorer, sums, tree.forest.sums[root(tree.forest)], sums[WITH_ROOT], sign)
    if tree.scorer.shape.pairwise:
        score += pairwise_terms(tree.scorer, sums[NORM], sums[COUNT, 0] ** 2, 1.0, sign)
    return score


@inline
def _measure_across(tree: Tree, node: int) -> float:
    """Fill in `across`, and return the terms of the constraints, which depend on nothing else."""
    forest, shape, across, score = tree.forest, tree.scorer.shape, tree.across, 0.0
    child = forest.links[node].first
    for channel in range(len(across)):
        across[channel] = forest.sums[node, NORM, channel] / 2
    while child != NONE:
        for channel in range(len(across)):
            across[channel] -= forest.sums[child, NORM, channel] / 2
        child = forest.links[child].next
    for channel in range(shape.soft + 1, shape.label):
        score += agreement_terms(_pairs_across(forest, node, channel), across[channel])
    return score + rule_terms(tree.scorer, across)


@inline
def _pairs_across(forest: Forest, node: int, channel: int) -> float:
    pairs, child = forest.sums[node, COUNT, channel] ** 2, forest.links[node].first
    while child != NONE:
        pairs, child = pairs - forest.sums[child, COUNT, channel] ** 2, forest.links[child].next
    return pairs / 2


@inner
def path_terms(tree: Tree, node: int, sign: float) -> float:
    """The terms that depend on what is under a node: those of the nodes above it, and of its entity."""
    score, top = 0.0, root(tree.forest)
    while tree.forest.links[node].parent != top:
        node = tree.forest.links[node].parent
        score += node_terms(tree, node, sign)
    return score + entity_terms(tree, node, sign)


@inner
def graft_gain(tree: Tree, subtree: int, target: int, beside: bool, sign: float) -> float:
    """What the score gains if the pruned subtree is grafted at a place. The tree is left as it was."""
    before = 0.0
    if target != root(tree.forest):
        before = path_terms(tree, target if beside else int64(tree.forest.links[target].first), -sign)
    graft(tree.forest, subtree, target, beside)
    gain = path_terms(tree, subtree, sign) - before
    prune(tree.forest, subtree)
    return gain


@inner
def join_score(scorer: Scorer, left: np.ndarray, right: np.ndarray, dots: np.ndarray, sign: float) -> float:
    """The score of a new node over two entities, without the root's edges and entropy, which need the whole tree."""
    shape, sizes = scorer.shape, (left[COUNT, 0], right[COUNT, 0])
    score = structure_terms(scorer, 2, sizes[0] + sizes[1], sign) + rule_terms(scorer, dots) + shape.bonus
    for channel in range(shape.soft + 1, shape.label):
        score += agreement_terms(left[COUNT, channel] * right[COUNT, channel], dots[channel])
    if shape.link:
        score += link_terms(scorer, left, right, dots, sign)
    if shape.pairwise:
        score += pairwise_terms(scorer, dots, sizes[0] * sizes[1], 2.0, sign)
    if shape.edge:
        score += sibling_terms(scorer, left, right, dots, sign)
    return score


@inline
def pair_score(gram: Gram, scorer: Scorer, one: int, other: int, sign: float) -> float:
    return join_score(scorer, gram.sums[one], gram.sums[other], gram.dots[cell(one, other)], sign)


@inner
def goodness(tree: Tree, node: int, by_entropy: bool) -> float:
    """What selection ranks a node by: its mean potential, or less its entropy, with fields weighted as in the model."""
    forest, scorer, score = tree.forest, tree.scorer, 0.0
    if by_entropy:
        total = 0.0
        for channel in range(FIELD_CHANNEL + 1, scorer.shape.apart):
            weight = 0.0
            for index in range(position(channel, 0), position(channel, BY_CHANCE)):
                weight += max(scorer.weights[index], 0.0)
            score, total = score - weight * entropy(forest, tree.bags, node, channel), total + weight
        return score / total if total else 0.0
    if scorer.shape.link:
        return node_terms(tree, node, 0.0) - scorer.shape.bonus
    score, child = _measure_across(tree, node), forest.links[node].first
    if scorer.shape.pairwise:
        pairs = _pairs_across(forest, node, 0)
        score += pairwise_terms(scorer, tree.across, pairs, 1 / pairs, 0.0)
    while scorer.shape.edge and child != NONE:
        sums = forest.sums[child]
        score += edge_terms(scorer, sums, forest.sums[node], sums[WITH_PARENT], 0.0) / forest.links[node].children
        child = forest.links[child].next
    return score
