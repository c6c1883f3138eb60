"""Exported graphs in the tools that they are for, which are too heavy to be among the project's dependencies."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import coref_spark
from tests.graphs.files import lightrag, node_id, resolved, resolved_as, write_graphrag

pytestmark = pytest.mark.deployment
CONSUMERS = ("lightrag-hku", "graphrag", "kuzu")


@pytest.fixture(scope="module")
def consume(tmp_path_factory):
    uv, environment = [sys.executable, "-m", "uv"], tmp_path_factory.mktemp("environment")
    subprocess.run([*uv, "venv", "--python", sys.executable, environment], check=True)
    subprocess.run([*uv, "pip", "install", "--python", environment, *CONSUMERS], check=True)

    def consumed(*arguments):
        command = [environment / "bin" / "python", Path(__file__).with_name("consumers.py"), *arguments]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, cwd=environment).stdout
        return json.loads(printed.splitlines()[-1])

    return consumed


@pytest.mark.parametrize("answers", ["records", "json"])
def test_lightrag_deletes_one_document_from_a_merged_node_and_keeps_the_other(consume, answers, tmp_path):
    consume("insert", tmp_path / "in", answers)
    run = resolved_as(tmp_path / "in", [["Ada Quill", "ADA QUILL"], ["Skerry Light", "The Skerry Light"], ["Fennick"]])
    coref_spark.export(run, tmp_path / "out", graph="graphml")
    shutil.copytree(tmp_path / "out", tmp_path / "copy")
    assert consume("delete", tmp_path / "out", "keeper") == {
        "faults": {},
        "nodes": ["Of granite.", "Rows ashore.", "Sells oil."],
        "edges": ["Lives there.", "Sells to her."],
        "vectors": [3, 2],
    }
    left = {"faults": {}, "nodes": ["A tower.", "Keeps the light."], "edges": ["Keeps."], "vectors": [2, 1]}
    assert consume("delete", tmp_path / "copy", "rower") == left


def test_graphrag_clusters_every_entity_of_its_own_graph(consume, tmp_path):
    run = resolved(write_graphrag(tmp_path / "in"), node_id)
    coref_spark.export(run, tmp_path / "out", graph="graphrag")
    titles = sorted(run.entities["name"].str.upper())
    assert consume("graphrag", tmp_path / "out") == {"titles": titles, "weights": [4.0, 5.5], "clustered": titles}


def test_graphrag_clusters_namesakes_and_names_in_any_case(consume, tmp_path):
    nodes = pd.DataFrame(
        {"mention_id": list("abcd"), "name": ["Bo Marsh", "bo marsh", "Weiß &amp;amp; Co", "Cy Thorne"]}
    )
    edges = pd.DataFrame({"source": list("aabbcc"), "target": list("bcdcdd"), "amount": range(6)})
    coref_spark.export(resolved_as(nodes, list("abcd"), edges=edges), tmp_path, graph="graphrag")
    found = consume("graphrag", tmp_path)
    assert (found["clustered"], len(set(found["titles"])), found["weights"]) == (found["titles"], 4, [1.0] * 6)


def test_a_graph_database_loads_the_files_for_neo4j(consume, tmp_path):
    coref_spark.export(run := resolved(lightrag()), tmp_path, graph="neo4j")
    assert consume("kuzu", tmp_path) == [sorted(run.entities["name"]), [4.0, 5.5]]
