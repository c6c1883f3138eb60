"""Edges as evidence: the bags that they give against a plain count, and what they do to a run."""

from collections import Counter, defaultdict
from math import log2

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import coref_spark
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.evidence.channels import FIELD_CHANNEL
from coref_spark.graphs.bags import edge_bags
from coref_spark.kernels.bags import sum_parts
from coref_spark.kernels.buffers import packed
from coref_spark.kernels.hashing import hash_strings
from coref_spark.kernels.parts import read_parts
from coref_spark.kernels.subtrees import NODE
from coref_spark.scoring.comparing import compare_parts
from coref_spark.views.report import gather
from fitting.generators.graphs import GRAPHS
from tests.support.inspecting import stored


@pytest.fixture(scope="module")
def graph():
    return GRAPHS["network"](2000)


@pytest.fixture(scope="module")
def run(graph):
    return coref_spark.resolve(graph.nodes, edges=graph.edges, config={"features": {"bag_size": 0}})


def small(names, *edges):
    nodes = pd.DataFrame({"mention_id": list(names), "name": list(names.values())})
    return coref_spark.resolve(nodes, edges=pd.DataFrame(edges, columns=["source", "target", "relation"]))


def shares(run, left, right):
    return {share.name: share.share for share in coref_spark.explain(run, left, right).shares if share.kind == "graph"}


def test_the_bags_count_neighbours_by_entity_and_by_rarity(graph, run):
    stored = run._stored(LocalEngine())
    job = stored.job()
    refresh = edge_bags(job.layout, stored.table("edges"), stored.table("mentions"))
    forest = refresh(stored.table("forest"), None).collect()
    starts, nodes = packed(forest["nodes"], NODE)
    rows = dict(zip(nodes["key"].tolist(), np.repeat(np.arange(len(forest)), np.diff(starts)).tolist(), strict=True))
    ends = (hash_strings(graph.edges[end]).tolist() for end in ("source", "target"))
    edges = zip(*ends, graph.edges["relation"].to_pylist(), strict=True)
    arcs = {arc for *pair, how in edges if how != "also known as" for arc in (tuple(pair), tuple(pair[::-1]))}
    holders, expected = defaultdict(Counter), np.zeros((2, len(forest), len(forest)))
    for key, neighbour in {(key, rows[other]) for key, other in arcs if rows[key] != rows[other]}:
        holders[neighbour][rows[key]] += 1
    for held in holders.values():
        counts = list(held.values())
        expected[0][np.ix_(list(held), list(held))] += np.outer(counts, counts) / log2(max(len(held), 2))
    for key, other in arcs:
        expected[1, rows[key], rows[other]] += 1
    parts, row_starts = read_parts(forest, len(job.layout))
    sums = sum_parts(parts, np.arange(row_starts[-1]), row_starts, job.layout.summary_limits())
    left, right = np.triu_indices(min(len(forest), 100), 1)
    dots = compare_parts(sums, left, right, job.scorer()).dots
    for kind, wanted in zip(("adjacent", "linked"), expected[:, left, right], strict=True):
        assert wanted.any()
        assert dots[:, FIELD_CHANNEL + job.layout.find(kind)] == pytest.approx(wanted, rel=1e-4)


def test_edges_mend_errors_unless_they_are_switched_off(graph, run):
    plain = coref_spark.resolve(graph.nodes)
    off = coref_spark.resolve(graph.nodes, edges=graph.edges, config={"features": {"edges": False}})
    assert off.assignments == plain.assignments
    assert coref_spark.evaluate(run, graph.nodes)["b3_f1"] > coref_spark.evaluate(plain, graph.nodes)["b3_f1"]


def test_a_direct_edge_counts_against_a_merge_unless_it_names_an_alias():
    names = {"a": "Ada Quill", "b": "A. Quill", "c": "Skerry Light", "d": "Old Granite"}
    run = small(names, ("a", "b", "sister of"), ("c", "d", "also known as"))
    assert shares(run, "a", "b")["direct edge"] < 0
    assert coref_spark.explain(run, "c", "d").together


def test_one_merge_leads_to_the_next():
    """The two Quills have a neighbour in common only once the lighthouse's two names are one entity."""
    names = {"a": "Ada Quill", "b": "A. Quill", "c": "Skerry Light", "d": "Old Granite"}
    keeping = [("a", "c", "keeps"), ("b", "d", "keeps")]
    assert "neighbours" not in shares(small(names, *keeping), "a", "b")
    run = small(names, *keeping, ("c", "d", "also known as"))
    assert shares(run, "a", "b")["neighbours"] > 0
    assert coref_spark.explain(run, "a", "b").together


def test_a_new_edge_reopens_its_ends():
    first = small({"c": "Skerry Light", "d": "Old Granite", "a": "Ada Quill"}, ("a", "c", "keeps"))
    second = coref_spark.update(first, edges=pd.DataFrame({"source": ["c"], "target": "d", "relation": "same as"}))
    assert (len(first.entities), len(second.entities), second.manifest["update"]["refreshed"]) == (3, 2, False)


def test_neither_row_order_nor_batches_matter(graph, run, monkeypatch):
    monkeypatch.setattr(LocalEngine, "batch_count", lambda *_: 5)
    nodes, edges = (table.take(np.arange(len(table))[::-1]) for table in graph)
    again = coref_spark.resolve(nodes, edges=edges, config={"features": {"bag_size": 0}})
    assert isinstance(again.assignments, pa.Table)
    assert again.assignments.sort_by("mention_id") == run.assignments.sort_by("mention_id")


def test_the_report_shows_edges_as_shares_of_their_own(run):
    joins = gather(stored(run.path))["review"]
    assert "neighbours" in {title for join in joins for title, _, _ in join["shares"]}
