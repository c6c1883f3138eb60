"""The forest between rounds: one row for each subtree under the root."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from coref_spark.candidates.terms import CROWD_QUOTAS, QUOTAS, search_terms
from coref_spark.engines.dataset import Dataset, with_columns
from coref_spark.evidence.fields import MIRRORED, Layout
from coref_spark.evidence.names.keys import name_keys
from coref_spark.kernels.bags import sum_parts
from coref_spark.kernels.buffers import Packed, binaries, frozen, packed, values
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.kernels.parts import PART_COLUMNS, Parts, part_columns, read_parts
from coref_spark.kernels.subtrees import NODE, Units, repack

SUBTREES = pa.schema(
    [
        ("id", pa.int64()),  # the least key of its mentions
        ("size", pa.int64()),
        ("parts", pa.int64()),
        ("super", pa.int64()),  # its super-entity
        ("pending", pa.bool_()),  # whether it has yet to look for partners
        ("round", pa.int64()),  # that last sampled it, or 0
        ("clash", pa.int32()),  # unless it is 0, a rule keeps this mention apart from any other with the same
        ("keys", pa.large_binary()),
        ("terms", pa.large_binary()),
        ("nodes", pa.large_binary()),
        *PART_COLUMNS,
    ]
)
ROUTED = pa.schema([*SUBTREES, ("unit", pa.int64()), ("order", pa.int64()), ("wanted", pa.int64())])
"""Subtrees on their way. Those with one `unit` meet, cut by `order` if they are too many. `wanted` is the id of a
subtree that this one should merge with, or its own."""
RIVALLED = SUBTREES.append(pa.field("rivals", pa.large_binary()))
"""The forest as a run stores it, with the RIVAL records of each subtree."""
WORK = ("more_entities", "more_parts", "moved", "screened", "scored", "proposed", "accepted")
OUTCOMES = pa.schema([*SUBTREES, ("replaces", pa.large_binary()), *[(name, pa.int64()) for name in WORK]])
"""Subtrees as a round leaves them. Between them, the rows list the `row_keys` that they replace, and count its WORK."""


@dataclass(frozen=True)
class Subtrees:
    """A batch of those rows, as the kernels take them."""

    nodes: Packed
    parts: Parts
    row_starts: np.ndarray

    @classmethod
    def read(cls, table: pa.Table, fields: int) -> Self:
        return cls(packed(table["nodes"], NODE), *read_parts(table, fields))

    def regrouped(
        self, units: Units, wanted: np.ndarray, most_parts: int, limits: np.ndarray
    ) -> tuple["Subtrees", np.ndarray]:
        """The subtrees that the units now hold under their `wanted` nodes, and the unit of each."""
        new = repack(units, self.nodes.data, most_parts or len(units.members), wanted)
        parts = sum_parts(self.parts, new.members, new.part_starts, limits)
        nodes = frozen(Packed(new.node_starts, new.nodes[: new.node_starts[-1]]))
        return Subtrees(nodes, parts, new.row_starts), new.units

    def digests(self) -> np.ndarray:
        """Equal for two subtrees with the same mentions."""
        return np.add.reduceat(self.nodes.data["key"], self.nodes.starts[:-1])

    def ids(self) -> np.ndarray:
        keys = np.where(self.nodes.data["span"] == 1, self.nodes.data["key"], np.iinfo(np.int64).max)
        return np.minimum.reduceat(keys, self.nodes.starts[:-1])

    def sizes(self) -> np.ndarray:
        return np.add.reduceat(self.parts.bags["count"][:, 0], self.row_starts[:-1], dtype=np.int64)

    def as_table(self, layout: Layout, schema: pa.Schema, **given: np.ndarray | pa.Array) -> pa.Table:
        ids = self.ids()
        columns = {"id": ids, "size": self.sizes(), "super": ids, "wanted": ids}
        columns |= {
            "pending": np.ones(len(ids), bool),
            "nodes": binaries(self.nodes),
            **part_columns(self.parts, self.row_starts),
        }
        columns["parts"] = np.diff(self.row_starts)
        columns |= given if "keys" in given else search_columns(layout, self.parts, self.row_starts) | given
        return pa.table([columns.get(name, np.zeros(len(ids), np.int64)) for name in schema.names], schema=schema)


def row_keys(table: pa.Table) -> np.ndarray:
    """No two subtrees have the same, even if one has replaced the other."""
    return hash_pairs(values(table["id"]), values(table["round"]))


def without_rivals(subtrees: Dataset) -> Dataset:
    """With an empty column for them."""
    rivals = RIVALLED.field("rivals")
    return subtrees.map(
        lambda table: table.append_column(rivals, pa.nulls(len(table), rivals.type)), subtrees.schema.append(rivals)
    )


def with_pending(pending: bool, table: pa.Table) -> pa.Table:
    return with_columns(table, SUBTREES, pending=np.full(len(table), pending))


def search_columns(layout: Layout, parts: Parts, row_starts: np.ndarray) -> dict[str, pa.Array]:
    """The columns by which partners find each other. A value of a `features.distinct` column is a `clash`."""
    firsts, clashes = row_starts[:-1], np.zeros(len(row_starts) - 1, np.int32)
    bags = firsts * len(layout) + layout.find("apart")
    alone = (np.diff(row_starts) == 1) & (parts.bags["count"][firsts, 0] == 1)
    ruled = alone & (parts.token_starts[bags + 1] > parts.token_starts[bags])
    clashes[ruled] = parts.tokens["id"][parts.token_starts[bags[ruled] + 1] - 1]
    keys = binaries(Packed(*name_keys(parts, row_starts, layout.find("doc_id"))))
    return {"clash": pa.array(clashes), "keys": keys, "terms": terms_of(layout, parts, row_starts)}


def terms_of(layout: Layout, parts: Parts, row_starts: np.ndarray, in_crowds: bool = True) -> pa.Array:
    """Without `features.spelling`, as under the papers' presets, only names bring entities together."""
    quotas = np.array([QUOTAS.get(field.kind, 0) * layout.settings.spelling for field in layout.fields])
    crowd_quotas = np.array([CROWD_QUOTAS.get(field.kind, 0) * in_crowds for field in layout.fields])
    mirrored = np.array([field.kind in MIRRORED for field in layout.fields])
    return binaries(Packed(*search_terms(parts, row_starts, quotas, crowd_quotas, mirrored)))
