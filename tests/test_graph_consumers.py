"""Exported graphs in the tools that they are for, which are too heavy to be among the project's dependencies."""

import json
import subprocess
import sys

import pytest

import coref_spark
from tests.commands import ROOT
from tests.graph_files import lightrag, node_id, resolved, write_graphrag

pytestmark = pytest.mark.deployment
CONSUMERS = ("lightrag-hku", "graphrag", "kuzu")


def test_lightrag_graphrag_and_a_graph_database_load_the_merged_graph(tmp_path):
    uv, environment = [sys.executable, "-m", "uv"], tmp_path / "environment"
    subprocess.run([*uv, "venv", "--python", sys.executable, environment], check=True)
    subprocess.run([*uv, "pip", "install", "--python", environment, *CONSUMERS], check=True)
    run = resolved(lightrag())
    coref_spark.export(run, tmp_path / "graph_chunk_entity_relation.graphml", graph="graphml")
    coref_spark.export(run, tmp_path / "neo4j", graph="neo4j")
    coref_spark.export(resolved(write_graphrag(tmp_path / "in"), node_id), tmp_path / "graphrag", graph="graphrag")
    command = [environment / "bin" / "python", ROOT / "tests" / "graph_consumers.py", tmp_path]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    found = json.loads(printed.splitlines()[-1])
    assert list(found) == ["lightrag", "graphrag", "kuzu"]
    for names, weights in found.values():
        assert (sorted(names), sorted(weights)) == (sorted(run.entities["name"]), [4.0, 5.5])
