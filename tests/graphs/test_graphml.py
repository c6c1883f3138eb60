"""GraphML as its schema defines it, which is more than NetworkX reads."""

from xml.etree import ElementTree

import networkx as nx
import pytest

import coref_spark
from tests.graphs.files import resolved_as

NODES = '<node id="Ada"/><node id="Bo"/><node id="Cy"/>'


def through(folder, keys, elements, edgedefault="undirected", entities=(["Ada"], ["Bo"], ["Cy"])):
    (folder / "in.graphml").write_text(
        f'<graphml>{keys}<graph edgedefault="{edgedefault}">{elements}</graph></graphml>'
    )
    coref_spark.export(resolved_as(folder / "in.graphml", entities), out := folder / "out.graphml", graph="graphml")
    return out


def found(file, tag, *names):
    return sorted(
        tuple(each.get(name, "") for name in names) for each in ElementTree.parse(file).findall(f".//{{*}}{tag}")
    )


def test_an_edge_keeps_its_own_direction_and_id(tmp_path):
    edges = '<edge id="e" source="Ada" target="Bo" directed="true"/><edge source="Bo" target="Ada"/>'
    nested = '<node id="Cy"><graph edgedefault="directed"><edge source="Cy" target="Bo"/></graph></node>'
    out = through(tmp_path, "", f'<node id="Ada"/><node id="Bo"/>{nested}{edges}')
    assert found(out, "edge", "source", "target", "directed", "id") == [
        ("Ada", "Bo", "true", "e"),
        ("Bo", "Ada", "false", ""),
        ("Cy", "Bo", "true", ""),
    ]


@pytest.mark.parametrize(("default", "own"), [("undirected", "true"), ("directed", "false")])
def test_edges_that_all_overrule_the_default_give_a_graph_that_networkx_reads(default, own, tmp_path):
    out = through(tmp_path, "", f'{NODES}<edge source="Ada" target="Bo" directed="{own}"/>', default)
    assert nx.read_graphml(out).is_directed() == (own == "true")


def test_defaults_may_be_empty_or_for_all_and_a_key_needs_no_name(tmp_path):
    keys = (
        '<key id="a" for="node" attr.name="note" attr.type="string"><default/></key>'
        '<key id="b" for="node" attr.name="age" attr.type="int"><default/></key>'
        '<key id="c" for="edge" attr.name="paid" attr.type="boolean"><default></default></key>'
        '<key id="d" for="all" attr.name="open" attr.type="boolean"><default> true </default></key>'
        '<key id="colour"><default>red</default></key><key id="share" for="edge" attr.type="float"/>'
    )
    nodes = '<node id="Ada"><data key="b">41</data></node><node id="Bo"><data key="b"/></node><node id="Cy"/>'
    out = through(tmp_path, keys, f'{nodes}<edge source="Ada" target="Bo"><data key="share">0.1</data></edge>')
    graph, everywhere = nx.read_graphml(out), {"open": True, "colour": "red"}
    assert graph["Ada"]["Bo"] == everywhere | {"share": 0.1}
    assert graph.graph.items() >= everywhere.items()
    assert graph.nodes["Ada"].items() >= (everywhere | {"note": "", "age": 41}).items()
    assert "age" not in graph.nodes["Bo"]
    assert {("age", "int"), ("share", "float")} <= {*found(out, "key", "attr.name", "attr.type")}
