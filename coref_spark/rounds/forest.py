"""The forest between rounds, as what each round added. A round writes only the subtrees that it sampled."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, with_columns
from coref_spark.kernels.buffers import packed, run_starts, values
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.kernels.subtrees import NODE
from coref_spark.rounds.rows import SUBTREES, row_keys

SAMPLED, CHOSEN, NEAR = "subtrees", "choices", "near"
"""The sorts of piece. Each is named by its sort, a dash and whatever tells it apart."""
_ROWS = pa.schema([("row", pa.int64())])
_MEMBERS = pa.schema([("key", pa.int64()), ("id", pa.int64())])
_PLACES = pa.schema([("version", pa.int64()), ("turn", pa.int64()), ("label", pa.int64())])


def members_of(subtrees: Dataset) -> Dataset:
    """The `key` of each mention, and the `id` of its subtree."""
    return subtrees.select("id", "nodes").map(_members, _MEMBERS).cache()


def versions(ids: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Stands for an entity as long as it stays as it is, however often it is sampled."""
    return hash_pairs(ids, sizes)


@dataclass(frozen=True)
class ShardedForest:
    pieces: Mapping[str, Dataset]
    """In order. A subtree lives until a later piece `replaces` it, and only those of the newest piece are pending."""

    @classmethod
    def of(cls, subtrees: Dataset, name: str = "whole") -> "ShardedForest":
        return cls({f"{SAMPLED}-{name}": subtrees})

    def adding(self, name: str, piece: Dataset) -> "ShardedForest":
        return ShardedForest({**self.pieces, name: piece})

    @property
    def newest(self) -> Dataset:
        return self._of_sort(SAMPLED)[-1]

    @property
    def near(self) -> list[Dataset]:
        """The pairs that each round found near a merge."""
        return self._of_sort(NEAR)

    def gathered(self, name: str, subtrees: Dataset) -> "ShardedForest":
        """With one piece in place of all its subtrees and their choices."""
        return ShardedForest(
            {**{own: piece for own, piece in self.pieces.items() if own.startswith(NEAR)}, name: subtrees}
        )

    def select(self, *columns: str, among: Dataset | None = None) -> Dataset:
        """These columns of the live subtrees, or of those with an `id` `among` some, whose other columns then follow.

        `super` is as it was when a subtree was sampled.
        """
        read = dict.fromkeys([*columns, "id", "round"])
        *earlier, newest = (piece.select(*read) for piece in self._of_sort(SAMPLED))
        joined = [name for name in among.schema.names if name != "id"] if among else []
        newest = newest.join(among, "id", "inner") if among else newest
        if earlier:
            settled = earlier[0].union(*earlier[1:])
            newest = newest.union(self._live(settled.join(among, "id", "inner") if among else settled))
        return newest.select(*columns, *joined)

    def rows(self) -> Dataset:
        """The live SUBTREES, each with the last super-entity that it has found."""
        rows, choices = self.select(*SUBTREES.names), self._of_sort(CHOSEN)
        if not choices:
            return rows
        first, *others = (piece.map(partial(_places, turn), _PLACES) for turn, piece in enumerate(choices))
        places = first.union(*others).map_groups("version", _last_place, _PLACES).cache()
        return rows.map(_with_version, SUBTREES.append(_PLACES[0])).join(places, "version").map(_placed, SUBTREES)

    def held(self) -> int:
        """How many subtrees the pieces hold, live or not."""
        return sum(piece.count() for piece in self._of_sort(SAMPLED))

    def _of_sort(self, sort: str) -> list[Dataset]:
        return [piece for name, piece in self.pieces.items() if name.startswith(sort)]

    def _live(self, settled: Dataset) -> Dataset:
        schema = settled.schema
        keyed = settled.map(partial(_settled, schema), schema.append(_ROWS[0]))
        return keyed.join(self._replaced, "row", "anti").select(*schema.names)

    @cached_property
    def _replaced(self) -> Dataset:
        first, *others = (piece.select("replaces") for piece in self._of_sort(SAMPLED)[1:])
        return first.union(*others).map(_listed, _ROWS).cache()


def _members(table: pa.Table) -> pa.Table:
    starts, nodes = packed(table["nodes"], NODE)
    leaves = nodes["span"] == 1
    return pa.table([nodes["key"][leaves], np.repeat(values(table["id"]), np.diff(starts))[leaves]], schema=_MEMBERS)


def _listed(table: pa.Table) -> pa.Table:
    return pa.table([packed(table["replaces"], np.int64).data], schema=_ROWS)


def _settled(schema: pa.Schema, table: pa.Table) -> pa.Table:
    table = with_columns(table, schema, pending=np.zeros(len(table), bool))
    return table.append_column("row", pa.array(row_keys(table)))


def _places(turn: int, choices: pa.Table) -> pa.Table:
    return with_columns(choices, _PLACES, turn=np.full(len(choices), turn))


def _last_place(places: pa.Table) -> pa.Table:
    order = np.lexsort((values(places["turn"]), found := values(places["version"])))
    return places.take(order[run_starts(found[order])[1:] - 1])


def _with_version(table: pa.Table) -> pa.Table:
    return table.append_column("version", pa.array(versions(values(table["id"]), values(table["size"]))))


def _placed(table: pa.Table) -> pa.Table:
    return with_columns(table, SUBTREES, super=pc.coalesce(table["label"], table["super"]))
