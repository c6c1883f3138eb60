"""Trees as plain sets, to and from the arrays of a unit.

A tree is a mention's number or a frozenset of trees. A forest is the frozenset of the root's children.
"""

from itertools import product

import numpy as np

from coref_spark.kernels.parts import offsets
from coref_spark.kernels.subtrees import TOP, UNUSED, Units

MENTIONS = 20


def leaves(tree):
    return frozenset([tree]) if isinstance(tree, int) else frozenset().union(*map(leaves, tree))


def branches(forest):
    """The nodes between the root and the leaves."""
    return [found for tree in forest if not isinstance(tree, int) for found in (tree, *branches(tree))]


def subtree_at(parent, members, node):
    if node < len(members):
        return int(members[node])
    return frozenset(subtree_at(parent, members, child) for child in np.flatnonzero(parent == node))


def as_forest(parent, members):
    return frozenset(subtree_at(parent, members, top) for top in np.flatnonzero(parent == TOP))


def as_units(forests):
    """One unit for each forest."""
    members, parents = [], []
    for forest in forests:
        own, above, count = [], [], len(leaves(forest))
        parent, waiting = np.full(2 * count, UNUSED), [(tree, TOP) for tree in forest]
        while waiting:
            tree, over = waiting.pop()
            node = len(own) if isinstance(tree, int) else count + len(above)
            (own if isinstance(tree, int) else above).append(tree)
            parent[node] = over
            waiting += [] if isinstance(tree, int) else [(child, node) for child in tree]
        members.append(own)
        parents.append(parent)
    parent = np.concatenate(parents)
    starts = offsets(np.array([len(own) for own in members]))
    return Units(starts, np.concatenate(members), parent, np.zeros(len(parent), np.float32))


def forests_of(units):
    spans = zip(units.starts[:-1], units.starts[1:], strict=True)
    return [as_forest(units.parent[2 * first : 2 * end], units.members[first:end]) for first, end in spans]


def random_forest(rng, count, binary=False):
    trees = rng.choice(MENTIONS, count, replace=False).tolist()
    for _ in range(rng.integers(count)):
        rng.shuffle(trees)
        width = 2 if binary else rng.integers(2, 5)
        trees = [frozenset(trees[:width]), *trees[width:]] if len(trees) > 1 else trees
    return frozenset(trees)


def partitions(items):
    if not items:
        yield []
        return
    for rest in partitions(items[1:]):
        yield [[items[0]], *rest]
        yield from ([*rest[:at], [items[0], *group], *rest[at + 1 :]] for at, group in enumerate(rest))


def all_forests(items):
    return [frozenset(trees) for groups in partitions(items) for trees in product(*map(_all_trees, groups))]


def _all_trees(items):
    splits = [groups for groups in partitions(items) if len(groups) > 1]
    return [frozenset(trees) for groups in splits for trees in product(*map(_all_trees, groups))] or items


def pairs_across(node):
    """Ordered pairs of mentions under two different children."""
    return [pair for one in node for other in node - {one} for pair in product(leaves(one), leaves(other))]
