"""The greedy start: merge the best pair of entities in a unit until no merge gains."""

from typing import NamedTuple

import numpy as np

from coref_spark.kernels.compiler import inner, kernel
from coref_spark.kernels.forest import COUNT, NONE, NORM, cell
from coref_spark.kernels.parts import Parts
from coref_spark.kernels.subtrees import TOP, UNUSED, Units
from coref_spark.scoring.gain import Scorer, pair_gain
from coref_spark.scoring.gram import Gram, fill, new_gram

_ENTITY = np.dtype([("node", "i8"), ("partner", "i8"), ("bound", "f8")])
_STALE = -2


class Search(NamedTuple):
    """`bound` is the score of an entity with its best `partner`, or more than that if the partner is stale.

    An entity that has been merged into another has no `node`.
    """

    gram: Gram
    scorer: Scorer
    entities: np.ndarray
    scores: np.ndarray
    groups: np.ndarray


@kernel
def new_search(parts: Parts, members: np.ndarray, starts: np.ndarray, scorer: Scorer) -> Search:
    gram = new_gram(parts, members, starts, scorer.shape.channels)
    most = len(gram.sums)
    return Search(gram, scorer, np.empty(most, _ENTITY), np.empty(len(gram.dots)), np.arange(most))


@kernel
def merge_greedily(parts: Parts, units: Units, scorer: Scorer) -> None:
    search = new_search(parts, units.members, units.starts, scorer)
    for unit in range(len(units.starts) - 1):
        first, end = units.starts[unit], units.starts[unit + 1]
        parent, score = units.parent[2 * first : 2 * end], units.score[2 * first : 2 * end]
        count = open_search(search, parts, units.members[first:end], parent)
        for _ in range(count - 1):
            one = best_entity(search, count)
            if search.entities[one].bound <= 0:
                break
            join(search, count, one, parent, score)


@inner
def open_search(search: Search, parts: Parts, members: np.ndarray, parent: np.ndarray) -> int:
    """Score every pair of a unit's entities, and return how many there are, or 0 if there is only one."""
    count = 0
    for part in range(len(members)):
        top = part
        while parent[top] != TOP:
            top = parent[top]
        if count == 0 or search.entities[count - 1].node != top:
            entity, count = search.entities[count], count + 1
            entity.node, entity.partner, entity.bound = top, _STALE, np.inf
        search.groups[part] = count - 1
    if count == 1:
        return 0
    fill(search.gram, parts, members, search.groups)
    for one in range(count):
        for other in range(one):
            search.scores[cell(one, other)] = pair_gain(search.gram, search.scorer, one, other)
    for one in range(count):
        _find_partner(search, count, one)
    return count


@inner
def best_entity(search: Search, count: int) -> int:
    """One of the best pair, or NONE if there is no pair."""
    while True:
        best, bound = NONE, -np.inf
        for one in range(count):
            if search.entities[one].bound > bound:
                best, bound = one, search.entities[one].bound
        if best == NONE or search.entities[best].partner != _STALE:
            return best
        _find_partner(search, count, best)


@inner
def join(search: Search, count: int, one: int, parent: np.ndarray, score: np.ndarray) -> None:
    """Put an entity and its partner under a new node of their unit."""
    kept, node = search.entities[one], len(parent) // 2
    while parent[node] != UNUSED:
        node += 1
    parent[kept.node], parent[search.entities[kept.partner].node], parent[node] = node, node, TOP
    score[node], kept.node = kept.bound - search.scorer.shape.bonus, node
    _merge(search, count, one, kept.partner)


@inner
def _merge(search: Search, count: int, kept: int, absorbed: int) -> None:
    dots, sums = search.gram.dots, search.gram.sums
    search.entities[absorbed].node, search.entities[absorbed].bound = NONE, -np.inf
    for channel in range(dots.shape[1]):
        sums[kept, COUNT, channel] += sums[absorbed, COUNT, channel]
        sums[kept, NORM, channel] += sums[absorbed, NORM, channel] + 2 * dots[cell(kept, absorbed), channel]
    for other in range(count):
        entity = search.entities[other]
        if other != kept and entity.node != NONE:
            into, source = dots[cell(kept, other)], dots[cell(absorbed, other)]
            for channel in range(len(into)):
                into[channel] += source[channel]
            score = search.scores[cell(kept, other)] = pair_gain(search.gram, search.scorer, kept, other)
            if score > entity.bound:
                entity.partner, entity.bound = kept, score
            elif entity.partner == kept or entity.partner == absorbed:
                entity.partner = _STALE
    _find_partner(search, count, kept)


@inner
def _find_partner(search: Search, count: int, one: int) -> None:
    partner, bound = NONE, -np.inf
    for other in range(count):
        if other != one and search.entities[other].node != NONE and search.scores[cell(one, other)] > bound:
            partner, bound = other, search.scores[cell(one, other)]
    search.entities[one].partner, search.entities[one].bound = partner, bound
