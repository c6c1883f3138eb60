"""`export --graph`. consumers.py loads the same files with the tools that they are for."""

import networkx as nx
import pandas as pd
import pytest

import coref_spark
from coref_spark.cli import main
from coref_spark.errors import InputError
from tests.graphs.files import ENTITIES, ODD, lightrag, node_id, resolved, resolved_as, tables_in, write_graphrag


@pytest.fixture(scope="module")
def run():
    return resolved(lightrag())


def one_of(names, found):
    (name,) = set(names) & set(found)
    return name


def test_graphml_keeps_lightrags_conventions(run, tmp_path, capsys):
    file = tmp_path / "merged.graphml"
    assert main(["export", run.path, "--graph", "graphml", "--out", str(file)]) == 0
    assert "added to another: 1. Edges that became loops, left out: 1." in capsys.readouterr().out
    graph = nx.read_graphml(file)
    ada, light, firm = (one_of(names, graph) for names in ENTITIES)
    assert (type(graph), len(graph), graph.graph["title"]) == (nx.Graph, 3, "A log")
    node = graph.nodes[ada]
    assert (node["entity_id"], node["created_at"], {ada, node["aliases"]}) == (ada, 7, set(ENTITIES[0]))
    assert sorted(node["source_id"].split("<SEP>")) == ["c1", "c2", "c3"]
    assert len(node["description"].split("<SEP>")) == 3
    assert graph.nodes[ODD].items() >= lightrag().nodes[ODD].items()
    assert graph.nodes[ODD].keys() - lightrag().nodes[ODD].keys() == {"coref_entity_id"}
    both = {"weight": 5.5, "description": "She lives in it.<SEP>She keeps it.", "keywords": "sea,c3,c1"}
    assert dict(graph[ada]) == {light: both | {"source_id": "c3<SEP>c1"}, firm: lightrag()[ODD]["ADA QUILL"]}


def test_graphrag_has_no_reference_to_what_was_merged(tmp_path):
    run = resolved(write_graphrag(tmp_path / "in"), node_id)
    assert "must be rebuilt" in str(coref_spark.export(run, tmp_path / "out", graph="graphrag"))
    before, after = tables_in(tmp_path / "in"), tables_in(tmp_path / "out")
    assert all(
        list(after[name])[: rows.shape[1]] == list(rows) for name, rows in before.items() if name != "covariates"
    )
    entities, relationships = after["entities"].set_index("title"), after["relationships"]
    ada = entities.loc["ADA QUILL"]
    assert ada["original_title"] in ENTITIES[0]
    assert (sorted(ada["text_unit_ids"]), ada["frequency"], ada["degree"]) == (["c1", "c2", "c3"], 4, 2)
    assert {*relationships["source"], *relationships["target"]} == set(entities.index)
    assert (sorted(relationships["weight"]), list(relationships["combined_degree"])) == ([4.0, 5.5], [3, 3])
    for column, rows in (("entity_ids", entities), ("relationship_ids", relationships)):
        assert sorted(after["communities"][column][0]) == sorted(rows["id"])
        for unit in after["text_units"].to_dict("records"):
            assert sorted(unit[column]) == sorted(rows["id"][[unit["id"] in ids for ids in rows["text_unit_ids"]]])
    assert (after["communities"]["size"][0], set(after["covariates"]["subject_id"])) == (3, {ada.name})


def test_namesakes_from_a_table_get_titles_of_their_own(tmp_path):
    nodes = pd.DataFrame({"mention_id": ["a", "b"], "name": "Bo Marsh"})
    apart = pd.DataFrame({"left": ["a"], "right": "b", "relation": "different"})
    run = coref_spark.resolve(
        nodes, edges=pd.DataFrame({"source": ["a", "a"], "target": ["b", "z"]}), constraints=apart
    )
    assert coref_spark.export(run, tmp_path, graph="graphrag").loose == 1
    entities, (edge,) = tables_in(tmp_path)["entities"], tables_in(tmp_path)["relationships"].to_dict("records")
    assert sorted([edge["source"], edge["target"]]) == sorted(set(entities["title"]))
    assert (sorted(entities["human_readable_id"]), edge["weight"]) == ([0, 1], 1.0)


