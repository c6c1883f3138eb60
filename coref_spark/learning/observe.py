"""Ranked pairs of neighbouring states, noted while the search runs on labelled units.

The features come from the sampler's own scoring routines, called with a sign.
"""

from typing import NamedTuple

import numpy as np

from coref_spark.kernels.compiler import inline, inner, kernel
from coref_spark.kernels.forest import COUNT, NONE, OVERLAP, cell, graft, measure, root, top_of
from coref_spark.kernels.parts import Parts
from coref_spark.kernels.rng import Rng, below, uniform
from coref_spark.kernels.subtrees import TOP, UNUSED, Units
from coref_spark.learning.objective import Objective, count_entity, f1_after, merge_change, open_objective, shift
from coref_spark.sampler.chain import Schedule, choose_node, choose_place, new_proposer, offer, open_tree
from coref_spark.sampler.greedy import Search, best_entity, join, new_search, open_search
from coref_spark.sampler.moves import Proposer
from coref_spark.sampler.supers import compared, fill_panel
from coref_spark.scoring.gram import Gram, new_gram
from coref_spark.scoring.terms import Scorer
from coref_spark.scoring.tree import Tree, graft_gain, pair_score

NOTE = np.dtype([("gap", "f8"), ("weight", "f8"), ("part", "i8"), ("other", "i8"), ("order", "i8")])
"""How much better the objective finds the better state; how many pairs this stands for; a part from each side."""
EASY, EASY_SHARE = 4.0, 0.05
"""Of the pairs that the model ranks rightly by this margin, only this share is kept."""


class RankedPairs(NamedTuple):
    """Each row of `features` is the better state's less the worse's. Whatever does not fit is only counted."""

    features: np.ndarray
    notes: np.ndarray
    used: np.ndarray
    positions: np.ndarray
    objective: Objective
    share: float
    rng: Rng


@inline
def _weight(notes: RankedPairs, gain: float, gap: float, mentions: float) -> float:
    """The weight of a pair of states, or 0 if it is passed over."""
    share = min(1.0, notes.share * np.sqrt(mentions) * (EASY_SHARE if gain * np.sign(gap) > EASY else 1.0))
    return np.sqrt(mentions) / share if abs(gap) > 1e-13 and abs(gain) < 1e9 and uniform(notes.rng) < share else 0.0


@inner
def _write(notes: RankedPairs, scorer: Scorer, gap: float, weight: float, part: int, other: int) -> None:
    row, notes.used[0] = notes.used[0], notes.used[0] + 1
    if row < len(notes.notes):
        for column in range(len(notes.positions)):
            notes.features[row, column] = scorer.features[notes.positions[column]]
        note = notes.notes[row]
        note.gap, note.weight, note.part, note.other, note.order = abs(gap), weight, part, other, notes.rng[0]
    for index in range(len(scorer.features)):
        scorer.features[index] = 0.0


@inner
def _note_merge(
    notes: RankedPairs, gram: Gram, scorer: Scorer, one: int, other: int, parts: tuple[int, int], gain: float
) -> None:
    left, right = gram.sums[one], gram.sums[other]
    change = merge_change(notes.objective, left, right, gram.dots[cell(one, other)])
    gap = f1_after(notes.objective, change) - f1_after(notes.objective, (0.0, 0.0))
    weight = _weight(notes, gain, gap, min(left[COUNT, 0], right[COUNT, 0]))
    if weight:
        pair_score(gram, scorer, one, other, np.sign(gap))
        _write(notes, scorer, gap, weight * _discount(notes, left, right), parts[0], parts[1])


@inline
def _discount(notes: RankedPairs, left: np.ndarray, right: np.ndarray) -> float:
    """A wrong merge is seen if either entity is labelled: twice as often as a right one, whose sides are one entity."""
    label = notes.objective.label
    return 1 - abs(left[COUNT, label] / left[COUNT, 0] - right[COUNT, label] / right[COUNT, 0]) / 2


@inline
def _open(notes: RankedPairs, gram: Gram, groups: int, seed: int) -> None:
    notes.rng[0] = seed
    open_objective(notes.objective, gram, groups)
    for group in range(groups):
        if gram.sums[group, COUNT, 0]:
            count_entity(notes.objective, gram.sums[group])


@kernel
def observe_greedy(parts: Parts, units: Units, scorer: Scorer, seeds: np.ndarray, notes: RankedPairs) -> None:
    """Make the greedy start. Note each merge, one that it passes over, and the best that it leaves for each entity."""
    search = new_search(parts, units.members, units.starts, scorer)
    firsts = np.empty(len(search.entities), np.int64)
    for unit in range(len(seeds)):
        first, end = units.starts[unit], units.starts[unit + 1]
        members, parent = units.members[first:end], units.parent[2 * first : 2 * end]
        count = open_search(search, parts, members, parent)
        for part in range(len(members)):
            firsts[search.groups[part]] = members[part]
        _open(notes, search.gram, count, seeds[unit])
        _follow_search(notes, search, count, firsts, parent, units.score[2 * first : 2 * end])


