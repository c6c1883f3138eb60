"""The pairs of a run on which an answer is worth most, for a spreadsheet, a terminal or a function to answer."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.sides import SIDES
from coref_spark.constraints.amending import amend
from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.errors import InputError
from coref_spark.kernels.buffers import values
from coref_spark.rounds.pairs import warn_without_near_misses
from coref_spark.rounds.stored import StoredRun
from coref_spark.tables.headers import unused
from coref_spark.tables.keyed import keys_of, mention_keys
from coref_spark.tables.portable import TEXT
from coref_spark.tables.recasting import is_text
from coref_spark.tables.writing import check_destination, write_table
from coref_spark.views.explain.finding import having
from coref_spark.views.export.cells import shown_rows
from coref_spark.views.review.questions import questions

__all__ = ["Judge", "Pairs", "ask", "check_sheet", "verdicts", "write_sheet"]

Judge = Callable[[dict[str, Any], dict[str, Any]], bool | str | None]
"""A function of two rows that returns True or `same`, False or `different`, or None for no answer."""
LONGEST_CELL = 2_000
_RELATIONS: dict[object, str | None] = {
    True: "same",
    False: "different",
    "same": "same",
    "different": "different",
    None: None,
}


class Pairs(NamedTuple):
    """The pairs to review, the best first. Each is the two cores of a join that the run made or declined."""

    asked: pa.Table
    """As `pairs_of` has them."""
    given: pa.Table
    """Their rows, with the cells as they were given and without true entities."""
    headers: dict[str, str]
    """Of the columns that are worth showing."""

    def rows(self, side: str) -> pa.Table:
        return self.given.take(pc.index_in(self.asked[side], pa.array(mention_keys(self.given))))

    def sheet(self, relations: list[str | None]) -> pa.Table:
        """A constraints file with the first so many answers, and each cell of one row beside that of the other."""
        rows, unanswered = {side: self.rows(side) for side in SIDES}, [None] * (len(self.asked) - len(relations))
        columns: dict[str, Any] = {side: own["mention_id"] for side, own in rows.items()}
        columns["relation"] = pa.array(relations + unanswered, TEXT)
        for name, header in self.headers.items():
            for side, own in rows.items():
                columns[unused(f"{side}_{header}", columns)] = _abridged(own[name])
        return pa.table(columns | {f"mentions_like_{side}": self.asked[f"{side}_size"] for side in SIDES})


def ask(stored: StoredRun, count: int, given: Constraints | None = None) -> Pairs:
    """Up to `count` pairs that neither the run's constraints nor the `given` ones settle."""
    if count < 1:
        raise InputError(f"--count is {count}. Ask for one pair or more.")
    constraints = Constraints.stored(stored.table("constraints"))
    if given:
        live = keys_of(stored.table("assignments").select("mention_id"))
        constraints = amend(stored.engine, constraints, given, live)
    warn_without_near_misses(stored)
    asked = questions(stored, constraints, count)
    keys = np.concatenate([values(asked[side]) for side in SIDES])
    rows, headers = shown_rows(stored, having(stored.table("mentions"), "mention_id", keys).collect())
    rows = rows.select([name for name in rows.column_names if name != "entity_id"])
    return Pairs(asked, rows, {name: headers.get(name, name) for name in _worth_showing(stored, rows)})


def verdicts(pairs: Pairs, judge: Judge) -> Iterator[str | None]:
    for left, right in zip(*(pairs.rows(side).to_pylist() for side in SIDES), strict=True):
        verdict = judge(left, right)
        word = verdict.strip().lower() or None if isinstance(verdict, str) else verdict
        if not isinstance(word, Hashable) or word not in _RELATIONS:
            raise InputError(
                f'The judge returned {verdict!r:.200} for "{left["mention_id"]}" and "{right["mention_id"]}". '
                'Return True or "same", False or "different", or None for no answer.'
            )
        yield _RELATIONS[word]


def check_sheet(stored: StoredRun, out: str) -> None:
    check_destination(out)
    stored.run.check_outside(out)


def write_sheet(sheet: pa.Table, out: str, overwrite: bool) -> None:
    write_table(LocalEngine().distribute(sheet), out, overwrite)


def _worth_showing(stored: StoredRun, rows: pa.Table) -> list[str]:
    """The columns to show, the name first. A whole document is shown only if there is no context."""
    kinds = {column.name: column.kind for column in stored.model.columns}
    hidden = ("mention_id", "entity_id", "vector", "document" if "context" in kinds.values() else "")
    names = [name for name in rows.schema.names if kinds.get(name, name) not in hidden]
    return sorted((name for name in names if rows[name].null_count < len(rows)), key=lambda name: name != "name")


def _abridged(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_slice_codeunits(cells, 0, LONGEST_CELL) if is_text(cells.type) else cells