def test_neo4j_gets_names_as_they_are_and_a_delimiter_that_none_holds(run, tmp_path):
    advice = str(coref_spark.export(run, tmp_path, graph="neo4j"))
    nodes, edges = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("nodes", "relationships"))
    assert set(nodes["entity_id:ID"]) == set(run.entities["entity_id"]) == {*edges[":START_ID"], *edges[":END_ID"]}
    assert nodes.set_index("name").loc[ODD, ":LABEL"] == "Entity\x1ffirm"
    assert "--array-delimiter=U+001F" in advice
    assert (sorted(edges["weight:double"]), set(edges[":TYPE"])) == ([4.0, 5.5], {"RELATED_TO"})


def test_direction_relations_and_given_loops_survive(tmp_path):
    nodes = pd.DataFrame({"name": ["Ada Quill", "Skerry Light"], "note: x": ["bell\x07", None]})
    rows = [(0, 1, "keeps"), (0, 1, "keeps"), (0, 1, "owns"), (1, 0, "houses"), (1, 1, "lights")]
    edges = pd.DataFrame([(*nodes["name"][[one, other]], kind) for one, other, kind in rows])
    run = coref_spark.resolve(nodes, edges=edges.set_axis(["Source", "Target", "Relation"], axis=1))
    coref_spark.export(run, tmp_path / "neo4j", graph="neo4j")
    found = pd.read_csv(tmp_path / "neo4j" / "relationships.csv")
    assert list(found) == [":START_ID", ":END_ID", ":TYPE", "Relation"]
    assert sorted(found[":TYPE"]) == sorted(kind for *_, kind in rows)
    assert "note: x:string" in pd.read_csv(tmp_path / "neo4j" / "nodes.csv")
    coref_spark.export(run, tmp_path / "merged.graphml", graph="graphml")
    graph = nx.read_graphml(tmp_path / "merged.graphml")
    number = {node: list(nodes["name"]).index(name) for node, name in graph.nodes(data="name")}
    assert sorted((number[one], number[other], kind) for one, other, kind in graph.edges(data="Relation")) == rows


def test_nothing_is_written_over_or_into_a_run(run, example_run, tmp_path):
    (file := tmp_path / "mine.graphml").write_text("mine")
    for source, out, format, message in [
        (run, file, "graphml", "Add --overwrite"),
        (run, file, "neo4j", "writes a folder"),
        (run, f"{run.path}/merged", "neo4j", "inside the run"),
        (example_run, tmp_path / "new", "neo4j", "has no edges"),
    ]:
        with pytest.raises(InputError, match=message):
            coref_spark.export(source, out, graph=format)
    assert file.read_text() == "mine"


def test_spark_gives_the_same_graph(spark, tmp_path):
    folder, found = write_graphrag(tmp_path / "in"), []
    for name, options in {"local": {}, "spark": {"spark": spark}}.items():
        coref_spark.export(resolved(folder, node_id, **options), tmp_path / name, graph="graphrag")
        tables = tables_in(tmp_path / name)
        found.append({name: rows.to_json(orient="records") for name, rows in tables.items()})
    assert found[0] == found[1]


@pytest.mark.parametrize("written", ["Ada King | AAL", '["Ada King", "AAL"]', ["Ada King", "AAL"]])
def test_given_aliases_are_split_as_they_are_for_evidence(written, tmp_path):
    graph = nx.Graph([("a", "b")])
    graph.nodes["a"].update(name="Ada Lovelace", aliases=written)
    graph.nodes["b"].update(name="Charles Babbage", aliases=written)
    graph.add_node("c", name="A. Lovelace")
    coref_spark.export(resolved_as(graph, ["ac", "b"]), file := tmp_path / "merged.graphml", graph="graphml")
    alone = written if isinstance(written, str) else "Ada King|AAL"
    assert nx.get_node_attributes(nx.read_graphml(file), "aliases") == {"a": "A. Lovelace|Ada King|AAL", "b": alone}
