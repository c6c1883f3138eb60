"""Numbers and dates, read in the notation that each file's own cells prove, and kept as values."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.column import UNKNOWN, Column, Mentions
from coref_spark.columns.kind import Notation
from coref_spark.columns.kinds import KINDS
from coref_spark.engines.dataset import Dataset
from coref_spark.errors import InputError
from coref_spark.kernels.buffers import values, whole
from coref_spark.settings.input import InputSettings
from coref_spark.tables.portable import TEXT
from coref_spark.tables.provenance import LINE, LINE_BITS, Provenance, Traced, positions_of

log = logging.getLogger(__name__)
MAJORITY = 4
"""Cells prove a way if they outnumber those of the other way by this factor. The rest may be typing errors."""
SLIPS = 0.02
"""Nor do they prove it if they are fewer than this share of the cells that fit both ways."""
_COUNTS = ("first", "second", "ambiguous", "doubtful")
_PROOFS = pa.schema([*((name, pa.int64()) for name in ("column", "file", *_COUNTS)), ("example", TEXT)])


class Proof(NamedTuple):
    first: int
    second: int
    """How many cells make sense only in the first way, and only in the second."""
    ambiguous: int
    """How many have a different value in each way."""
    doubtful: int
    """How many cells need respelling."""
    example: str | None
    """One of the ambiguous cells."""

    def way(self, notation: Notation) -> str:
        fewer, more = sorted([self.first, self.second])
        are_odd = more < SLIPS * self.ambiguous or (more == 1 and self.ambiguous >= notation.odd_among)
        if more < MAJORITY * fewer or more == fewer or are_odd:
            return ""
        return notation.ways[self.second > self.first]


@dataclass(frozen=True)
class Reading:
    """How one column is written."""

    column: Column
    by_file: dict[int, str]
    """The way of each file that has cells to respell."""
    in_use: frozenset[str]
    """Every way in which a later reader might take the cells."""


def settle(
    table: Traced, columns: Sequence[Column], settings: InputSettings, earlier: Mapping[str, str]
) -> list[Reading]:
    """Decide how each text column of numbers or dates is written. `earlier` gives the ways that a run has found."""
    types, origin = table.rows.schema, table.provenance.origin
    written = [column for column in columns if KINDS[column.kind].notation and types.field(column.name).type == TEXT]
    if not written:
        return []
    counted = table.select(*(column.name for column in written)).map(partial(_count, written), _PROOFS).collect()
    readings = [
        _reading(column, found, table.provenance, settings, earlier.get(column.name, ""))
        for column, found in zip(written, _by_file(counted, len(written)), strict=True)
    ]
    for column in (reading.column for reading in readings if reading.column.notation == UNKNOWN):
        if table.rows.select(column.name).sum(partial(_tally_other_forms, column, settings), 1)[0]:
            raise undecided(table.rows, column, origin, "is compared with dates that are written otherwise")
    return readings


def with_notation(column: Column, cells: pa.Array, settings: InputSettings, origin: str) -> Column:
    """`column` with the notation that a sample of its cells shows."""
    counted = _count([column], pa.table([cells, np.zeros(len(cells), np.int64)], [column.name, LINE]))
    return _reading(column, _by_file(counted, 1)[0], Provenance(origin), settings, "").column


def check_comparable(mentions: Mentions, others: Sequence[Column]) -> None:
    """Dates of an UNKNOWN order can be compared only with those of a run that were written alike."""
    settled = {column.name for column in others if column.kind == "date" and column.notation != UNKNOWN}
    for column in mentions.columns:
        if column.notation == UNKNOWN and column.name in settled:
            raise undecided(mentions.rows, column, mentions.origin, "is compared with the dates of the run")


def undecided(rows: Dataset, column: Column, origin: str, use: str) -> InputError:
    """The error for a column of UNKNOWN notation, where its `use` makes the reading matter."""
    cells = (table.append_column(LINE, [np.zeros(len(table), np.int64)]) for table in rows.select(column.name).stream())
    example = next(filter(None, (_count([column], table)["example"][0].as_py() for table in cells)), "01/02/2024")
    return _undecided(f'{origin}, column "{column.name}"', example, use)


def _undecided(where: str, example: str, use: str) -> InputError:
    return InputError(
        f'{where}: "{example}" could have the day or the month first, and {use}. '
        'Set input.date_order to "dmy" or "mdy".'
    )


def respelled(table: Traced, readings: Sequence[Reading]) -> Traced:
    rows = table.rows.map(partial(_respelled, readings), table.rows.schema) if readings else table.rows
    return Traced(rows, table.provenance)


def _notation(column: Column) -> Notation:
    notation = KINDS[column.kind].notation
    assert notation is not None
    return notation


def _reading(
    column: Column, proofs: dict[int, Proof], provenance: Provenance, settings: InputSettings, earlier: str
) -> Reading:
    """A file that proves nothing follows the setting, or else the run or model, or else the other files."""
    notation = _notation(column)
    chosen = getattr(settings, notation.setting).removeprefix("auto")
    first, second, ambiguous = (sum(getattr(proof, name) for proof in proofs.values()) for name in _COUNTS[:3])
    proven = [proof for proof in proofs.values() if proof.way(notation)]
    overall = Proof(first, second, sum(proof.ambiguous for proof in proven) if proven else ambiguous, 0, None).way(
        notation
    )
    expected, ways = chosen or column.notation or earlier * (earlier in notation.ways), {}
    for file, proof in proofs.items():
        way = proof.way(notation) or expected or overall
        if proof.example:
            where = f'{provenance.files[file][0] if provenance.files else provenance.origin}, column "{column.name}"'
            if not (way := way or notation.guesses(proof.example, where)):
                if first and second:
                    raise _undecided(where, proof.example, "other cells are written in both ways")
                return Reading(replace(column, notation=UNKNOWN), {}, frozenset())
            _warn(proof, notation, way, expected, where)
        ways[file] = way
    usual = overall or expected or (proven[0].way(notation) if proven else "")
    by_file = {file: way or notation.ways[0] for file, way in ways.items() if proofs[file].doubtful}
    in_use = frozenset([usual, chosen, column.notation, *ways.values()])
    return Reading(replace(column, notation=usual), by_file, in_use)


def _warn(proof: Proof, notation: Notation, way: str, expected: str, where: str) -> None:
    read = f'{where}: "{proof.example}" is read as with input.{notation.setting} = "{way}"'
    if expected and way != expected:
        log.warning('%s, since other cells there make no sense with "%s".', read, expected)
    elif proof.second if way == notation.ways[0] else proof.first:
        log.warning("%s, but the cells there are written in both ways. Check them.", read)


def _tally_other_forms(column: Column, settings: InputSettings, table: pa.Table, count: np.ndarray) -> None:
    """Count the values, such as `2024-03-05`, that are in neither of the two ways."""
    texts, notation = pc.utf8_trim_whitespace(whole(table[0])).unique(), _notation(column)
    texts = texts.filter(pc.and_(*(notation.reads(texts, way).is_null() for way in notation.ways)))
    count += KINDS[column.kind].prepares(texts, column, settings).is_valid().true_count


def _by_file(counted: pa.Table, columns: int) -> list[dict[int, Proof]]:
    proofs: list[dict[int, Proof]] = [{} for _ in range(columns)]
    for row in _summed(counted).sort_by("file").to_pylist():
        proofs[row["column"]][row["file"]] = Proof(*(row[name] for name in Proof._fields))
    return proofs


def _count(columns: Sequence[Column], table: pa.Table) -> pa.Table:
    files, found = values(positions_of(table)) >> LINE_BITS, []
    for number, column in enumerate(columns):
        encoded = pc.utf8_trim_whitespace(whole(table[column.name]).fill_null("")).dictionary_encode()
        texts, notation = encoded.dictionary, _notation(column)
        first, second = (notation.reads(texts, way) for way in notation.ways)
        truths = [
            pc.and_(first.is_valid(), second.is_null()),
            pc.and_(second.is_valid(), first.is_null()),
            pc.not_equal(first, second).fill_null(False),
            pc.match_substring_regex(texts, notation.doubtful),
        ]
        facts = [*(truth.cast(pa.int64()) for truth in truths), pc.if_else(pc.not_equal(first, second), texts, None)]
        cells = [np.full(len(table), number), files, *(fact.take(encoded.indices) for fact in facts)]
        found.append(_summed(pa.table(cells, schema=_PROOFS)))
    return pa.concat_tables(found)


def _summed(proofs: pa.Table) -> pa.Table:
    totals = [*((name, "sum") for name in _COUNTS), ("example", "min")]
    summed = proofs.group_by(["column", "file"], use_threads=False).aggregate(totals)
    return pa.table(summed.select(["column", "file", *map("_".join, totals)]).columns, schema=_PROOFS)


def _respelled(readings: Sequence[Reading], table: pa.Table) -> pa.Table:
    files = values(positions_of(table)) >> LINE_BITS
    for reading in readings:
        column, notation = reading.column, _notation(reading.column)
        cells = whole(table[column.name])
        texts = pc.utf8_trim_whitespace(cells)
        doubtful = values(pc.match_substring_regex(texts, notation.doubtful).fill_null(False))
        for way in notation.ways:
            chosen = pa.array(doubtful & np.isin(files, [file for file, own in reading.by_file.items() if own == way]))
            if chosen.true_count:
                rewritten = notation.respells(texts.filter(chosen), way, column, reading.in_use)
                cells = pc.replace_with_mask(cells, chosen, rewritten)
        table = table.set_column(table.schema.get_field_index(column.name), column.name, cells)
    return table
