"""An update gives no edge to another node, and loses none that it was not told to remove."""

from pathlib import Path

import networkx as nx
import pandas as pd
import pyarrow.parquet as pq
import pytest

import coref_spark
from tests.graphs.files import node_id, resolved, write_graphrag
from tests.graphs.test_input import PEOPLE, edges, ends


@pytest.fixture(scope="module", params=[0.0, 100.0], ids=["refresh", "repair"])
def ambiguous(request):
    config = {"update": {"refresh_after": request.param}}
    return coref_spark.resolve(PEOPLE, edges=edges(("Bo Marsh", "4"), ("1", "4"), ("Di Voss", "1")), config=config)


def test_an_edge_that_may_be_a_removed_nodes_goes_with_it(ambiguous):
    assert ends(coref_spark.update(ambiguous, remove=["3"])) == [("1", "4"), ("Di Voss", "1")]


def test_a_shared_name_stays_in_doubt_when_a_namesake_is_renamed(ambiguous):
    run = coref_spark.update(ambiguous, pd.DataFrame({"id": ["3", "5"], "label": ["Bo Reed", "Di Voss"]}))
    assert ends(run) == ends(coref_spark.update(run)) == [("1", "4"), ("5", "1"), ("Bo Marsh", "4")]


def test_the_edges_of_a_removed_id_do_not_go_to_a_node_of_that_name():
    graph = nx.Graph([("Bo Marsh", "Cy")])
    graph.add_node("other", name="Bo Marsh")
    assert ends(coref_spark.update(coref_spark.resolve(graph), remove=["Bo Marsh"])) == []


def test_graphrags_other_tables_forget_a_removed_node(tmp_path):
    run = coref_spark.update(resolved(write_graphrag(tmp_path / "in"), node_id), remove=[node_id("ADA QUILL")])
    held = str(
        [
            pq.read_table(Path(run.path, name)).to_pylist()
            for name in ("edges", "text_units", "communities", "covariates")
        ]
    )
    assert [gone for gone in (node_id("ADA QUILL"), "ADA QUILL", "'r1'") if gone in held] == []
    assert list(run.table("communities")["relationship_ids"][0]) == ["r0"]


def test_a_second_graphrag_folder_amends_the_other_tables_by_their_ids(tmp_path):
    first = resolved(write_graphrag(tmp_path / "in"), node_id)
    units = pd.read_parquet(file := write_graphrag(tmp_path / "later") / "text_units.parquet")
    units[1:].assign(id=["c2", "c4"], text="New.").to_parquet(file)
    found = coref_spark.update(first, file.parent).table("text_units").set_index("id")["text"]
    assert found.sort_index().to_dict() == {"c1": "Page c1.", "c2": "New.", "c3": "Page c3.", "c4": "New."}


def test_a_new_payment_is_added_and_an_edge_keeps_the_columns_that_a_batch_lacks():
    first = coref_spark.resolve(PEOPLE, edges=edges(*[("1", "4")] * 3, amount=[10, 10, 20], year=2019, weight=1))
    batch = edges(*[("1", "4")] * 2, Amount=[20, 30], weight=5)
    second = coref_spark.update(first, edges=batch)
    for run in (second, coref_spark.update(second, edges=batch)):
        found = run.table("edges")[["amount", "year", "weight"]].fillna(0).to_numpy().tolist()
        assert sorted(found) == [[10, 2019, 1], [10, 2019, 1], [20, 2019, 5], [30, 0, 5]]


def test_an_edge_with_an_id_can_be_corrected():
    first = coref_spark.resolve(PEOPLE, edges=edges(*[("1", "4")] * 2, id=["p", "q"], amount=[10, 20]))
    run = coref_spark.update(first, edges=edges(("1", "4"), id="q", amount=25))
    assert run.table("edges").set_index("id")["amount"].to_dict() == {"p": 10, "q": 25}


def test_two_linked_tables_that_were_given_edges_are_exported_as_a_graph(tmp_path):
    left = pd.DataFrame({"mention_id": ["a", "b"], "Name": ["Ada Quill", "Bo Marsh"]})
    run = coref_spark.update(coref_spark.link(left, left.assign(mention_id=["x", "y"])), edges=edges(("a", "y")))
    coref_spark.export(run, file := tmp_path / "out.graphml", graph="graphml")
    graph = nx.read_graphml(file)
    assert [[graph.nodes[end]["Name"] for end in edge] for edge in graph.edges] == [["Ada Quill", "Bo Marsh"]]
