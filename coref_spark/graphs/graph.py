"""What a run keeps of a graph beside its nodes, which are the mentions."""

import re
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

from coref_spark.engines.dataset import Dataset, Engine, without
from coref_spark.graphs.cells import cell_hashes
from coref_spark.store import RunFolder
from coref_spark.store.checksums import digest
from coref_spark.store.folder import Location
from coref_spark.tables.keyed import hash_sums

ENDS = ("source", "target")
POSITION, DIRECTED, XML_ID = "coref_position", "coref_directed", "coref_xml_id"
"""Columns of the edges that are no attributes: their order, a direction of their own, and GraphML's id."""
LIGHTRAG_SEPARATOR = "<SEP>"
LIGHTRAG_FILE = "graph_chunk_entity_relation.graphml"
COMPANIONS = ("text_units", "communities", "covariates", "documents")
"""The tables of a GraphRAG folder that travel with its graph. Each has an `id`, and POSITION."""


@dataclass(frozen=True)
class Dialect:
    """How the input spelled its graph, so that the merged one can be spelled alike."""

    format: Literal["table", "graphml", "lightrag", "graphrag"] = "table"
    directed: bool = True
    separator: str = ""
    """What the input puts between the descriptions, or the source ids, of one node."""
    id_attribute: str = ""
    """An attribute that repeats each node's id."""
    roles: dict[str, str] = field(default_factory=dict)
    """The standard columns that were added to the nodes, each with the attribute that it was made from, if any."""
    spellings: dict[str, str] = field(default_factory=dict)
    """The input's own names for attributes that were renamed."""
    attributes: dict[str, Any] = field(default_factory=dict)
    """The attributes of the graph as a whole."""
    types: dict[str, str] = field(default_factory=dict)
    """The type that GraphML or GraphRAG declared for each attribute, such as `int` for `node age`."""
    checksum: str = ""
    """The SHA-256 of LightRAG's file, by which its working folder is recognised."""
    working_folder: str = ""
    """Where LightRAG's stores were, if they lay beside that file."""

    @property
    def is_graphml(self) -> bool:
        return self.format in ("graphml", "lightrag")

    @property
    def is_extracted(self) -> bool:
        """Whether it is the graph of a tool that has its own rules for merging nodes and edges."""
        return self.format in ("lightrag", "graphrag")


@dataclass(frozen=True)
class Graph:
    edges: Dataset
    """`source` and `target` as text, the attributes under their own headers, and POSITION. A weight is a number."""
    dialect: Dialect = field(default_factory=Dialect)
    companions: dict[str, Dataset] = field(default_factory=dict)
    nodes: Dataset | None = None
    """The mentions among which the ends were looked up. Until then, the ends are as they were written."""

    @classmethod
    def stored(cls, engine: Engine, run: RunFolder) -> Self | None:
        if "edges" not in run.tables:
            return None
        dialect = Dialect(**run.manifest["graph"]["dialect"])
        companions = {name: run.read(engine, name) for name in COMPANIONS if name in run.tables}
        return cls(run.read(engine, "edges"), dialect, companions, run.read(engine, "mentions"))

    def digest(self) -> str:
        """A hash of all its rows, whatever their order."""
        tables = {"edges": self.edges, **self.companions}
        sums = {name: hash_sums(without(rows, POSITION), cell_hashes) for name, rows in tables.items()}
        return digest([sums, {column.name: str(column.type) for column in self.edges.schema}, asdict(self.dialect)])


def lightrag_stores(folder: Location) -> list[str]:
    """The files of a working folder that refer to the nodes of its graph by name."""
    return [name for name in folder.names() if re.fullmatch(r"(kv_store|vdb)_\w+\.json", name)]
