"""`export --graph`: the input's graph, with the nodes of each entity merged into one."""

from dataclasses import dataclass
from typing import Literal

from coref_spark.engines.dataset import Engine
from coref_spark.errors import InputError
from coref_spark.graphs.graph import Graph
from coref_spark.graphs.merging import merge
from coref_spark.graphs.writers import graphml, graphrag, neo4j
from coref_spark.store import RunFolder, check_outside_runs
from coref_spark.store.folder import Location
from coref_spark.uris import shown
from coref_spark.wording import counted

GraphFormat = Literal["graphml", "graphrag", "neo4j"]
_WRITERS = {"graphml": graphml.write, "graphrag": graphrag.write, "neo4j": neo4j.write}


@dataclass(frozen=True)
class WrittenGraph:
    path: str
    nodes: int
    edges: int
    parallel: int
    """The input's edges that were added to another between the same entities."""
    loops: int
    """The edges left out because their ends are one entity."""
    loose: int
    """The edges left out because an end is not a node."""
    advice: tuple[str, ...]

    def __str__(self) -> str:
        lines = [
            f"{counted(self.nodes, 'node')} and {counted(self.edges, 'edge')} are in {self.path}.",
            f"Parallel edges added to another: {self.parallel:,}. Edges that became loops, left out: {self.loops:,}.",
            *([f"Edges with a missing end, left out: {self.loose:,}."] if self.loose else []),
        ]
        return "\n".join([*lines, *self.advice])


def export_graph(engine: Engine, run: RunFolder, format: GraphFormat, out: str, overwrite: bool) -> WrittenGraph:
    """`out` is a file for GraphML, and a folder for the others."""
    if format not in _WRITERS:
        raise InputError(f'graph is {format!r}. Give "graphml", "graphrag" or "neo4j".')
    if (graph := Graph.stored(engine, run)) is None:
        raise InputError(f"{shown(run.uri)} has no edges. Resolve a graph, or give a table's edges with --edges.")
    _check_destination(run, Location.at(out), format)
    merged = merge(engine, run, graph, by_relation=format == "neo4j")
    return WrittenGraph(shown(out), **merged.counts, advice=tuple(_WRITERS[format](merged, out, overwrite)))


def _check_destination(run: RunFolder, out: Location, format: GraphFormat) -> None:
    run.check_outside(out.uri)
    check_outside_runs(out.uri)
    if out.exists() and out.is_file() != (format == "graphml"):
        found, wanted = ("file", "folder") if out.is_file() else ("folder", "file")
        raise InputError(f"{out}: is a {found}, and --graph {format} writes a {wanted}. Choose another --out.")
