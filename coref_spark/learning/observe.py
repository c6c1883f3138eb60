"""Ranked pairs of neighbouring states, noted while the search runs on labelled units.

The features come from the sampler's own scoring routines, which leave them in the scorer.
"""

from typing import NamedTuple

import numpy as np

from coref_spark.kernels.compiler import inline, inner, int64, kernel
from coref_spark.kernels.forest import COUNT, NONE, OVERLAP, cell, graft, measure, prune, root, top_of
from coref_spark.kernels.parts import Parts
from coref_spark.kernels.rng import Rng, below, uniform
from coref_spark.kernels.subtrees import TOP, UNUSED, Units
from coref_spark.learning.objective import Objective, count_entity, f1_after, merge_change, open_objective, shift
from coref_spark.sampler.chain import Schedule, choose_node, choose_place, new_proposer, offer, open_tree
from coref_spark.sampler.greedy import Search, best_entity, join, new_search, open_search
from coref_spark.sampler.moves import Proposer
from coref_spark.sampler.stars import RAYS, Stars, fill_star
from coref_spark.scoring.features import END
from coref_spark.scoring.gain import Scorer, pair_gain
from coref_spark.scoring.gram import Gram, clear, new_gram
from coref_spark.scoring.screen import new_screen
from coref_spark.scoring.tree import Tree, entity_gain, node_gain, path_start

PAIR = np.dtype([("gap", "f8"), *((name, "i8") for name in ("part", "other", "order", "end")), ("weight", "f8")])
"""`gap` is how much the objective prefers the better state, and `part` and `other` are a part from each side. `order`
is a random sort key, `end` is where the pair's features end, and `weight` is how many pairs it stands for."""
EASY, EASY_SHARE = 4.0, 0.05
"""Of the pairs that the model ranks rightly by this margin, only this share is kept."""


class RankedPairs(NamedTuple):
    """`features` are as in a Shard. `used` counts the pairs and the features, with any that did not fit."""

    features: np.ndarray
    pairs: np.ndarray
    used: np.ndarray
    numbers: np.ndarray
    """For each of the scorer's features, its number among those that are learned, or -1."""
    objective: Objective
    share: float
    rng: Rng


@inline
def _weight(ranked: RankedPairs, gain: float, gap: float, mentions: float) -> float:
    """The weight of a pair of states, or 0 if it is passed over."""
    share = min(1.0, ranked.share * np.sqrt(mentions) * (EASY_SHARE if gain * np.sign(gap) > EASY else 1.0))
    return np.sqrt(mentions) / share if abs(gap) > 1e-13 and abs(gain) < 1e9 and uniform(ranked.rng) < share else 0.0


@inner
def _keep_node(ranked: RankedPairs, scorer: Scorer, sign: float) -> None:
    """Copy the features that were last scored, and close them with END and the `sign`."""
    for feature in scorer.function.features:
        ends = feature.index == END
        if ends or ranked.numbers[feature.index] >= 0:
            token = ranked.features[min(ranked.used[1], len(ranked.features) - 1)]
            token.id, token.weight = (END, sign) if ends else (ranked.numbers[feature.index], feature.value)
            ranked.used[1] += 1
        if ends:
            return


@inline
def _keep_pair(ranked: RankedPairs, gap: float, weight: float, part: int, other: int) -> None:
    pair, ranked.used[0] = ranked.pairs[min(ranked.used[0], len(ranked.pairs) - 1)], ranked.used[0] + 1
    pair.gap, pair.weight, pair.part, pair.other = abs(gap), weight, part, other
    pair.order, pair.end = ranked.rng[0], ranked.used[1]


@inner
def _note_merge(ranked: RankedPairs, gram: Gram, scorer: Scorer, one: int, other: int, parts: tuple[int, int]) -> None:
    left, right = gram.sums[one], gram.sums[other]
    change = merge_change(ranked.objective, left, right, gram.dots[cell(one, other)])
    gap = f1_after(ranked.objective, change) - f1_after(ranked.objective, (0.0, 0.0))
    gain = pair_gain(gram, scorer, one, other) if gap else 0.0
    weight = _weight(ranked, gain, gap, min(left[COUNT, 0], right[COUNT, 0]))
    if weight:
        _keep_node(ranked, scorer, np.sign(gap))
        _keep_pair(ranked, gap, weight * _discount(ranked, left, right), parts[0], parts[1])


