"""Every graph export gives back the cells that it was given. Only what a tool defines as derived is made anew."""

import html
import json
import math
from datetime import datetime
from decimal import Decimal

import networkx as nx
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import coref_spark
from coref_spark.graphs.writers.neo4j import READ_BUFFER
from tests.graphs.files import NODES, lightrag, node_id, resolved, resolved_as, tables_in, write_graphrag

PEOPLE = pd.DataFrame(
    {
        "mention_id": ["c", "a", "b"],
        "name": ["Bo Marsh", "Ada Quill", "Ada Quill"],
        "degree": ["MSc", "PhD", "PhD"],
        "weight": [80, 60, 60],
        "frequency": ["weekly", "2", "2"],
        "title": ["Mr", "Dr", None],
        "source_id": ["crm", "crm", "erp"],
    }
)
PAYMENTS = pd.DataFrame(
    {
        "source": list("aaabb"),
        "target": list("cccca"),
        "Amount": [30, 10, 20, 10, 5],
        "year": [2021, 2019, 2020, 2019, 2018],
    }
).assign(Weight=2)


@pytest.fixture(scope="module")
def run():
    return resolved_as(PEOPLE, ["ab", "c"], edges=PAYMENTS)


def exported(run, folder, format):
    """The nodes and the edges as the format's reader sees them, under headers without Neo4j's types."""
    coref_spark.export(run, out := folder / f"merged.{format}", graph=format)
    if format == "graphml":
        graph = nx.read_graphml(out)
        return pd.DataFrame(graph.nodes.values()), pd.DataFrame(cells for *_, cells in graph.edges(data=True))
    if format == "graphrag":
        return tables_in(out)["entities"], tables_in(out)["relationships"]
    tables = (pd.read_csv(out / f"{name}.csv") for name in ("nodes", "relationships"))
    return [table.rename(columns=lambda header: header.partition(":")[0] or header) for table in tables]


def rows_of(table, headers):
    return sorted(table[list(headers)].itertuples(index=False, name=None))


@pytest.mark.parametrize("format", ["graphml", "graphrag", "neo4j"])
def test_nodes_keep_their_own_cells_and_parallel_edges_their_amounts_and_years(run, format, tmp_path):
    nodes, edges = exported(run, tmp_path, format)
    taken = ("degree", "frequency", "title") if format == "graphrag" else ()
    assert rows_of(nodes, (f"original_{name}" if name in taken else name for name in PEOPLE)) == rows_of(
        PEOPLE[:2], PEOPLE
    )
    facts = ["Amount", "year", "Weight"]
    assert rows_of(edges, facts) == rows_of(PAYMENTS, facts)
    assert {*edges[facts].dtypes, nodes["weight"].dtype} == {PEOPLE["weight"].dtype}


@pytest.mark.parametrize("format", ["graphml", "graphrag", "neo4j"])
def test_headers_types_and_order_come_back_also_after_an_update(format, tmp_path):
    cells = {
        "Version": pa.array(["1.2.10", "07-11-33", "1,15"]),
        "Account No": pa.array([1234567890123456789, None, 7]),
        "Share": pa.array([0.1, 0.5, 2], pa.float32()),
        "Rank": pa.array([3, 1, 2], pa.int16()),
        "Price": pa.array([Decimal("1.50"), Decimal("2.00"), None]),
        "Seen": pa.array([datetime(2020, 1, 2, 3, 4, 5)] * 3, pa.timestamp("ms")),
        "Tags": pa.array([["b", "a", "b"], [], None]),
    }
    nodes = pa.table({"Mention ID": [3, 1, 2], "Name": ["Cy Thorne", "Ada Quill", "Bo Marsh"], **cells})
    kinds = pa.array(["owns", "pays", "owns"]).dictionary_encode()
    edges = pa.table({"Source": [3, 1, 3], "Target": [1, 3, 1], "Relation": kinds, **cells})
    run = coref_spark.update(coref_spark.resolve(nodes[:2], edges=edges[:2]), nodes[2:], edges=edges[2:])
    coref_spark.export(run, out := tmp_path / "out", graph=format)
    if format == "graphrag":
        assert pq.read_table(out / "entities.parquet", columns=nodes.column_names) == nodes
        assert pq.read_table(out / "relationships.parquet", columns=list(cells)) == pa.table(cells)
    elif format == "neo4j":
        first = ["1.2.10", "1234567890123456789", "0.1", "3", "1.50", "2020-01-02T03:04:05.000", "b;a;b"]
        types = ["", ":long", ":float", ":int", "", ":localdatetime", ":string[]"]
        for name in ("nodes", "relationships"):
            found = pd.read_csv(out / f"{name}.csv", dtype=str)[list(map(str.__add__, cells, types))]
            assert (found.iloc[0].tolist(), found["Version"].tolist()) == (first, cells["Version"].to_pylist())
    else:
        graph, plain = nx.read_graphml(out), ["Mention ID", "Name", "Version", "Account No", "Rank"]
        found = [{name: node.get(name) for name in plain} for node in graph.nodes.values()]
        assert found == nodes.select(plain).to_pylist()
        assert [relation for *_, relation in graph.edges(data="Relation")] == ["owns", "owns", "pays"]


