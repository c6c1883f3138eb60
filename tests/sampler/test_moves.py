"""Every move, under every potential and regulariser, against rescoring from scratch."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from coref_spark.kernels.forest import NONE, NORM, WITH_PARENT, WITH_ROOT
from coref_spark.sampler.chain import run_chains
from tests.support.probes import new_gram, new_proposer, new_screen, open_tree, probe_step
from tests.support.trees import as_forest, as_units, branches, leaves, pairs_across, random_forest, subtree_at
from tests.support.twins import corpus_of, weighted

REGULARISED = {"node_count": 0.3, "leaf_depth": 0.2, "child_distance": 0.5, "child_range": 0.7, "tuned_size": 30}
REGULARISED |= {"children": 3, "fewest_children": 3, "most_children": 3}
GENERAL = ["edge", "entropy", "pairwise"]
CASES = [
    *[([move], "uniform", GENERAL) for move in ("create", "delete", "down", "up", "regraft", "reassign")],
    *[(["create", "delete", "down", "up", "regraft", "reassign"], "informed", [one]) for one in GENERAL],
    (["regraft"], "uniform", ["link"]),
    (["regraft"], "informed", ["link", *GENERAL]),
]
seeds = st.integers(0, 2**32)


def walk(corpus, job, forest, rng, steps):
    """Take any place on offer, and yield the forests and the gains of the places."""
    units, scorer = as_units([forest]), job.scorer()
    gram = new_gram(corpus.parts, units.members, units.starts, corpus.layout.channels)
    tree = open_tree(corpus.parts, units.members, units.parent, gram, scorer, np.zeros(1 << 20))
    proposer = new_proposer(tree, gram, new_screen(job.scorer(), len(gram.sums)), job.schedule(), job.seed)
    parents = np.zeros((len(proposer.places), len(units.parent)), np.int64)
    check_invariants(corpus, tree, units.members, forest)
    for _ in range(steps):
        node, choice = int(rng.integers(len(units.parent) - 1)), int(rng.integers(100))
        if count := probe_step(tree, proposer, node, choice, parents):
            offered = [as_forest(parent, units.members) for parent in parents[:count]]
            assert offered[0] == forest
            check_invariants(corpus, tree, units.members, forest := offered[choice % count])
            yield offered, proposer.places["gain"][:count]


def check_invariants(corpus, tree, members, expected):
    links, sums, root = tree.forest.links, tree.forest.sums, len(tree.forest.links) - 1

    def read(node):
        children, child = [], links["first"][node]
        while child != NONE:
            assert (links["parent"][child], links["previous"][child]) == (node, children[-1] if children else NONE)
            children, child = [*children, child], links["next"][child]
        assert len(children) == links["children"][node]
        assert not children if node < len(members) else len(children) >= (1 if node == root else 2)
        found[node] = frozenset(map(read, children)) if children else int(members[node])
        return found[node]

    found, free = {}, [tree.forest.state[0]]
    assert read(root) == expected
    while free[-1] != NONE:
        free.append(links["next"][free[-1]])
    assert sorted([*found, *free[:-1]]) == list(range(len(links)))
    for node in set(found) - {root}:
        own, parent = leaves(found[node]), links["parent"][node]
        assert np.allclose(sums[node, : NORM + 1], corpus.sums(own), atol=1e-4)
        if tree.scorer.spec.rooted:
            assert np.allclose(sums[node, WITH_ROOT], corpus.dots(own, leaves(expected)), atol=1e-4)
        if tree.scorer.spec.rooted and parent != root:
            assert np.allclose(sums[node, WITH_PARENT], corpus.dots(own, leaves(found[parent])), atol=1e-4)


@pytest.mark.parametrize(("moves", "proposals", "potentials"), CASES, ids=lambda value: "+".join(np.ravel(value)))
def test_gains_equal_rescoring_from_scratch(moves, proposals, potentials):
    compared = []

    @settings(max_examples=50 if "delete" in moves else 12, derandomize=True, deadline=None, database=None)
    @given(seeds, st.integers(2, 8), st.booleans())
    def check(seed, count, constrained):
        corpus, rng = corpus_of(constrained), np.random.default_rng(seed)
        model, chain = {"potentials": potentials, **REGULARISED}, {"moves": moves, "proposals": proposals}
        job = corpus.job({"model": model, "chain": chain}, seed)
        forest = random_forest(rng, count, binary="link" in potentials)
        for offered, gains in walk(corpus, job, forest, rng, 8 if "regraft" in moves else 40):
            expected = np.array([corpus.score(job, forest) for forest in offered])
            assert gains - gains[0] == approx(expected - expected[0], 1e-14, 3e-3)
            compared.extend(offered[1:])

    check()
    assert len(compared) >= 8


def neighbours(forest, move, root=True):
    """The forests that one of the thesis's moves leads to."""
    inner = [child for child in forest if not isinstance(child, int)]
    pairs = [(one, other) for one in forest for other in forest - {one} if root or len(forest) > 2]
    found = {
        "create": [forest - {one, other} | {frozenset([one, other])} for one, other in pairs],
        "delete": [forest - {child} | child for child in inner if len(child) == 2],
        "down": [forest - {one, other} | {other | {one}} for one, other in pairs if other in inner],
        "up": [forest - {child} | {child - {one}, one} for child in inner if len(child) > 2 for one in child],
    }[move]
    return {*found, *(forest - {child} | {moved} for child in inner for moved in neighbours(child, move, False))}


