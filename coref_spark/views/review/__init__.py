"""The pairs of a run on which an answer is worth most, for a spreadsheet, a terminal or a function to answer."""

import textwrap
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.sides import SIDES, UNIQUE
from coref_spark.constraints.amending import amend
from coref_spark.constraints.pairs import Constraints, read_constraints
from coref_spark.errors import InputError
from coref_spark.kernels.buffers import values
from coref_spark.rounds.pairs import warn_without_near_misses
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings.input import InputSettings
from coref_spark.store.folder import Location
from coref_spark.tables.headers import unused
from coref_spark.tables.keyed import keys_of
from coref_spark.tables.portable import TEXT, spelled
from coref_spark.tables.reading import read_table
from coref_spark.tables.recasting import is_text
from coref_spark.tables.writing import check_destination, write_table
from coref_spark.uris import shown
from coref_spark.views.export.cells import shown_rows
from coref_spark.views.passages import passages
from coref_spark.views.review.questions import questions
from coref_spark.views.scanning import rows_at
from coref_spark.wording import LONGEST_CELL, clipped, counted, printable

Judge = Callable[[dict[str, Any], dict[str, Any]], bool | str | None]
"""A function of two rows that returns True or `same`, False or `different`, or None for no answer."""
SHEET_CELL, WIDTH = 2_000, 100
_RELATIONS: dict[object, str | None] = {True: "same", False: "different", "same": "same", "different": "different"}
_ANSWER = ["left", "right", "relation", "weight"]


class Row(dict[str, Any]):
    """A mention's cells. As text, it has those worth showing, and of running text only the passage around the name."""

    def __init__(self, cells: dict[str, Any], headers: dict[str, str], size: int) -> None:
        super().__init__(cells)
        self._headers, self._size = headers, size

    def __str__(self) -> str:
        name, lines = spelled(self.get("name")), []
        for column, header in self._headers.items():
            if (cell := spelled(self[column])) and column in ("context", "document"):
                before, at, after = passages([cell], [name], [None], [None])[0]
                lines.append(f"{before}[{at}]{after}" if at else before)
            elif cell and column != "name":
                lines.append(f"{header}: {clipped(cell, LONGEST_CELL)}")
        lines += [f"It stands for {counted(self._size, 'mention')}."] * (self._size > 1)
        wrapped = (f"    {piece}" for line in lines for piece in textwrap.wrap(printable(line), WIDTH))
        return "\n".join([printable(f"  {name or ''}  ({self['mention_id']})"), *wrapped])


class _Pairs(NamedTuple):
    """The pairs to review, the best first. Each is the two cores of a join that the run made or declined."""

    rows: dict[str, pa.Table]
    """Of each side, with the cells as they were given and without true entities."""
    sizes: dict[str, list[int]]
    headers: dict[str, str]
    """Of the columns that are worth showing."""

    def sheet(self, relations: list[str | None]) -> pa.Table:
        """A constraints file with the first so many answers, and each cell of one row beside that of the other."""
        columns: dict[str, Any] = {side: own["mention_id"] for side, own in self.rows.items()}
        columns["relation"] = pa.array(relations + [None] * (len(columns["left"]) - len(relations)), TEXT)
        for name, header in self.headers.items():
            for side, own in self.rows.items():
                cells = pc.utf8_slice_codeunits(own[name], 0, SHEET_CELL) if is_text(own[name].type) else own[name]
                columns[unused(f"{side}_{header}", columns)] = cells
        return pa.table(columns | {f"mentions_like_{side}": np.array(self.sizes[side], np.int64) for side in SIDES})

    def judged(self, judge: Judge) -> Iterator[dict[str, str | None]]:
        """A row of a constraints file for each pair, until the judge raises StopIteration."""
        for at in range(len(self.rows["left"])):
            left, right = (
                Row(own.slice(at, 1).to_pylist()[0], self.headers, self.sizes[side][at])
                for side, own in self.rows.items()
            )
            try:
                verdict = judge(left, right)
            except StopIteration:
                return
            word = verdict.strip().lower() or None if isinstance(verdict, str) else verdict
            if word is not None and not (isinstance(word, Hashable) and word in _RELATIONS):
                raise InputError(
                    f'The judge returned {verdict!r:.200} for "{left["mention_id"]}" and "{right["mention_id"]}". '
                    'Return True or "same", False or "different", or None for no answer.'
                )
            yield {"left": left["mention_id"], "right": right["mention_id"], "relation": _RELATIONS.get(word)}


def fill_sheet(stored: StoredRun, count: int, judge: Judge | None, out: str | None, overwrite: bool) -> pa.Table:
    """Up to `count` pairs with what the judge says of them. If it fails, `out` keeps the answers so far."""
    pairs, relations = _ask(stored, count, out, Constraints()), list[str | None]()
    if out:
        write_table(stored.engine.distribute(pairs.sheet([])), out, overwrite)
    try:
        relations.extend(answer["relation"] for answer in (pairs.judged(judge) if judge else ()))
    finally:
        if out and relations:
            write_table(stored.engine.distribute(pairs.sheet(relations)), out)
    return pairs.sheet(relations)


def add_answers(stored: StoredRun, count: int, judge: Judge, file: str) -> pa.Table:
    """The answers in `file`, old and new. Each is in it before the next question is put."""
    given = Constraints()
    if Location.at(file).is_file():
        if others := set(read_table(stored.engine, file, InputSettings()).schema.names) - set(_ANSWER):
            raise InputError(
                f'{shown(file)}: has the column "{min(others)}", which would be lost when answers are added. '
                "Give --answers a file of its own."
            )
        given = read_constraints(stored.engine, file)
    answers = given.table.select(_ANSWER)
    for answer in _ask(stored, count, file, given).judged(judge):
        if answer["relation"]:
            answers = pa.concat_tables([answers, pa.Table.from_pylist([answer], answers.schema)])
            write_table(stored.engine.distribute(answers), file)
    return answers


def _ask(stored: StoredRun, count: int, file: str | None, given: Constraints) -> _Pairs:
    """Up to `count` pairs that neither the run's constraints nor the `given` ones settle."""
    if file:
        check_destination(file)
        stored.run.check_outside(file)
    if count < 1:
        raise InputError(f"--count is {count}. Ask for one pair or more.")
    constraints = Constraints.stored(stored.table("constraints"))
    if given:
        live = keys_of(stored.table("assignments").select("mention_id"))
        constraints = amend(stored.engine, constraints, given, live)
    warn_without_near_misses(stored)
    asked = questions(stored, constraints, count)
    keys, places = np.unique([values(asked[side]) for side in SIDES], return_inverse=True)
    rows, headers = shown_rows(stored, rows_at(stored.table("mentions"), keys))
    rows = rows.select([name for name in rows.column_names if name != "entity_id"])
    return _Pairs(
        {side: rows.take(own) for side, own in zip(SIDES, places.reshape(2, -1), strict=True)},
        {side: asked[f"{side}_size"].to_pylist() for side in SIDES},
        {name: headers.get(name, name) for name in _worth_showing(stored, rows)},
    )


def _worth_showing(stored: StoredRun, rows: pa.Table) -> list[str]:
    """The columns to show, the name first. A whole document is shown only if there is no context."""
    kinds = {column.name: column.kind for column in stored.model.columns}
    hidden = ("mention_id", "entity_id", "vector", "document" if "context" in kinds.values() else "")
    names = [name for name in rows.schema.names if kinds.get(name, name) not in hidden and name != UNIQUE]
    return sorted((name for name in names if rows[name].null_count < len(rows)), key=lambda name: name != "name")
