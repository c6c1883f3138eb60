"""A review in a terminal. Each answer is in the file before the next question is put."""

import sys
import textwrap
from typing import Any

import pyarrow as pa

from coref_spark.columns.sides import SIDES
from coref_spark.constraints.pairs import Constraints, read_constraints
from coref_spark.errors import InputError
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings.input import InputSettings
from coref_spark.store.folder import Location
from coref_spark.tables.portable import spelled
from coref_spark.tables.reading import read_table
from coref_spark.uris import shown
from coref_spark.views.report.passages import passages
from coref_spark.views.review import Pairs, ask, check_sheet, write_sheet
from coref_spark.wording import LONGEST_CELL, clipped, counted, printable

WIDTH = 100
PROMPT = "Are they the same? [y]es, [n]o, [s]kip, [q]uit: "
_REPLIES = {"yes": "same", "no": "different", "skip": None}
_KEPT = ["left", "right", "relation", "weight"]


def ask_in_terminal(stored: StoredRun, count: int, file: str) -> int:
    """Ask until the pairs run out or the user quits. Return how many answers `file` holds, old and new."""
    check_sheet(stored, file)
    given = _earlier_answers(stored, file)
    pairs, answers = ask(stored, count, given), given.table.select(_KEPT)
    for number, rows in enumerate(zip(*(pairs.rows(side).to_pylist() for side in SIDES), strict=True)):
        sizes = (pairs.asked[f"{side}_size"][number].as_py() for side in SIDES)
        lines = [line for row, size in zip(rows, sizes, strict=True) for line in ("", *_described(pairs, row, size))]
        print("", f"Pair {number + 1} of {len(pairs.asked)}", *lines, "", sep="\n")
        if (reply := _reply(is_first=number == 0)) == "quit":
            break
        if relation := _REPLIES[reply]:
            left, right = (own["mention_id"] for own in rows)
            row = pa.Table.from_pylist([{"left": left, "right": right, "relation": relation}], answers.schema)
            write_sheet(answers := pa.concat_tables([answers, row]), file, overwrite=True)
    return len(answers)


def _earlier_answers(stored: StoredRun, file: str) -> Constraints:
    if not Location.at(file).exists():
        return Constraints()
    if others := set(read_table(stored.engine, file, InputSettings()).schema.names) - set(_KEPT):
        raise InputError(
            f'{shown(file)}: has the column "{min(others)}", which would be lost when answers are added. '
            "Give --answers a file of its own."
        )
    return read_constraints(stored.engine, file)


def _described(pairs: Pairs, row: dict[str, Any], size: int) -> list[str]:
    """Of running text, only the passage around the name."""
    name, lines = spelled(row.get("name")), []
    for column, header in pairs.headers.items():
        if (cell := spelled(row[column])) and column in ("context", "document"):
            before, at, after = passages([cell], [name], [None], [None])[0]
            lines.append(f"{before}[{at}]{after}" if at else before)
        elif cell and column != "name":
            lines.append(f"{header}: {clipped(cell, LONGEST_CELL)}")
    lines += [f"It stands for {counted(size, 'mention')}."] * (size > 1)
    wrapped = (piece for line in lines for piece in textwrap.wrap(printable(line), WIDTH))
    return [printable(f"  {name or ''}  ({row['mention_id']})"), *(f"    {piece}" for piece in wrapped)]


def _reply(is_first: bool) -> str:
    while True:
        try:
            typed = input(PROMPT).strip().lower()
        except EOFError:
            if is_first and not sys.stdin.isatty():
                raise InputError("There is no terminal to ask in. Give --out a file for the pairs.") from None
            return "quit"
        except KeyboardInterrupt:
            return "quit"
        for word in (*_REPLIES, "quit"):
            if typed in (word, word[0]):
                return word
