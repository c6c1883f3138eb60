"""Dot products, summed bags, folding, the greedy start and selection, each against a slow twin."""

import heapq
from collections import Counter
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from coref_spark.columns.column import Column
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.evidence.fields import lay_out
from coref_spark.kernels.bags import sum_parts
from coref_spark.kernels.buffers import binaries, run_starts
from coref_spark.kernels.forest import cell
from coref_spark.kernels.subtrees import unpack
from coref_spark.rounds.rows import without_rivals
from coref_spark.rounds.selection import cut_at_count, select_entities
from coref_spark.sampler.greedy import merge_greedily
from coref_spark.sampler.job import Job
from coref_spark.sampler.selection import threshold_order
from coref_spark.settings import Settings
from tests.support.probes import new_gram, probe_fill
from tests.support.trees import MENTIONS, as_units, forests_of, leaves, random_forest, subtree_at
from tests.support.twins import bag_of, corpus_of

seeded = settings(max_examples=20, derandomize=True, deadline=None, database=None)
generators = st.integers(0, 2**32).map(np.random.default_rng)


def random_groups(rng):
    members = rng.permutation(MENTIONS)[: rng.integers(1, MENTIONS)]
    groups = np.unique(np.sort(rng.integers(4, size=len(members))), return_inverse=True)[1]
    return members, groups, [frozenset(members[groups == group].tolist()) for group in range(groups[-1] + 1)]


def unbounded(corpus):
    return np.full(len(corpus.layout), 1 << 40)


@seeded
@given(generators)
def test_dot_products_of_groups_equal_those_of_their_summed_bags(rng):
    corpus, (members, groups, sets) = corpus_of(True), random_groups(rng)
    summed, each = sum_parts(corpus.parts, members, run_starts(groups), unbounded(corpus)), np.arange(len(sets))
    for parts, rows, numbers in ((corpus.parts, members, groups), (summed, each, each)):
        gram = new_gram(parts, rows, np.array([0, len(rows)]), corpus.layout.channels)
        probe_fill(gram, parts, rows, numbers)
        for one in each:
            counts, norms = corpus.sums(sets[one])
            assert gram.sums[one] == approx(np.array([counts, norms * corpus.within]), rel=1e-4, abs=1e-4)
            for other in range(one):
                assert gram.dots[cell.py_func(one, other)] == approx(corpus.dots(sets[one], sets[other]), 1e-4, 1e-4)


@seeded
@given(generators, st.integers(1, 12))
def test_a_summed_bag_keeps_its_heaviest_tokens_and_commonest_names(rng, limit):
    corpus, (members, groups, sets) = corpus_of(True), random_groups(rng)
    summed = sum_parts(corpus.parts, members, run_starts(groups), np.full(len(corpus.layout), limit))
    for number, group in enumerate(sets):
        for field in range(1, len(corpus.layout)):
            whole, kept = corpus.bag(group, field), bag_of(summed, number, field)
            ranks = {token: abs(weight) * (1 if token & 1 else 1e-3) for token, weight in whole.items()}
            heaviest = sorted(ranks.values(), reverse=True)[: limit if len(group) > 1 else None]
            assert kept == approx({token: whole[token] for token in kept}, abs=1e-5)
            assert sorted(map(ranks.get, kept), reverse=True) == approx(heaviest, rel=1e-5)
        written = Counter(filter(None, (corpus.cells["name"][mention] for mention in group)))
        commonest = np.sort([*written.values()])[-limit:]
        mentions = np.sort(summed.names["mentions"][summed.name_starts[number] : summed.name_starts[number + 1]])
        assert mentions == approx(commonest * written.total() / max(commonest.sum(), 1))


def values_of(parts, members, field):
    counts = Counter()
    for at in (part * parts.bags.shape[1] + field for part in members):
        found = parts.values[parts.value_starts[at] : parts.value_starts[at + 1]]
        counts.update(dict(found[["id", "mentions"]].tolist()))
    return counts


@seeded
@given(generators, st.integers(1, 4))
def test_a_sum_keeps_its_commonest_values_and_they_stand_in_for_the_rest(rng, limit):
    corpus, (members, groups, sets) = corpus_of(False), random_groups(rng)
    summed = sum_parts(corpus.parts, members, run_starts(groups), np.full(len(corpus.layout), limit))
    for number, group in enumerate(sets):
        for field in range(1, 1 + len(corpus.values)):
            whole, kept = values_of(corpus.parts, group, field), values_of(summed, [number], field)
            assert sorted(map(whole.get, kept)) == sorted(whole.values())[-limit:]
            assert kept == approx({value: whole[value] * whole.total() / sum(map(whole.get, kept)) for value in kept})
            assert summed.bags["count"][number, field] == whole.total()


def packed_forest(corpus, rng, most_parts, tied=False):
    """A random forest, the score of each of its nodes, and its subtrees as they travel."""
    units = as_units([forest := random_forest(rng, rng.integers(2, MENTIONS))])
    units.score[:] = rng.integers(-1, 2, len(units.score)) if tied else rng.normal(size=len(units.score))
    above = np.unique(units.parent[units.parent >= 0])
    scores = {subtree_at(units.parent, units.members, node): units.score[node] for node in above}
    return (
        forest,
        scores,
        corpus.subtrees.regrouped(units, np.ones(len(units.parent), bool), most_parts, unbounded(corpus))[0],
    )