@inline
def _discount(ranked: RankedPairs, left: np.ndarray, right: np.ndarray) -> float:
    """A wrong merge is seen if either entity is labelled: twice as often as a right one, whose sides are one entity."""
    label = ranked.objective.label
    return 1 - abs(left[COUNT, label] / left[COUNT, 0] - right[COUNT, label] / right[COUNT, 0]) / 2


@inline
def _open(ranked: RankedPairs, gram: Gram, groups: int, seed: int) -> None:
    ranked.rng[0] = seed
    open_objective(ranked.objective, gram, groups)
    for group in range(groups):
        if gram.sums[group, COUNT, 0]:
            count_entity(ranked.objective, gram.sums[group])


@kernel
def observe_greedy(
    parts: Parts,
    units: Units,
    scorer: Scorer,
    shortlist: int,
    seeds: np.ndarray,
    rivals: np.ndarray,
    ranked: RankedPairs,
) -> None:
    """As `merge_greedily`. Note each merge, one that it passes over, and the best that it leaves for each entity."""
    search = new_search(parts, units.members, units.starts, scorer, shortlist)
    firsts = np.empty(len(search.entities), np.int64)
    for unit in range(len(seeds)):
        first, end = units.starts[unit], units.starts[unit + 1]
        members, parent = units.members[first:end], units.parent[2 * first : 2 * end]
        count = open_search(search, parts, members, parent)
        for part in range(len(members)):
            firsts[search.groups[part]] = members[part]
        _open(ranked, search.gram, count, seeds[unit])
        _follow_search(ranked, search, count, firsts, parent, units.score[2 * first : 2 * end], rivals[2 * first :])


@inner
def _follow_search(
    ranked: RankedPairs,
    search: Search,
    count: int,
    firsts: np.ndarray,
    parent: np.ndarray,
    score: np.ndarray,
    rivals: np.ndarray,
) -> None:
    gram, merging = search.gram, True
    for _ in range(count):
        one = best_entity(search, count)
        if one == NONE:
            return
        partner, drawn = search.entities[one].partner, below(ranked.rng, count)
        merging = merging and search.entities[one].bound > 0
        for other in (partner, drawn if drawn != partner else one):
            if other != one and search.entities[other].node != NONE:
                _note_merge(ranked, gram, search.scorer, one, other, (firsts[one], firsts[other]))
        if merging:
            change = merge_change(ranked.objective, gram.sums[one], gram.sums[partner], gram.dots[cell(one, partner)])
            shift(ranked.objective, change, 1.0)
            join(search, count, one, parent, score)
        else:
            rivals[search.entities[one].node], search.entities[one].bound = search.entities[one].bound, -np.inf


@kernel
def observe_stars(parts: Parts, stars: Stars, scorer: Scorer, seeds: np.ndarray, ranked: RankedPairs) -> None:
    """Note the merges that are scored when super-entities are sampled."""
    gram, scratch = (
        new_gram(parts, stars.members, stars.starts, scorer.spec.channels),
        np.empty((2, RAYS + 1), np.int64),
    )
    for star in range(len(seeds)):
        members = stars.members[stars.starts[star] : stars.starts[star + 1]]
        clear(gram, len(members))
        places = scratch[1, 1 : 1 + fill_star(gram, parts, stars, star, scratch)]
        _open(ranked, gram, len(members), seeds[star])
        for place in places:
            _note_merge(ranked, gram, scorer, place, 0, (members[place], members[0]))


@kernel
def observe_chains(
    parts: Parts, units: Units, scorer: Scorer, schedule: Schedule, seeds: np.ndarray, walks: bool, ranked: RankedPairs
) -> None:
    """Rank each step's state against its best proposal. Unless the chain `walks`, every step starts from one tree."""
    gram = new_gram(parts, units.members, units.starts, scorer.spec.channels)
    screen, zeros = new_screen(scorer, len(gram.sums)), np.zeros(1 << 20 if scorer.spec.spelled_out else 0)
    for unit in range(len(seeds)):
        first, end = units.starts[unit], units.starts[unit + 1]
        if end - first > 1:
            tree = open_tree(parts, units.members[first:end], units.parent[2 * first : 2 * end], gram, scorer, zeros)
            ranked.rng[0] = seeds[unit] + 1
            open_objective(ranked.objective, gram, end - first)
            _follow_chain(ranked, tree, new_proposer(tree, gram, screen, schedule, seeds[unit]), schedule, walks)


