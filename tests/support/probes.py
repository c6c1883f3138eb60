"""Kernels that let a test call what only kernels can. Each costs compile time, so there are few."""

import numpy as np

from coref_spark.kernels.compiler import kernel
from coref_spark.kernels.forest import graft, prune, store
from coref_spark.sampler.chain import new_proposer, offer, open_tree
from coref_spark.scoring.gram import fill, new_gram
from coref_spark.scoring.screen import new_screen

new_gram, new_screen, open_tree, new_proposer = (
    kernel(one.py_func) for one in (new_gram, new_screen, open_tree, new_proposer)
)


@kernel
def probe_step(tree, proposer, node, choice, parents):
    """Offer a move, note each place's tree, graft at one whatever it scores, and return their number."""
    subtree, count, _ = offer(tree, proposer, node)
    for index in range(count):
        place = proposer.places[index]
        graft(tree.forest, subtree, place.target, place.beside)
        store(tree.forest, parents[index])
        prune(tree.forest, subtree)
    if count:
        place = proposer.places[np.int64(choice) % count]
        graft(tree.forest, subtree, place.target, place.beside)
    return count


@kernel
def probe_fill(gram, parts, members, groups):
    fill(gram, parts, members, groups)
