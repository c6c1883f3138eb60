"""The forest between rounds: one row for each subtree under the root."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from coref_spark.candidates.terms import QUOTAS, search_terms
from coref_spark.engines.dataset import with_columns
from coref_spark.evidence.fields import MIRRORED, Layout
from coref_spark.evidence.names.keys import name_keys
from coref_spark.kernels.bags import sum_parts
from coref_spark.kernels.buffers import Packed, binaries, frozen, packed
from coref_spark.kernels.parts import PART_COLUMNS, Parts, part_columns, read_parts
from coref_spark.kernels.subtrees import NODE, Units, repack

SUBTREES = pa.schema(
    [
        ("id", pa.int64()),  # the least key of its mentions
        ("size", pa.int64()),
        ("parts", pa.int64()),
        ("super", pa.int64()),  # its super-entity
        ("rival", pa.float64()),  # its best score with an entity at least as large
        ("pending", pa.bool_()),  # whether it has yet to look for partners
        ("keys", pa.large_binary()),
        ("terms", pa.large_binary()),
        ("nodes", pa.large_binary()),
        *PART_COLUMNS,
        # What the round numbered `round` did, in shares that add up over the rows.
        *[(name, pa.int64()) for name in ("round", "moved", "proposed", "accepted")],
    ]
)
ROUTED = pa.schema([*SUBTREES, ("unit", pa.int64()), ("order", pa.int64()), ("wanted", pa.int64())])
"""Subtrees on their way. Those with one `unit` meet, cut by `order` if they are too many. `wanted` is the id of a
subtree that this one should merge with, or its own."""
NO_RIVAL = -np.inf


@dataclass(frozen=True)
class Subtrees:
    """A batch of those rows, as the kernels take them."""

    nodes: Packed
    parts: Parts
    row_starts: np.ndarray

    @classmethod
    def read(cls, table: pa.Table, fields: int) -> Self:
        return cls(packed(table["nodes"], NODE), *read_parts(table, fields))

    def regrouped(self, units: Units, most_parts: int, limits: np.ndarray) -> tuple["Subtrees", np.ndarray]:
        """The subtrees that the units now hold, and the unit of each."""
        new = repack(units, self.nodes.data, most_parts or len(units.members))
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
        columns = {"id": ids, "size": self.sizes(), "super": ids, "rival": np.full(len(ids), NO_RIVAL), "wanted": ids}
        columns |= {
            "pending": np.ones(len(ids), bool),
            "nodes": binaries(self.nodes),
            **part_columns(self.parts, self.row_starts),
        }
        columns["parts"] = np.diff(self.row_starts)
        columns |= given if "keys" in given else keys_and_terms(layout, self.parts, self.row_starts) | given
        return pa.table([columns.get(name, np.zeros(len(ids), np.int64)) for name in schema.names], schema=schema)


def with_pending(pending: bool, table: pa.Table) -> pa.Table:
    return with_columns(table, SUBTREES, pending=np.full(len(table), pending))


def keys_and_terms(layout: Layout, parts: Parts, row_starts: np.ndarray) -> dict[str, pa.Array]:
    keys = binaries(Packed(*name_keys(parts, row_starts, layout.find("doc_id"))))
    return {"keys": keys, "terms": terms_of(layout, parts, row_starts)}


def terms_of(layout: Layout, parts: Parts, row_starts: np.ndarray) -> pa.Array:
    """Without `features.spelling`, as under the papers' presets, only names bring entities together."""
    quotas = np.array([QUOTAS.get(field.kind, 0) * layout.settings.spelling for field in layout.fields])
    mirrored = np.array([field.kind in MIRRORED for field in layout.fields])
    return binaries(Packed(*search_terms(parts, row_starts, quotas, mirrored)))