@inner
def _follow_chain(ranked: RankedPairs, tree: Tree, proposer: Proposer, schedule: Schedule, walks: bool) -> None:
    forest = tree.forest
    for node in range(root(forest)):
        if forest.links[node].parent == root(forest):
            count_entity(ranked.objective, forest.sums[node])
    for temperature in schedule.temperatures:
        for number in range(root(forest)):
            subtree, count, move = offer(tree, proposer, choose_node(forest, proposer, number))
            if count:
                places = proposer.places[:count]
                shift(ranked.objective, _graft_change(ranked, tree, subtree, places[0].target), -1.0)
                _note_step(ranked, tree, subtree, places)
                chosen = places[choose_place(places, move, temperature, proposer) if walks else 0]
                shift(ranked.objective, _graft_change(ranked, tree, subtree, chosen.target), 1.0)
                graft(forest, subtree, chosen.target, chosen.beside)


@inner
def _note_step(ranked: RankedPairs, tree: Tree, subtree: int, places: np.ndarray) -> None:
    now, best, gap = f1_after(ranked.objective, _graft_change(ranked, tree, subtree, places[0].target)), 0, 0.0
    for index in range(1, len(places)):
        change = f1_after(ranked.objective, _graft_change(ranked, tree, subtree, places[index].target)) - now
        if abs(change) > 1e-13 and (best == 0 or places[index].gain > places[best].gain):
            best, gap = index, change
    weight = _weight(ranked, places[best].gain - places[0].gain, gap, tree.forest.sums[subtree, COUNT, 0])
    if weight:
        _keep_graft(ranked, tree, subtree, places[best].target, places[best].beside, np.sign(gap))
        _keep_graft(ranked, tree, subtree, places[0].target, places[0].beside, -np.sign(gap))
        part = tree.bags.members[tree.forest.moving[0]]
        _keep_pair(ranked, gap, weight, part, part)


@inner
def _keep_graft(ranked: RankedPairs, tree: Tree, subtree: int, target: int, beside: bool, sign: float) -> None:
    """Keep the features of the nodes that `graft_gain` scores."""
    start = path_start(tree.forest, target, beside)
    if start != NONE:
        _keep_path(ranked, tree, start, -sign)
    graft(tree.forest, subtree, target, beside)
    _keep_path(ranked, tree, subtree, sign)
    prune(tree.forest, subtree)


@inner
def _keep_path(ranked: RankedPairs, tree: Tree, node: int, sign: float) -> None:
    while tree.forest.links[node].parent != root(tree.forest):
        node = int64(tree.forest.links[node].parent)
        node_gain(tree, node)
        _keep_node(ranked, tree.scorer, sign)
    entity_gain(tree, node)
    _keep_node(ranked, tree.scorer, sign)


@inner
def _graft_change(ranked: RankedPairs, tree: Tree, subtree: int, target: int) -> tuple[float, float]:
    if target == root(tree.forest):
        return 0.0, 0.0
    measure(tree.forest, target)
    entity = tree.forest.sums[top_of(tree.forest, target)]
    return merge_change(ranked.objective, entity, tree.forest.sums[subtree], entity[OVERLAP])


@kernel
def flatten(units: Units) -> None:
    """Hang every part directly under its entity, as the thesis's true tree does."""
    for unit in range(len(units.starts) - 1):
        parent = units.parent[2 * units.starts[unit] : 2 * units.starts[unit + 1]]
        for part in range(len(parent) // 2):
            while parent[part] != TOP and parent[parent[part]] != TOP:
                parent[part] = parent[parent[part]]
        for node in range(len(parent) // 2, len(parent)):
            parent[node] = TOP if parent[node] == TOP else UNUSED