@pytest.mark.parametrize("move", ["create", "delete", "down", "up"])
def test_a_local_move_reaches_what_the_thesis_describes(move):
    corpus, rng = corpus_of(False), np.random.default_rng(0)
    forest = frozenset([0, 1, frozenset([2, 3, frozenset([4, 5])])])
    job = corpus.job({"model": {"potentials": ["edge"]}, "chain": {"moves": [move], "proposals": "uniform"}})
    units, chains = as_units([forest]), 600
    gram, reached = new_gram(corpus.parts, units.members, units.starts, corpus.layout.channels), set()
    parents = np.zeros((2, len(units.parent)), np.int64)
    tree = open_tree(corpus.parts, units.members, units.parent, gram, job.scorer(), np.zeros(0))
    proposer = new_proposer(tree, gram, new_screen(job.scorer(), len(gram.sums)), job.schedule(), 0)
    for node in rng.integers(len(units.parent) - 1, size=chains).tolist():
        if probe_step(tree, proposer, node, 0, parents):
            reached.add(as_forest(parents[1], units.members))
    assert reached == neighbours(forest, move)


@pytest.mark.parametrize("potential", ["link", "edge", "pairwise", "entropy"])
def test_selection_ranks_a_node_by_its_mean_potential_or_its_entropy(potential):
    corpus, rng = corpus_of(False), np.random.default_rng(0)
    goodness = "entropy" if potential == "entropy" else "potential"
    job = corpus.job(
        {"model": {"potentials": [potential]}, "chain": {"sweeps": 0}, "selection": {"goodness": goodness}}
    )
    forest = max((random_forest(rng, 9, potential == "link") for _ in range(9)), key=lambda f: len(branches(f)))
    units = as_units([forest])
    run_chains(corpus.parts, units, job.scorer(), job.schedule(), np.zeros(1, np.int64))

    def by_field(feature):
        return np.array([job.weights[f"field:{name}"].get(feature, 0.0) for name in corpus.bags.values()])

    for at in range(9, 9 + len(branches(forest))):
        node, shares = subtree_at(units.parent, units.members, at), by_field("entropy").clip(min=0)
        if potential == "link":
            expected = corpus.score(job, frozenset([node])) - corpus.score(job, node)
        elif potential == "edge":
            expected = by_field("edge") @ [np.mean(corpus.edges(node, field)) for field in corpus.bags]
        elif potential == "pairwise":
            expected = np.mean([weighted(job.weights, corpus.affinity(*pair)) for pair in pairs_across(node)])
        else:
            expected = -np.average([corpus.entropy(leaves(node), field) for field in corpus.bags], weights=shares)
        assert units.score[at] == approx(expected, abs=1e-3)