def test_graphrags_tables_come_back_equal_where_nothing_merges(tmp_path):
    entities = pq.read_table(file := write_graphrag(tmp_path / "in") / "entities.parquet")
    titles = pa.array([f"{title} {at}".upper() for at, title in enumerate(NODES)], entities["title"].type)
    pq.write_table(entities.set_column(2, "title", titles), file)
    coref_spark.export(resolved_as(file.parent, [[node_id(name)] for name in NODES]), tmp_path, graph="graphrag")
    for name in ("entities", "text_units", "communities"):
        given = pq.read_table(file.with_stem(name))
        kept = [column for column in given.column_names if column != "degree"]
        assert pq.read_table(tmp_path / f"{name}.parquet", columns=kept) == given.select(kept)


def test_an_attribute_of_several_types_keeps_each(tmp_path):
    graph = nx.Graph([("Ada", "Bo", {"year": 2019}), ("Bo", "Cy", {"year": "unknown"})])
    nx.set_node_attributes(graph, ages := {"Ada": 41, "Bo": "41", "Cy": True}, "age")
    coref_spark.export(coref_spark.resolve(graph), file := tmp_path / "out.graphml", graph="graphml")
    found = nx.read_graphml(file)
    assert (nx.get_node_attributes(found, "age"), list(found.edges(data=True))) == (ages, list(graph.edges(data=True)))


def test_edges_that_networkx_numbered_alike_stay_apart(tmp_path):
    graph = nx.MultiGraph([("Ada", "Bo", {"amount": 1}), ("ADA", "Bo", {"amount": 2}), ("Ada", "ADA", {})])
    graph.add_edge("Ada", "Bo", key="loan", amount=3)
    coref_spark.export(resolved_as(graph, [["Ada", "ADA"], ["Bo"]]), file := tmp_path / "out.graphml", graph="graphml")
    found = {key: amount for *_, key, amount in nx.read_graphml(file).edges(keys=True, data="amount")}
    assert (sorted(found.values()), found["loan"]) == ([1, 2, 3], 3)


def test_lightrag_has_one_edge_for_two_nodes_which_lists_their_own_attributes(tmp_path):
    graph = lightrag()
    nx.set_node_attributes(graph, 60, "weight")
    graph["Ada Quill"]["Skerry Light"]["year"], graph["ADA QUILL"]["The Skerry Light"]["year"] = 1901, 1902
    nodes, edges = exported(run := resolved(graph), tmp_path, "graphml")
    assert (set(nodes["weight"]), sorted(edges["weight"])) == ({60}, [4.0, 5.5])
    assert list(map(json.loads, edges["merged_edges"].dropna())) == [[{"year": 1902}, {"year": 1901}]]
    assert sorted(exported(run, tmp_path, "neo4j")[1]["year"].dropna()) == [1901, 1902]


def test_graphrag_keeps_the_reversed_and_the_loose_relationships_that_it_wrote(tmp_path):
    file = write_graphrag(tmp_path / "in") / "relationships.parquet"
    given = pd.read_parquet(file)
    back = given[:1].assign(id="back", source="Skerry Light", target="Ada Quill", human_readable_id=4)
    loose = given[:1].assign(id="loose", target="THE SEA", human_readable_id=5)
    (given := pd.concat([given, back, loose])).to_parquet(file)
    nodes, edges = exported(resolved_as(file.parent, [[node_id(name)] for name in NODES]), tmp_path, "graphrag")
    assert rows_of(edges, ["id", "weight", "description"]) == rows_of(given, ["id", "weight", "description"])
    assert edges.set_index("id").loc["loose", ["target", "combined_degree"]].tolist() == ["THE SEA", 4]
    assert nodes.set_index("id").loc[node_id("Ada Quill"), "degree"] == 3


def test_titles_are_as_graphrag_spells_them_and_differ(tmp_path):
    names = ["Bo Marsh", "bo marsh ", "Weiß &amp;amp; Co", None]
    nodes = pd.DataFrame({"mention_id": list("abcd"), "name": names})
    run = resolved_as(nodes, list("abcd"), edges=pd.DataFrame({"source": list("abc"), "target": list("bcd")}))
    nodes, edges = exported(run, tmp_path, "graphrag")
    titles = {html.unescape(title).upper().strip() for title in nodes["title"]}
    assert titles == {*nodes["title"]} == {*edges["source"], *edges["target"]}
    assert (len(titles), "WEISS & CO" in titles, {*nodes["name"].dropna()}) == (4, True, {*names[:3]})


def test_neo4j_gets_numbers_that_java_reads_and_a_buffer_for_its_longest_row(tmp_path):
    edges = {"source": ["a"] * 3, "target": ["c"] * 3, "gain": [math.nan, math.inf, -math.inf]}
    edges |= {"rates": [[0.5, None, math.inf], [], None], "years": [[2019, None], [2020], None], "days": [[1, 2]] * 3}
    pq.write_table(
        pa.table(edges | {"note": ["x " * (READ_BUFFER // 2), "", None]}), file := tmp_path / "edges.parquet"
    )
    advice = coref_spark.export(coref_spark.resolve(PEOPLE, edges=file), tmp_path / "out", graph="neo4j").advice
    found = pd.read_csv(tmp_path / "out" / "relationships.csv", dtype=str, keep_default_na=False)
    assert rows_of(found, ["gain:double", "rates:double[]", "years:string[]", "days:long[]"]) == [
        ("-Infinity", "", "", "1;2"),
        ("Infinity", "", "2020", "1;2"),
        ("NaN", "0.5;NaN;Infinity", "2019;", "1;2"),
    ]
    assert int(advice[-1].partition("--read-buffer-size=")[2]) > READ_BUFFER
