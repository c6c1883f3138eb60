"""Refusing ties that a rule or a `different` constraint forbids, with the rows at fault."""

from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.columns.sides import UNIQUE
from coref_spark.constraints.components import Components
from coref_spark.constraints.pairs import Constraints
from coref_spark.constraints.ties import rule_values
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.evidence.batch import Reader
from coref_spark.kernels.buffers import values
from coref_spark.tables.keyed import mention_keys
from coref_spark.tables.portable import TEXT
from coref_spark.wording import clipped

_VALUES = pa.schema([("id", pa.int64()), ("value", pa.int64()), ("mention_id", TEXT)])
_BROKEN = pa.schema([("left", TEXT), ("right", TEXT), ("first", pa.int64()), ("last", pa.int64())])


def check_ties(engine: Engine, ties: Dataset | None, constraints: Constraints, rows: Dataset, reader: Reader) -> None:
    if ties is None:
        return
    identifying = reader.layout.settings.identifies
    for column, rule in reader.layout.settings.rules():
        if rule in ("distinct", "agree"):
            cells = rows.select(*dict.fromkeys(["mention_id", column])).map(partial(_values, reader, column), _VALUES)
            broken = cells.join(ties, "id", "inner").map_groups("component", partial(_first_broken, rule), _BROKEN)
            for found in broken.collect().sort_by("first")[:1].to_pylist():
                left, right = (f'"{clipped(found[side], 200)}"' for side in ("left", "right"))
                why = _why_tied(constraints, identifying, found["first"], found["last"])
                raise InputError(f"{left} and {right} {_why_apart(column, rule)}, but {why}")
    if identifying and (apart := constraints.where(constraints.says("different") & ~constraints.is_soft)):
        wanted = engine.distribute(pa.table({"id": np.unique(apart.keys)}))
        components = dict(zip(*ties.join(wanted, "id", "inner").collect().to_pydict().values(), strict=True))
        for row, (first, last) in enumerate(apart.keys.tolist()):
            if components.get(first, first) == components.get(last, last):
                raise InputError(
                    f"{apart.mention(row, 0)} and {apart.mention(row, 1)} are different ({apart.cite(row)}), "
                    f"but {_why_tied(constraints, identifying, first, last)}"
                )


def _why_apart(column: str, rule: str) -> str:
    if column == UNIQUE:
        return "are rows of one table, which --one-to-one or --reference says has no duplicates"
    relation = "share a value of" if rule == "distinct" else "differ in"
    return f"{relation} {column}, which has the rule {rule} (features.{rule})"


def _why_tied(constraints: Constraints, identifying: tuple[str, ...], first: int, last: int) -> str:
    same = Components.of_hard(constraints)
    if len(set(same.label_of(np.array([first, last])))) == 1:
        cure = "Mend the cells, delete one of these rows, or give its pair the relation withdraw."
        return f"{same.chain(first, last)}. {cure}"
    rules = ", ".join(f"{column}=identifies" for column in identifying)
    return (
        f"the rule {rules} makes them one entity, directly or through other rows. "
        "Mend their cells, or drop one of the two: "
        "--rule COLUMN=none ends a rule, and the relation withdraw ends a constraint."
    )


def _values(reader: Reader, column: str, table: pa.Table) -> pa.Table:
    present, hashes = rule_values(reader, column, table)
    table = table.filter(present)
    return pa.table([mention_keys(table), hashes, table["mention_id"]], schema=_VALUES)


def _first_broken(rule: str, table: pa.Table) -> pa.Table:
    table = table.sort_by([(name, "ascending") for name in ("component", "value", "id")])
    alike, tied = (np.diff(values(table[name])) == 0 for name in ("value", "component"))
    at = np.flatnonzero(tied & (alike == (rule == "distinct")))
    at = at[np.argsort(values(table["id"])[at])[:1]]
    return pa.table([table[name].take(at + step) for name in ("mention_id", "id") for step in (0, 1)], schema=_BROKEN)