def read_preorder(corpus, subtrees):
    """The forest, the scores of its nodes, and the subtrees that are parts, in order."""
    nodes, scores, parts = subtrees.nodes.data, {}, {}

    def read(at):
        children, child = [], at + 1
        while child < at + nodes["span"][at]:
            children.append(read(child))
            child += nodes["span"][child]
        tree = frozenset(children) or corpus.keys.tolist().index(nodes["key"][at])
        scores.update({tree: nodes["score"][at]} if children else {})
        parts.update({at: tree} if nodes["is_part"][at] else {})
        return tree

    return frozenset(map(read, subtrees.nodes.starts[:-1])), scores, [parts[at] for at in sorted(parts)]


def weakest_opened(tree, scores, most_parts):
    parts = {tree}
    while fitting := [part for part in parts if part in scores and len(parts) - 1 + len(part) <= most_parts]:
        weakest = min(fitting, key=scores.get)
        parts = parts - {weakest} | weakest
    return parts


@seeded
@given(generators, st.integers(1, 8))
def test_folding_keeps_the_tree_and_leaves_its_weakest_nodes_open(rng, most_parts):
    corpus = corpus_of(False)
    forest, scores, subtrees = packed_forest(corpus, rng, most_parts)
    for _ in range(2):
        found, found_scores, parts = read_preorder(corpus, subtrees)
        assert (found, found_scores) == (forest, scores)
        assert set(parts) == set().union(*(weakest_opened(tree, scores, most_parts) for tree in forest))
        for number, part in enumerate(parts):
            field = corpus.layout.find("context")
            assert bag_of(subtrees.parts, number, field) == approx(dict(corpus.bag(leaves(part), field)), abs=1e-5)
        unit_starts = np.unique([0, len(forest) // 2, len(forest)])
        units = unpack(subtrees.nodes, subtrees.row_starts, rng.permutation(len(forest)), unit_starts)
        subtrees, unit_of = subtrees.regrouped(units, np.ones(len(units.parent), bool), most_parts, unbounded(corpus))
        assert run_starts(unit_of).tolist() == unit_starts.tolist()


@pytest.mark.parametrize("potential", ["link", "pairwise"])
@settings(seeded, max_examples=8)
@given(generators, st.booleans())
def test_the_greedy_start_makes_the_best_merge_until_none_gains(potential, rng, constrained):
    corpus = corpus_of(constrained)
    model = {"potentials": [potential], "node_count": -1.0, "leaf_depth": 0.2}
    job = corpus.job({"model": model}, int(rng.integers(1000)))
    starts = [random_forest(rng, count, binary=True) for count in (7, 1, 4)]
    merge_greedily(corpus.parts, units := as_units(starts), job.scorer(), MENTIONS)

    def outcomes(forest):
        """One for each way of breaking ties."""
        pairs = map(frozenset, combinations(forest, 2))
        gains = {pair: corpus.score(job, frozenset([pair])) - corpus.score(job, pair) for pair in pairs}
        best = [pair for pair, gain in gains.items() if gain > max(0, max(gains.values()) - 1e-9)]
        return [last for pair in best for last in outcomes(forest - pair | {pair})] or [forest]

    for forest, found in zip(starts, forests_of(units), strict=True):
        expected = [(len(last), approx(corpus.score(job, last), rel=1e-14, abs=3e-3)) for last in outcomes(forest)]
        assert (len(found), corpus.score(job, found)) in expected


def queue_selection(forest, scores, done):
    """The thesis's figure 5-3."""
    queue, added = [], forest
    while True:
        for tree in added:
            heapq.heappush(queue, (scores.get(tree, np.inf), min(leaves(tree)), tree))
        if queue[0][0] == np.inf or done(queue):
            return {leaves(tree) for *_, tree in queue}
        added = heapq.heappop(queue)[2]


JOB = Job(lay_out((Column("name", "name"),), Settings().features), Settings(), {}, 0, 0)


def selected(corpus, rows, cut):
    nodes, entities = select_entities(JOB, without_rivals(rows), cut).collect().to_pylist(), {}
    for node in (node for node in nodes if node["size"] == 1):
        entities.setdefault(node["entity"], set()).add(corpus.keys.tolist().index(node["key"]))
    return set(map(frozenset, entities.values()))


def as_rows(subtrees):
    ids, nodes = subtrees.ids(), binaries(subtrees.nodes)
    table = pa.table({"id": ids, "super": ids, "nodes": nodes})
    return LocalEngine(1).distribute(table, rows_per_batch=2)


@seeded
@given(generators, st.sampled_from([-1.0, 0.0, 0.5, 1.0]), st.booleans())
def test_selection_at_a_threshold_equals_one_queue(rng, threshold, tied):
    forest, scores, subtrees = packed_forest(corpus := corpus_of(False), rng, 3, tied)
    expected = queue_selection(forest, scores, lambda queue: queue[0][0] >= threshold)
    assert selected(corpus, as_rows(subtrees), int(threshold_order(threshold))) == expected


@seeded
@given(generators, st.integers(1, MENTIONS))
def test_selection_at_a_count_equals_one_queue(rng, count):
    forest, scores, subtrees = packed_forest(corpus := corpus_of(False), rng, 3)
    expected, rows = queue_selection(forest, scores, lambda queue: len(queue) >= count), as_rows(subtrees)
    assert selected(corpus, rows, cut_at_count(rows, len(forest), count)) == expected
