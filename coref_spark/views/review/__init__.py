"""The pairs of a run on which an answer is worth most, for a spreadsheet, a terminal or a function to answer."""

from collections.abc import Callable, Hashable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.constraints.amending import amend
from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.errors import InputError
from coref_spark.rounds.stored import StoredRun
from coref_spark.tables.headers import unused
from coref_spark.tables.keyed import keys_of
from coref_spark.tables.portable import TEXT
from coref_spark.tables.recasting import is_text
from coref_spark.tables.writing import check_destination, write_table
from coref_spark.views.export.cells import shown_rows
from coref_spark.views.report.joins import Join
from coref_spark.views.report.questions import questions
from coref_spark.views.report.survey import RunSurvey

__all__ = ["Judge", "Pairs", "ask", "check_sheet", "verdicts", "write_sheet"]

Judge = Callable[[dict[str, Any], dict[str, Any]], bool | str | None]
"""A function of two rows that returns True or `same`, False or `different`, or None for no answer."""
LONGEST_CELL = 2_000
_SIDES = ("left", "right")
_RELATIONS: dict[object, str | None] = {
    True: "same",
    False: "different",
    "same": "same",
    "different": "different",
    None: None,
}


class Pairs(NamedTuple):
    """The pairs to review, the best first. Each is the two cores of a join that the run made or declined."""

    survey: RunSurvey
    joins: list[Join]
    given: pa.Table
    """The rows of the survey's sample, with their cells as they were given."""
    headers: dict[str, str]

    def rows(self, side: int) -> pa.Table:
        """The input's rows, without true entities."""
        rows = self.given.take(pa.array([join.sides[side].core for join in self.joins], pa.int64()))
        return rows.select([name for name in rows.schema.names if name != "entity_id"])

    def sheet(self, relations: list[str | None]) -> pa.Table:
        """A constraints file with the first so many answers, and each cell of one row beside that of the other."""
        rows, unanswered = [self.rows(0), self.rows(1)], [None] * (len(self.joins) - len(relations))
        columns = {side: own["mention_id"] for side, own in zip(_SIDES, rows, strict=True)}
        columns["relation"] = pa.array(relations + unanswered, TEXT)
        for name in _worth_showing(self.survey):
            for side, own in zip(_SIDES, rows, strict=True):
                columns[unused(f"{side}_{self.headers.get(name, name)}", columns)] = _abridged(own[name])
        for at, side in enumerate(_SIDES):
            columns[f"mentions_like_{side}"] = pa.array([join.sides[at].size for join in self.joins], pa.int64())
        return pa.table(columns)


def ask(stored: StoredRun, count: int, given: Constraints | None = None) -> Pairs:
    """Up to `count` pairs that neither the run's constraints nor the `given` ones settle."""
    if count < 1:
        raise InputError(f"--count is {count}. Ask for one pair or more.")
    constraints = Constraints.stored(stored.table("constraints"))
    if given:
        constraints = amend(
            stored.engine, constraints, given, keys_of(stored.table("assignments").select("mention_id"))
        )
    survey = RunSurvey.of(stored)
    return Pairs(survey, list(islice(questions(survey, constraints), count)), *shown_rows(stored, survey.sample.rows))


def verdicts(pairs: Pairs, judge: Judge) -> Iterator[str | None]:
    for left, right in zip(pairs.rows(0).to_pylist(), pairs.rows(1).to_pylist(), strict=True):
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


def _worth_showing(survey: RunSurvey) -> list[str]:
    """The columns to show, the name first. A whole document is shown only if there is no context."""
    rows, kinds = survey.sample.rows, {column.name: column.kind for column in survey.stored.model.columns}
    hidden = ("mention_id", "entity_id", "vector", "document" if "context" in kinds.values() else "")
    names = [name for name in rows.schema.names if kinds.get(name, name) not in hidden]
    return sorted((name for name in names if rows[name].null_count < len(rows)), key=lambda name: name != "name")


def _abridged(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_slice_codeunits(cells, 0, LONGEST_CELL) if is_text(cells.type) else cells
