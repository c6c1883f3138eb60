"""A review in a terminal. Each answer is in the file before the next question is put."""

import sys
import textwrap

import pyarrow as pa

from coref_spark.constraints.pairs import Constraints, read_constraints
from coref_spark.errors import InputError
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings.input import InputSettings
from coref_spark.store.folder import Location
from coref_spark.tables.reading import read_table
from coref_spark.uris import shown
from coref_spark.views.report.joins import Group
from coref_spark.views.report.mentions import ShownMentions, describe_mentions
from coref_spark.views.review import ask, check_sheet, write_sheet
from coref_spark.wording import counted, printable

WIDTH, OTHER_NAMES = 100, 4
PROMPT = "Are they the same? [y]es, [n]o, [s]kip, [q]uit: "
_REPLIES = {"yes": "same", "no": "different", "skip": None}
_KEPT = ["left", "right", "relation", "weight"]


def ask_in_terminal(stored: StoredRun, count: int, file: str) -> int:
    """Ask until the pairs run out or the user quits. Return how many answers `file` holds, old and new."""
    check_sheet(stored, file)
    given = _earlier_answers(stored, file)
    pairs, answers = ask(stored, count, given), given.table.select(_KEPT)
    mentions = describe_mentions(pairs.survey)
    for number, join in enumerate(pairs.joins, 1):
        lines = [line for side in join.sides for line in ("", *_described(mentions, side))]
        print("", f"Pair {number} of {len(pairs.joins)}", *lines, "", sep="\n")
        if (reply := _reply(is_first=number == 1)) == "quit":
            break
        if relation := _REPLIES[reply]:
            left, right = (mentions.rows[side.core].mention_id for side in join.sides)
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


def _described(mentions: ShownMentions, group: Group) -> list[str]:
    core = mentions.rows[group.core]
    names = dict.fromkeys(mentions.rows[row].name for row in group.rows)
    others = [name for name in names if name and name != core.name][:OTHER_NAMES]
    before, at, after = core.passage
    lines = [f"{before}[{at}]{after}" if at else before]
    lines += [f"{header}: {cell}" for (header, _), cell in zip(mentions.columns, core.cells, strict=True) if cell]
    if group.size > 1:
        lines.append(
            f"It stands for {counted(group.size, 'mention')}{', also written ' * bool(others)}{'; '.join(others)}."
        )
    wrapped = (piece for line in lines for piece in textwrap.wrap(printable(line), WIDTH))
    return [printable(f"  {core.name or ''}  ({core.mention_id})"), *(f"    {piece}" for piece in wrapped)]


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
