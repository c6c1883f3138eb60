"""What a run keeps of a graph beside its nodes, which are the mentions."""

import hashlib
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.graphs.joins import cell_hashes, with_column, without
from coref_spark.store import RunFolder
from coref_spark.tables.keyed import half_sums
from coref_spark.tables.provenance import LINE_BITS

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
    hidden: tuple[str, ...] = ()
    """Columns that were made for the nodes before format 3, and have since passed for given ones."""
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
        tables = {name: engine.read_parquet(run.table(name)) for name in ("edges", *COMPANIONS) if name in run.tables}
        dialect = Dialect(**run.manifest["graph"]["dialect"])
        if POSITION not in tables["edges"].schema.names:  # before format 3
            tables = {name: with_column(rows, POSITION, pa.int64(), _any_order) for name, rows in tables.items()}
            format = "lightrag" if dialect.id_attribute else dialect.format
            dialect = replace(dialect, format=format, hidden=tuple(dialect.roles))
        return cls(tables.pop("edges"), dialect, tables, engine.read_parquet(run.table("mentions")))

    def digest(self) -> str:
        """A hash of all its rows, whatever their order."""
        tables = sorted({"edges": self.edges, **self.companions}.items())
        sums = {name: without(rows, POSITION).sum(_add_contents, 2).tolist() for name, rows in tables}
        headers = sorted((column.name, str(column.type)) for column in self.edges.schema)
        return hashlib.sha256(repr([sums, headers, asdict(self.dialect)]).encode()).hexdigest()[:32]


def _any_order(table: pa.Table) -> np.ndarray:
    return cell_hashes(table) % (1 << LINE_BITS)


def _add_contents(table: pa.Table, totals: np.ndarray) -> None:
    totals += half_sums(cell_hashes(table))
