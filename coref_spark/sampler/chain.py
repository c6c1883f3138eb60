"""Metropolis-Hastings over the tree of each unit."""

from typing import NamedTuple

import numpy as np

from coref_spark.kernels.bags import keep_best
from coref_spark.kernels.compiler import allocating, inline, inner, kernel
from coref_spark.kernels.forest import COUNT, Forest, cell, graft, in_tree, new_forest, root, store, top_of
from coref_spark.kernels.parts import Parts
from coref_spark.kernels.rng import below, gumbel, uniform
from coref_spark.kernels.subtrees import Units
from coref_spark.sampler.moves import PLACE, REGRAFT, Proposer, propose
from coref_spark.scoring.features import Bags
from coref_spark.scoring.gain import Scorer
from coref_spark.scoring.gram import Gram, fill, new_gram
from coref_spark.scoring.screen import Screen, describe, likeness, new_screen
from coref_spark.scoring.tree import Tree, goodness, graft_gain

PARTNERS = 4
PROPOSED, ACCEPTED, SWEEPS = range(3)


class Schedule(NamedTuple):
    """`settings.chain` for the kernels."""

    moves: np.ndarray
    temperatures: np.ndarray
    """One for each sweep."""
    tolerance: float
    patience: int
    candidates: int
    informed: bool
    hastings: bool
    entropy_weights: np.ndarray
    """Empty, unless selection is by entropy."""


@kernel
def run_chains(parts: Parts, units: Units, scorer: Scorer, schedule: Schedule, seeds: np.ndarray) -> np.ndarray:
    """Sample each unit in place, and return its counts of PROPOSED and ACCEPTED places and of SWEEPS."""
    gram = new_gram(parts, units.members, units.starts, scorer.spec.channels)
    screen, counts = new_screen(scorer, len(gram.sums)), np.zeros((len(seeds), 3), np.int64)
    zeros = np.zeros(1 << 20 if scorer.spec.spelled_out or len(schedule.entropy_weights) else 0)
    for unit in range(len(seeds)):
        first, end = units.starts[unit], units.starts[unit + 1]
        parent, score = units.parent[2 * first : 2 * end], units.score[2 * first : 2 * end]
        if end - first > 1:
            tree = open_tree(parts, units.members[first:end], parent, gram, scorer, zeros)
            anneal(tree, new_proposer(tree, gram, screen, schedule, seeds[unit]), schedule, counts[unit])
            store(tree.forest, parent)
            for node in range(end - first, root(tree.forest)):
                if in_tree(tree.forest, node):
                    score[node] = goodness(tree, node, schedule.entropy_weights)
    return counts


@inner
def anneal(tree: Tree, proposer: Proposer, schedule: Schedule, counts: np.ndarray) -> None:
    """Sweep at falling temperatures, until `patience` sweeps in a row have hardly changed the score."""
    calm = 0
    for temperature in schedule.temperatures:
        change = 0.0
        for number in range(root(tree.forest)):
            change += abs(step(tree, proposer, choose_node(tree.forest, proposer, number), temperature, counts))
        counts[SWEEPS] += 1
        calm = calm + 1 if change <= schedule.tolerance * tree.forest.parts else 0
        if calm == schedule.patience:
            return


@inline
def choose_node(forest: Forest, proposer: Proposer, number: int) -> int:
    """An informed search visits each node in turn; otherwise one is drawn, as exactness needs."""
    in_turn = proposer.partners.shape[1] > 0 and not proposer.hastings
    return number if in_turn else below(proposer.rng, root(forest))


@inner
def step(tree: Tree, proposer: Proposer, node: int, temperature: float, counts: np.ndarray) -> float:
    """Propose a move of one node, make it or not, and return what the score gained."""
    subtree, count, move = offer(tree, proposer, node)
    if not count:
        return 0.0
    places = proposer.places[:count]
    chosen = choose_place(places, move, temperature, proposer)
    graft(tree.forest, subtree, places[chosen].target, places[chosen].beside)
    counts[PROPOSED] += len(places) - 1
    counts[ACCEPTED] += chosen > 0
    return places[chosen].gain - places[0].gain


@inline
def offer(tree: Tree, proposer: Proposer, node: int) -> tuple[int, int, int]:
    """Draw a move and score its places. Unless there are none, the subtree is left pruned."""
    if not in_tree(tree.forest, node):
        return node, 0, 0
    move = proposer.moves[below(proposer.rng, len(proposer.moves))]
    subtree, count = propose(proposer, tree.forest, node, move)
    for place in proposer.places[:count]:
        place.gain = graft_gain(tree, subtree, place.target, place.beside)
    return subtree, count, move


@inline
def choose_place(places: np.ndarray, move: int, temperature: float, proposer: Proposer) -> int:
    if move != REGRAFT and len(places) == 2:
        log_ratio = (places[1].gain - places[0].gain) / temperature + places[1].log_hastings
        return int(np.log(uniform(proposer.rng)) < log_ratio)
    chosen, best = 0, -np.inf
    for index in range(len(places)):
        drawn = (places[index].gain - places[0].gain) / temperature + places[index].log_hastings + gumbel(proposer.rng)
        if drawn > best:
            chosen, best = index, drawn
    return chosen


@allocating
def open_tree(
    parts: Parts, members: np.ndarray, parent: np.ndarray, gram: Gram, scorer: Scorer, zeros: np.ndarray
) -> Tree:
    fill(gram, parts, members, np.arange(len(members)))
    forest = new_forest(parent, gram.sums[:, COUNT], gram.dots, scorer.spec.rooted)
    bags = Bags(members, parts.token_starts, parts.tokens, parts.bags.shape[1], zeros)
    return Tree(forest, scorer, bags, np.empty(gram.dots.shape[1]), np.empty(gram.dots.shape[1], np.float32))


@allocating
def new_proposer(tree: Tree, gram: Gram, screen: Screen, schedule: Schedule, seed: int) -> Proposer:
    count = tree.forest.parts
    partners = np.empty((count, PARTNERS * schedule.informed), np.int32)
    if schedule.informed:
        _index_partners(tree, gram, screen, partners, np.full((count, PARTNERS), -np.inf), np.empty(count, np.int64))
    places, rng = np.empty(2 * schedule.candidates + 2, PLACE), np.full(1, seed)
    return Proposer(
        schedule.moves, partners, places, rng, schedule.candidates, tree.scorer.spec.binary, schedule.hastings
    )


@inner
def _index_partners(
    tree: Tree, gram: Gram, screen: Screen, partners: np.ndarray, scores: np.ndarray, tops: np.ndarray
) -> None:
    """Each part's likeliest partner in its own entity, then those in the others. Where it has none, it lists itself."""
    for part in range(len(tops)):
        describe(screen, tree.scorer, part, gram.sums[part])
        tops[part] = top_of(tree.forest, part)
        for place in range(PARTNERS):
            partners[part, place] = part
        for other in range(part):
            score = likeness(screen, tree.scorer, gram.sums, part, other, gram.dots[cell(part, other)])
            first, end = (0, 1) if tops[part] == tops[other] else (1, PARTNERS)
            keep_best(partners[part, first:end], scores[part, first:end], other, score)
            keep_best(partners[other, first:end], scores[other, first:end], part, score)
