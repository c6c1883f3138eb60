"""The move that swaps partners, for runs in which no entity may hold two rows of the right table.

No regraft can give a row a partner that is taken, since the state between is forbidden. So this move takes every
right row of a unit from its entity, and deals them all out again by the assignment of greatest gain. That is exact
within a unit, and reaches further from round to round.
"""

import numpy as np

from coref_spark.kernels.assignment import best_assignment
from coref_spark.kernels.compiler import allocating, inner, kernel
from coref_spark.kernels.forest import NONE
from coref_spark.kernels.parts import Parts
from coref_spark.kernels.subtrees import TOP, UNUSED, Units, top_above
from coref_spark.scoring.gain import Scorer, pair_gain
from coref_spark.scoring.gram import Gram, fill, new_gram

_INCUMBENT = 1e-4
"""What a pair gains from being the present one, so that ties change nothing."""


def holders_of(parts: Parts, field: int, token: int) -> np.ndarray:
    """Whether each part has the token in that field."""
    bags = np.searchsorted(parts.token_starts, np.flatnonzero(parts.tokens["id"] == token), "right") - 1
    owners, fields = np.divmod(bags, parts.bags.shape[1])
    return np.bincount(owners[fields == field], minlength=len(parts.bags)) > 0


@kernel
def swap_partners(parts: Parts, units: Units, scorer: Scorer, is_right: np.ndarray, exclusive: bool) -> None:
    """Change the units in place. Scores below the top of a changed entity are left for the chain to renew.

    Unless partners are `exclusive`, many left rows may share one, so none is taken away for another's sake.
    """
    gram = new_gram(parts, units.members, units.starts, scorer.spec.channels)
    for unit in range(len(units.starts) - 1):
        first, end = units.starts[unit], units.starts[unit + 1]
        members, parent = units.members[first:end], units.parent[2 * first : 2 * end]
        tops = np.array([top_above(parent, part) for part in range(len(members))])
        rights, others = np.flatnonzero(is_right[members]), np.flatnonzero(~is_right[members])
        others = others[np.argsort(tops[others], kind="mergesort")]
        rests = np.unique(tops[others])
        if len(rests) + len(rights) < 3 or (tops[rights] == rights).all():
            continue
        groups = np.concatenate((np.searchsorted(rests, tops[others]), len(rests) + np.arange(len(rights))))
        fill(gram, parts, members[np.concatenate((others, rights))], groups)
        gains = _gains(gram, scorer, rests, tops[rights])
        for right in range(0 if exclusive else len(rights)):
            if tops[rights[right]] != rights[right]:
                gains[:, right] *= rests == tops[rights[right]]
        _rewire(parent, units.score[2 * first : 2 * end], rests, rights, gains, best_assignment(gains))


@allocating
def _gains(gram: Gram, scorer: Scorer, rests: np.ndarray, homes: np.ndarray) -> np.ndarray:
    """The gain of joining the rest of each entity with each right row. `homes` are the rows' present entities."""
    gains = np.zeros((len(rests), len(homes)))
    for rest in range(len(rests)):
        for right in range(len(homes)):
            gain = max(pair_gain(gram, scorer, len(rests) + right, rest), 0.0)
            gains[rest, right] = gain + _INCUMBENT * (homes[right] == rests[rest])
    return gains


@inner
def _rewire(
    parent: np.ndarray, score: np.ndarray, rests: np.ndarray, rights: np.ndarray, gains: np.ndarray, chosen: np.ndarray
) -> None:
    for rest in range(len(rests)):
        for right in range(len(rights)):
            if right != chosen[rest] and top_above(parent, rights[right]) == rests[rest]:
                rests[rest] = _detach(parent, rights[right])
    node = len(parent) // 2
    for rest in range(len(rests)):
        if chosen[rest] != NONE and parent[rights[chosen[rest]]] == TOP:
            while parent[node] != UNUSED:
                node += 1
            parent[rests[rest]], parent[rights[chosen[rest]]], parent[node] = node, node, TOP
            score[node] = gains[rest, chosen[rest]]


@inner
def _detach(parent: np.ndarray, part: int) -> int:
    """Make a part an entity of its own, and return the top of what it leaves."""
    above, sibling = parent[part], 0
    while parent[sibling] != above or sibling == part:
        sibling += 1
    parent[sibling], parent[above], parent[part] = parent[above], UNUSED, TOP
    return top_above(parent, sibling)
