"""Constraints as a table on the driver: those that a user gives, and those in force."""

import logging
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.column import Column
from coref_spark.columns.kinds.number import parse_numbers
from coref_spark.columns.notation import with_notation
from coref_spark.columns.sides import SIDES
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.engines.matching import ascending
from coref_spark.errors import InputError
from coref_spark.kernels.buffers import values, whole
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.settings.input import InputSettings
from coref_spark.store.checksums import digest
from coref_spark.tables.keyed import half_sums
from coref_spark.tables.portable import TEXT
from coref_spark.tables.provenance import LINE, Provenance, Traced
from coref_spark.tables.reading import Source, open_table
from coref_spark.tables.writing import undefused

log = logging.getLogger(__name__)
CONSTRAINTS = pa.schema(
    [
        *[(name, TEXT) for name in ("left", "right", "relation")],
        ("weight", pa.float64()),  # null on a hard constraint
        ("number", pa.int64()),  # identifies its tokens, and is fixed while it is in force
    ]
)
RELATIONS = ("same", "different", "withdraw")
MOST_CONSTRAINTS = 5_000_000
MOST_WEIGHT = 10_000
"""Far above what any evidence scores, and far below the penalty of a hard constraint."""
STORED = -1
"""The position of a row that an earlier run kept."""
_TRACED = CONSTRAINTS.append(pa.field(LINE, pa.int64()))
_REQUIRED = (*SIDES, "relation")


@dataclass(frozen=True)
class Constraints:
    table: pa.Table = field(default_factory=_TRACED.empty_table)
    provenance: Provenance = field(default_factory=lambda: Provenance("the constraints"))

    @classmethod
    def stored(cls, rows: Dataset) -> Self:
        table = rows.collect().sort_by("number")
        return cls(table.append_column(LINE, pa.array(np.full(len(table), STORED))))

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def keys(self) -> np.ndarray:
        """The keys of the left and the right mention of each row."""
        return np.column_stack([hash_strings(self.table[side]) for side in SIDES])

    @cached_property
    def pairs(self) -> np.ndarray:
        """Hashes that are equal for rows about the same two mentions, in either order."""
        return hash_pairs(self.keys.min(axis=1), self.keys.max(axis=1))

    @cached_property
    def contents(self) -> np.ndarray:
        """Hashes that are equal for rows with the same pair, relation and weight."""
        weights = values(self.table["weight"].fill_null(0.0)).view(np.int64)
        return hash_pairs(hash_pairs(self.pairs, hash_strings(self.table["relation"])), weights)

    @property
    def is_soft(self) -> np.ndarray:
        return values(self.table["weight"].is_valid())

    def says(self, relation: str) -> np.ndarray:
        return values(pc.equal(self.table["relation"], relation))

    def hard(self, relation: str) -> Self:
        return self.where(self.says(relation) & ~self.is_soft)

    def where(self, wanted: np.ndarray) -> Self:
        return replace(self, table=self.table.filter(wanted))

    def digest(self) -> str | None:
        return digest(half_sums(np.unique(self.contents))) if len(self) else None

    def mention(self, row: int, side: int) -> str:
        """A mention's id in quotes, for a message. `side` is a column of `keys`."""
        return f'"{self.table[SIDES[side]][row].as_py()[:200]}"'

    def cite(self, row: int) -> str:
        position = self.table[LINE][row].as_py()
        return "the earlier run" if position == STORED else self.provenance.describe(position)


def read_constraints(engine: Engine, source: Source | None) -> Constraints:
    if source is None:
        return Constraints()
    return _checked(open_table(engine, source, InputSettings(), _REQUIRED, ["weight"], origin="the constraints"))


def check_count(count: int, origin: str) -> None:
    if count > MOST_CONSTRAINTS:
        raise InputError(
            f"{origin}: more than {MOST_CONSTRAINTS:,} constraints, which is the most that a run holds. "
            "State a rule about a whole column with --rule."
        )


def _checked(traced: Traced) -> Constraints:
    wanted = [name for name in (*_REQUIRED, "weight") if name in traced.names]
    table = traced.select(*wanted).collect(MOST_CONSTRAINTS + 1)
    check_count(len(table), traced.provenance.origin)
    table = _answered(ascending(table, LINE, *wanted), traced.provenance.origin)
    relations = pc.utf8_lower(_trimmed(table, "relation"))
    written = _trimmed(table, "weight") if "weight" in wanted else pa.repeat(pa.scalar("", TEXT), len(table))
    weight = with_notation(Column("weight", "number"), written, InputSettings(), traced.provenance.origin)
    weights = parse_numbers(written, weight.notation or ".")
    in_range = pc.and_(pc.greater(weights, 0), pc.less_equal(weights, MOST_WEIGHT)).fill_null(False)

    def require(name: str, sound: pa.Array, cure: str) -> None:
        if (row := pc.index(sound, False).as_py()) >= 0:
            cell = (table[name][row].as_py() or "")[:200]
            found = f'"{cell}"' if cell.strip() else "empty"
            raise InputError(f"{traced.provenance.of_row(table, row)}: {name} is {found}. {cure}.")

    for side in SIDES:
        require(side, pc.not_equal(_trimmed(table, side), ""), "Give a mention_id")
    require("relation", pc.is_in(relations, pa.array(RELATIONS, TEXT)), 'Write "same", "different" or "withdraw"')
    weight_cure = f"Give a number above 0 and up to {MOST_WEIGHT}, or leave it empty for a hard constraint"
    require("weight", pc.or_(in_range, pc.equal(written, "")), weight_cure)
    ids = [undefused(table[side]) for side in SIDES]
    columns = [*ids, relations, weights, pa.nulls(len(table), pa.int64()), table[LINE]]
    return Constraints(pa.table(columns, schema=_TRACED), traced.provenance)


def _answered(table: pa.Table, origin: str) -> pa.Table:
    """A file from `review` has a row for each question, whether or not it was answered."""
    answered = table.filter(pc.not_equal(_trimmed(table, "relation"), ""))
    if skipped := len(table) - len(answered):
        level = logging.INFO if len(answered) else logging.WARNING
        log.log(level, "%s: rows with an empty relation are skipped: %d of %d.", origin, skipped, len(table))
    return answered


def _trimmed(table: pa.Table, name: str) -> pa.Array:
    return pc.utf8_trim_whitespace(whole(table[name]).fill_null(""))
