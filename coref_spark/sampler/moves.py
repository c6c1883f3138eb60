"""Proposals. Each prunes one subtree and offers places to graft it: first the one it came from, then the others.

To add a move, name it in `settings.choices.Move`, and give it a branch in `propose` that calls `_prune`, and then
`_offer` for each place. With one place, `_offer` takes the log of the Hastings ratio. Among several, at most
2 * `chain.candidates` + 1, the chain makes a Gibbs step, and each takes a log weight, as in `_offer_regrafts`. If
another move undoes yours, list the pair in `ChainSettings`. Only `regraft` is allowed under the `link` potential.

Add it to `CASES` in tests/sampler/test_moves.py, which checks each gain against rescoring from scratch. If it is not
symmetric, add it in tests/sampler/test_exactness.py too, which checks that the chain needs its ratio to sample the
right distribution.
"""

from typing import NamedTuple, get_args

import numpy as np

from coref_spark.kernels.compiler import inline, inner, int64
from coref_spark.kernels.forest import NONE, Forest, begin, moving_count, prune, root, top_of
from coref_spark.kernels.rng import Rng, below, uniform
from coref_spark.settings.choices import Move

MOVES = get_args(Move)
CREATE, DELETE, DOWN, UP = map(MOVES.index, ("create", "delete", "down", "up"))
REGRAFT, REASSIGN = map(MOVES.index, ("regraft", "reassign"))
PLACE = np.dtype([("target", "i8"), ("beside", "?"), ("log_hastings", "f8"), ("gain", "f8")], align=True)
EXPLORING = 0.1
"""The share of informed draws that are uniform, so that every tree can be reached."""
LEAVING = 0.1
"""The share of reassignments that offer a part an entity of its own."""


class Proposer(NamedTuple):
    moves: np.ndarray
    partners: np.ndarray
    """For each part, its likeliest partners. Proposals are uniform if there are none."""
    places: np.ndarray
    rng: Rng
    candidates: int
    binary: bool
    hastings: bool


@inner
def propose(proposer: Proposer, forest: Forest, node: int, move: int) -> tuple[int, int]:
    """The subtree that was pruned and the number of places offered: none, and nothing pruned, if it is illegal."""
    if move == REGRAFT or (move == REASSIGN and node < forest.parts):
        _prune(proposer, forest, node)
        return node, _offer_regrafts(proposer, forest) if move == REGRAFT else _offer_entity(proposer, forest)
    subtree, target, ratio = _local_move(forest, node, move, proposer.rng)
    if target == NONE:
        return node, 0
    _prune(proposer, forest, subtree)
    return subtree, _offer(proposer, 1, target, move == CREATE, np.log(ratio))


@inline
def _prune(proposer: Proposer, forest: Forest, subtree: int) -> None:
    begin(forest, subtree)
    target, beside = prune(forest, subtree)
    _offer(proposer, 0, target, beside, 0.0)


@inline
def _offer(proposer: Proposer, count: int, target: int, beside: bool, log_hastings: float) -> int:
    for place in proposer.places[: 0 if proposer.hastings else count]:
        if place.target == target and place.beside == beside:
            return count
    place = proposer.places[count]
    place.target, place.beside, place.log_hastings = target, beside, log_hastings * proposer.hastings
    return count + 1


@inline
def _local_move(forest: Forest, node: int, move: int, rng: Rng) -> tuple[int, int, float]:
    """One of the thesis's four: what moves, where to, and how much likelier the reverse is to be proposed."""
    link, parent = forest.links[node], int64(forest.links[node].parent)
    siblings = forest.links[parent].children - 1
    if move == DELETE:
        return int64(link.first), parent if link.children == 2 else NONE, 2 / (siblings + 1)
    if siblings < (1 if parent == root(forest) else 2):
        return node, NONE, 1.0
    if move == UP:
        above = int64(forest.links[parent].parent)
        return node, above, 1 / forest.links[above].children
    sibling = int64(forest.links[parent].first)
    for _ in range(below(rng, siblings) + 1):
        chosen = int64(forest.links[sibling].next) if sibling == node else sibling
        sibling = int64(forest.links[chosen].next)
    if move == CREATE:
        return node, chosen, siblings / 2
    return node, chosen if move == DOWN and chosen >= forest.parts else NONE, float(siblings)


@inline
def _offer_entity(proposer: Proposer, forest: Forest) -> int:
    """Singh's move: the pruned part goes straight under the entity of a part drawn at random, or stands alone."""
    leaves = uniform(proposer.rng) < LEAVING
    target = root(forest) if leaves else top_of(forest, below(proposer.rng, forest.parts))
    if target == NONE:
        return 1
    ratio = _entity_probability(forest, proposer.places[0].target) / _entity_probability(forest, target)
    return _offer(proposer, 1, target, target < forest.parts, np.log(ratio))


@inline
def _entity_probability(forest: Forest, entity: int) -> float:
    return LEAVING if entity == root(forest) else (1 - LEAVING) * max(forest.links[entity].children, 1) / forest.parts


@inline
def _offer_regrafts(proposer: Proposer, forest: Forest) -> int:
    """Draw places, among which the chain makes a Gibbs step.

    To stand alone is always on offer. The old place counts as one of the draws, and each is weighed against its
    probability of being drawn, which is what keeps the step exact.
    """
    origin, count = proposer.places[0], 1
    partners = proposer.partners[forest.moving[below(proposer.rng, moving_count(forest))]]
    if origin.target != root(forest):
        origin.log_hastings = _log_weight(proposer, forest, partners, origin.target)
        count = _offer(proposer, count, root(forest), False, 0.0)
    for _ in range(proposer.candidates + 1 - count):
        target = _draw(forest, partners, proposer.rng)
        beside = proposer.binary or uniform(proposer.rng) < 0.5
        top = NONE if target == NONE else top_of(forest, target)
        if top != NONE and (beside or target >= forest.parts):
            count = _offer(proposer, count, target, beside, _log_weight(proposer, forest, partners, target))
        if top != NONE and len(partners) and not proposer.hastings:
            count = _offer(proposer, count, top, proposer.binary or top < forest.parts, 0.0)
    return count


@inline
def _draw(forest: Forest, partners: np.ndarray, rng: Rng) -> int:
    """Any node, or one on the way up from a likely partner."""
    if not len(partners) or uniform(rng) < EXPLORING:
        return below(rng, root(forest))
    node = int64(partners[below(rng, len(partners))])
    depth = _depth(forest, node)
    for _ in range(below(rng, depth)):
        node = int64(forest.links[node].parent)
    return node if depth else NONE


@inline
def _log_weight(proposer: Proposer, forest: Forest, partners: np.ndarray, target: int) -> float:
    if not proposer.hastings:
        return 0.0
    probability = (EXPLORING if len(partners) else 1.0) / root(forest)
    for partner in partners:
        node = int64(partner)
        while node != NONE and node != target:
            node = int64(forest.links[node].parent)
        if node == target:
            probability += (1 - EXPLORING) / (len(partners) * _depth(forest, int64(partner)))
    return -np.log(proposer.candidates * probability * (1.0 if proposer.binary else 0.5))


@inline
def _depth(forest: Forest, node: int) -> int:
    """How many steps lead up to the root; 0 from within the pruned subtree."""
    depth = 0
    while node != NONE and node != root(forest):
        node, depth = int64(forest.links[node].parent), depth + 1
    return 0 if node == NONE else depth