@inner
def _follow_search(
    notes: RankedPairs, search: Search, count: int, firsts: np.ndarray, parent: np.ndarray, score: np.ndarray
) -> None:
    gram, merging = search.gram, True
    for _ in range(count):
        one = best_entity(search, count)
        if one == NONE:
            return
        partner, drawn = search.entities[one].partner, below(notes.rng, count)
        merging = merging and search.entities[one].bound > 0
        for other in (partner, drawn if drawn != partner else one):
            if other != one and search.entities[other].node != NONE:
                gain = search.scores[cell(one, other)]
                _note_merge(notes, gram, search.scorer, one, other, (firsts[one], firsts[other]), gain)
        if merging:
            change = merge_change(notes.objective, gram.sums[one], gram.sums[partner], gram.dots[cell(one, partner)])
            shift(notes.objective, change, 1.0)
            join(search, count, one, parent, score)
        else:
            search.entities[one].bound = -np.inf


@kernel
def observe_panels(
    parts: Parts,
    candidates: np.ndarray,
    members: np.ndarray,
    starts: np.ndarray,
    scorer: Scorer,
    seeds: np.ndarray,
    notes: RankedPairs,
) -> None:
    """The merges that are weighed when super-entities are sampled."""
    gram = new_gram(parts, members, starts)
    scratch = np.empty((3, len(gram.sums)), np.int64)
    for panel in range(len(seeds)):
        rows = members[starts[panel] : starts[panel + 1]]
        fill_panel(gram, parts, candidates, rows, scorer, scratch)
        _open(notes, gram, len(rows), seeds[panel])
        for one in range(len(rows)):
            for other in range(one):
                if compared(candidates[rows[one]], candidates[rows[other]], gram.dots[cell(one, other)], scorer):
                    gain = pair_score(gram, scorer, one, other, 0.0)
                    _note_merge(notes, gram, scorer, one, other, (rows[one], rows[other]), gain)


@kernel
def observe_chains(
    parts: Parts, units: Units, scorer: Scorer, schedule: Schedule, seeds: np.ndarray, walks: bool, notes: RankedPairs
) -> None:
    """Each step's state against its best proposal. A chain that never `walks` starts every step from the same tree."""
    gram, zeros = new_gram(parts, units.members, units.starts), np.zeros(1 << 20 if scorer.shape.entropy else 0)
    for unit in range(len(seeds)):
        first, end = units.starts[unit], units.starts[unit + 1]
        if end - first > 1:
            tree = open_tree(parts, units.members[first:end], units.parent[2 * first : 2 * end], gram, scorer, zeros)
            notes.rng[0] = seeds[unit] + 1
            open_objective(notes.objective, gram, end - first)
            _follow_chain(notes, tree, new_proposer(tree, gram, schedule, seeds[unit]), schedule, walks)


@inner
def _follow_chain(notes: RankedPairs, tree: Tree, proposer: Proposer, schedule: Schedule, walks: bool) -> None:
    forest = tree.forest
    for node in range(root(forest)):
        if forest.links[node].parent == root(forest):
            count_entity(notes.objective, forest.sums[node])
    for temperature in schedule.temperatures:
        for number in range(root(forest)):
            subtree, count, move = offer(tree, proposer, choose_node(forest, proposer, number))
            if count:
                places = proposer.places[:count]
                shift(notes.objective, _graft_change(notes, tree, subtree, places[0].target), -1.0)
                _note_step(notes, tree, subtree, places)
                chosen = places[choose_place(places, move, temperature, proposer) if walks else 0]
                shift(notes.objective, _graft_change(notes, tree, subtree, chosen.target), 1.0)
                graft(forest, subtree, chosen.target, chosen.beside)


@inner
def _note_step(notes: RankedPairs, tree: Tree, subtree: int, places: np.ndarray) -> None:
    now, best, gap = f1_after(notes.objective, _graft_change(notes, tree, subtree, places[0].target)), 0, 0.0
    for index in range(1, len(places)):
        change = f1_after(notes.objective, _graft_change(notes, tree, subtree, places[index].target)) - now
        if abs(change) > 1e-13 and (best == 0 or places[index].gain > places[best].gain):
            best, gap = index, change
    weight = _weight(notes, places[best].gain - places[0].gain, gap, tree.forest.sums[subtree, COUNT, 0])
    if weight:
        graft_gain(tree, subtree, places[best].target, places[best].beside, np.sign(gap))
        graft_gain(tree, subtree, places[0].target, places[0].beside, -np.sign(gap))
        part = tree.bags.members[tree.forest.moving[0]]
        _write(notes, tree.scorer, gap, weight, part, part)


@inner
def _graft_change(notes: RankedPairs, tree: Tree, subtree: int, target: int) -> tuple[float, float]:
    if target == root(tree.forest):
        return 0.0, 0.0
    measure(tree.forest, target)
    entity = tree.forest.sums[top_of(tree.forest, target)]
    return merge_change(notes.objective, entity, tree.forest.sums[subtree], entity[OVERLAP])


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
