"""LightRAG's working folder. test_consumers.py has LightRAG itself delete a document from one."""

import base64
import hashlib
import json
import shutil

import networkx as nx
import numpy as np
import pytest

import coref_spark
from coref_spark.errors import InputError
from coref_spark.graphs.graph import LIGHTRAG_FILE
from tests.graphs.files import EDGES, NODES, ODD, lightrag, resolved

PAIRS = [sorted(edge[:2]) for edge in EDGES]
ANSWERS = (
    'entity<|#|>"{0}"<|#|>person<|#|>ADA QUILL rows.\nrelation<|#|>{1}<|#|>{0}<|#|>sea<|#|>Hers.\n<|COMPLETE|>',
    '{{"entities": [{{"name": "{0}"}}], "relationships": [{{"source": "{1}", "target": "{0}"}}]}}',
)


def vectors(rows):
    matrix = np.arange(len(rows), dtype=np.float32)
    return {"embedding_dim": 1, "data": rows, "matrix": base64.b64encode(matrix.tobytes()).decode()}


def working_folder(folder):
    answers = [answer.format("ADA QUILL", "The Skerry Light") for answer in ANSWERS]
    stores = {
        "kv_store_full_docs": {"log": {"content": "ADA QUILL rows."}},
        "kv_store_full_entities": {"log": {"entity_names": list(NODES), "count": 5}},
        "kv_store_full_relations": {"log": {"relation_pairs": PAIRS, "count": 4}},
        "kv_store_entity_chunks": {name: {"chunk_ids": [*chunks, name]} for name, (*_, chunks) in NODES.items()},
        "kv_store_relation_chunks": {"<SEP>".join(sorted(edge[:2])): {"chunk_ids": [edge[-1]]} for edge in EDGES},
        "kv_store_llm_response_cache": {at: {"cache_type": "extract", "return": one} for at, one in enumerate(answers)},
        "vdb_entities": vectors([{"entity_name": name} for name in NODES]),
        "vdb_relationships": vectors([{"src_id": one, "tgt_id": other} for one, other in PAIRS]),
    }
    folder.mkdir()
    nx.write_graphml(lightrag(), folder / LIGHTRAG_FILE)
    for name, store in stores.items():
        (folder / f"{name}.json").write_text(json.dumps(store))
    return folder


def stores_in(folder):
    return {file.stem.removeprefix("kv_store_"): json.loads(file.read_text()) for file in folder.glob("*.json")}


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    folder = working_folder(tmp_path_factory.mktemp("lightrag") / "in")
    return folder, resolved(folder)


def test_every_store_has_the_names_of_the_merged_graph(given, tmp_path):
    coref_spark.export(given[1], tmp_path / "out", graph="graphml")
    graph, stores = nx.read_graphml(tmp_path / "out" / LIGHTRAG_FILE), stores_in(tmp_path / "out")
    ada, light, pairs = "Ada Quill", "Skerry Light", sorted(map(sorted, graph.edges))
    assert (sorted(graph), stores["full_docs"]) == ([ada, ODD, light], stores_in(given[0])["full_docs"])
    assert stores["full_entities"]["log"] == {"entity_names": [ada, light, ODD], "count": 3}
    assert sorted(stores["full_relations"]["log"]["relation_pairs"]) == pairs
    assert sorted(stores["entity_chunks"]) == sorted(graph)
    assert sorted(stores["entity_chunks"][ada]["chunk_ids"]) == ["ADA QUILL", ada, "c1", "c2", "c3"]
    chunks = {key: sorted(row["chunk_ids"]) for key, row in stores["relation_chunks"].items()}
    assert chunks == {f"{ada}<SEP>{light}": ["c1", "c3"], f"{ada}<SEP>{ODD}": ["c2"]}
    answers = [ANSWERS[0].replace('"', "").format(ada, light), ANSWERS[1].format(ada, light)]
    assert [row["return"] for row in stores["llm_response_cache"].values()] == answers
    assert [row["entity_name"] for row in stores["vdb_entities"]["data"]] == [ada, light, ODD]
    assert np.frombuffer(base64.b64decode(stores["vdb_entities"]["matrix"]), np.float32).tolist() == [0, 2, 4]
    ids = ["rel-" + hashlib.md5("".join(pair).encode()).hexdigest() for pair in pairs]
    assert sorted(row["__id__"] for row in stores["vdb_relationships"]["data"]) == sorted(ids)


def test_a_copy_of_the_folder_is_mended_in_place_also_through_its_file(given, tmp_path):
    shutil.copytree(given[0], copy := tmp_path / "copy")
    with pytest.raises(InputError, match="--overwrite"):
        coref_spark.export(given[1], copy, graph="graphml")
    assert stores_in(copy) == stores_in(given[0])
    coref_spark.export(given[1], copy / LIGHTRAG_FILE, graph="graphml", overwrite=True)
    coref_spark.export(given[1], tmp_path / "new", graph="graphml")
    assert stores_in(copy) == stores_in(tmp_path / "new")


def test_a_folder_that_has_changed_since_is_refused(tmp_path):
    run = resolved(folder := working_folder(tmp_path / "in"))
    nx.write_graphml(nx.compose(lightrag(), nx.Graph([("Tom Reed", ODD)])), folder / LIGHTRAG_FILE)
    with pytest.raises(InputError, match="does not hold the graph that was resolved"):
        coref_spark.export(run, folder, graph="graphml", overwrite=True)


@pytest.mark.parametrize(("chunks", "warns"), [(["chunk-2"], True), (["chunk-1", "chunk-2"], False)])
def test_stores_that_lack_the_chunks_of_an_earlier_folder_are_named(tmp_path, caplog, chunks, warns):
    for name, chunk, stored in (("Tom Reed", "chunk-1", ["chunk-1"]), ("Ivy Marsh", "chunk-2", chunks)):
        graph = lightrag()
        graph.add_node(name, entity_id=name, entity_type="person", description="A pilot.", source_id=chunk)
        nx.write_graphml(graph, working_folder(tmp_path / name) / LIGHTRAG_FILE)
        (tmp_path / name / "kv_store_text_chunks.json").write_text(json.dumps({one: {} for one in stored}))
    coref_spark.update(resolved(tmp_path / "Tom Reed"), tmp_path / "Ivy Marsh", out=tmp_path / "both")
    coref_spark.export(tmp_path / "both", tmp_path / "out", graph="graphml")
    assert list(stores_in(tmp_path / "out")["text_chunks"]) == chunks
    assert ("lack 1 of the chunks" in caplog.text) == warns
