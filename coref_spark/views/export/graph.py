"""`export --graph`: the input's graph, with the nodes of each entity merged into one."""

import posixpath
from dataclasses import dataclass
from typing import Literal

from coref_spark.columns.given import MENTION, given_rows
from coref_spark.engines.dataset import Dataset, with_names
from coref_spark.errors import InputError
from coref_spark.graphs.graph import LIGHTRAG_FILE, Graph
from coref_spark.graphs.merging import merge
from coref_spark.graphs.writers import graphml, graphrag, lightrag, neo4j
from coref_spark.linking.linkage import Linkage
from coref_spark.rounds.stored import StoredRun
from coref_spark.store import check_outside_runs
from coref_spark.store.folder import Location
from coref_spark.tables.provenance import ORDER
from coref_spark.uris import is_uri, shown
from coref_spark.views.export.cells import given_cells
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
        counts = {
            "Parallel edges added to another": self.parallel,
            "Edges that became loops, left out": self.loops,
            "Edges with a missing end, left out": self.loose,
        }
        lines = [
            f"{counted(self.nodes, 'node')} and {counted(self.edges, 'edge')} are in {self.path}.",
            *filter(None, [" ".join(f"{what}: {count:,}." for what, count in counts.items() if count)]),
        ]
        return "\n".join([*lines, *self.advice])


def export_graph(stored: StoredRun, format: GraphFormat, out: str, overwrite: bool) -> WrittenGraph:
    """`out` is a file for GraphML, and a folder for the others. For LightRAG's graph it may be a working folder."""
    if format not in _WRITERS:
        raise InputError(f'graph is {format!r}. Give "graphml", "graphrag" or "neo4j".')
    engine, run = stored.engine, stored.run
    if (graph := Graph.stored(engine, run)) is None:
        raise InputError(f"{shown(run.uri)} has no edges. Resolve a graph, or give a table's edges with --edges.")
    folder = _working_folder(Location.at(out)) if (format, graph.dialect.format) == ("graphml", "lightrag") else None
    wanted = "file" if format == "graphml" and not folder else "folder"
    run.check_outside((place := Location.at(folder or out)).uri)
    check_outside_runs(place.uri)
    if place.exists() and (found := "file" if place.is_file() else "folder") != wanted:
        raise InputError(f"{place}: is a {found}, and --graph {format} writes a {wanted}. Choose another --out.")
    merged = merge(engine, run, _given_nodes(stored), graph, format)
    advice = lightrag.write(merged, folder, overwrite) if folder else _WRITERS[format](merged, out, overwrite)
    if format == "graphml" and graph.dialect.checksum and graph.dialect.id_attribute and not folder:
        advice.append("LightRAG's stores still have the old names. For LightRAG, give a folder as --out.")
    return WrittenGraph(shown(out), **merged.counts, advice=tuple(advice))


def _given_nodes(stored: StoredRun) -> Dataset:
    """As `given_rows`, also where an update brought edges to two linked tables."""
    if not Linkage.of(stored.run.manifest):
        return given_rows(stored.engine, stored.run)
    cells = given_cells(stored, stored.table("mentions"))
    columns = {header: name for name, header in cells.headers.items()}
    return with_names(cells.rows, {MENTION: MENTION, ORDER: ORDER} | columns)


def _working_folder(out: Location) -> str | None:
    """`out` if it is a folder or has no extension, or the folder around it if it has the name of LightRAG's file."""
    path, mark, options = out.absolute_uri.partition("?") if is_uri(out.uri) else (out.absolute_uri, "", "")
    if posixpath.basename(path) == LIGHTRAG_FILE:
        return posixpath.dirname(path) + mark + options
    return out.uri if not out.is_file() and (out.exists() or not posixpath.splitext(path)[1]) else None
