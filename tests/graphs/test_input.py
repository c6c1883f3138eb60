"""Graphs as the input of `resolve` and `update`."""

import gzip

import networkx as nx
import pandas as pd
import pytest

import coref_spark
from coref_spark.cli import main
from coref_spark.errors import InputError
from tests.graphs.files import EDGES, NODES, lightrag, node_id, write_graphrag

PEOPLE = pd.DataFrame({"id": ["1", "2", "3", "4"], "label": ["Ada Quill", "Bo Marsh", "Bo Marsh", "Cy Thorne"]})


def kinds(run):
    return {column["name"]: column["kind"] for column in run.manifest["model"]["columns"]}


def ends(run):
    return sorted(run.table("edges")[["source", "target"]].itertuples(index=False, name=None))


def edges(*pairs, **columns):
    return pd.DataFrame(pairs, columns=["source", "target"]).assign(**columns)


def test_descriptions_are_context_chunks_are_documents_and_bookkeeping_is_no_evidence(tmp_path):
    run = coref_spark.resolve(write_graphrag(tmp_path / "project" / "output").parent)
    row = run.table("mentions").set_index("mention_id").loc[node_id("ADA QUILL")]
    assert (row["name"], row["entity_type"], row["doc_id"], row["document"]) == (
        "ADA QUILL",
        "PERSON",
        "c2",
        "Page c2.",
    )
    assert row["context"] == row["description"]
    assert {kinds(run)[name] for name in ("degree", "frequency", "human_readable_id", "description")} == {"ignored"}
    assert ends(run) == sorted((node_id(source), node_id(target)) for source, target, *_ in EDGES)


def test_lightrag_reads_alike_as_a_file_packed_in_its_folder_and_in_memory(tmp_path):
    nx.write_graphml(lightrag(), file := tmp_path / "graph_chunk_entity_relation.graphml")
    (packed := tmp_path / "packed.GraphML.gz").write_bytes(gzip.compress(file.read_bytes()))
    first, *others = (coref_spark.resolve(source) for source in (file, packed, tmp_path, lightrag()))
    rows = first.table("mentions").set_index("mention_id")
    assert set(rows["name"]) == set(NODES)
    assert "entity_id" not in rows
    assert rows.loc["Ada Quill", "context"] == "Ada Quill keeps the lighthouse.\nShe writes a log."
    assert rows.loc["Ada Quill", "doc_id"] == "c1"
    assert all(run.assignments.equals(first.assignments) for run in others)


def test_an_end_is_an_id_or_a_unique_name_and_the_others_are_counted(caplog):
    given = edges(("1", "2"), ("Ada\u00a0Quill ", "Cy Thorne"), ("Bo Marsh", "4"), ("1", "9"), ("1", None))
    run = coref_spark.resolve(PEOPLE[::-1], edges=given)
    assert run.assignments["mention_id"].tolist() == ["4", "3", "2", "1"]
    assert ((kept := run.table("edges"))["source"] + kept["target"]).isin(["12", "14"]).sum() == 2
    assert (run.manifest["graph"]["edges"], run.manifest["graph"]["loose_edges"]) == (5, 3)
    assert "nor the unique name of a node: 3" in caplog.text
    assert run.annotate(PEOPLE)["entity_id"].notna().all()


def test_graphml_invents_no_node_and_folds_no_edge(tmp_path):
    (file := tmp_path / "plain.graphml").write_text(
        '<graphml><key id="k" for="node" attr.name="label"><default>Nobody</default></key><graph>'
        '<node id="n0"><data key="k">Ada</data></node><node id="n1"/><edge id="e" source="n0" target="n1"/>'
        '<edge id="e" source="n0" target="n1"/><edge source="n0" target="n7"/></graph></graphml>'
    )
    run = coref_spark.resolve(file)
    assert sorted(run.table("mentions")["name"]) == ["Ada", "Nobody"]
    assert (run.manifest["graph"]["edges"], run.manifest["graph"]["loose_edges"]) == (3, 1)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.graphml", "<graphml><graph><node id='a'>", "cut.graphml: not valid GraphML"),
        ("page.graphml", "<html/>", "holds no GraphML graph"),
        ("edges.csv", "from,to\n1,2\n", 'edges.csv: no column "source"'),
        ("edges.csv", "source,target,weight\n1,2,3\n1,4,heavy\n", 'edges.csv, line 3: weight is "heavy"'),
    ],
)
def test_a_bad_file_gets_one_message(tmp_path, name, content, message):
    (file := tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        coref_spark.resolve(PEOPLE, edges=file) if name == "edges.csv" else coref_spark.resolve(file)


def test_other_edges_make_another_run(tmp_path, capsys):
    PEOPLE.to_csv(tmp_path / "nodes.csv", index=False)
    command = ["resolve", f"{tmp_path}/nodes.csv", "--edges", f"{tmp_path}/edges.csv", "--out", f"{tmp_path}/run"]
    for pairs, status in (("1,2\n3,4", 0), ("3,4\n1,2", 0), ("1,3", 2)):
        (tmp_path / "edges.csv").write_text(f"source,target\n{pairs}\n")
        assert main(command) == status
    assert "differs in graph" in capsys.readouterr().err


@pytest.mark.parametrize("refresh_after", [0.0, 100.0])
def test_an_update_takes_nodes_and_edges_and_keeps_ids(refresh_after):
    config = {"update": {"refresh_after": refresh_after}}
    first = coref_spark.resolve(PEOPLE, edges=edges(("1", "2"), ("1", "5"), ("3", "4"), weight=1), config=config)
    batch = pd.DataFrame({"id": ["5"], "label": ["Di Voss"]})
    second = coref_spark.update(first, batch, edges=edges(("Di Voss", "Bo Marsh"), ("1", "2"), weight=6), remove=["3"])
    assert ends(second) == [("1", "2"), ("1", "5"), ("5", "2")]
    assert (second.table("edges")["weight"].sum(), second.manifest["graph"]["loose_edges"]) == (13, 0)
    before, after = (run.assignments.set_index("mention_id")["entity_id"] for run in (first, second))
    assert before[["1", "4"]].equals(after[["1", "4"]])
    assert ends(coref_spark.update(second)) == ends(second)


def test_edges_can_come_to_a_run_that_had_none():
    first = coref_spark.resolve(PEOPLE.set_axis(["mention_id", "name"], axis=1))
    assert ends(coref_spark.update(first, edges=edges(("Ada Quill", "4")))) == [("1", "4")]


def test_the_bare_end_of_a_new_edge_does_not_wipe_its_node():
    batch = nx.Graph([("Ada Quill", "Tom Reed")])
    batch.add_node("Tom Reed", entity_id="Tom Reed", description="A boatman.")
    run = coref_spark.update(coref_spark.resolve(lightrag()), batch)
    assert run.table("mentions").set_index("mention_id").loc["Ada Quill", "description"] == NODES["Ada Quill"][1]
    assert (run.manifest["update"]["added"], run.manifest["graph"]["edges"]) == (1, len(EDGES) + 1)
