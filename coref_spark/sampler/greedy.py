"""The greedy start: merge the best pair of entities in a unit until no merge gains.

Each entity is scored only with the `shortlist` that the screen ranks first. A score is kept until a side changes.
"""

from typing import NamedTuple

import numpy as np

from coref_spark.kernels.bags import keep_best
from coref_spark.kernels.compiler import allocating, inline, inner, kernel
from coref_spark.kernels.forest import COUNT, NONE, NORM, cell
from coref_spark.kernels.parts import Parts
from coref_spark.kernels.subtrees import TOP, UNUSED, Units, top_above
from coref_spark.scoring.gain import FORBIDDEN, Scorer, pair_gain
from coref_spark.scoring.gram import Gram, fill, new_gram
from coref_spark.scoring.screen import Screen, describe, likeness, new_screen

SCREENED, SCORED = range(2)
_ENTITY = np.dtype([("node", "i8"), ("partner", "i8"), ("bound", "f8"), ("admits", "f8")])
"""`bound` is its score with its best `partner`. If that is _STALE, the bound only says when to look again, which is
before the search ends. Its shortlist `admits` any likeness above that. Once merged into another, it has no `node`."""
_PAIR = np.dtype([("likeness", "f8"), ("score", "f8")])
_STALE, _UNSCORED, _LEAST_BOUND = -2, -np.inf, 1e-9


class Search(NamedTuple):
    gram: Gram
    scorer: Scorer
    screen: Screen
    entities: np.ndarray
    pairs: np.ndarray
    """At `cell`."""
    groups: np.ndarray
    """The entity that each part started in."""
    shortlist: np.ndarray
    likenesses: np.ndarray
    """Of the shortlist."""
    counts: np.ndarray
    """The pairs that were SCREENED and SCORED."""


@allocating
def new_search(parts: Parts, members: np.ndarray, starts: np.ndarray, scorer: Scorer, shortlist: int) -> Search:
    gram = new_gram(parts, members, starts, scorer.spec.channels)
    most, pairs = len(gram.sums), np.empty(len(gram.dots), _PAIR)
    entities, groups = np.empty(most, _ENTITY), np.empty(most, np.int64)
    listed, likenesses, counts = np.empty(shortlist, np.int64), np.empty(shortlist), np.zeros(2, np.int64)
    return Search(gram, scorer, new_screen(scorer, most), entities, pairs, groups, listed, likenesses, counts)


@kernel
def merge_greedily(parts: Parts, units: Units, scorer: Scorer, shortlist: int) -> tuple[np.ndarray, np.ndarray]:
    """Change the units in place. Returns each top node's score with its best rival, and the search's counts."""
    search = new_search(parts, units.members, units.starts, scorer, shortlist)
    rivals = np.full(len(units.parent), -np.inf)
    for unit in range(len(units.starts) - 1):
        first, end = units.starts[unit], units.starts[unit + 1]
        parent, score = units.parent[2 * first : 2 * end], units.score[2 * first : 2 * end]
        count = open_search(search, parts, units.members[first:end], parent)
        one = best_entity(search, count)
        while one != NONE and search.entities[one].bound > 0:
            join(search, count, one, parent, score)
            one = best_entity(search, count)
        for entity in search.entities[:count]:
            if entity.node != NONE:
                rivals[2 * first + entity.node] = entity.bound
    return rivals, search.counts


@inner
def open_search(search: Search, parts: Parts, members: np.ndarray, parent: np.ndarray) -> int:
    """Screen every pair of a unit's entities, and return how many there are, or 0 if there is only one."""
    count = 0
    for part in range(len(members)):
        top = top_above(parent, part)
        if count == 0 or search.entities[count - 1].node != top:
            entity, count = search.entities[count], count + 1
            entity.node, entity.partner, entity.bound = top, _STALE, -np.inf
        search.groups[part] = count - 1
    if count == 1:
        return 0
    fill(search.gram, parts, members, search.groups)
    for one in range(count):
        describe(search.screen, search.scorer, one, search.gram.sums[one])
        for other in range(one):
            _screen_pair(search, one, other)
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
    score[node], kept.node = kept.bound - search.scorer.spec.bonus, node
    _merge(search, count, one, kept.partner)


@inner
def _merge(search: Search, count: int, kept: int, absorbed: int) -> None:
    dots, sums = search.gram.dots, search.gram.sums
    search.entities[absorbed].node, search.entities[absorbed].bound = NONE, -np.inf
    for channel in range(dots.shape[1]):
        sums[kept, COUNT, channel] += sums[absorbed, COUNT, channel]
        sums[kept, NORM, channel] += sums[absorbed, NORM, channel] + 2 * dots[cell(kept, absorbed), channel]
    describe(search.screen, search.scorer, kept, sums[kept])
    for other in range(count):
        entity = search.entities[other]
        if other != kept and entity.node != NONE:
            into, source = dots[cell(kept, other)], dots[cell(absorbed, other)]
            for channel in range(len(into)):
                into[channel] += source[channel]
            if _screen_pair(search, kept, other) > entity.admits or entity.partner in (kept, absorbed):
                entity.partner, entity.bound = _STALE, max(entity.bound, _LEAST_BOUND)
    _find_partner(search, count, kept)


@inline
def _screen_pair(search: Search, one: int, other: int) -> float:
    pair, dots = search.pairs[cell(one, other)], search.gram.dots[cell(one, other)]
    pair.likeness, pair.score = likeness(search.screen, search.scorer, search.gram.sums, one, other, dots), _UNSCORED
    search.counts[SCREENED] += 1
    return pair.likeness


@inner
def _find_partner(search: Search, count: int, one: int) -> None:
    """The best among an entity's shortlist and those that have it on theirs."""
    entity = search.entities[one]
    entity.partner, entity.bound = NONE, -np.inf
    for place in range(len(search.shortlist)):
        search.shortlist[place], search.likenesses[place] = NONE, FORBIDDEN / 2
    for other in range(count):
        if other != one and search.entities[other].node != NONE:
            keep_best(search.shortlist, search.likenesses, other, search.pairs[cell(one, other)].likeness)
            _offer(search, one, other)
    entity.admits = search.likenesses[-1]
    for other in search.shortlist:
        if other != NONE and search.pairs[cell(one, other)].score == _UNSCORED:
            search.pairs[cell(one, other)].score = pair_gain(search.gram, search.scorer, one, other)
            search.counts[SCORED] += 1
            _offer(search, one, other)
            _offer(search, other, one)


@inline
def _offer(search: Search, one: int, other: int) -> None:
    entity, score = search.entities[one], search.pairs[cell(one, other)].score
    if score > entity.bound:
        entity.partner, entity.bound = _STALE if entity.partner == _STALE else other, score
