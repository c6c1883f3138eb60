"""What a run keeps of a graph beside its nodes, which are the mentions."""

import hashlib
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.evidence.mention_ids import content_hashes
from coref_spark.store import RunFolder

ENDS = ("source", "target")
LIGHTRAG_SEPARATOR = "<SEP>"
COMPANIONS = ("text_units", "communities", "covariates", "documents")
"""The tables of a GraphRAG folder that travel with its graph. Each has an `id`."""


@dataclass(frozen=True)
class Dialect:
    """How the input spelled its graph, so that the merged one can be spelled alike."""

    format: Literal["table", "graphml", "graphrag"] = "table"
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


@dataclass(frozen=True)
class Graph:
    edges: Dataset
    """`source` and `target` as text, `weight` as a number if there is one, and any other attributes."""
    dialect: Dialect = field(default_factory=Dialect)
    companions: dict[str, Dataset] = field(default_factory=dict)

    @classmethod
    def stored(cls, engine: Engine, run: RunFolder) -> Self | None:
        if "edges" not in run.tables:
            return None
        companions = {name: engine.read_parquet(run.table(name)) for name in COMPANIONS if name in run.tables}
        return cls(engine.read_parquet(run.table("edges")), Dialect(**run.manifest["graph"]["dialect"]), companions)

    @property
    def tables(self) -> dict[str, Dataset]:
        return {"edges": self.edges, **self.companions}

    def digest(self) -> str:
        """A hash of all its rows, whatever their order."""
        sums = {name: rows.sum(_add_contents, 2).tolist() for name, rows in sorted(self.tables.items())}
        return hashlib.sha256(repr([sums, asdict(self.dialect)]).encode()).hexdigest()[:32]


def _add_contents(table: pa.Table, totals: np.ndarray) -> None:
    contents = content_hashes(table)
    totals += [(contents & 0xFFFFFFFF).sum(), (contents >> 32).sum()]
